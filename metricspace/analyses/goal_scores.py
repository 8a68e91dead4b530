"""Score every model on a goal, at the best threshold of its stored ROC curve.

The threshold is chosen in hindsight, on the test rows. No predictions are read, so this covers all
of a study's models.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.memo import per_problem
from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.ranking import Confusion, Counts, Floats
from metricspace.metrics.registry import Metric
from metricspace.problems.problem_data import ProblemData
from metricspace.space.population import Population
from metricspace.tasks.objective import Objective

IN_HINDSIGHT = "The goal is scored at each model's best threshold on the test set, in hindsight."


@dataclass(frozen=True)
class Curves:
    """The points of many ROC curves, end to end."""

    counts: Confusion
    starts: Counts  # the index of each curve's first point

    @classmethod
    def of(cls, hits: Sequence[Floats], misses: Sequence[Floats]) -> "Curves":
        sizes = np.array([len(each) for each in hits])
        tp, fp = (np.concatenate(each).astype(np.float64) for each in (hits, misses))
        ends = sizes.cumsum()
        positives, negatives = (each[ends - 1].repeat(sizes) for each in (tp, fp))
        return cls(Confusion(tp, fp, positives - tp, negatives - fp), ends - sizes)

    def best(self, objective: Objective) -> Floats:
        """Give each curve's best value of the objective. It is 0 where no point meets a bound."""
        metric, goal, counts = objective.metric, objective.goal, self.counts
        if not goal.bound:
            return metric.sign * np.fmax.reduceat(metric.sign * metric(counts), self.starts)
        slack = goal.slack(counts)
        if goal.kind == "min_precision":  # this makes it linear along a segment, as the others are
            slack = np.nan_to_num(slack) * (counts.tp + counts.fp)
        values = np.where(slack >= 0, metric(counts), 0)

        # Only some points are stored, so a bound is usually met between two of them.
        crosses = slack[:-1] * slack[1:] < 0
        crosses[self.starts[1:] - 1] = False
        at = np.flatnonzero(crosses)
        share = slack[at] / (slack[at] - slack[at + 1])
        cells = counts.tp, counts.fp, counts.fn, counts.tn
        between = Confusion(*(each[at] + share * (each[at + 1] - each[at]) for each in cells))
        values[at] = np.fmax(values[at], metric(between))
        return np.fmax.reduceat(np.nan_to_num(values), self.starts)


def objective_of(scope: Scope, data: ProblemData, goal: Goal) -> Objective:
    goal.require_applies(data.problem.classes)
    return Objective.of(goal, scope.registry, data.problem.rules, scope.task)


def goal_population(
    scope: Scope, data: ProblemData, goal: Goal, calibration: str
) -> tuple[Population, Metric]:
    """Give a problem's models with their test scores on the goal, and the goal as a metric."""
    objective = objective_of(scope, data, goal)
    metric = objective.metric
    # A score table has no curves, so there a metric counts as it was imported.
    if not objective.tunes_threshold or (goal.kind == "metric" and not data.problem.has_rows):
        return population(data, [metric], calibration), metric
    data.require_rows()
    everyone, curves = _curves(data, calibration)
    *values, constant, perfect = curves.best(objective).tolist()
    test = pd.DataFrame({BY_GOAL: values}, everyone.models.index[everyone.members])
    references = {"constant": constant, "perfect": perfect}
    scored = replace(everyone, test=test.reindex(everyone.models.index), references=references)
    return scored, replace(metric, id=BY_GOAL, source="", zero="constant")


def goal_notes(scope: Scope, goal: Goal) -> list[str]:
    data = scope.problems[0]
    is_tuned = objective_of(scope, data, goal).tunes_threshold and data.problem.has_rows
    return [IN_HINDSIGHT] * is_tuned


@per_problem
def _curves(data: ProblemData, calibration: str) -> tuple[Population, Curves]:
    """Load the members' curves. The last two are those of the constant and the perfect model."""
    everyone = population(data, [], calibration)
    summaries = list(map(data.binary_curves, everyone.models.index[everyone.members]))
    size = data.problem.sizes["test"]
    positives, negatives = size.positive_rate * size.rows, (1 - size.positive_rate) * size.rows
    hits = [np.array([0, positives]), np.array([0, positives, positives])]
    misses = [np.array([0, negatives]), np.array([0, 0, negatives])]
    return everyone, Curves.of(
        [*(summary.hits for summary in summaries), *hits],
        [*(summary.misses for summary in summaries), *misses],
    )
