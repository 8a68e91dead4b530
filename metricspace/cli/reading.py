"""The options that say how to read a prediction file, shared by `score` and `add`."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.options import OPTIONS, Columns, ReadingOptions
from metricspace.wording import Caution

File = Annotated[
    Path,
    typer.Argument(
        help="CSV, TSV or whitespace-separated text, Parquet, xlsx, JSON Lines or .npz."
    ),
]
HIERARCHY_HELP = (
    "A hierarchy of the classes: one column per level, or the columns child and parent."
)


@dataclass(frozen=True)
class FileOptions:
    """What the command line says about how to read a prediction file."""

    options: ReadingOptions
    labels: Path | None
    limits: Limits
    hierarchy: Path | None = None


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options as flags, in place of its parameter `file_options`.

    An option whose name the command uses for something else is left out.
    """
    own = inspect.signature(command).parameters
    offered = {name: option for name, option in OPTIONS.items() if name not in own}

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = ReadingOptions(**{name: arguments.pop(name) for name in offered})
        file_options = FileOptions(
            options, arguments.pop("labels"), DEFAULT_LIMITS, arguments.pop("hierarchy")
        )
        command(file_options=file_options, **arguments)

    flags = [_flag(name, option.type, **option.metadata) for name, option in offered.items()]
    labels = _flag("labels", Path, "A second file, which holds the labels.", "FILE")
    hierarchy = _flag("hierarchy", Path, HIERARCHY_HELP, "FILE")
    place = list(offered).index("sheet")
    flags[place:place] = labels, hierarchy
    parameters = [*(own[name] for name in own if name != "file_options"), *flags]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        if isinstance(notice, Caution):
            flag = f"--{notice.option.replace('_', '-')}"
            pointer = f" See {flag}." if notice.option and flag not in notice else ""
            print(f"Warning: {notice}{pointer}", file=sys.stderr)
        else:
            print(f"Notice: {notice}", file=sys.stderr)


def _flag(name: str, kind: Any, help: str, metavar: str | None) -> inspect.Parameter:
    flag = f"--{name.replace('_', '-')}"
    option = typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Reading the file")
    annotation = Annotated[(list[str] if kind == Columns else kind) | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
