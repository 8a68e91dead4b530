"""The tables that the claims are tested on: the original seven learners, calibrated as in 2004."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.metrics.standard import TEN
from metricspace.space.correlation import average, correlate, mean_with_others
from metricspace.space.distances import metric_distances, shuffled_distances
from metricspace.space.population import Population, oriented
from metricspace.space.rankings import learner_scores, rank_learners
from metricspace.space.scaling import scale
from metricspace.space.trials import Trial, outcomes, trial, winners
from metricspace.tasks.task import BINARY_TASK, MULTICLASS_TASK

ORIGINAL_LEARNERS = ("DT", "KNN", "ANN", "SVM", "BAG-DT", "BST-DT", "BST-STMP")
ORIGINAL_SCALINGS = ("normalized", "std", "rank")
_UNPRUNED = {"criterion": "gini", "leaf": 1, "pruning": 0.0, "smoothing": "none"}


@dataclass(frozen=True, eq=False)
class ProblemEvidence:
    """One problem's tables, each computed once.

    The population's members are the models in the default calibration. They set the scales, on
    which the other calibrations and the ensembles are placed. Filtering by learner only selects
    rows.
    """

    population: Population
    floor: bool = True

    @cached_property
    def everything(self) -> Trial:
        """Every model, on the problem's normalized scale."""
        everyone = np.ones(len(self.population.models), dtype=bool)
        return trial(self.population, self._metrics, everyone, self.floor)

    @cached_property
    def original(self) -> Trial:
        return self.everything.among(self._is_original)

    @cached_property
    def scaled(self) -> dict[str, pd.DataFrame]:
        return {"normalized": self.original.test} | {
            scaling: scale(self.population, self._metrics, scaling).values[self._is_original]
            for scaling in ORIGINAL_SCALINGS[1:]
        }

    @cached_property
    def distances(self) -> dict[str, pd.DataFrame]:
        """The distances between metrics, by scaling."""
        return {scaling: metric_distances([table]) for scaling, table in self.scaled.items()}

    def shuffled(self, seed: int) -> dict[str, pd.DataFrame]:
        """Measure `distances` with each metric's scores shuffled among the models."""
        return {
            scaling: pd.DataFrame(
                shuffled_distances([table], 1, seed)[0], table.columns, table.columns
            )
            for scaling, table in self.scaled.items()
        }

    @cached_property
    def correlations(self) -> pd.DataFrame:
        return correlate([oriented(self.population.test, self._metrics)[self._is_original]])

    @cached_property
    def learners(self) -> pd.DataFrame:
        return learner_scores([self.original])

    @cached_property
    def learners_by_calibration(self) -> pd.DataFrame:
        models = self.population.models
        of_study = models["calibration"].where(models["origin"] == "study")
        trials = [
            replace(self.everything.among((of_study == name).to_numpy()), problem=name)
            for name in ("none", *BINARY_TASK.calibrators)
        ]
        return learner_scores(trials).rename_axis(["calibration", "learner"])

    @cached_property
    def best_single(self) -> pd.Series:
        members = self.everything.among(self.population.members)
        scores = outcomes(winners(members.validation.to_numpy()), members.test.to_numpy())
        return pd.Series(scores.diagonal(), members.test.columns)

    @cached_property
    def tree_and_bag(self) -> pd.DataFrame:
        return self.population.test.loc[list(tree_and_bag(self.population))]

    @cached_property
    def _metrics(self) -> list[Metric]:
        return (
            MULTICLASS_TASK if self.population.size.class_rows else BINARY_TASK
        ).standard.select(TEN)

    @cached_property
    def _is_original(self) -> np.ndarray:
        return self.population.of_learners(ORIGINAL_LEARNERS)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The tables that several claims share, over some problems."""

    problems: Sequence[ProblemEvidence]
    scaling: str = "normalized"  # of `distances`
    shuffled: bool = False  # the control; it too changes only the distances

    @classmethod
    def of(cls, populations: Sequence[Population], floor: bool = True) -> "Evidence":
        return cls([ProblemEvidence(each, floor) for each in populations])

    def without(self, problem: str) -> "Evidence":
        kept = [each for each in self.problems if each.population.problem != problem]
        return replace(self, problems=kept)

    @property
    def populations(self) -> list[Population]:
        return [each.population for each in self.problems]

    @property
    def trials(self) -> list[Trial]:
        return [each.original for each in self.problems]

    @property
    def distances(self) -> pd.DataFrame:
        return self.distances_by_scaling[self.scaling]

    @property
    def distances_by_problem(self) -> dict[str, pd.DataFrame]:
        return {
            problem: by_scaling[self.scaling] for problem, by_scaling in self._distances.items()
        }

    @cached_property
    def distances_by_scaling(self) -> dict[str, pd.DataFrame]:
        """The distances between metrics by scaling, as a root mean square over the problems."""
        squares = {
            scaling: [matrices[scaling].to_numpy() ** 2 for matrices in self._distances.values()]
            for scaling in ORIGINAL_SCALINGS
        }
        return {
            scaling: pd.DataFrame(np.mean(matrices, axis=0) ** 0.5, list(TEN), list(TEN))
            for scaling, matrices in squares.items()
        }

    @cached_property
    def mean_correlations(self) -> pd.Series:
        """Each metric's mean rank correlation with the other nine, highest first."""
        matrix = average([each.correlations for each in self.problems])
        return mean_with_others(matrix).sort_values(ascending=False)

    @cached_property
    def learners_by_problem(self) -> pd.DataFrame:
        return pd.concat(each.learners for each in self.problems)

    @cached_property
    def learners(self) -> pd.DataFrame:
        """Learners × metrics, the best on average first."""
        return rank_learners(self.learners_by_problem)

    @cached_property
    def learners_by_calibration(self) -> pd.DataFrame:
        """(calibration, learner) × metrics, for every learner, all on the default scale."""
        scores = pd.concat(each.learners_by_calibration for each in self.problems)
        return scores.groupby(["calibration", "learner"], sort=False).mean()

    @cached_property
    def best_single(self) -> pd.DataFrame:
        """Problems × metrics: the test score of the single model selected on validation."""
        return pd.DataFrame({p.population.problem: p.best_single for p in self.problems}).T

    @cached_property
    def ensemble_selection(self) -> pd.DataFrame:
        """Problems × metrics: the test score of the ensemble selected for that metric."""
        return self._scores_of(lambda metric: f"ens-sel-{metric.lower()}")

    @cached_property
    def average_of_all(self) -> pd.DataFrame:
        return self._scores_of(lambda metric: "avg-all")

    @cached_property
    def _distances(self) -> dict[str, dict[str, pd.DataFrame]]:
        return {
            each.population.problem: each.shuffled(seed) if self.shuffled else each.distances
            for seed, each in enumerate(self.problems)
        }

    def _scores_of(self, key_for: Callable[[str], str]) -> pd.DataFrame:
        scores = {
            each.problem: {
                metric: column.get(f"{each.problem}.{key_for(metric)}", np.nan)
                for metric, column in each.test.items()
            }
            for each in (problem.everything for problem in self.problems)
        }
        return pd.DataFrame(scores).T


def tree_and_bag(population: Population) -> tuple[str, str]:
    """Find the ids of one unpruned, unsmoothed tree, and of a bag of 100 such trees."""

    def find(learner: str, wanted: dict) -> str:
        params = population.models["params"][population.of_learners([learner])]
        return next(
            key for key, text in params.items() if wanted.items() <= json.loads(text).items()
        )

    return find("DT", _UNPRUNED), find("BAG-DT", _UNPRUNED | {"trees": 100})
