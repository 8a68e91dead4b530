"""Import the modules that register metrics: installed entry points, and those in the settings."""

import hashlib
import inspect
import uuid
from collections.abc import Iterable
from functools import cache
from importlib import import_module, metadata
from pathlib import Path

from metricspace.errors import InputError
from metricspace.metrics.custom import PerModel
from metricspace.metrics.registry import Metric

ENTRY_POINT_GROUP = "metricspace.metrics"


def load_plugins(modules: Iterable[str] = ()) -> None:
    for module in (*_installed_plugins(), *modules):
        try:
            import_module(module)
        except Exception as error:
            is_absent = isinstance(error, ModuleNotFoundError) and error.name == module
            cause = "it is neither installed nor in a folder on PYTHONPATH." if is_absent else error
            raise InputError(f"The metric plugin {module} cannot be loaded: {cause}") from error


@cache
def fingerprint(metric: Metric) -> str:
    """Hash a custom metric's source file, so that cached values expire when it changes."""
    if not isinstance(metric.compute, PerModel):
        return ""
    try:
        source = Path(inspect.getfile(metric.compute.function)).read_bytes()
    except (OSError, TypeError):
        return uuid.uuid4().hex
    return hashlib.sha256(source).hexdigest()


@cache
def _installed_plugins() -> tuple[str, ...]:
    return tuple(entry.module for entry in metadata.entry_points(group=ENTRY_POINT_GROUP))
