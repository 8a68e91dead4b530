"""The workspace that a command works on. It imports late, so that `--help` stays quick."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from metricspace.catalog.catalog import Catalog
    from metricspace.explorer.explorer import Explorer


def open_catalog() -> "Catalog":
    from metricspace.catalog.catalog import Catalog
    from metricspace.server.settings import load_settings

    settings = load_settings()
    return Catalog(settings.workspace, read_only=settings.read_only)


def open_explorer() -> "Explorer":
    from metricspace.explorer.explorer import Explorer

    return Explorer(open_catalog())
