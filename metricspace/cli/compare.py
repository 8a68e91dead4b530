"""`metricspace compare`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from metricspace.cli import reading
from metricspace.cli.workspace import WorkspaceOption


@reading.with_reading_options
def compare(
    file_options: reading.FileOptions,
    baseline: Annotated[
        str,
        typer.Option(metavar="NAME", help="The model or method to compare against."),
    ],
    candidate: Annotated[str, typer.Option(metavar="NAME", help="The model or method to test.")],
    file: Annotated[
        Path | None, typer.Argument(help="A file of labels and both models' predictions.")
    ] = None,
    problem: Annotated[
        str | None, typer.Option(metavar="NAME", help="A stored problem, instead of a file.")
    ] = None,
    metrics: Annotated[
        str,
        typer.Option(
            metavar="IDS",
            help='Comma-separated metrics, or "all". Default: the ten of the 2004 study.',
        ),
    ] = "",
    require: Annotated[
        str | None,
        typer.Option(
            metavar="better|not-worse",
            help="Exit with status 1 unless this holds on every metric, at 95% confidence.",
        ),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="For --require: how much better the candidate must be, or worse it may be. "
            "Default: 0.",
        ),
    ] = None,
    format: Annotated[
        Literal["table", "json", "markdown"], typer.Option(help="The output format.")
    ] = "table",
    workspace: WorkspaceOption = None,
) -> None:
    """Test whether a candidate model is significantly better than a baseline."""
    from metricspace.analyses.compare import CompareParams, run
    from metricspace.cli.compare_output import as_markdown, as_text
    from metricspace.cli.source import open_source

    params = CompareParams(models=(candidate, baseline), require=require, margin=margin)
    scope, how_read, notices = open_source(file, problem, file_options, (candidate, baseline))
    ids = metrics.replace(",", " ").split()
    if metrics == "all":
        ids = [metric.id for metric in scope.available_metrics]
    result = run(scope.with_selection(metrics=tuple(ids)), params)
    # Reading and comparing both remark on a model's scores, each with its own quotation marks.
    requoted = (notice.replace("“", '"').replace("”", '"') for notice in result.notices)
    result.notices = list(dict.fromkeys(filter(None, [how_read, *notices, *requoted])))
    if format == "json":
        print(json.dumps(result.as_json()))
    elif format == "markdown":
        print(as_markdown(result))
    else:
        reading.print_notices(result.notices)
        print(as_text(result))
    if result.gate and not result.gate.passed:
        raise typer.Exit(1)
