"""Temperature scaling: one parameter that makes a multiclass model more or less confident."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from metricspace.errors import UnavailableError
from metricspace.metrics.multiclass.kinds import Scores, kind_of, softmax
from metricspace.metrics.probability import SMALLEST_PROBABILITY
from metricspace.metrics.rows import Rows

# Of the temperature, as a multiple of the logits' own spread.
_RANGE = (1e-4, 1e4)


@dataclass(frozen=True)
class Temperature:
    """A softmax of the scores, or of their logarithms, divided by the temperature."""

    temperature: float
    on_log: bool

    def __call__(self, scores: ArrayLike) -> Scores:
        return softmax(_logits(scores, self.on_log) / self.temperature)


def fit_temperature(rows: Rows, scores: ArrayLike) -> Temperature:
    """Find the temperature with the lowest log loss. It changes no predicted label."""
    from scipy.optimize import brentq  # slow to import

    kind = kind_of(np.asarray(scores))
    if kind not in ("probability", "order"):
        raise UnavailableError(
            "Temperature scaling needs a score for every class, and this model gives only "
            "predicted labels.",
            needs="probabilities",
        )
    logits = _logits(scores, kind == "probability")
    logits -= logits.max(axis=0)
    if not (spread := -float(logits.mean())):
        return Temperature(1.0, kind == "probability")
    shares = rows.relative_weights / rows.relative_weights.sum()
    observed = shares @ logits[rows.targets, np.arange(len(rows))]
    if observed == 0:  # with no errors the temperature would go to 0, so allow for one
        observed = -spread / (rows.size.rows + 2)

    def slope(log_temperature: float) -> float:
        odds = np.exp(logits * math.exp(-log_temperature))
        return shares @ (np.einsum("kr,kr->r", odds, logits) / odds.sum(axis=0)) - observed

    low, high = (math.log(spread * end) for end in _RANGE)
    if slope(high) >= 0:  # the scores are uninformative or reversed
        best = high
    else:
        best = low if slope(low) <= 0 else brentq(slope, low, high, xtol=1e-8)
    return Temperature(math.exp(best), kind == "probability")


def _logits(scores: ArrayLike, on_log: bool) -> Scores:
    values = np.array(scores, dtype=np.float64)
    return (
        np.log(values.clip(min=SMALLEST_PROBABILITY, out=values), out=values) if on_log else values
    )
