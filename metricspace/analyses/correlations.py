"""How strongly do the metrics agree?"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from metricspace.analyses import stand_ins
from metricspace.analyses.goal import GoalParams, goal_name
from metricspace.analyses.goal_scores import goal_notes, goal_population
from metricspace.analyses.parameters import one_of
from metricspace.analyses.populations import population
from metricspace.analyses.result import WIDTH, Result, describe, with_names
from metricspace.analyses.samples import Basis, basis, require_metrics, samples
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure, metric_names
from metricspace.plots.heatmaps import correlation_heatmap
from metricspace.space.correlation import (
    METHODS,
    between_pairs,
    cluster,
    correlate,
    mean_with_others,
    smallest_cover,
)
from metricspace.space.population import oriented
from metricspace.space.scaling import scale
from metricspace.wording import number


class CorrelationParams(GoalParams):
    method: Annotated[str, one_of(METHODS)] = "spearman"
    """The correlation coefficient."""


@dataclass(kw_only=True, eq=False, repr=False)
class CorrelationResult(Result):
    matrix: pd.DataFrame
    means: pd.Series  # each metric's mean correlation with the others
    metrics: dict[str, Metric]
    basis: Basis

    def figure(self, width: int = WIDTH, clustered: bool = False) -> Figure:
        tree = cluster(self.matrix) if clustered else None
        return correlation_heatmap(self.matrix, self.means, metric_names(self.metrics), tree)

    def _for_reading(self) -> pd.DataFrame:
        return with_names(self.table, self.metrics)


def run(scope: Scope, params: CorrelationParams) -> CorrelationResult:
    """Correlate the metrics, and any goal, over the models. The sign of losses is flipped."""
    by_problem = samples(scope.with_selection(scaling="std", floor=True))
    require_metrics(by_problem, 2)
    tables = [
        oriented(each.population.test, scope.registry.select(each.scaled.values))[each.selected]
        for each in by_problem
    ]
    metrics, notes, goal = scope.legend, [], params.goal
    if params.has_goal:
        for table, data in zip(tables, scope.problems, strict=True):
            everyone, metric = goal_population(scope, data, goal, scope.selection.calibration)
            table[BY_GOAL] = metric.sign * everyone.test[metric.id]
        metrics[BY_GOAL], notes = stand_ins.as_metric(goal, scope.registry), goal_notes(scope, goal)
    matrix = correlate(tables, params.method)
    if between_pairs(matrix).empty:
        raise UnavailableError("The selected models do not differ on any two of these metrics.")
    means, rests_on = mean_with_others(matrix), basis(by_problem, scaled=False).noting(*notes)
    summary = _summarize(between_pairs(matrix), metrics)
    if params.has_goal:
        summary = stand_ins.summarize(
            goal_name(goal, scope.registry), matrix[BY_GOAL].drop(BY_GOAL), metrics
        )
    return CorrelationResult(
        title=f"{params.method.title()} correlations of the metrics, with losses negated",
        summary=summary,
        table=matrix.assign(Mean=means).reset_index(names="metric"),
        rests_on=describe(scope, rests_on.models),
        notices=list(rests_on.notes),
        matrix=matrix,
        means=means,
        metrics=metrics,
        basis=rests_on,
    )


def metrics_to_report(matrix: pd.DataFrame, level: float) -> pd.DataFrame:
    """Find each metric's proxy among the fewest that cover all, and their correlation."""
    cover = smallest_cover(matrix, level)
    agreement = [matrix.at[pair] for pair in cover.items()]
    return pd.DataFrame({"stand_in": cover, "correlation": agreement})


def metric_pair(scope: Scope, x: str, y: str, goal: Goal) -> pd.DataFrame:
    """List each selected model's name, learner, problem, x and y. Either may be the goal.

    The scores are raw on one problem. Several problems share no raw scale, so there they are
    normalized.
    """
    selection, tables = scope.selection, []
    for data in scope.problems:
        values = {}
        for axis, key in {"x": x, "y": y}.items():
            if key == BY_GOAL:
                everyone, metric = goal_population(scope, data, goal, selection.calibration)
            else:
                (metric,) = scope.registry.select([key])
                everyone = population(data, [metric], selection.calibration)
            scores = everyone.test if selection.problem else scale(everyone, [metric]).values
            values[axis] = scores.get(metric.id, np.nan)
        models = everyone.models[["name", "learner"]].assign(problem_name=data.problem.name)
        tables.append(models.assign(**values)[everyone.of_learners(selection.learners)])
    return pd.concat(tables).dropna(subset=["x", "y"])


def _summarize(pairs: pd.Series, metrics: Mapping[str, Metric]) -> str:
    def named(pair: tuple[str, str]) -> str:
        return f"{metrics[pair[0]].name} and {metrics[pair[1]].in_sentence}"

    if len(pairs) == 1:
        return f"{named(pairs.idxmax())} correlate at {number(pairs.max(), 2)}."
    return (
        f"{named(pairs.idxmax())} agree most ({number(pairs.max(), 2)}). "
        f"{named(pairs.idxmin())} agree least ({number(pairs.min(), 2)})."
    )
