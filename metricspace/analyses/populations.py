"""From a problem's table of scores to populations, with the scores that are not stored added."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.calibrated import CalibratedData
from metricspace.analyses.memo import per_problem
from metricspace.metrics.blends import blend_scores, lift_positives
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import score_models
from metricspace.problems.problem_data import ProblemData
from metricspace.space.population import NO_ROWS, Population, in_calibration, score_frame

# A study's own ensembles. They are guests of its population, as uploads are.
STUDY_ENSEMBLES = ("ENS-SEL", "AVG-ALL")


def population(
    data: ProblemData,
    metrics: Sequence[Metric],
    calibration: str = "default",
    also: Sequence[str] = (),
) -> Population:
    """Gather the members: a study's models in one calibration, or else the user's models.

    Ensembles, uploads to a study, and the models in `also` are its guests.
    """
    problem, table = data.problem, data.table
    of_study = (table.models["origin"] == "study").to_numpy()
    if problem.is_study:
        is_member = of_study & in_calibration(table.models, calibration)
    else:
        is_member = (table.models["origin"] != "ensemble").to_numpy()
    present = is_member | ~of_study
    if isinstance(data, CalibratedData):
        present &= ~table.models.index.isin(data.duplicates)
        is_member = is_member & present
    if also:
        present |= table.models.index.isin(also)
    rows = np.flatnonzero(present)
    models = table.models.take(rows).assign(member=is_member[rows])

    sizes = {"test": NO_ROWS, "validation": NO_ROWS, **problem.sizes}

    def scores(split: str, stored: pd.DataFrame) -> pd.DataFrame:
        by_id = dict(zip(stored.columns.tolist(), stored.to_numpy(np.float64).T, strict=True))

        def computed(metric: Metric, otherwise: Floats | float) -> Floats:
            values = _unstored_scores(data, metric)[split].reindex(models.index).to_numpy()
            return np.where(np.isnan(values), otherwise, values)

        def column(metric: Metric) -> Floats:
            if metric.parts:
                counts = sizes[split].rows, lift_positives(sizes[split], problem.rules)
                return blend_scores(metric.parts, column, *counts, problem.rules)
            if metric.source:
                kept = metric.factor * column(problem.task.standard[metric.source])
                # Under scikit-learn's name, ties and clipping may give it another value.
                may_differ = metric.reads_confusion or metric.source == "MXE"
                return computed(metric, kept) if may_differ and data.has_labels else kept
            if metric.compute and metric.id not in problem.task.standard and data.has_labels:
                return computed(metric, np.nan)
            return by_id[metric.id][rows] if metric.id in by_id else np.full(len(rows), np.nan)

        values = np.array([column(metric) for metric in metrics]).reshape(len(metrics), len(models))
        return score_frame(values.T, models.index, [metric.id for metric in metrics])

    test, validation = scores("test", table.test), scores("validation", table.validation)
    return Population(
        problem.id, models, test, validation, sizes["test"], problem.rules, sizes["validation"]
    )


def as_guests(visitors: Population) -> Population:
    return replace(visitors, models=visitors.models.assign(member=False))


def is_study_ensemble(models: pd.DataFrame) -> pd.Series:
    return (models["origin"] == "ensemble") & models["learner"].isin(STUDY_ENSEMBLES)


@per_problem
def _unstored_scores(data: ProblemData, metric: Metric) -> pd.DataFrame:
    """Score each model that has predictions: models × splits."""
    by_model = {
        model_id: {
            split: score_models(
                data.rows[split], scores[None], [metric], data.problem.rules
            ).values[0, 0]
            for split, scores in predictions.items()
        }
        for model_id, predictions in data.readable_predictions(data.predictions)
    }
    return pd.DataFrame(
        list(by_model.values()), list(by_model), ["validation", "test"], dtype=np.float64
    )
