"""`metricspace rows`"""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from metricspace.cli import goal, reading
from metricspace.cli.workspace import WorkspaceOption
from metricspace.errors import InputError

LONGEST_CELL = 60


@reading.with_reading_options
def rows(
    file_options: reading.FileOptions,
    file: Annotated[Path | None, typer.Argument(help="A file of labels and predictions.")] = None,
    problem: Annotated[
        str, typer.Option(metavar="NAME", help="A stored problem, instead of a file.")
    ] = "",
    kind: Annotated[
        Literal["errors", "labels", "disagreements", "all"],
        typer.Option(help="Errors, suspect labels, rows on which two models disagree, or all."),
    ] = "errors",
    of: Annotated[
        str,
        typer.Option(metavar="MODEL", help="The model. Default: the best, or the selected one."),
    ] = "",
    against: Annotated[
        str, typer.Option(metavar="MODEL", help="The second model, for --kind disagreements.")
    ] = "",
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL=VALUE", help="Only the rows with this value of a --slice column."
        ),
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="How many rows to list.")] = 100,
    metric: goal.Metric = None,
    fp_cost: goal.FpCost = None,
    fn_cost: goal.FnCost = None,
    min_precision: goal.MinPrecision = None,
    min_recall: goal.MinRecall = None,
    max_fpr: goal.MaxFpr = None,
    budget: goal.Budget = None,
    confidence: goal.Confidence = 0.95,
    format: Annotated[
        Literal["table", "csv", "json"], typer.Option(help="The output format.")
    ] = "table",
    workspace: WorkspaceOption = None,
) -> None:
    """List the worst errors, the suspect labels, or the rows on which two models disagree.

    With a goal, the model and its threshold are those that `select` gives for that goal.
    """
    from metricspace.analyses.rows import RowsParams, run
    from metricspace.analyses.spreadsheet import to_csv
    from metricspace.analyses.thresholds import stated_goal
    from metricspace.cli.source import open_source
    from metricspace.wording import printable

    parsed_goal = stated_goal(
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
    result = run(scope, params, parsed_goal)
    result.notices = list(dict.fromkeys([*notices, *result.notices]))
    if format == "json":
        print(json.dumps(result.as_json() | {"how_read": how_read}))
        return
    if format == "csv":
        sys.stdout.buffer.write(to_csv(result.export).encode())
    else:
        table = result.table.rename(columns=printable)
        table = table.map(lambda cell: printable(cell) if isinstance(cell, str) else cell)
        lines = table.to_string(
            index=False, float_format="{:.4g}".format, max_colwidth=LONGEST_CELL
        )
        parts = [how_read, printable(result.summary), lines * bool(len(table))]
        print(*filter(None, [*parts, printable(result.settings)]), sep="\n\n")
    reading.print_notices(result.notices)
