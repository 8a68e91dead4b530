"""Make a problem in memory from a file or a table, as the commands read it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from metricspace.analyses.in_memory import InMemory, from_predictions, from_score_table
from metricspace.inputs.alignment import Alignment, as_new_problem
from metricspace.inputs.containers import as_frame
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.formats.loading import load_table, table_from_frame
from metricspace.inputs.formats.table import Table
from metricspace.inputs.hierarchy_file import hierarchy_from
from metricspace.inputs.label_file import join_labels
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import Predictions, read_predictions
from metricspace.inputs.score_tables.columns import understand_columns
from metricspace.inputs.score_tables.layouts import models_in_rows
from metricspace.inputs.score_tables.reading import read_score_table
from metricspace.inputs.score_tables.table_kind import looks_like_score_table
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.rows import in_rows
from metricspace.metrics.scoring import require_reachable
from metricspace.problems.problem_data import new_problem
from metricspace.problems.records import NewModel, Problem
from metricspace.tasks.task import require_no_threshold

Source = str | PathLike[str] | Any


def from_file(
    source: Source,
    options: ReadingOptions,
    labels: Source = None,
    columns: Mapping[str, str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    models: Sequence[str] = (),
    hierarchy: Source = None,
) -> InMemory:
    """Read predictions, or a score table whose roles may be given in `columns`.

    If every name in `models` is a column, only those columns are read as models.
    """
    table = _as_table(source, "The table", limits, options.sheet)
    if models and not options.score and set(models) <= set(table.names):
        options = replace(options, score=tuple(dict.fromkeys(models)))
    has_options = (
        labels is not None
        or hierarchy is not None
        or options != ReadingOptions(sheet=options.sheet)
    )
    if columns or (not has_options and looks_like_score_table(table)):
        table = models_in_rows(table)
        understood = understand_columns(table, columns, known_metrics())
        return from_score_table(read_score_table(table, understood, limits), table.source)
    if labels is not None:
        table, options = join_labels(table, _as_table(labels, "The labels", limits), options)
    file = read_predictions(table, options, limits=limits)
    del table  # a large file's cells need not be held while its models are scored
    alignment = as_new_problem(file)
    problem = problem_from_file(file.origin.source, file, alignment, options, hierarchy)
    return replace(scored_in_memory(problem, file, alignment), how_read=file.how_read)


def scored_in_memory(
    problem: Problem,
    file: Predictions,
    alignment: Alignment,
    details: Sequence[Mapping[str, Any]] | None = None,
) -> InMemory:
    """Score the models of a new problem. `details` replace the file's learners and params."""
    details = details or [model.details for model in file.models]
    models = pd.DataFrame(
        {
            "name": file.names,
            "learner": [each.get("learner", NewModel.learner) for each in details],
            "params": [each.get("params", {}) for each in details],
            "output": [json.dumps(model.conversion.to_dict()) for model in file.models],
        }
    )
    scores = {split: in_rows(alignment.scores, cases) for split, cases in alignment.cases.items()}
    in_memory = from_predictions(problem, alignment.rows, models, scores)
    return replace(in_memory, notices=[*file.notices, *alignment.notices, *in_memory.notices])


def problem_from_file(
    name: str,
    file: Predictions,
    alignment: Alignment,
    options: ReadingOptions,
    hierarchy: Source = None,
) -> Problem:
    """Describe the new problem that a file's rows make."""
    require_no_threshold(file.classes, options.rules, options.prevalence)
    require_reachable(options.threshold, file.scores)
    problem = new_problem(
        name,
        file.positive,
        replace(options.rules, hierarchy=hierarchy_from(hierarchy, file.classes)),
        alignment.rows,
        (scores[..., alignment.cases["test"]] for scores in file.scores),
        file.roles.weight or "",
        options.prevalence,
        file.classes,
    )
    return replace(problem, slices=file.roles.slices)


def _as_table(source: Source, name: str, limits: Limits, sheet: str | None = None) -> Table:
    if isinstance(source, str | PathLike):
        return load_table(Path(source), limits=limits, sheet=sheet)
    return table_from_frame(as_frame(source), name)
