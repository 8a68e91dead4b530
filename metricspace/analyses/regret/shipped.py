"""Score a user's models as `select` would ship them: calibrated, and with a tuned threshold."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.folds import ScoredFolds, scored_folds
from metricspace.analyses.goal_scores import objective_of
from metricspace.analyses.predictions import MOST_SCORES, gather_predictions
from metricspace.analyses.samples import Basis, samples
from metricspace.analyses.scope import Scope
from metricspace.analyses.select.candidates import candidates_of
from metricspace.analyses.select.fitting import Search, search
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, score_rows
from metricspace.tasks.calibration import Calibrator
from metricspace.tasks.objective import Objective

AS_SHIPPED = "Each model is calibrated and given its threshold, as on Select."
MOST_CANDIDATES = 300  # each is fitted for every metric and fold


@dataclass(frozen=True)
class CalibratingOnce(Objective):
    """An objective that shares its calibrators with the others that have the same `fitted`."""

    fitted: dict[bytes, Any] = field(compare=False)

    @classmethod
    def sharing(cls, objective: Objective, fitted: dict[bytes, Any]) -> "CalibratingOnce":
        return cls(objective.goal, objective.metric, objective.rules, objective.task, fitted)

    def calibrate(
        self, rows: Rows, scores: Scores, is_probability: bool
    ) -> tuple[Calibrator | None, Scores]:
        key = hashlib.blake2b(scores.tobytes() + rows.targets.tobytes()).digest()
        if key in self.fitted:
            return self.fitted[key]
        calibrated = super().calibrate(rows, scores, is_probability)
        if len(self.fitted) * scores.size <= MOST_SCORES:
            self.fitted[key] = calibrated
        return calibrated


def sampled_candidates(scope: Scope) -> tuple[list[str], list[str]]:
    """Give Select's candidates and notices. Of a very large sweep, take a seeded sample."""
    ids, notices = candidates_of(scope)
    if len(ids) <= MOST_CANDIDATES:
        return list(ids), list(notices)
    places = np.sort(np.random.default_rng(0).choice(len(ids), MOST_CANDIDATES, replace=False))
    note = f"This uses a random sample of the {len(ids):,} models; Select uses them all."
    return [ids[place] for place in places], [*notices, note]


def folds_as_shipped(scope: Scope) -> ScoredFolds:
    """Score uploaded models as they would be shipped for each metric, unless a calibration is
    selected. A study and a table of scores are taken as they are."""
    is_uploaded = scope.problems[0].problem.origin == "predictions"
    if is_uploaded and scope.selection.calibration == "default":
        with suppress(UnavailableError):  # the scores as they are may do, or will say why not
            return _shipped(scope)
    return scored_folds(scope)


def _shipped(scope: Scope) -> ScoredFolds:
    ids, excluded = sampled_candidates(scope)
    if len(ids) < 2:
        raise UnavailableError("This needs at least two models.", "models")
    predictions = gather_predictions(for_curves(scope.data), ids)
    folds, note = predictions.folds()
    fitted: dict[bytes, Any] = {}
    searches: dict[str, Search] = {}

    def outputs(fold: int, models: Sequence[str], metric: Metric) -> list[ModelScores]:
        if metric.id not in searches:  # it is not selected, or is undefined
            return [predictions.model(ids.index(key), predictions.test) for key in models]
        searched = searches[metric.id]
        one = replace(searched, fit=(searched.fold_fits or [searched.fit])[fold], folds=[])
        return [one.candidate_output(ids.index(key)) for key in models]

    empty = pd.DataFrame(np.nan, ids, list(scope.legend))
    tables = [(empty.copy(), empty.copy()) for _ in folds]
    for done, metric in enumerate(scope.metrics):
        scope.progress(done / len(scope.metrics), "Fitting each model for each metric")
        with suppress(UnavailableError):
            plain = objective_of(scope, scope.data, Goal(metric=metric.id))
            objective = CalibratingOnce.sharing(plain, fitted)
            searches[metric.id] = searched = search(predictions, objective, objective)
            for number, fit in enumerate(searched.fold_fits or [searched.fit]):
                validation, test = tables[number]
                validation[metric.id] = np.where(fit.is_excluded, np.nan, metric.sign * fit.merits)
                test[metric.id] = [
                    score_rows(folds[number].test, outputs(number, [key], metric), [metric]).item()
                    for key in ids
                ]

    (sample,) = samples(scope)
    whole = sample.population
    populations = [
        replace(
            whole,
            models=whole.models.loc[ids],
            validation=validation,
            test=test,
            size=each.test.size,
            validation_size=each.validation.size,
        )
        for each, (validation, test) in zip(folds, tables, strict=True)
    ]
    notes = AS_SHIPPED, note, *excluded, *predictions.problem.warnings
    return ScoredFolds(populations, [whole], Basis(len(ids), 1, notes), outputs)
