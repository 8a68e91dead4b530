"""At which threshold should a model be used, and what would its errors cost?"""

import math
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from metricspace.analyses.compare import lettered
from metricspace.analyses.predictions import PredictionSet
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.decisions import Costs, cheapest_threshold, confusion, net_benefit
from metricspace.metrics.rounds import Round

CURVE_POINTS = 201
EVERY_ROW = "Call every row positive"


@dataclass(frozen=True)
class Span:
    """The thresholds worth trying, and the one that the metrics use."""

    low: float
    high: float
    digits: int  # decimals that tell a thousand of them apart
    usual: float


@dataclass(frozen=True)
class Decision:
    """Costs are a test row's mean."""

    cheapest: pd.DataFrame  # by model id: letter, name, learner, threshold, cost
    curves: pd.DataFrame  # model, threshold, cost
    without_model: float  # the cost of calling every row positive or none, whichever is less
    note: str


def confusions(found: PredictionSet, threshold: float, costs: Costs) -> pd.DataFrame:
    """By model id: letter, name, learner, tp, fp, fn, tn and the cost a row, on the test rows."""
    if not math.isfinite(threshold):
        raise InputError(f"The threshold must be a finite number, not {threshold}.")
    labels = found.test.labels
    matrices = [confusion(labels, scores, threshold) for scores in found.on(found.test)]
    counts = pd.DataFrame(map(asdict, matrices), found.models.index, dtype=int)
    cost = [costs.total(matrix) / len(labels) for matrix in matrices]
    return lettered(found.models).join(counts).assign(threshold=threshold, cost=cost)


def decide(found: PredictionSet, costs: Costs) -> Decision:
    (rounds, note), span, test = found.rounds(), threshold_span(found), found.test
    # Folds tell what choosing costs. The threshold to take away is chosen on all their rows.
    whole = found.validation or test
    if found.validation is None:
        note += " The threshold shown is chosen on all the rows."
    cheapest = lettered(found.models).assign(
        threshold=[cheapest_threshold(whole.labels, scores, costs) for scores in found.on(whole)],
        cost=[_held_out_cost(found, rounds, model, costs) for model in range(len(found.models))],
    )
    grid, share = np.linspace(span.low, span.high, CURVE_POINTS), float(test.labels.mean())
    totals = [costs.total(confusion(test.labels, scores, grid)) for scores in found.on(test)]
    curves = pd.DataFrame(np.transpose(totals) / len(test.labels), grid, found.models.index)
    without_model = min(costs.false_positive * (1 - share), costs.false_negative * share)
    return Decision(cheapest, _long(curves, "cost"), without_model, note)


def advice(decision: Decision) -> str:
    best = decision.cheapest.loc[decision.cheapest["cost"].idxmin()]
    if best["cost"] >= decision.without_model or math.isinf(best["threshold"]):
        return "At these costs no model does better on the test rows than treating all rows alike."
    return (
        f"On the test rows {best['letter']} costs least: {best['cost']:.4g} a row at its threshold "
        f"of {best['threshold']:.4g}, against {decision.without_model:.4g} without a model."
    )


def decision_curves(found: PredictionSet) -> pd.DataFrame:
    """model, threshold, net_benefit: for each model that gives probabilities, and for EVERY_ROW."""
    if not found.is_probability.any():
        raise UnavailableError("A decision curve needs probabilities.", needs="probabilities")
    labels = found.test.labels
    # Far above a rare outcome's rate there is nothing to see.
    grid = np.linspace(0, min(1, 20 * labels.mean() or 1), CURVE_POINTS)[:-1]
    benefits = {
        found.models.index[model]: net_benefit(labels, found.on(found.test)[model], grid)
        for model in np.flatnonzero(found.is_probability)
    }
    benefits[EVERY_ROW] = net_benefit(labels, np.ones(len(labels)), grid)
    return _long(pd.DataFrame(benefits, grid), "net_benefit")


def _held_out_cost(found: PredictionSet, rounds: list[Round], model: int, costs: Costs) -> float:
    test, total = found.test, 0.0
    for each in rounds:
        threshold = cheapest_threshold(each.choosing.labels, found.on(each.choosing)[model], costs)
        counts = confusion(each.reporting.labels, found.on(each.reporting)[model], threshold)
        total += float(costs.total(counts))
    return total / len(test.labels)


def threshold_span(found: PredictionSet) -> Span:
    usual, scores = found.rules[0].cut, found.on(found.test)
    low, high = (0.0, 1.0) if found.is_probability.all() else (scores.min(), scores.max())
    low, high = min(float(low), usual), max(float(high), usual)
    digits = 3 - math.floor(math.log10(high - low or 1))
    step = 10.0**-digits
    ends = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    return Span(round(ends[0], digits), round(ends[1], digits), digits, usual)


def _long(by_threshold: pd.DataFrame, value: str) -> pd.DataFrame:
    table = by_threshold.rename_axis("threshold").reset_index()
    return table.melt("threshold", var_name="model", value_name=value)[
        ["model", "threshold", value]
    ]
