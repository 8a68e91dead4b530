"""Open the workspace that a command works on. Imports are deferred to keep `--help` fast."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from metricspace.workspace.explorer import Explorer
    from metricspace.workspace.storage.catalog import Catalog


def _choose_workspace(folder: Path | None) -> None:
    # Settings travel in the environment, which app.py and worker processes read too.
    if folder is not None:
        os.environ["METRICSPACE_WORKSPACE"] = str(folder)


# Declaring this parameter is enough: it takes effect as it is parsed.
WorkspaceOption = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        help="The folder that stores your problems and models (or set METRICSPACE_WORKSPACE).",
        callback=_choose_workspace,
        file_okay=False,
    ),
]


def open_catalog() -> "Catalog":
    from metricspace.server.settings import load_settings
    from metricspace.workspace.storage.catalog import Catalog

    settings = load_settings()
    return Catalog(settings.workspace, read_only=settings.read_only)


def open_explorer() -> "Explorer":
    from metricspace.metrics.plugins import load_plugins
    from metricspace.server.settings import load_settings
    from metricspace.workspace.explorer import Explorer

    load_plugins(load_settings().plugins)
    return Explorer(open_catalog())
