"""From the catalog's score tables to populations, with any blends and plugin metrics filled in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.catalog.records import Predictions, Problem, Size
from metricspace.errors import DataMissingError, StorageError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.selection import is_studied
from metricspace.metrics.blends import blend_scores
from metricspace.metrics.custom import PerModel
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import score_models
from metricspace.space.population import Population, in_calibration, score_frame


def population(
    explorer: Explorer,
    problem: Problem,
    metrics: Sequence[Metric],
    calibration: str = "default",
    also: Sequence[str] = (),
) -> Population:
    """A study's models in one calibration, or else the user's models, are the members.

    Ensembles, uploads to a study, and the models in `also` are its guests.
    """
    table = explorer.catalog.table(problem.id)
    of_study = (table.models["origin"] == "study").to_numpy()
    if is_studied(problem):
        is_member = of_study & in_calibration(table.models, calibration)
    else:
        is_member = (table.models["origin"] != "ensemble").to_numpy()
    present = is_member | ~of_study
    if also:
        present |= table.models.index.isin(also)
    rows = np.flatnonzero(present)
    models = table.models.take(rows).assign(member=is_member[rows])

    def counts(split: str) -> tuple[int, int]:
        size = problem.sizes.get(split, Size(0, 0))
        return size.rows, size.positives

    def scores(split: str, stored: pd.DataFrame) -> pd.DataFrame:
        by_id = dict(zip(stored.columns.tolist(), stored.to_numpy(np.float64).T, strict=True))

        def column(metric: Metric) -> Floats:
            if metric.parts:
                return blend_scores(metric.parts, column, *counts(split), problem.rules)
            if isinstance(metric.compute, PerModel) and problem.origin != "table":
                computed = _plugin_scores(explorer, problem.id, metric.id)[split]
                return computed.reindex(models.index).to_numpy(np.float64)
            return by_id[metric.id][rows] if metric.id in by_id else np.full(len(rows), np.nan)

        values = np.array([column(metric) for metric in metrics]).reshape(len(metrics), len(models))
        return score_frame(values.T, models.index, [metric.id for metric in metrics])

    test, validation = scores("test", table.test), scores("validation", table.validation)
    return Population(
        problem.id, models, test, validation, *counts("test"), problem.rules, counts("validation")
    )


def as_guests(visitors: Population) -> Population:
    return replace(visitors, models=visitors.models.assign(member=False))


def predictions_at_hand(
    explorer: Explorer, model_ids: Iterable[str]
) -> Iterator[tuple[str, Predictions]]:
    """A damaged file costs only its own model, whose report says what is wrong."""
    for model_id in model_ids:
        try:
            if (predictions := explorer.catalog.predictions(model_id)) is not None:
                yield model_id, predictions
        except StorageError:
            continue


@cached
def _plugin_scores(explorer: Explorer, problem_id: str, metric_id: str) -> pd.DataFrame:
    """Models × splits, for each model whose predictions and labels are at hand."""
    splits = ["validation", "test"]
    try:
        labels = {split: explorer.labels(problem_id, split) for split in splits}
    except DataMissingError:
        return pd.DataFrame(columns=splits, dtype=np.float64)
    metric, rules = explorer.registry[metric_id], explorer.catalog.problem(problem_id).rules
    models = explorer.catalog.table(problem_id).models
    found = {
        model_id: {
            split: score_models(labels[split], scores[None], [metric], rules).values[0, 0]
            for split, scores in predictions.items()
        }
        for model_id, predictions in predictions_at_hand(
            explorer, models.index[models["has_predictions"]]
        )
    }
    return pd.DataFrame(list(found.values()), list(found), splits, dtype=np.float64)
