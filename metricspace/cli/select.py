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
        help=text, metavar=metavar, rich_help_panel="The goal. Default: the lowest log loss"
    )


@reading.with_reading_options
def select(
    file_options: reading.FileOptions,
    file: Annotated[Path | None, typer.Argument(help="A file of labels and predictions.")] = None,
    problem: Annotated[
        str, typer.Option(metavar="NAME", help="A stored problem, in place of a file.")
    ] = "",
    metric: Annotated[str | None, _goal("The metric to be best on.", "ID")] = None,
    fp_cost: Annotated[float | None, _goal("The cost of a false positive.", "A")] = None,
    fn_cost: Annotated[float | None, _goal("The cost of a false negative.", "B")] = None,
    min_precision: Annotated[
        float | None, _goal("The highest recall at this precision.", "P")
    ] = None,
    min_recall: Annotated[float | None, _goal("The highest precision at this recall.", "R")] = None,
    max_fpr: Annotated[
        float | None, _goal("The highest recall at this false positive rate.", "F")
    ] = None,
    budget: Annotated[
        float | None, _goal("The highest recall with this share predicted positive.", "SHARE")
    ] = None,
    by: Annotated[str | None, _goal('The metric to select by, or "goal".', "ID")] = None,
    confidence: Annotated[float, _goal("The confidence with which a bound must hold.", "C")] = 0.95,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--models", "--candidate", metavar="NAME", help="A candidate. Repeat it for more."
        ),
    ] = None,
    prefer: Annotated[
        str | None,
        typer.Option(
            metavar="PARAMETER", help="Of tied models, take the one with its lowest value."
        ),
    ] = None,
    format: Annotated[Literal["table", "json"], typer.Option(help="What to print.")] = "table",
    output: Annotated[
        Path | None, typer.Option(help="Write the rule to this JSON file.", dir_okay=False)
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Select the model to ship, with its calibrator and threshold. Status 1: a bound is not met."""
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
        parts = [how_read, printable(result.summary), _table(result, prefer), result.rests_on]
        print(*filter(None, parts), sep="\n\n")
        reading.print_notices(result.notices)
    if not result.is_met:
        raise typer.Exit(1)


def _table(result: Any, prefer: str | None) -> str:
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
