"""Resamples vary too little for a mean over classes of which some are small."""

from dataclasses import replace

import numpy as np

from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.stats.intervals import Bootstrap

MOST_WIDENING = 3.0  # classes of one row each show no spread at all


def allow_for_small_classes(found: Bootstrap, rows: Rows) -> Bootstrap:
    """Widen the draws of the metrics that average an order over the classes.

    A class of n rows adds 1 / n to the variance of such a mean, and its resamples show only
    (n − 1) / n of that. With a long tail of classes, equal models would differ one time in nine.
    """
    if not rows.classes:
        return found
    factors = np.where(list(map(_averages_an_order, found.metrics)), _widening(rows.counted), 1)
    values = found.scored.values
    return replace(found, draws=found.draws + (factors - 1) * (found.draws - values))


def _averages_an_order(metric: Metric) -> bool:
    is_by_row = (metric.source or metric.id) == "TOP"
    return "order" in metric.needs and metric.family != "probability" and not is_by_row


def _widening(rows: Rows) -> float:
    classes = len(rows.classes)
    pairs, pair_of_row = np.unique(rows.units * classes + rows.targets, return_inverse=True)
    weights = np.bincount(pair_of_row, rows.relative_weights)
    totals, squares = (np.bincount(pairs % classes, each) for each in (weights, weights**2))
    variances = squares[totals > 0] / totals[totals > 0] ** 2  # 1 / n, of groups and in effect
    shown = variances @ (1 - variances) / variances.sum()
    return float(max(shown, MOST_WIDENING**-2) ** -0.5)
