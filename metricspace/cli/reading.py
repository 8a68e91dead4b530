"""The options that say how to read a prediction file, shared by `score` and `add`."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from metricspace.readers.limits import Limits
    from metricspace.readers.options import ReadingOptions

File = Annotated[
    Path,
    typer.Argument(help="CSV, TSV or whitespace-separated text, Parquet, xlsx or JSON Lines."),
]

# By name: the type, what stands for the value in the help, and the help.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "label": (str, "COL", "The column of true classes."),
    "score": (list[str], "COL", "A model's column. Repeat it for several."),
    "positive": (str, "VALUE", "The class that high scores stand for."),
    "id": (str, "COL", "The column of row ids."),
    "group": (str, "COL", "Rows that belong together, such as one patient's."),
    "fold": (str, "COL", "The column of cross-validation folds."),
    "split": (str, "COL", "The column that says train, validation or test."),
    "model": (str, "COL", "In a long table, the column of model names."),
    "ignore": (list[str], "COL", "A column to leave out. Repeat it for several."),
    "labels": (Path, "FILE", "A second file, which holds the labels."),
    "sheet": (str, "NAME", "The sheet of a workbook."),
    "drop_missing": (bool, None, "Drop rows without a label or a score."),
    "threshold": (float, "T", "Scores from here up count as positive. Default: 0.5."),
    "top": (float, "FRACTION", "The share of rows that lift looks at. Default: 0.25."),
}


@dataclass(frozen=True)
class Told:
    options: "ReadingOptions"
    labels: Path | None
    limits: "Limits"


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees the reading options in place of the command's parameter `told`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        told = _gather({name: arguments.pop(name) for name in _OPTIONS})
        command(told=told, **arguments)

    own = inspect.signature(command).parameters
    parameters = [*(own[name] for name in own if name != "told"), *map(_parameter, _OPTIONS)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def configured_limits() -> "Limits":
    from metricspace.server.settings import load_settings

    return load_settings().limits


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"Notice: {notice}", file=sys.stderr)


def _parameter(name: str) -> inspect.Parameter:
    kind, metavar, text = _OPTIONS[name]
    flag = f"--{name.replace('_', '-')}"
    option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading the file")
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _gather(values: dict[str, Any]) -> Told:
    from metricspace.readers.options import ReadingOptions

    labels = values.pop("labels")
    given: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in values.items()
        if value is not None
    }
    return Told(ReadingOptions(**given), labels, configured_limits())
