"""Which models an error analysis covers, and the threshold that each is judged at.

With a goal these are the selected model and each model's rule, so that counts equal those of
`select`. With none, the threshold is the problem's.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from metricspace.analyses import select
from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.default_pair import default_pair
from metricspace.analyses.goal import Confidence, GoalParams
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.scope import Scope
from metricspace.analyses.select import SelectParams
from metricspace.metrics.decisions import EVERY_ROW, NO_ROW
from metricspace.metrics.goals import Goal
from metricspace.metrics.scoring import ModelScores
from metricspace.problems.problem_data import ProblemData
from metricspace.wording import cited, exact, listing


class JudgedAt(GoalParams):
    """The parameters of a goal whose rule sets each model's threshold."""

    confidence: Confidence = 0.95
    """The probability with which a bound must hold on new data."""

    @property
    def goal(self) -> Goal:
        return SelectParams(**self.model_dump(include=set(JudgedAt.model_fields))).goal


def stated(goal: Goal) -> Goal | None:
    """Give None for the default goal, which is what stating no goal yields."""
    return None if goal == Goal() else goal


def stated_goal(**arguments: Any) -> Goal | None:
    """Make a goal of the arguments of `select` that state one, or give None if none does."""
    return stated(JudgedAt(**arguments).goal)


def default_models(scope: Scope, goal: Goal | None, most: int = 1) -> tuple[str, ...]:
    """Give the model selected for the goal. With no goal, give all the models if there are at most
    `most`, or else the newest upload to a study, or else the best by ROC AUC."""
    data = scope.data
    data.require_rows()
    ids = tuple(data.table.models.query("has_predictions").index)
    if goal and len(ids) != 1:
        return (select.run(scope, SelectParams.of(goal)).model_id,)
    return ids if 0 < len(ids) <= most else default_pair(data)[:1]


def at_thresholds(scope: Scope, models: Sequence[str], goal: Goal | None) -> PredictionSet:
    """Gather the models' predictions, each with the threshold of its rule for the goal."""
    if goal:
        goal.require_applies(scope.data.problem.classes)
    if goal is None or not scope.task.has_threshold:
        return gather_predictions(scope.data, models)
    # Pooled for a view-only token, or a change of goal would move the counts a row at a time.
    predictions = gather_predictions(for_curves(scope.data), models)
    kinds = [
        replace(kind, rules=replace(kind.rules, threshold=rule.threshold, threshold_is_raw=False))
        for kind, rule in zip(predictions.kinds, select.rules_for(scope, goal, models), strict=True)
    ]
    return replace(predictions, kinds=kinds)


def thresholds_of(predictions: PredictionSet) -> list[float]:
    """Give each model's threshold: NaN in a multiclass problem, or for scores that have none."""

    def threshold(kind: ModelScores) -> float:
        has_one = kind.is_probability or kind.rules.threshold is not None
        return kind.rules.cut if predictions.problem.task.has_threshold and has_one else math.nan

    return list(map(threshold, predictions.kinds))


def stored_threshold(data: ProblemData, model_id: str) -> float:
    """Give the threshold of a model's stored scores, or NaN if they have none."""
    problem, scores = data.problem, data.table.test.loc[model_id]
    if not (problem.has_rows and problem.task.has_threshold) or math.isnan(scores["ACC"]):
        return math.nan
    if math.isnan(scores["MXE"]):  # margins are cut at 0
        return problem.rules.threshold or 0.0
    return problem.rules.for_probabilities().cut


def with_threshold(table: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Add a last column that names the threshold, if there is one, for an export."""
    if math.isnan(threshold):
        return table
    return pd.concat([table, pd.Series(threshold, table.index, name="threshold")], axis=1)


def at_threshold(threshold: float) -> str:
    """Write " at threshold 0.21", to follow a verb or a title. Empty for NaN."""
    if threshold in (NO_ROW, EVERY_ROW):
        return f" with {'no' if threshold == NO_ROW else 'every'} row predicted positive"
    return "" if math.isnan(threshold) else f" at threshold {exact(threshold)}"


def describe_thresholds(
    names: Sequence[str], thresholds: Sequence[float], goal: Goal | None
) -> str:
    """Say in a sentence what the models' thresholds are, and where they come from."""
    phrases = {name: at_threshold(each) for name, each in zip(names, thresholds, strict=True)}
    if not any(phrases.values()):
        return ""
    aim = f" The goal is {goal}." if goal else ""
    if len(set(phrases.values())) == 1:
        return f"Scored{phrases[names[0]]}.{aim}"
    by_model = [cited(name) + phrase for name, phrase in phrases.items() if phrase]
    return f"Scored: {listing(by_model)}.{aim}"
