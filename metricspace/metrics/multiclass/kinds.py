"""The kinds of multiclass output: probabilities, scores, or labels with any confidence.

One classes × rows array holds any of them, with NaN for a score that the model did not give. A
predicted label is stored as its confidence, or else as infinity, at the predicted class.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.metrics.ranking import Counts, Floats

# "calls" is predicted labels without a confidence. Stored rules have these names.
Kind = Literal["probability", "order", "confidence", "calls"]
Scores = NDArray[np.floating]

SUM_ALLOWANCE = 1e-4
MOST_CLASSES = 2_000


def kind_of(scores: Scores) -> Kind:
    """Detect the kind of a model's scores. All rows are of the same kind as the first."""
    first = scores[:, 0]
    if np.isnan(first).any():
        return "calls" if np.isinf(first).any() else "confidence"
    return "probability" if _sum_to_one(scores, SUM_ALLOWANCE) else "order"


def unanswered(scores: Scores) -> NDArray[np.bool_]:
    """Mark the rows whose predicted label is not a class. Their only score is negative."""
    if not np.isnan(scores[:, 0]).any():
        return np.zeros(scores.shape[1], dtype=bool)
    return np.fmax.reduce(scores, axis=0) < 0


def from_labels(labels: Counts, classes: int, confidence: Floats | None = None) -> Scores:
    """Build the scores array from each row's predicted class number, and any confidence."""
    scores = np.full((classes, len(labels)), np.nan, np.float32 if confidence is None else float)
    if confidence is not None:
        for row in np.flatnonzero(~((confidence >= 0) & (confidence <= 1)))[:1]:
            raise InputError(
                f"The confidence at position {row} is {confidence[row]}, not a probability."
            )
    scores[labels, np.arange(len(labels))] = np.inf if confidence is None else confidence
    return scores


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
