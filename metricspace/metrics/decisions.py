"""Confusion counts, rates and costs at any threshold."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metricspace.errors import InputError
from metricspace.metrics.ranking import Confusion, Floats, Ranking
from metricspace.metrics.registry import Compute, Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import STANDARD

# Thresholds that make no row and every row positive. Unlike infinity, JSON can hold them.
NO_ROW, EVERY_ROW = 1e38, -1e38


@dataclass(frozen=True)
class Costs:
    """The cost of a false positive and of a false negative, in the same unit."""

    false_positive: float = 1.0
    false_negative: float = 1.0

    def __post_init__(self) -> None:
        costs = (self.false_positive, self.false_negative)
        if not all(0 <= price < math.inf for price in costs) or not any(costs):
            raise InputError("Each error must cost 0 or more, and one of them more than 0.")

    @property
    def break_even(self) -> float:
        """The true probability above which predicting positive is the cheaper choice."""
        return self.false_positive / (self.false_positive + self.false_negative)

    def per_row(self, ranking: Ranking | Confusion) -> Floats:
        counts = ranking.confusion
        return (self.false_positive * counts.fp + self.false_negative * counts.fn) / ranking.rows

    @property
    def metric(self) -> Metric:
        worst = max(self.false_positive, self.false_negative)
        return _label_loss("cost", "Cost per row", self.per_row, worst)


def _label_loss(metric_id: str, name: str, compute: Compute, worst: float = 1.0) -> Metric:
    return Metric(
        metric_id, name, "threshold", False, (0.0, worst), needs=("threshold",), compute=compute
    )


def _false_positive_rate(ranking: Ranking) -> Floats:
    return ranking.confusion.fp / ranking.negatives


def _share_predicted_positive(ranking: Ranking) -> Floats:
    return (ranking.confusion.tp + ranking.confusion.fp) / ranking.rows


# The rates that a goal can bound, keyed by their column names in results.
RATES = {
    "precision": STANDARD["PRE"],
    "recall": STANDARD["REC"],
    "false-positive rate": _label_loss("FPR", "False positive rate", _false_positive_rate),
    "share flagged": _label_loss("PPR", "Share predicted positive", _share_predicted_positive),
}


def confusion(rows: Rows, scores: NDArray, thresholds: ArrayLike) -> Confusion:
    """Count or weigh the rows at each threshold, predicting positive at or above it."""
    sides = []
    for of_class in (rows.labels, ~rows.labels):
        class_scores = scores[of_class].astype(np.float64)
        if rows.weights is None:
            ordered, below = np.sort(class_scores), np.arange(len(class_scores) + 1.0)
        else:
            order = np.argsort(class_scores)
            ordered, below = (
                class_scores[order],
                np.append(0, rows.relative_weights[of_class][order].cumsum()),
            )
        missed = below[np.searchsorted(ordered, np.asarray(thresholds))]
        sides.append((below[-1] - missed, missed))
    (tp, fn), (fp, tn) = sides
    return Confusion(tp, fp, fn, tn)


def rates(counts: Confusion) -> dict[str, Floats]:
    return {name: metric(counts) for name, metric in RATES.items()}


def distinct_thresholds(scores: NDArray) -> Floats:
    """List one threshold for each way to split the scores, halfway between neighbouring scores."""
    distinct = np.unique(scores).astype(np.float64)
    halfway = distinct[:-1] / 2 + distinct[1:] / 2
    # Two neighbouring floats have none between them.
    return np.concatenate(
        [[EVERY_ROW], np.where(halfway > distinct[:-1], halfway, distinct[1:]), [NO_ROW]]
    )


@np.errstate(over="ignore")
def shortest_threshold(threshold: float, scores: NDArray) -> float:
    """Round a threshold as far as it can be without changing a prediction for these scores.

    NumPy and PyTorch compare float16 or float32 scores with a threshold in that precision, so it
    must make the same predictions there too.
    """
    if not EVERY_ROW < threshold < NO_ROW:
        return float(np.clip(threshold, EVERY_ROW, NO_ROW))
    values = scores.astype(np.float64)
    below = values.max(where=values < threshold, initial=-np.inf)
    above = values.min(where=values >= threshold, initial=np.inf)
    if np.isfinite(above) and (values == values.round()).all() and np.ptp(values) > 1:
        return float(above)  # of ratings, the lowest that is positive
    is_half, is_single = (
        np.array_equal(values, values.astype(t)) for t in (np.float16, np.float32)
    )
    for digits in range(3, 17):
        rounded = float(f"{threshold:.{digits}g}")
        if is_half and float(np.float16(rounded)) < rounded:
            # A new score could well equal that float16, so the next one up is taken.
            threshold = float(np.nextafter(np.float16(rounded), np.float16(np.inf)))
            threshold = min(threshold, float(above))
        elif below < rounded <= above and (not is_single or below < float(np.float32(rounded))):
            return rounded
    return float(above if np.isfinite(above) else threshold)


def net_benefit(rows: Rows, probabilities: NDArray, thresholds: Floats) -> Floats:
    """Compute (TP − FP × t / (1 − t)) / n at each threshold probability t."""
    counts = confusion(rows, probabilities, thresholds)
    odds = thresholds / (1 - thresholds)
    return (counts.tp - odds * counts.fp) / (counts.tp + counts.fp + counts.fn + counts.tn)
