"""Metrics that read the scores as probabilities."""

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.ranking import Floats, Ranking, running_sum

# float64's epsilon. With it, MXE equals scikit-learn's log loss over ln 2.
SMALLEST_PROBABILITY = 2.0**-52


def brier(ranking: Ranking) -> Floats:
    return ranking.squared_error / ranking.rows


def root_mean_squared_error(ranking: Ranking) -> Floats:
    return np.sqrt(brier(ranking))


def mean_absolute_error(ranking: Ranking) -> Floats:
    return ranking.weigh(np.abs(ranking.scores - ranking.labels)).mean(axis=1)


def cross_entropy(ranking: Ranking) -> Floats:
    of_true_class = ranking.scores - ~ranking.labels
    np.abs(of_true_class, out=of_true_class)
    np.maximum(of_true_class, SMALLEST_PROBABILITY, out=of_true_class)
    if ranking.weights is not None:
        return np.abs(ranking.weigh(np.log2(of_true_class)).mean(axis=1))

    # A product of sixteen cannot underflow, and takes one logarithm in place of sixteen.
    models, whole = len(of_true_class), ranking.rows // 16 * 16
    products = of_true_class[:, :whole].reshape(models, 16, -1).prod(axis=1)
    bits = np.log2(products).sum(axis=1) + np.log2(of_true_class[:, whole:]).sum(axis=1)
    return np.abs(bits) / ranking.rows


def windowed_calibration_error(ranking: Ranking) -> Floats:
    surplus = running_sum(ranking.weigh(ranking.shared - ranking.scores))
    if ranking.weights is not None:  # the window moves by a mean weight, and splits rows
        steps = np.arange(ranking.rows + 1.0)
        curves = zip(ranking.depth, surplus, strict=True)
        surplus = np.stack([np.interp(steps, *curve) for curve in curves])
    return mean_window_gap(surplus, ranking.rules.window)


def mean_window_gap(surplus: NDArray, window: int) -> Floats:
    """CAL, from the running sums of label minus score."""
    gaps = surplus[:, window:] - surplus[:, :-window]
    return np.abs(gaps, out=gaps).mean(axis=1) / window


def expected_calibration_error(ranking: Ranking) -> Floats:
    bins = ranking.rules.ece_bins
    errors = ranking.weigh(ranking.labels - ranking.scores)
    surplus = _bin_sums(bin_of(ranking.scores, bins), bins, errors)
    return np.abs(surplus).sum(axis=1) / ranking.rows


def slac_q(ranking: Ranking) -> Floats:
    bins = ranking.rules.slq_bins
    # PERF's bin edges: a hair above the round ones, so that each bin is closed on the right.
    in_bin = (ranking.scores / (1 / bins + 1e-10)).astype(np.intp)
    rows = _bin_sums(in_bin, bins, ranking.weights)
    lead = 2 * _bin_sums(in_bin, bins, ranking.weigh(ranking.labels)) - rows
    return (lead**2 / np.where(rows > 0, rows, 1)).sum(axis=1) / ranking.rows


def miscalibration(ranking: Ranking) -> Floats:
    from scipy.optimize import isotonic_regression  # slow to import, and seldom needed

    weights = [None] * len(ranking.scores) if ranking.weights is None else ranking.weights
    models = zip(ranking.shared, weights, strict=True)
    fits = np.stack([isotonic_regression(y, weights=w, increasing=False).x for y, w in models])
    return np.maximum(brier(ranking) - ranking.weigh((fits - ranking.labels) ** 2).mean(axis=1), 0)


def bin_of(probabilities: Floats, bins: int) -> NDArray[np.intp]:
    """Equal-width bins, closed on the right as scikit-learn's are."""
    return np.searchsorted(np.arange(1, bins) / bins, probabilities)


def _bin_sums(in_bin: NDArray[np.intp], bins: int, values: NDArray | None) -> Floats:
    """Models × bins: the sum of the values in each, or its number of rows."""
    models = len(in_bin)
    cells = (in_bin + bins * np.arange(models)[:, None]).ravel()
    weights = None if values is None else values.ravel()
    return np.bincount(cells, weights, models * bins).reshape(models, bins).astype(np.float64)
