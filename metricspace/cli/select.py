"""`metricspace select`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from metricspace.cli import goal, reading
from metricspace.cli.workspace import WorkspaceOption

if TYPE_CHECKING:
    from metricspace.analyses.select import SelectionResult

_MOST_SHOWN = 20


@reading.with_reading_options
def select(
    file_options: reading.FileOptions,
    file: Annotated[Path | None, typer.Argument(help="A file of labels and predictions.")] = None,
    problem: Annotated[
        str, typer.Option(metavar="NAME", help="A stored problem, instead of a file.")
    ] = "",
    metric: goal.Metric = None,
    fp_cost: goal.FpCost = None,
    fn_cost: goal.FnCost = None,
    min_precision: goal.MinPrecision = None,
    min_recall: goal.MinRecall = None,
    max_fpr: goal.MaxFpr = None,
    budget: goal.Budget = None,
    by: Annotated[
        str | None,
        goal.goal_option('The metric to select by, or "goal" for the goal itself.', "NAME"),
    ] = None,
    confidence: goal.Confidence = 0.95,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--models", "--candidate", metavar="NAME", help="Consider only this model. Repeatable."
        ),
    ] = None,
    prefer: Annotated[
        str | None,
        typer.Option(
            metavar="PARAMETER",
            help="Among the tied models, select the one with the lowest value of this parameter.",
        ),
    ] = None,
    format: Annotated[Literal["table", "json"], typer.Option(help="The output format.")] = "table",
    output: Annotated[
        Path | None,
        typer.Option(help="Write the calibrator and threshold to this JSON file.", dir_okay=False),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Select the model to ship, with its calibrator and threshold.

    Give one goal: a metric, the costs of the two errors, or a bound. The default is the lowest log
    loss. Exits with status 1 if no model can be certified to meet the bound.
    """
    from dataclasses import replace

    from metricspace.analyses.result import json_ready
    from metricspace.analyses.select import SelectParams, run
    from metricspace.cli.source import open_source
    from metricspace.progress import progress_bar
    from metricspace.wording import printable

    params = SelectParams(
        metric=metric,
        fp_cost=fp_cost,
        fn_cost=fn_cost,
        min_precision=min_precision,
        min_recall=min_recall,
        max_fpr=max_fpr,
        budget=budget,
        by=by,
        confidence=confidence,
        models=tuple(models or ()),
        prefer=prefer,
    )
    scope, how_read, notices = open_source(file, problem, file_options)
    with progress_bar() as report:
        result = run(replace(scope, progress=report), params)
    result.notices = list(dict.fromkeys([*notices, *result.notices]))
    if output and result.is_met:
        output.write_text(result.require_rule().to_json(), encoding="utf-8")
    if format == "json":
        print(json.dumps(json_ready(result.as_json() | {"how_read": how_read})))
    else:
        parts = [how_read, printable(result.summary), _leaderboard(result, prefer), result.rests_on]
        print(*filter(None, parts), sep="\n\n")
        reading.print_notices(result.notices)
    if not result.is_met:
        raise typer.Exit(1)


def _leaderboard(result: "SelectionResult", prefer: str | None) -> str:
    """Format the top of the leaderboard, with the preferred parameter but no other."""
    from metricspace.wording import printable

    shown = result.table.head(_MOST_SHOWN)
    table = shown.loc[:, :"calibration"].assign(model=shown["model"].map(printable))
    table[["tied", "picked"]] = table[["tied", "picked"]].map({True: "yes", False: ""}.get)
    if prefer in shown:
        table[prefer] = shown[prefer]
    table = table.dropna(axis=1, how="all")
    table = table.rename(columns={"value": result.measure_name, "picked": "selected"})
    lines = table.to_string(index=False, float_format="{:.4f}".format, na_rep="–")
    more = len(result.table) - _MOST_SHOWN
    return lines + f"\n… and {more:,} more" * (more > 0)
