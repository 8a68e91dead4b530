"""Which metric is a good proxy for a goal? A goal scores every model, as a metric does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from metricspace.analyses.goal import GoalParams, goal_name
from metricspace.analyses.goal_scores import goal_notes, goal_population
from metricspace.analyses.samples import samples
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.registry import Metric, Registry
from metricspace.space.correlation import average, correlate
from metricspace.space.distances import metric_distances
from metricspace.space.population import oriented
from metricspace.space.scaling import scale
from metricspace.wording import number

UNDEFINED = "The goal is undefined here, or the same for every model."
# The levels that a slider offers. For costs they are a false negative's, in false positives.
STEPS = {
    "cost": (0.1, 0.2, 0.5, 1, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100),
    "min_precision": (0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99),
    "min_recall": (0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99),
    "max_fpr": (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5),
    "budget": (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7),
}
LABELLED = {
    "cost": (0.1, 1, 5, 20, 100),
    "min_precision": (0.3, 0.7, 0.9, 0.99),
    "min_recall": (0.3, 0.7, 0.9, 0.99),
    "max_fpr": (0.001, 0.01, 0.1, 0.5),
    "budget": (0.01, 0.1, 0.3, 0.7),
}


@dataclass(frozen=True)
class StandIns:
    """How a few goals relate to the metrics. Each table is goals × metrics."""

    distances: pd.DataFrame  # on the selected scaling
    by_problem: list[pd.DataFrame]  # rank correlations, with the sign of losses flipped
    notes: list[str]

    @property
    def correlations(self) -> pd.DataFrame:
        return pd.concat(self.by_problem).groupby(level=0, sort=False).mean()


def measure(scope: Scope, goals: Sequence[Goal]) -> StandIns:
    """Measure each goal's distance to each metric, and their rank correlation over the models."""
    scope = scope.with_default_scaling("rank")
    selection, keys = scope.selection, [f"goal {place}" for place in range(len(goals))]
    scaled, correlations = [], []
    for data, sample in zip(scope.problems, samples(scope), strict=True):
        own_scaled, own_raw = {}, {}
        for key, goal in zip(keys, goals, strict=True):
            everyone, metric = goal_population(scope, data, goal, selection.calibration)
            values = scale(everyone, [metric], selection.scaling, selection.floor).values
            if metric.id in values:
                own_scaled[key] = values[metric.id].to_numpy()
                own_raw[key] = metric.sign * everyone.test[metric.id].to_numpy()
        scaled.append(sample.scaled.values.assign(**own_scaled)[sample.selected])
        raw = oriented(sample.population.test, scope.metrics).assign(**own_raw)
        correlations.append(correlate([raw[sample.selected]]))

    def of_goals(matrix: pd.DataFrame) -> pd.DataFrame:
        return matrix.reindex(index=keys, columns=list(scope.legend)).reset_index(drop=True)

    if of_goals(average(correlations)).isna().all(axis=None):
        raise UnavailableError(UNDEFINED)
    by_problem = list(map(of_goals, correlations))
    return StandIns(of_goals(metric_distances(scaled)), by_problem, goal_notes(scope, goals[0]))


def sweep(scope: Scope, kind: str) -> StandIns:
    """Measure the goals of one kind, at each of its `STEPS`."""
    return measure(scope, [goal_at(kind, step) for step in STEPS[kind]])


def goal_at(kind: str, step: float) -> Goal:
    return GoalParams.model_validate({"fn_cost" if kind == "cost" else kind: step}).goal


def step_of(goal: Goal) -> float:
    """Give a goal's level on the scale of `STEPS`."""
    costs = goal.costs
    return goal.level if goal.bound else costs.false_negative / max(costs.false_positive, 1e-12)


def step_label(kind: str, step: float) -> str:
    if kind != "cost":
        return f"{100 * step:g}%"
    return f"1:{step:g}" if step >= 1 else f"{1 / step:.2g}:1"


def as_metric(goal: Goal, metrics: Registry) -> Metric:
    """Give the goal an entry in a result's legend."""
    name = goal_name(goal, metrics)
    return Metric(BY_GOAL, "Your goal", "custom", summary=f"{name[0].upper()}{name[1:]}.")


def summarize(name: str, correlations: pd.Series, metrics: Mapping[str, Metric]) -> str:
    """Say which metric agrees most with a goal, and how well accuracy does."""
    ranked = correlations.dropna().sort_values(ascending=False, kind="stable")
    if ranked.empty:
        raise UnavailableError(UNDEFINED)
    first, last = ranked.index[0], "ACC" if "ACC" in ranked.index[1:] else ranked.index[-1]
    sentence = (
        f"For {name}, {metrics[first].in_sentence} agrees most with the goal (correlation "
        f"{number(ranked[first], 2)})."
    )
    if first == last:
        return sentence
    return f"{sentence} {metrics[last].name} has {number(ranked[last], 2)}."
