"""`metricspace score`"""

import json
import sys
from enum import StrEnum
from typing import Annotated

import typer

from metricspace.cli import reading


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


@reading.with_reading_options
def score(
    file: reading.File,
    file_options: reading.FileOptions,
    metrics: Annotated[
        str | None,
        typer.Option(
            metavar="IDS",
            help='Metric ids separated by commas, "all", or "ten" for those of the 2004 paper. '
            "Default: the eight most often reported; in CSV and JSON, the paper's ten.",
        ),
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="The output format.")] = Format.table,
) -> None:
    """Score a file of labels and predictions. Nothing is stored."""
    from metricspace.cli.score_output import print_scores
    from metricspace.workspace.adding.file_scores import score_file

    chosen = metrics or ("reported" if output is Format.table else "ten")
    result = score_file(
        file,
        file_options.options,
        _metric_ids(chosen),
        file_options.labels,
        file_options.limits,
        file_options.hierarchy,
    )
    problem, size = result.problem, result.problem.sizes["test"]
    if output is Format.json:
        scores = result.scores.astype(object).where(result.scores.notna(), None)
        answer = {"rows": size.rows, "positives": size.positives, "positive": problem.positive}
        if problem.classes:
            answer |= {"positives": None, "positive": None, "classes": problem.classes}
        answer |= {"weight": problem.weight or None, "prevalence": problem.prevalence}
        answer |= {"effective_rows": size.effective_size}
        answer |= {"how_read": result.how_read, "notices": result.notices}
        print(json.dumps(answer | {"models": scores.to_dict("index")}))
        return
    print(result.how_read, file=sys.stderr if output is Format.csv else sys.stdout, flush=True)
    reading.print_notices(result.notices)
    if output is Format.csv:
        from metricspace.workspace.exports import to_csv

        # The stream adds whichever line end the system uses.
        sys.stdout.write(to_csv(result.scores.reset_index(names="model")).replace("\r\n", "\n"))
    else:
        kinds = (
            f"{size.classes_present:,} classes"
            if problem.classes
            else f"{size.positives:,} of them positive"
        )
        print(f"{size.rows:,} rows, {kinds}")
        print(f"{problem.weighting}\n" if problem.weighting else "")
        print_scores(result.scores, result.metrics)


def _metric_ids(ids: str) -> list[str] | str:
    from metricspace.metrics.plugins import load_plugins
    from metricspace.server.settings import load_settings

    if ids in ("ten", "reported"):
        return ids
    load_plugins(load_settings().plugins)
    return ids if ids == "all" else ids.replace(",", " ").split()
