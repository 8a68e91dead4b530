"""Calibrators, which turn scores into probabilities: Platt scaling and isotonic regression."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metricspace.errors import InputError
from metricspace.metrics.folds import Fold
from metricspace.metrics.logistic import fit_sigmoid, logit, sigmoid
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rows import Rows
from metricspace.tasks.temperature import Temperature, fit_temperature


@dataclass(frozen=True)
class Platt:
    slope: float
    intercept: float
    on_logit: bool

    def __call__(self, scores: ArrayLike) -> Floats:
        inputs = logit(scores) if self.on_logit else np.asarray(scores, dtype=np.float64)
        return sigmoid(self.slope * inputs + self.intercept)

    def threshold_for(self, probability: float) -> float:
        """Find the lowest score that gives this probability. The slope must not be negative."""
        if self.slope == 0 or not 0 < probability < 1:
            return -math.inf if probability <= sigmoid(np.array(self.intercept)) else math.inf
        inputs = (logit(probability) - self.intercept) / self.slope
        return float(sigmoid(inputs) if self.on_logit else inputs)


@dataclass(frozen=True)
class Isotonic:
    """A calibrator that is linear between its knots, and constant beyond them."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def __call__(self, scores: ArrayLike) -> Floats:
        return np.interp(np.asarray(scores, dtype=np.float64), self.scores, self.probabilities)

    def threshold_for(self, probability: float) -> float:
        """Find the lowest score that gives this probability."""
        knot = int(np.searchsorted(self.probabilities, probability))
        if knot in (0, len(self.scores)):
            return math.inf if knot else -math.inf
        between = slice(knot - 1, knot + 1)
        return float(np.interp(probability, self.probabilities[between], self.scores[between]))


Calibrator = Platt | Isotonic | Temperature
Fit = Callable[[Rows, ArrayLike], Calibrator]


def fit_platt(rows: Rows, scores: ArrayLike) -> Platt:
    """Fit a sigmoid to the scores and, for probabilities, to their logits too, and keep the better.

    A sigmoid of a well-calibrated probability would spoil it.
    """
    values = np.asarray(scores, dtype=np.float64)
    positives, negatives = rows.positives, len(rows) - rows.positives
    targets = np.where(rows.labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    slope, intercept, loss = fit_sigmoid(targets, values, rows.relative_weights)
    if values.min() >= 0 and values.max() <= 1:
        logit_slope, logit_intercept, logit_loss = fit_sigmoid(
            targets, logit(values), rows.relative_weights
        )
        # On two distinct scores the fits are equal, and rounding must not decide between them.
        if logit_loss < loss - 1e-9:
            return Platt(logit_slope, logit_intercept, on_logit=True)
    return Platt(slope, intercept, on_logit=False)


def fit_isotonic(rows: Rows, scores: ArrayLike) -> Isotonic:
    from scipy.optimize import isotonic_regression  # slow to import

    weights = rows.relative_weights
    counted = weights > 0
    distinct, run = np.unique(np.asarray(scores, dtype=np.float64)[counted], return_inverse=True)
    sizes, positives = (
        np.bincount(run, each[counted]) for each in (weights, weights * rows.labels)
    )
    fit = isotonic_regression(positives / sizes, weights=sizes)
    knots = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    return Isotonic(tuple(distinct[knots].tolist()), tuple(fit.x[knots].clip(0, 1).tolist()))


CALIBRATORS: Mapping[str, Fit] = {
    "platt": fit_platt,
    "isotonic": fit_isotonic,
    "temperature": fit_temperature,
}


def cross_fit(fit: Fit, folds: Sequence[Fold], scores: NDArray[np.floating]) -> Floats:
    """Calibrate each fold of a split with a calibrator fitted on the others."""
    if len(folds) < 2:
        raise InputError("Calibrating without validation rows needs at least two folds.")
    calibrated = np.empty(scores.shape)
    for fold in folds:
        calibrator = fit(fold.validation, fold.validation.gather(scores))
        calibrated[..., fold.test.positions] = calibrator(fold.test.gather(scores))
    return calibrated


def to_json(calibrator: Calibrator) -> str:
    return json.dumps(asdict(calibrator), separators=(",", ":"))


def from_json(text: str) -> Calibrator:
    fields = json.loads(text)
    if "slope" in fields:
        return Platt(**fields)
    if "temperature" in fields:
        return Temperature(**fields)
    return Isotonic(tuple(fields["scores"]), tuple(fields["probabilities"]))
