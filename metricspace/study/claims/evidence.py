"""What the claims are judged on: the original seven learners, in the default calibration."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from metricspace.metrics.calibration import CALIBRATORS
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.space.correlation import correlate, mean_with_others
from metricspace.space.distances import metric_distances
from metricspace.space.population import Population, oriented
from metricspace.space.rankings import learner_scores, rank_learners
from metricspace.space.scaling import scale
from metricspace.space.trials import Trial, outcomes, trial, winners

ORIGINAL_LEARNERS = ("DT", "KNN", "ANN", "SVM", "BAG-DT", "BST-DT", "BST-STMP")
ORIGINAL_SCALINGS = ("normalized", "std", "rank")
_METRICS = STANDARD.select(TEN)


class Evidence:
    """The tables that several claims share, each computed once.

    A population's members are its default calibration; its other calibrations and its ensembles
    are guests. As on every page, scales come from all members, and learners only select rows.
    """

    def __init__(self, populations: Sequence[Population], floor: bool = True) -> None:
        self.populations = populations
        self.floor = floor

    @cached_property
    def everything(self) -> list[Trial]:
        """Every model of each problem, on that problem's normalized scale."""
        return [
            trial(each, _METRICS, np.ones(len(each.models), dtype=bool), self.floor)
            for each in self.populations
        ]

    @cached_property
    def trials(self) -> list[Trial]:
        return self.among(
            lambda models: models["member"] & models["learner"].isin(ORIGINAL_LEARNERS)
        )

    def among(self, is_candidate: Callable[[pd.DataFrame], pd.Series]) -> list[Trial]:
        return [each.among(is_candidate(each.models).to_numpy()) for each in self.everything]

    @cached_property
    def distances(self) -> pd.DataFrame:
        return metric_distances([each.test for each in self.trials])

    @cached_property
    def distances_by_scaling(self) -> dict[str, pd.DataFrame]:
        others = {
            scaling: metric_distances(
                [
                    scale(each, _METRICS, scaling).values[each.of_learners(ORIGINAL_LEARNERS)]
                    for each in self.populations
                ]
            )
            for scaling in ORIGINAL_SCALINGS[1:]
        }
        return {"normalized": self.distances} | others

    @cached_property
    def mean_correlations(self) -> pd.Series:
        """Each metric's mean rank correlation with the other nine, highest first."""
        scores = [
            oriented(each.test, _METRICS)[each.of_learners(ORIGINAL_LEARNERS)]
            for each in self.populations
        ]
        return mean_with_others(correlate(scores)).sort_values(ascending=False)

    @cached_property
    def learners_by_problem(self) -> pd.DataFrame:
        return learner_scores(self.trials)

    @cached_property
    def learners(self) -> pd.DataFrame:
        """Learners × metrics, the best on average first."""
        return rank_learners(self.learners_by_problem)

    @cached_property
    def learners_by_calibration(self) -> pd.DataFrame:
        """(calibration, learner) × metrics, for every learner, all on the default scale."""
        tables = {name: self._learners_in(name) for name in ("none", *CALIBRATORS)}
        return pd.concat(tables, names=["calibration"])

    @cached_property
    def best_single(self) -> pd.DataFrame:
        """Problems × metrics: the model of any learner that is best on validation, on test."""
        chosen = {}
        for each in self.among(lambda models: models["member"]):
            scores = outcomes(winners(each.validation.to_numpy()), each.test.to_numpy())
            chosen[each.problem] = pd.Series(scores.diagonal(), each.test.columns)
        return pd.DataFrame(chosen).T

    @cached_property
    def ensemble_selection(self) -> pd.DataFrame:
        """Problems × metrics: each metric's own ensemble, on test."""
        return self._scores_of(lambda metric: f"ens-sel-{metric.lower()}")

    @cached_property
    def average_of_all(self) -> pd.DataFrame:
        return self._scores_of(lambda metric: "avg-all")

    def _learners_in(self, calibration: str) -> pd.DataFrame:
        trials = self.among(
            lambda models: (models["origin"] == "study") & (models["calibration"] == calibration)
        )
        return rank_learners(learner_scores(trials))

    def _scores_of(self, key_for: Callable[[str], str]) -> pd.DataFrame:
        scores = {
            each.problem: {
                metric: column.get(f"{each.problem}.{key_for(metric)}", np.nan)
                for metric, column in each.test.items()
            }
            for each in self.everything
        }
        return pd.DataFrame(scores).T
