"""`metricspace select`"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from metricspace.cli import reading
from metricspace.cli.workspace import WorkspaceOption

_MOST_SHOWN = 20


def _goal(text: str, metavar: str) -> Any:
    return typer.Option(
        help=text, metavar=metavar, rich_help_panel="The goal. Default: the best probabilities"
    )


@reading.with_reading_options
def select(
    told: reading.Told,
    file: Annotated[Path | None, typer.Argument(help="A file of labels and predictions.")] = None,
    problem: Annotated[
        str, typer.Option(metavar="NAME", help="A stored problem, in place of a file.")
    ] = "",
    metric: Annotated[str | None, _goal("The metric to be best on.", "ID")] = None,
    fp_cost: Annotated[float | None, _goal("The cost of a false positive.", "A")] = None,
    fn_cost: Annotated[float | None, _goal("The cost of a false negative.", "B")] = None,
    min_precision: Annotated[float | None, _goal("The most recall at this precision.", "P")] = None,
    min_recall: Annotated[float | None, _goal("The most precision at this recall.", "R")] = None,
    max_fpr: Annotated[
        float | None, _goal("The most recall at this false-positive rate.", "F")
    ] = None,
    budget: Annotated[
        float | None, _goal("The most positives in this share of the rows.", "SHARE")
    ] = None,
    by: Annotated[str | None, _goal('The metric to select by, or "goal".', "ID")] = None,
    format: Annotated[Literal["table", "json"], typer.Option(help="What to print.")] = "table",
    output: Annotated[
        Path | None, typer.Option(help="Write the rule to this JSON file.", dir_okay=False)
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Pick the model to ship, with its calibrator and threshold. Status 1: a bound is broken."""
    from dataclasses import replace

    from metricspace.analyses.result import json_ready
    from metricspace.analyses.results.selection import SelectionResult
    from metricspace.analyses.select_params import SelectParams
    from metricspace.cli.progress import progress_bar
    from metricspace.cli.source import open_source
    from metricspace.wording import printable

    goal = SelectParams(
        metric=metric,
        fp_cost=fp_cost,
        fn_cost=fn_cost,
        min_precision=min_precision,
        min_recall=min_recall,
        max_fpr=max_fpr,
        budget=budget,
        by=by,
    ).goal
    scope, how_read, notices = open_source(file, problem, told)
    with progress_bar() as report:
        found = SelectionResult(replace(scope, progress=report), goal)
    found.notices = list(dict.fromkeys([*notices, *found.notices]))
    if output:
        output.write_text(json.dumps(found.rule, indent=2) + "\n", encoding="utf-8")
    if format == "json":
        print(json.dumps(json_ready(found.as_json() | {"how_read": how_read})))
    else:
        table = found.table.loc[:, :"calibration"].head(_MOST_SHOWN)
        table = table.assign(model=table["model"].map(printable)).rename(
            columns={"value": found.measure}
        )
        table[["tied", "picked"]] = table[["tied", "picked"]].map({True: "yes", False: ""}.get)
        more = len(found.table) - _MOST_SHOWN
        lines = table.to_string(
            index=False, float_format="{:.4f}".format
        ) + f"\n… and {more:,} more" * (more > 0)
        print(
            *filter(None, [how_read, printable(found.summary), lines, found.rests_on]), sep="\n\n"
        )
        reading.print_notices(found.notices)
    if not found.is_met:
        raise typer.Exit(1)
