"""Row-level downloads: a problem's data, and a model's predictions."""

import numpy as np
import pandas as pd

from metricspace.errors import Lack, NotFoundError, UnavailableError
from metricspace.metrics.rows import ROW_COLUMNS, SLICE_PREFIX
from metricspace.problems.records import SPARE_PREFIX, Model, Predictions, Problem
from metricspace.wording import listing, quoted
from metricspace.workspace.explorer import Explorer


def split_rows(explorer: Explorer, problem_id: str, split: str) -> pd.DataFrame:
    """Give a split's rows: id, any features, folds, groups, weights and slices, and label."""
    explorer.catalog.require_rows_visible(problem_id)
    rows = explorer.rows(problem_id)
    chosen = rows[rows["split"] == split]
    if chosen.empty:
        splits = listing(list(rows["split"].unique()))
        raise NotFoundError(f"This problem has no {quoted(split)} rows, only {splits} rows.")
    problem = explorer.catalog.problem(problem_id)
    left_out = ["id", "split", "label", *(SPARE_PREFIX + each for each in problem.spare_weights)]
    names = {SLICE_PREFIX + each: each for each in problem.slices if each not in ROW_COLUMNS}
    columns = ["id", *(each for each in rows if each not in left_out), "label"]
    return _with_class_names(chosen[columns], problem).rename(columns=names)


def prediction_rows(explorer: Explorer, model_id: str) -> pd.DataFrame:
    """Give a model's scores beside the ids and labels of its rows."""
    explorer.catalog.require_predictions_visible(model_id)
    model, predictions = explorer.catalog.model(model_id), explorer.catalog.predictions(model_id)
    if predictions is None:
        needs: Lack = "retraining" if model.origin == "study" else "predictions"
        raise UnavailableError(f"No predictions are stored for {quoted(model.name)}.", needs)
    return rows_with_scores(explorer, model.problem, predictions)


def rows_with_scores(explorer: Explorer, problem_id: str, predictions: Predictions) -> pd.DataFrame:
    """Join scores to their rows, in a form that can be uploaded again."""
    explorer.catalog.require_rows_visible(problem_id)
    problem = explorer.catalog.problem(problem_id)
    weights = ["weight"] if problem.weight else []
    rows = explorer.rows(problem_id).filter(["id", "split", "fold", "group", *weights, "label"])
    parts = []
    for split, scores in predictions.items():
        own = _with_class_names(rows[rows["split"] == split], problem)
        parts.append(own.join(problem.task.as_table(scores, problem.classes).set_axis(own.index)))
    return pd.concat(parts).sort_index()


def _with_class_names(rows: pd.DataFrame, problem: Problem) -> pd.DataFrame:
    return rows.assign(label=np.array(problem.classes)[rows["label"]]) if problem.classes else rows


def is_downloadable(explorer: Explorer, model: Model) -> bool:
    visible = explorer.catalog.may_see_predictions(model.id)
    return visible and model.has_predictions and explorer.load(model.problem).has_labels
