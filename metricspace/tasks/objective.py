"""A goal as a metric to optimize, and the best threshold for it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.decisions import NO_ROW, RATES, confusion, distinct_thresholds
from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.ranking import Rules
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.rows import Rows
from metricspace.tasks.base import Task
from metricspace.tasks.calibration import Calibrator

# Predicting positive for every row, or for none, is perfect on these, so no threshold is tuned.
ONE_SIDED = ("PRE", "REC", "SPC")

Judged = Literal["labels", "scores", "probabilities"]


def metric_input(metric: Metric) -> Judged:
    """Return what a metric reads of a model. If that is the raw scores, calibration cannot help."""
    if metric.reads_confusion:
        return "labels"
    # A temperature keeps the order within a row, but not between rows.
    of_order = metric.base_id == "TOP" or (metric.family != "custom" and not metric.needs)
    return "scores" if of_order else "probabilities"


@dataclass(frozen=True)
class Objective:
    goal: Goal
    metric: Metric  # the goal's metric, the cost, or the rate that is maximized under a bound
    rules: Rules
    task: Task

    @classmethod
    def of(cls, goal: Goal, registry: Registry, rules: Rules, task: Task) -> "Objective":
        rules = rules.for_probabilities()
        if goal.kind == "metric":
            (metric,) = registry.select([goal.metric])
            return cls(replace(goal, metric=metric.id), metric, rules, task)
        return cls(
            goal, RATES[goal.bound.maximized] if goal.bound else goal.costs.metric, rules, task
        )

    @property
    def name(self) -> str:
        """The metric's id, or "cost", "recall" or "precision"."""
        return self.goal.bound.maximized if self.goal.bound else self.metric.id

    @property
    def in_words(self) -> str:
        """The goal, with its metric by name."""
        if self.goal.kind != "metric":
            return str(self.goal)
        return f"the {'highest' if self.metric.sign > 0 else 'lowest'} {self.metric.in_sentence}"

    @property
    def judged(self) -> Judged:
        return metric_input(self.metric)

    @property
    def tunes_threshold(self) -> bool:
        return self.judged == "labels" and self.task.has_threshold and not self.is_one_sided

    @property
    def is_one_sided(self) -> bool:
        is_unbounded = self.goal.kind == "metric" and self.task.has_threshold
        return is_unbounded and self.metric.base_id in ONE_SIDED

    def calibrate(
        self, rows: Rows, scores: Scores, is_probability: bool
    ) -> tuple[Calibrator | None, Scores]:
        """Fit the calibrator that a shipped model gets. See `Task.choose_calibrator`."""
        return self.task.choose_calibrator(rows, scores, is_probability)

    def tune(self, rows: Rows, scores: NDArray) -> tuple[float, float]:
        """Find the best threshold on these rows, and its score with higher better. Of equally good
        thresholds, it is the middle one.

        Where no threshold keeps the bound, no row is predicted positive.
        """
        thresholds = distinct_thresholds(scores)
        counts = confusion(rows, scores, thresholds)
        values = np.where(
            self.goal.slack(counts) >= 0, self.metric.sign * self.metric(counts), -np.inf
        )
        if (best := np.nan_to_num(values, nan=-np.inf, neginf=-np.inf).max()) == -np.inf:
            return NO_ROW, 0.0
        equals = thresholds[np.isclose(values, best, rtol=1e-12, atol=0)]
        return float(equals[len(equals) // 2]), float(best)
