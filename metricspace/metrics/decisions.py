"""What acting on a model costs: its errors at a threshold, and the threshold that is cheapest."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metricspace.errors import InputError
from metricspace.metrics.ranking import Confusion, Floats, Labels


@dataclass(frozen=True)
class Costs:
    """The price of each of the two errors, in any one unit."""

    false_positive: float = 1.0
    false_negative: float = 1.0

    def __post_init__(self) -> None:
        prices = (self.false_positive, self.false_negative)
        if not all(0 <= price < math.inf for price in prices) or not any(prices):
            raise InputError("Each error must cost 0 or more, and one of them more than 0.")

    @property
    def break_even(self) -> float:
        """The true probability above which calling a row positive is the cheaper choice."""
        return self.false_positive / (self.false_positive + self.false_negative)

    def total(self, counts: Confusion) -> Floats:
        return self.false_positive * counts.fp + self.false_negative * counts.fn


def confusion(labels: Labels, scores: NDArray, thresholds: ArrayLike) -> Confusion:
    """The confusion matrix at each threshold, calling a score at or above it positive."""
    positives, negatives = (np.sort(scores[rows].astype(np.float64)) for rows in (labels, ~labels))
    missed = np.searchsorted(positives, np.asarray(thresholds)).astype(np.float64)
    cleared = np.searchsorted(negatives, np.asarray(thresholds)).astype(np.float64)
    return Confusion(len(positives) - missed, len(negatives) - cleared, missed, cleared)


def cheapest_threshold(labels: Labels, scores: NDArray, costs: Costs) -> float:
    """The threshold of least cost on these rows, halfway between two neighbouring scores.

    It is −inf if calling every row positive is cheapest, and inf if calling none is. Of several
    that cost the same, it is the middle one.
    """
    distinct = np.unique(scores).astype(np.float64)
    cuts = np.concatenate([[-np.inf], (distinct[:-1] + distinct[1:]) / 2, [np.inf]])
    cost = costs.total(confusion(labels, scores, cuts))
    cheapest = cuts[np.isclose(cost, cost.min(), rtol=1e-12, atol=0)]
    return float(cheapest[len(cheapest) // 2])


def net_benefit(labels: Labels, probabilities: NDArray, thresholds: Floats) -> Floats:
    """The decision curve: true positives a row, less false positives at the threshold's odds."""
    counts = confusion(labels, probabilities, thresholds)
    odds = thresholds / (1 - thresholds)
    return (counts.tp - odds * counts.fp) / len(labels)
