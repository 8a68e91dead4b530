"""`metricspace compare`"""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from metricspace.cli import reading
from metricspace.cli.workspace import WorkspaceOption


class Format(StrEnum):
    table = "table"
    json = "json"
    markdown = "markdown"


@reading.with_reading_options
def compare(
    file_options: reading.FileOptions,
    baseline: Annotated[
        str,
        typer.Option(metavar="NAME", help="The model or method to compare with."),
    ],
    candidate: Annotated[str, typer.Option(metavar="NAME", help="The model or method to judge.")],
    file: Annotated[
        Path | None, typer.Argument(help="Labels and both models' predictions.")
    ] = None,
    problem: Annotated[
        str | None, typer.Option(metavar="NAME", help="A stored problem, in place of a file.")
    ] = None,
    metrics: Annotated[
        str,
        typer.Option(metavar="IDS", help='Comma-separated, or "all". Default: the ten of 2004.'),
    ] = "",
    require: Annotated[
        str | None,
        typer.Option(
            metavar="better|not-worse",
            help="Exit with 1 unless the candidate is shown to be this on every metric.",
        ),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="M", help="How much better it must be, or worse it may be. Default: 0."
        ),
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.table,
    workspace: WorkspaceOption = None,
) -> None:
    """Compare a candidate with a baseline, and gate on the result. Nothing is stored."""
    from metricspace.analyses.compare import CompareParams, run
    from metricspace.cli.compare_output import as_markdown, as_text
    from metricspace.cli.source import open_source

    params = CompareParams(models=(candidate, baseline), require=require, margin=margin)
    scope, how_read, notices = open_source(file, problem, file_options, (candidate, baseline))
    ids = metrics.replace(",", " ").split()
    if metrics == "all":
        ids = [metric.id for metric in scope.available_metrics]
    found = run(scope.but(metrics=tuple(ids)), params)
    # Reading and comparing both remark on a model's scores, each with its own quotation marks.
    own = (notice.replace("“", '"').replace("”", '"') for notice in found.notices)
    found.notices = list(dict.fromkeys(filter(None, [how_read, *notices, *own])))
    if output is Format.json:
        print(json.dumps(found.as_json()))
    elif output is Format.markdown:
        print(as_markdown(found))
    else:
        reading.print_notices(found.notices)
        print(as_text(found))
    if found.gate and not found.gate.passed:
        raise typer.Exit(1)
