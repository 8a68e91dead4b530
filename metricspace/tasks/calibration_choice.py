"""Decide when calibration is worthwhile, and convert any model's scores to probabilities."""

import math
from collections.abc import Iterable

import numpy as np

from metricspace.metrics.multiclass.kinds import Scores, kind_of
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rows import Rows
from metricspace.tasks.calibration import Calibrator

# A fall in loss counts if it is large enough to matter, and too large to be sampling error: the
# rows must be at least 20 times likelier under the better model.
LEAST_RELATIVE_GAIN = 0.01
LEAST_TOTAL_GAIN_BITS = math.log2(20)
CELLS_AT_ONCE = 400_000
# A predicted label keeps at least this multiple of 1 / classes, so that it stays the highest.
LEAST_CONFIDENCE = 1.001


def is_clearly_lower(loss: float, than: float, rows: float) -> bool:
    """Whether one mean loss in bits is lower than another, by a relevant and significant amount."""
    return than - loss > max(LEAST_RELATIVE_GAIN * than, LEAST_TOTAL_GAIN_BITS / rows)


def clearly_beats(rows: Rows, bits: Floats, others: Iterable[Floats]) -> bool:
    """Whether one model's row losses, in bits, are clearly lower than those of every other."""
    loss = float(np.average(bits, weights=rows.weights))
    return all(
        is_clearly_lower(
            loss,
            float(np.average(other, weights=rows.weights)),
            rows.effective_size / _design_effect(rows, other - bits),
        )
        for other in others
    )


def _design_effect(rows: Rows, values: Floats) -> float:
    """Estimate how many times the groups increase the variance of these values' mean."""
    if rows.groups is None:
        return 1.0
    residuals = rows.relative_weights * (values - np.average(values, weights=rows.weights))
    by_row, by_group = residuals @ residuals, np.square(np.bincount(rows.units, residuals)).sum()
    return float(by_group / by_row) if by_group > by_row else 1.0


def as_probabilities(scores: Scores, calibrator: Calibrator | None) -> Scores:
    """Apply any calibrator. A predicted label gets its confidence, other classes the rest."""
    if gives_only_labels(scores):
        confidence = np.fmax.reduce(scores).clip(LEAST_CONFIDENCE / len(scores), 1)
        return np.where(np.isnan(scores), (1 - confidence) / (len(scores) - 1), confidence)
    if calibrator is None or scores.ndim == 1:
        return calibrator(scores) if calibrator else scores
    scaled, step = np.empty(scores.shape, scores.dtype), CELLS_AT_ONCE // len(scores)
    for first in range(0, scores.shape[1], step):
        scaled[:, first : first + step] = calibrator(scores[:, first : first + step])
    return scaled


def gives_only_labels(scores: Scores) -> bool:
    """Whether a multiclass model gives only predicted labels, and no score for each class."""
    return scores.ndim == 2 and kind_of(scores[:, :1]) in ("calls", "confidence")
