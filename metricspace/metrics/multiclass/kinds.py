"""What a model of many classes gives: probabilities, an order, or calls with or without confidence.

One classes × rows array holds any of them. NaN stands for a score that the model did not give:
a call has only its confidence, at the class called, or else infinity there.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.metrics.ranking import Counts, Floats

Kind = Literal["probability", "order", "confidence", "calls"]
Scores = NDArray[np.floating]

SUM_ALLOWANCE = 1e-4
MOST_CLASSES = 2_000
_ROWS_FOR_DIGITS = 200
_WHOLE = 2.0**53  # no larger float has decimals


def kind_of(scores: Scores) -> Kind:
    """Tell what a model's scores are. Every row is of the first one's kind."""
    first = scores[:, 0]
    if np.isnan(first).any():
        return "calls" if np.isinf(first).any() else "confidence"
    return "probability" if _sum_to_one(scores, SUM_ALLOWANCE) else "order"


def from_calls(calls: Counts, classes: int, confidence: Floats | None = None) -> Scores:
    """Make the scores of a model that gives each row a class's number, and perhaps a confidence."""
    scores = np.full((classes, len(calls)), np.nan, np.float32 if confidence is None else float)
    if confidence is not None:
        for row in np.flatnonzero(~((confidence >= 0) & (confidence <= 1)))[:1]:
            raise InputError(
                f"The confidence at position {row} is {confidence[row]}, not a probability."
            )
    scores[calls, np.arange(len(calls))] = np.inf if confidence is None else confidence
    return scores


def from_columns(scores: Scores, are_logits: bool = False) -> tuple[Scores, str]:
    """Make probabilities of a score a class, where they plainly are some; and say what was done."""
    if not np.isfinite([scores.min(), scores.max()]).all():
        # The logarithm of a probability of 0 is the one number that need not be finite.
        are_logs = are_logits or np.nanmax(scores) <= 0
        unusable = np.isnan(scores) | (scores == np.inf) if are_logs else ~np.isfinite(scores)
        for row in np.flatnonzero(unusable.any(axis=0) | np.isinf(scores).all(axis=0))[:1]:
            raise InputError(
                f"A score at position {row} is missing or infinite. Remove the row or fill it in."
            )
        are_logits = True
    if are_logits:
        return softmax(scores), "The scores are read as logits, through a softmax."
    rounding = _rounding(scores)
    allowance = max(SUM_ALLOWANCE, min(rounding * len(scores), 0.25))
    if _sum_to_one(scores, allowance):
        # Exact sums are left alone: dividing by them could part scores that tie.
        return scores if _sum_to_one(scores, 1e-6) else scores / scores.sum(axis=0), ""
    if _sum_to_one(scores / 100, max(SUM_ALLOWANCE, min(rounding * len(scores) / 100, 0.25))):
        return scores / scores.sum(axis=0), "The scores are read as percentages."
    if scores.max() <= 0 and _sum_to_one(np.exp(scores), max(SUM_ALLOWANCE, 2 * rounding)):
        return softmax(scores), "The scores are read as log-probabilities, through a softmax."
    return scores, ""


@np.errstate(over="ignore")  # a gap too wide for a float leaves a probability of 0
def softmax(logits: Scores) -> Scores:
    shifted = logits - logits.max(axis=0)
    np.exp(shifted, out=shifted)
    shifted /= shifted.sum(axis=0, dtype=np.float64)
    return shifted


@np.errstate(over="ignore", invalid="ignore")  # a sum too large for a float is not 1
def _sum_to_one(scores: Scores, allowance: float) -> bool:
    sums = scores.sum(axis=0, dtype=np.float64)
    return bool(np.abs(sums - 1).max() <= allowance and scores.min() >= 0)


def _rounding(scores: Scores) -> float:
    """Estimate how far writing may have moved a score: by decimals, or by half precision."""
    sample = scores[:, :_ROWS_FOR_DIGITS].astype(np.float64).clip(-_WHOLE, _WHOLE)
    for digits in range(7):
        shifted = sample * 10**digits
        if (np.abs(shifted - shifted.round()) <= 2e-7 * np.abs(shifted) + 1e-9).all():
            return 0.5 / 10**digits * (digits > 0 or sample.max() > 1)
    # Half precision leaves the low bits empty, and bfloat16 keeps just eight.
    mantissas = np.frexp(sample)[0] * 2**11
    return 2.0**-7 / len(scores) if (mantissas == mantissas.round()).all() else 0.0
