"""Metrics that read the scores as probabilities."""

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.ranking import Floats, Labels, Ranking, running_sum

# float64's epsilon. With it, MXE equals scikit-learn's log loss over ln 2.
SMALLEST_PROBABILITY = 2.0**-52


def brier(ranking: Ranking) -> Floats:
    return ranking.squared_error / ranking.rows


def root_mean_squared_error(ranking: Ranking) -> Floats:
    return np.sqrt(brier(ranking))


def mean_absolute_error(ranking: Ranking) -> Floats:
    return ranking.total(np.abs(ranking.scores - ranking.labels)) / ranking.rows


def cross_entropy(ranking: Ranking) -> Floats:
    return np.abs(ranking.total_log2(of_true_class(ranking.scores, ranking.labels))) / ranking.rows


def of_true_class(probabilities: NDArray[np.floating], labels: Labels) -> Floats:
    """Return the probability predicted for each row's true class, clipped to stay above 0."""
    values = probabilities - ~labels
    return np.maximum(np.abs(values, out=values), SMALLEST_PROBABILITY, out=values)


def windowed_calibration_error(ranking: Ranking) -> Floats:
    """Compute CAL, the mean absolute gap in a window that slides over the sorted rows.

    With weights, the window is 100 mean weights wide and moves by one mean weight at a time.
    """
    surplus = running_sum(ranking.weigh(ranking.shared - ranking.scores))
    if ranking.weights is not None:  # a row at the window's edge is split
        steps = np.arange(ranking.rows + 1.0)
        curves = zip(ranking.depth, surplus, strict=True)
        surplus = np.stack([np.interp(steps, *curve) for curve in curves])
    window = ranking.rules.window
    gaps = surplus[:, window:] - surplus[:, :-window]
    return np.abs(gaps, out=gaps).mean(axis=1) / window


def expected_calibration_error(ranking: Ranking) -> Floats:
    bins = ranking.rules.ece_bins
    surplus = ranking.sums(bin_of(ranking.scores, bins), bins, ranking.labels - ranking.scores)
    return np.abs(surplus).sum(axis=-1) / ranking.rows


def slac_q(ranking: Ranking) -> Floats:
    bins = ranking.rules.slq_bins
    # PERF's bin edges: a hair above the round ones, so that each bin is closed on the right.
    in_bin = (ranking.scores / (1 / bins + 1e-10)).astype(np.intp)
    rows = ranking.sums(in_bin, bins)
    lead = 2 * ranking.sums(in_bin, bins, ranking.labels) - rows
    return (lead**2 / np.where(rows > 0, rows, 1)).sum(axis=-1) / ranking.rows


def miscalibration(ranking: Ranking) -> Floats:
    from scipy.optimize import isotonic_regression  # slow to import, and seldom needed

    weights = [None] * len(ranking.scores) if ranking.weights is None else ranking.weights
    models = zip(ranking.shared, weights, strict=True)
    fits = np.stack([isotonic_regression(y, weights=w, increasing=False).x for y, w in models])
    return np.maximum(brier(ranking) - ranking.weigh((fits - ranking.labels) ** 2).mean(axis=1), 0)


def bin_of(probabilities: Floats, bins: int) -> NDArray[np.intp]:
    """Assign probabilities to equal-width bins, closed on the right as scikit-learn's are."""
    return np.searchsorted(np.arange(1, bins) / bins, probabilities)
