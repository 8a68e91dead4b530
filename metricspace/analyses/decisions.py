"""What a rule does on the test rows, and what it would do at each other threshold."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.expectations import Expectations, draw_measures, measures_of, outputs_of
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.rules import Rule
from metricspace.analyses.scope import Scope
from metricspace.errors import InputError
from metricspace.metrics.decision_curves import decision_curve, default_strategies, threshold_grid
from metricspace.metrics.decisions import (
    RATES,
    Costs,
    confusion,
    distinct_thresholds,
    rates,
    shortest_threshold,
)
from metricspace.metrics.ranking import Confusion
from metricspace.metrics.rows import Rows, require_binary
from metricspace.stats.draws import Interval
from metricspace.wording import cited, exact

CURVE_POINTS = 200


def by_threshold(rows: Rows, scores: NDArray, costs: Costs | None = None) -> pd.DataFrame:
    """Tabulate the rates, and any cost, by threshold. Of many, those kept are spread evenly both
    over the share predicted positive and over its logarithm, which matters for a rare class."""
    distinct = lowest_positive = np.unique(scores).astype(np.float64)
    if len(distinct) > CURVE_POINTS:
        shares = [
            space(1 / len(scores), 1, CURVE_POINTS // 2) for space in (np.geomspace, np.linspace)
        ]
        lowest_positive = np.unique(np.quantile(scores, 1 - np.concatenate(shares), method="lower"))
    halfway = distinct_thresholds(scores)
    thresholds = [
        shortest_threshold(halfway[place], distinct[max(place - 2, 0) : place + 2])
        if place
        else distinct[0]
        for place in np.searchsorted(distinct, lowest_positive)
    ]
    counts = confusion(rows, scores, thresholds)
    table = pd.DataFrame({"threshold": thresholds, **rates(counts)})
    return table.assign(cost=costs.per_row(counts)) if costs else table


@dataclass(frozen=True)
class OperatingPoint:
    """A binary rule on the test rows."""

    rule: Rule
    counts: Confusion
    rates: dict[str, Interval]  # by name
    by_threshold: pd.DataFrame
    decision_curve: pd.DataFrame


def tried_rule(scope: Scope, model_id: str, rule: Rule, threshold: float | None = None) -> Rule:
    """Give a candidate's rule, perhaps at another threshold, with its measures on the test rows."""
    predictions = gather_predictions(for_curves(scope.data), [model_id])
    if threshold is not None:
        if predictions.is_probability[0] and not 0 <= threshold <= 1:
            raise InputError(
                f"The scores of {cited(rule.model)} run from 0 to 1, "
                f"and the threshold is {exact(threshold)}."
            )
        is_bounded = rule.goal and rule.goal.bound  # and this threshold is not certified
        rule = replace(rule, threshold=threshold, goal=None if is_bounded else rule.goal)
    test, rules = predictions.test, predictions.problem.rules.for_probabilities()
    outputs = outputs_of(rule, predictions.model(0, test).scores, rules)
    return replace(rule, expected=Expectations.of(test, outputs, measures_of(rule, scope.registry)))


def operating_point(scope: Scope, model_id: str, rule: Rule) -> OperatingPoint:
    """Apply a model's binary rule to the test rows, and tabulate the other thresholds."""
    require_binary(scope.data.problem.classes)
    predictions = gather_predictions(for_curves(scope.data), [model_id])
    test, scores = predictions.test, predictions.model(0, predictions.test).scores
    costs = rule.goal.costs if rule.goal and rule.goal.kind == "cost" else None
    metrics = [*RATES.values(), *([costs.metric] if costs else [])]
    draws = draw_measures(test, outputs_of(rule, scores), metrics)
    assert rule.threshold is not None
    grid = threshold_grid(test.positive_rate)
    curve = decision_curve(test, rule.probabilities(scores), grid)
    curves = (
        curve.assign(model=model_id, name=rule.model),
        default_strategies(test.positive_rate, grid),
    )
    return OperatingPoint(
        rule,
        confusion(test, scores, rule.threshold),
        {metric.name: draws[metric.id].interval() for metric in metrics},
        by_threshold(test, scores, costs),
        pd.concat(curves, ignore_index=True),
    )
