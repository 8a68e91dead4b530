"""Logistic regression on one input, for Platt scaling and the calibration slope."""

import numpy as np
from numpy.typing import ArrayLike

from metricspace.metrics.probability import SMALLEST_PROBABILITY
from metricspace.metrics.ranking import Floats

MOST_NEWTON_STEPS = 100


def sigmoid(values: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -values))


def logit(probabilities: ArrayLike) -> Floats:
    inside = np.asarray(probabilities, dtype=np.float64)
    inside = inside.clip(SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)
    return np.log(inside) - np.log1p(-inside)


def fit_sigmoid(
    targets: Floats, inputs: Floats, weights: Floats | None = None
) -> tuple[float, float, float]:
    """Fit a logistic regression on one input: its slope, intercept and mean loss in nats."""
    shares = np.full(len(inputs), 1 / len(inputs)) if weights is None else weights / weights.sum()
    size = np.abs(inputs).max() or 1  # scores near 1e300 would overflow when squared
    centre, spread = (inputs / size).mean(), (inputs / size).std()
    if inputs.min() == inputs.max() or spread == 0:
        spread = np.inf
    standard = (inputs / size - centre) / spread
    moments = np.stack([shares * standard**2, shares * standard, shares])
    observed = moments[1:] @ targets

    def evaluate(line: Floats) -> tuple[float, Floats]:
        margins = line[0] * standard + line[1]
        softplus = np.log1p(np.exp(-np.abs(margins))) + np.maximum(margins, 0)
        return shares @ softplus - line @ observed, np.exp(margins - softplus)

    # Newton's method, halving any step that overshoots.
    line = np.array([0.0, logit(observed[1])])
    loss, fitted = evaluate(line)
    for _ in range(MOST_NEWTON_STEPS):
        gradient, curvature = moments[1:] @ fitted - observed, moments @ (fitted - fitted**2)
        step = np.linalg.solve(curvature[[[0, 1], [1, 2]]] + 1e-14 * np.eye(2), gradient)
        if gradient @ step < 1e-12:
            line -= step
            break
        while (tried := evaluate(line - step))[0] > loss:
            step /= 2
        line, (loss, fitted) = line - step, tried
    slope = line[0] / spread
    return float(slope / size), float(line[1] - slope * centre), float(loss)
