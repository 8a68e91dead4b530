"""`metricspace rows`"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from metricspace.cli import reading
from metricspace.cli.workspace import WorkspaceOption
from metricspace.errors import InputError

LONGEST_CELL = 60


def _goal(text: str, metavar: str) -> Any:
    panel = "A goal, which sets the threshold as in `select`"
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel)


@reading.with_reading_options
def rows(
    file_options: reading.FileOptions,
    file: Annotated[Path | None, typer.Argument(help="A file of labels and predictions.")] = None,
    problem: Annotated[
        str, typer.Option(metavar="NAME", help="A stored problem, in place of a file.")
    ] = "",
    kind: Annotated[
        Literal["errors", "labels", "disagreements", "all"],
        typer.Option(help="Errors, suspect labels, rows on which two models disagree, or all."),
    ] = "errors",
    of: Annotated[
        str, typer.Option(metavar="MODEL", help="The model. Default: the selected one.")
    ] = "",
    against: Annotated[
        str, typer.Option(metavar="MODEL", help="The other model, for disagreements.")
    ] = "",
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COL=VALUE", help="Only this slice of a column kept with --slice."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many rows to list.")] = 100,
    metric: Annotated[str | None, _goal("The metric to be best on.", "ID")] = None,
    fp_cost: Annotated[float | None, _goal("The cost of a false positive.", "A")] = None,
    fn_cost: Annotated[float | None, _goal("The cost of a false negative.", "B")] = None,
    min_precision: Annotated[float | None, _goal("The lowest precision allowed.", "P")] = None,
    min_recall: Annotated[float | None, _goal("The lowest recall allowed.", "R")] = None,
    max_fpr: Annotated[float | None, _goal("The highest false positive rate.", "F")] = None,
    budget: Annotated[float | None, _goal("The highest share predicted positive.", "SHARE")] = None,
    confidence: Annotated[float, _goal("The probability that a bound holds.", "C")] = 0.95,
    format: Annotated[
        Literal["table", "csv", "json"], typer.Option(help="What to print.")
    ] = "table",
    workspace: WorkspaceOption = None,
) -> None:
    """List the worst errors, the suspect labels, or the rows on which two models disagree."""
    from metricspace.analyses.rows import RowsParams, run
    from metricspace.analyses.spreadsheet import to_csv
    from metricspace.analyses.thresholds import stated_goal
    from metricspace.cli.source import open_source
    from metricspace.wording import printable

    goal = stated_goal(
        metric=metric,
        fp_cost=fp_cost,
        fn_cost=fn_cost,
        min_precision=min_precision,
        min_recall=min_recall,
        max_fpr=max_fpr,
        budget=budget,
        confidence=confidence,
    )
    if not all("=" in each for each in where or ()):
        raise InputError("--where takes a column and a value, as in --where site=east.")
    pairs = tuple(each.partition("=")[::2] for each in where or ())
    params = RowsParams(model=of, kind=kind, against=against, top=top, where=pairs)
    scope, how_read, notices = open_source(file, problem, file_options)
    found = run(scope, params, goal)
    found.notices = list(dict.fromkeys([*notices, *found.notices]))
    if format == "json":
        print(json.dumps(found.as_json() | {"how_read": how_read}))
        return
    if format == "csv":
        sys.stdout.buffer.write(to_csv(found.export).encode())
    else:
        table = found.table.rename(columns=printable)
        table = table.map(lambda cell: printable(cell) if isinstance(cell, str) else cell)
        lines = table.to_string(
            index=False, float_format="{:.4g}".format, max_colwidth=LONGEST_CELL
        )
        parts = [how_read, printable(found.summary), lines * bool(len(table))]
        print(*filter(None, [*parts, printable(found.settings)]), sep="\n\n")
    reading.print_notices(found.notices)
