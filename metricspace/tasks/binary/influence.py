"""The influence functions of metrics that are not sums: their derivatives by each row's weight.

Ranking every resample anew would take minutes. A resample instead moves a metric by the sum of its
rows' influences (the infinitesimal jackknife, which for ROC AUC is DeLong's method).
"""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics import clinical, ordering, probability, threshold
from metricspace.metrics.logistic import sigmoid
from metricspace.metrics.multiclass.class_scores import BinaryFormula
from metricspace.metrics.ranking import Floats, Labels, Rules
from metricspace.metrics.rows import Rows


class SortedModel:
    """One model's rows, from its highest score down. The weights average 1."""

    def __init__(self, scores: NDArray, labels: Labels, weights: Floats, rules: Rules) -> None:
        self.order, self.rules, self.rows = np.argsort(-scores), rules, len(scores)
        self.scores = scores[self.order].astype(np.float64)
        self.labels, self.weights = labels[self.order], weights[self.order]
        self._tie = np.append(0, self.scores[1:] != self.scores[:-1]).cumsum()
        self._tie_weights = np.bincount(self._tie, self.weights)
        self.gains = self.weights * self.over_ties(self.labels)
        self.hits = np.append(0, self.gains.cumsum())
        self.depth = np.append(0, self.weights.cumsum())
        self.positives = self.hits[-1]

    def influence(self, formula: BinaryFormula) -> Floats:
        """Compute each row's influence on one of INFLUENCES, in the rows' original order."""
        influence = np.empty(self.rows)
        influence[self.order] = INFLUENCES[formula](self)
        return influence

    def bias(self, formula: BinaryFormula, rows: Rows) -> float:
        """Estimate how far these rows score above a large sample of independent ones."""
        if formula is probability.windowed_calibration_error:
            return _window_bias(self, rows) if self.rows >= self.rules.window else 0.0
        return _precision_bias(self) if INFLUENCES[formula] is _average_precision else 0.0

    def over_ties(self, values: NDArray) -> Floats:
        """Average values within each tie, so that the order of tied rows does not matter."""
        if len(self._tie_weights) == len(values):
            return values
        return (np.bincount(self._tie, self.weights * values) / self._tie_weights)[self._tie]

    @cached_property
    def precision(self) -> Floats:
        return self.hits[1:] / self.depth[1:]

    @cached_property
    def window_gaps(self) -> Floats:
        """The observed minus the expected positives in each of CAL's windows."""
        surplus = self.hits - np.append(0, (self.weights * self.scores).cumsum())
        surplus = np.interp(np.arange(self.rows + 1.0), self.depth, surplus)
        return surplus[self.rules.window :] - surplus[: -self.rules.window]

    def cut(self, top: float) -> tuple[float, Floats, float]:
        """Return the positives in the `top` weight, each row's share, and the edge precision."""
        hits = float(np.interp(top, self.depth, self.hits))
        inside = self.over_ties(((top - self.depth[:-1]) / self.weights).clip(0, 1))
        # About as many rows as a resample moves across the cut.
        reach = max(1.0, 2 * np.sqrt(abs(top - hits)))
        ends = np.clip([top - reach, top + reach], 0, self.rows)
        return hits, inside, float(np.ptp(np.interp(ends, self.depth, self.hits)) / np.ptp(ends))


def _roc_auc(model: SortedModel) -> Floats:
    positives, negatives = model.positives, model.rows - model.positives
    above = model.over_ties(model.hits[:-1] + model.hits[1:]) / 2
    below = negatives + above - model.over_ties(model.depth[:-1] + model.depth[1:]) / 2
    area = (model.gains @ below) / (positives * negatives)
    return np.where(
        model.labels, (below / negatives - area) / positives, (above / positives - area) / negatives
    )


def _average_precision(model: SortedModel) -> Floats:
    precision, pull = model.precision, model.gains / model.depth[1:]
    raises, lowers = (each[::-1].cumsum()[::-1] for each in (pull, pull * precision))
    as_positive = model.over_ties(precision + raises) - model.gains @ precision / model.positives
    return (model.labels * as_positive - model.over_ties(lowers)) / model.positives


def _precision_bias(model: SortedModel) -> float:
    """Estimate the upward bias of average precision.

    A positive row counts itself in its own precision, which inflates it for a small class. The rows
    above it alone give an unbiased precision. The top row has none, and gets Jeffreys' estimate.
    """
    negatives, first = model.weights[~model.labels], model.weights[0]
    # Heavy negatives are few, and so are missing from the top more often than their weight says.
    negative = negatives @ negatives / negatives.sum()
    unbiased = np.append(3 * first / (3 * first + negative), model.precision[:-1])
    self_weight = np.maximum(model.weights, negative)
    return float(
        model.gains
        @ (self_weight * (1 - unbiased) / (model.depth[:-1] + self_weight))
        / model.positives
    )


def _break_even_point(model: SortedModel) -> Floats:
    hits, inside, edge = model.cut(model.positives)
    moves_cut = model.labels * (edge - hits / model.positives)
    return (inside * (model.labels - edge) + moves_cut) / model.positives


def _lift(model: SortedModel) -> Floats:
    top = max(model.rules.top_rows(model.rows), 1)
    hits, inside, edge = model.cut(top)
    change = inside * (model.labels - edge) - model.labels * hits / model.positives
    return change * model.rows / (top * model.positives)


def _calibration_error(model: SortedModel) -> Floats:
    """Compute each row's influence on CAL.

    A row's error counts with the mean sign of the gaps in the windows that contain it. CAL has a
    kink at perfect calibration, near which this makes its spread up to 50% too wide.
    """
    window, steps = model.rules.window, np.arange(model.rows + 1.0)
    if model.rows < window:
        return np.zeros(model.rows)
    signs = np.append(0, np.sign(model.window_gaps).cumsum())
    ends, starts = model.depth[1:], steps[: len(signs)]
    sign_sums = np.interp(ends, starts, signs) - np.interp(ends - window, starts, signs)
    return (model.labels - model.scores) * model.over_ties(sign_sums) / (window * starts[-1])


def _window_bias(model: SortedModel, rows: Rows) -> float:
    """Estimate the bias of CAL.

    CAL includes the sampling noise of 100 rows, which groups and weights increase. And few of its
    windows contain the rows at either end, where a rare class has all its errors.
    """
    window, gaps = model.rules.window, np.abs(model.window_gaps)
    errors = model.labels - model.scores
    cells = (model.depth[:-1] // window).astype(np.intp) * model.rows + rows.units[model.order]
    error_sums: NDArray = errors * model.weights
    if rows.groups is not None:
        error_sums = np.bincount(np.unique(cells, return_inverse=True)[1], error_sums)
    design_effect = np.fmax(error_sums @ error_sums / (model.weights @ errors**2), 1)
    evenly = (gaps.sum() + (window - 1) / 2 * (gaps[0] + gaps[-1])) / model.rows
    return float(gaps.mean() - evenly / np.sqrt(design_effect)) / window


def _calibration_intercept(model: SortedModel) -> Floats:
    log_odds = clinical.log_odds(model.scores)
    fitted = sigmoid(log_odds + clinical.fit_intercept(model.labels, model.scores, model.weights))
    return (model.labels - fitted) / (model.weights @ (fitted * (1 - fitted)))


def _calibration_slope(model: SortedModel) -> Floats:
    log_odds = clinical.log_odds(model.scores)
    slope, intercept = clinical.fit_line(model.labels, model.scores, model.weights)
    fitted = sigmoid(slope * log_odds + intercept)
    information = model.weights * fitted * (1 - fitted)
    centred = log_odds - information @ log_odds / information.sum()
    return (model.labels - fitted) * centred / (information @ centred**2)


INFLUENCES: Mapping[BinaryFormula, Callable[[SortedModel], Floats]] = {
    threshold.lift: _lift,
    ordering.roc_auc: _roc_auc,
    ordering.expected_average_precision: _average_precision,
    ordering.average_precision: _average_precision,  # the two differ only within ties
    ordering.break_even_point: _break_even_point,
    probability.windowed_calibration_error: _calibration_error,
    clinical.calibration_intercept: _calibration_intercept,
    clinical.calibration_slope: _calibration_slope,
}


def with_bias(shifts: Floats, bias: float | Floats) -> Floats:
    """Add a bias to the resamples' shifts, but not to the first entry, which is the data itself."""
    return np.concatenate([shifts[:1], shifts[1:] + bias])
