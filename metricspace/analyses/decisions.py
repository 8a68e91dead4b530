"""One model made ready for a goal, and what it does at each threshold."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.analyses.leaderboard import Outcome
from metricspace.analyses.rules import ClassRule, Rule
from metricspace.analyses.scope import Scope
from metricspace.analyses.select import as_labels, final_rule, gather_contestants, objectives
from metricspace.errors import InputError
from metricspace.metrics.decisions import (
    Costs,
    confusion,
    distinct_thresholds,
    net_benefit,
    rates,
    shortest_threshold,
)
from metricspace.metrics.goals import Goal
from metricspace.metrics.rows import Rows, require_two_classes
from metricspace.wording import exact

CURVE_POINTS = 200


def by_threshold(rows: Rows, scores: NDArray, costs: Costs | None = None) -> pd.DataFrame:
    """Tabulate the rates, and any cost, by threshold. Of many, those kept are spread evenly both
    over the share of rows flagged and over its logarithm, where a rare class lies."""
    distinct = lowest_flagged = np.unique(scores).astype(np.float64)
    if len(distinct) > CURVE_POINTS:
        shares = [
            space(1 / len(scores), 1, CURVE_POINTS // 2) for space in (np.geomspace, np.linspace)
        ]
        lowest_flagged = np.unique(np.quantile(scores, 1 - np.concatenate(shares), method="lower"))
    halfway = distinct_thresholds(scores)
    thresholds = [
        shortest_threshold(halfway[place], distinct[max(place - 2, 0) : place + 2])
        if place
        else distinct[0]
        for place in np.searchsorted(distinct, lowest_flagged)
    ]
    counts = confusion(rows, scores, thresholds)
    table = pd.DataFrame({"threshold": thresholds, **rates(counts)})
    return table.assign(cost=costs.per_row(counts)) if costs else table


def decision_curve(rows: Rows, probabilities: NDArray) -> pd.DataFrame:
    """Tabulate the net benefit of a model, and of flagging every row, by threshold probability."""
    # Far above a rare outcome's rate there is nothing to see.
    grid = np.linspace(0, min(1, 20 * rows.positive_rate), CURVE_POINTS + 1)[:-1]
    benefits = {"model": probabilities, "flagging every row": np.ones(len(rows))}
    return pd.DataFrame(
        {"threshold": grid}
        | {name: net_benefit(rows, each, grid) for name, each in benefits.items()}
    )


@dataclass(frozen=True)
class OperatingPoint:
    """One model at one threshold, on the test rows."""

    rule: Rule
    outcome: Outcome
    by_threshold: pd.DataFrame
    decision_curve: pd.DataFrame
    positive_rate: float


def class_rule(scope: Scope, goal: Goal, model: str) -> ClassRule:
    """Make a model of many classes ready for a goal."""
    problem = scope.data.problem
    judged = objectives(goal, scope.registry, problem)
    rule = final_rule(gather_contestants(scope, [model]), 0, *judged)
    assert isinstance(rule, ClassRule)
    return rule


def operating_point(
    scope: Scope, goal: Goal, model: str, threshold: float | None = None
) -> OperatingPoint:
    """Make a model ready for a goal, and apply it at its own threshold or at the one given."""
    data = scope.data
    require_two_classes(data.problem.classes)
    found = gather_contestants(scope, [model])
    rule = final_rule(found, 0, *objectives(goal, scope.registry, data.problem))
    assert isinstance(rule, Rule)
    test, scores = found.test, found.model(0, found.test).scores
    if threshold is not None:
        if found.is_probability[0] and not 0 <= threshold <= 1:
            raise InputError(
                f"The scores of “{rule.model}” run from 0 to 1, "
                f"and the threshold is {exact(threshold)}."
            )
        rule = replace(rule, raw_threshold=threshold)
    return OperatingPoint(
        rule,
        Outcome.of(test, as_labels(rule.predict(scores))),
        by_threshold(test, scores, goal.costs if goal.kind == "cost" else None),
        decision_curve(test, rule.predict_proba(scores)),
        test.positive_rate,
    )
