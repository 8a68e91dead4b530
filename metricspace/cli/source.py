"""Load the models that a command works on: a file's, or a stored problem's."""

from collections.abc import Sequence
from pathlib import Path

from metricspace.analyses.from_files import from_file
from metricspace.analyses.scope import Scope, Selection
from metricspace.cli.reading import FileOptions
from metricspace.cli.workspace import open_explorer
from metricspace.errors import InputError
from metricspace.inputs.options import NO_OPTIONS
from metricspace.metrics.plugins import load_plugins
from metricspace.server.settings import load_settings
from metricspace.workspace.notebook import scope_in_memory


def open_source(
    file: Path | None, problem: str | None, file_options: FileOptions, models: Sequence[str] = ()
) -> tuple[Scope, str, list[str]]:
    """Return the models, how any file was read, and its notices. A file is not stored."""
    if bool(file) == bool(problem):
        raise InputError("Give either a file or --problem, which holds the models.")
    if problem:
        if file_options.labels or file_options.hierarchy or file_options.options != NO_OPTIONS:
            raise InputError("The reading options apply to a file, and not to a stored problem.")
        return open_explorer().scope(Selection(problem)), "", []
    load_plugins(load_settings().plugins)
    loaded = from_file(
        file,
        file_options.options,
        file_options.labels,
        limits=file_options.limits,
        models=models,
        hierarchy=file_options.hierarchy,
    )
    return scope_in_memory(loaded), loaded.how_read, loaded.notices
