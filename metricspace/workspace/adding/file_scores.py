"""Score a file of predictions without storing anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from metricspace.analyses.from_files import problem_from_file
from metricspace.inputs.alignment import as_new_problem
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import load_with_labels, read_predictions
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import in_rows
from metricspace.metrics.scoring import score_models, undefined_notices
from metricspace.problems.records import Problem
from metricspace.wording import counted


@dataclass(frozen=True, eq=False)
class FileScores:
    problem: Problem
    scores: pd.DataFrame  # models × metric ids
    metrics: list[Metric]
    notices: list[str]
    how_read: str


def score_file(
    path: Path,
    options: ReadingOptions,
    metric_ids: Sequence[str] | str | None,
    labels_path: Path | None = None,
    limits: Limits = DEFAULT_LIMITS,
    hierarchy_path: Path | None = None,
) -> FileScores:
    """Score a file's test rows. `metric_ids` may be "all", "reported" or "ten"."""
    file = read_predictions(
        *load_with_labels(path, options, labels_path=labels_path, limits=limits), limits=limits
    )
    alignment = as_new_problem(file)
    problem = problem_from_file(file.origin.source, file, alignment, options, hierarchy_path)
    rows, rules = problem.rows_of(alignment.rows, "test"), problem.rules
    metrics = problem.task.chosen(known_metrics(), metric_ids, rules)
    notices = [*file.notices, *alignment.notices]
    scores = file.scores
    if "validation" in alignment.cases:
        left_out = counted(len(alignment.cases["validation"]), "validation row")
        notices.append(f"These scores are for the test rows, without the {left_out}.")
        scores = in_rows(scores, alignment.cases["test"])

    # AUC comes last, asked for or not, since it tells when the classes are swapped.
    scored = score_models(rows, scores, [*metrics, problem.task.standard["AUC"]], rules)
    aucs = scored.values[:, -1].tolist()
    notices += score_notices(rows, scores, file.names, aucs, rules, file.positive, scored)
    notices += undefined_notices(scored.undefined, metrics)
    table = pd.DataFrame(scored.values[:, :-1], file.names, [metric.id for metric in metrics])
    return FileScores(problem, table, metrics, notices, file.how_read)
