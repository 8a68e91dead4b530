"""Platt scaling and isotonic regression: two ways to turn scores into probabilities."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metricspace.errors import InputError
from metricspace.metrics.probability import SMALLEST_PROBABILITY
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rounds import Round
from metricspace.metrics.rows import Rows


@dataclass(frozen=True)
class Platt:
    slope: float
    intercept: float
    on_logit: bool

    def __call__(self, scores: ArrayLike) -> Floats:
        inputs = logit(scores) if self.on_logit else np.asarray(scores, dtype=np.float64)
        return sigmoid(self.slope * inputs + self.intercept)


@dataclass(frozen=True)
class Isotonic:
    """Straight between its knots, and level beyond them."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def __call__(self, scores: ArrayLike) -> Floats:
        return np.interp(np.asarray(scores, dtype=np.float64), self.scores, self.probabilities)


Calibrator = Platt | Isotonic
Fit = Callable[[Rows, ArrayLike], Calibrator]


def sigmoid(values: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -values))


def logit(probabilities: ArrayLike) -> Floats:
    inside = np.asarray(probabilities, dtype=np.float64)
    inside = inside.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)
    return np.log(inside) - np.log1p(-inside)


def fit_platt(rows: Rows, scores: ArrayLike) -> Platt:
    """Fit a sigmoid to the scores, or to their logits: a sigmoid spoils a good probability."""
    values = np.asarray(scores, dtype=np.float64)
    positives, negatives = rows.positives, len(rows) - rows.positives
    targets = np.where(rows.labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    slope, intercept, loss = fit_sigmoid(targets, values)
    if values.min() >= 0 and values.max() <= 1:
        logit_slope, logit_intercept, logit_loss = fit_sigmoid(targets, logit(values))
        # On two distinct scores the fits are equal, and rounding must not pick between them.
        if logit_loss < loss - 1e-9:
            return Platt(logit_slope, logit_intercept, on_logit=True)
    return Platt(slope, intercept, on_logit=False)


def fit_sigmoid(targets: Floats, inputs: Floats) -> tuple[float, float, float]:
    """A logistic regression on one input: its slope, intercept and mean loss in nats."""
    from scipy.optimize import minimize  # slow to import

    centre, spread = inputs.mean(), inputs.std()
    if inputs.min() == inputs.max() or spread == 0:
        spread = np.inf
    standard = (inputs - centre) / spread

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        margins = weights[0] * standard + weights[1]
        softplus = np.logaddexp(0, margins)
        errors = np.exp(margins - softplus) - targets
        gradient = np.array([(errors * standard).mean(), errors.mean()])
        return (softplus - targets * margins).mean(), gradient

    start = np.array([0.0, logit(targets.mean())])
    tolerances = {"gtol": 1e-9, "ftol": 1e-14}
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=tolerances)
    slope = found.x[0] / spread
    return float(slope), float(found.x[1] - slope * centre), float(found.fun)


def fit_isotonic(rows: Rows, scores: ArrayLike) -> Isotonic:
    from scipy.optimize import isotonic_regression  # slow to import

    values = np.asarray(scores, dtype=np.float64)
    distinct, run, sizes = np.unique(values, return_inverse=True, return_counts=True)
    fit = isotonic_regression(np.bincount(run, rows.labels) / sizes, weights=sizes)
    knots = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
    return Isotonic(tuple(distinct[knots].tolist()), tuple(fit.x[knots].clip(0, 1).tolist()))


CALIBRATORS: Mapping[str, Fit] = {"platt": fit_platt, "isotonic": fit_isotonic}


def cross_fit(fit: Fit, rounds: Sequence[Round], scores: NDArray[np.floating]) -> Floats:
    """Calibrate each fold of a split with a calibrator fitted on the others."""
    if len(rounds) < 2:
        raise InputError("Calibrating without validation rows needs at least two folds.")
    calibrated = np.empty(len(scores))
    for each in rounds:
        calibrator = fit(each.choosing, each.choosing.pick(scores))
        calibrated[each.reporting.positions] = calibrator(each.reporting.pick(scores))
    return calibrated


def to_json(calibrator: Calibrator) -> str:
    return json.dumps(asdict(calibrator), separators=(",", ":"))


def from_json(text: str) -> Calibrator:
    fields = json.loads(text)
    if "slope" in fields:
        return Platt(**fields)
    return Isotonic(tuple(fields["scores"]), tuple(fields["probabilities"]))
