"""`metricspace validate`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from metricspace.cli import reading


@reading.with_reading_options
def validate(
    file: reading.File,
    file_options: reading.FileOptions,
    rule: Annotated[Path, typer.Option(help="The JSON file that `select --output` wrote.")],
    period: Annotated[
        str, typer.Option(metavar="COL", help="The column of dates or periods.")
    ] = "",
    every: Annotated[
        Literal["auto", "day", "week", "month"], typer.Option(help="How dates are grouped.")
    ] = "auto",
    metrics: Annotated[
        str, typer.Option(metavar="IDS", help="More metrics to report, comma-separated.")
    ] = "",
    format: Annotated[
        Literal["table", "json", "markdown"], typer.Option(help="The output format.")
    ] = "table",
) -> None:
    """Check whether a selected model and its threshold still perform on new labelled rows.

    Nothing is refitted. Exits with status 1 if it is significantly worse than expected.
    """
    from metricspace.analyses.result import json_ready
    from metricspace.analyses.validation import analysis, new_rows
    from metricspace.inputs.predictions import load_with_labels
    from metricspace.metrics.plugins import load_plugins
    from metricspace.server.settings import load_settings
    from metricspace.wording import printable

    load_plugins(load_settings().plugins)
    frozen = analysis.as_rule(rule)
    params = analysis.ValidateParams(every=every, metrics=tuple(metrics.replace(",", " ").split()))
    loaded = load_with_labels(
        file, file_options.options, labels_path=file_options.labels, limits=file_options.limits
    )
    new = new_rows.from_table(frozen, *loaded, period, file_options.limits)
    result = analysis.run(frozen, new, params)
    if format == "json":
        print(json.dumps(json_ready(result.as_json())))
    elif format == "markdown":
        print(result.to_markdown(), end="")
    else:
        tables = [result.overview.map(printable).to_string(index=False)]
        if len(result.slices):
            slices = result.slices.map(lambda x: printable(x) if isinstance(x, str) else x)
            tables.append(slices.to_string(index=False, float_format="{:.3f}".format))
        basis = f"{result.rests_on} {result.settings}"
        print(result.how_read, printable(result.summary), *tables, basis, sep="\n\n", flush=True)
        reading.print_notices(result.notices)
    if not result.is_met:
        raise typer.Exit(1)
