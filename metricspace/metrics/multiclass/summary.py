"""The stored summary of a multiclass model: its confusion matrix and its reliability bins."""

import struct
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.metrics.multiclass.kinds import Scores, kind_of, unanswered
from metricspace.metrics.multiclass.predicted_labels import PredictedLabels
from metricspace.metrics.probability import bin_of
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rows import Rows

BINS = 10
# The header has a byte that no binary summary starts with, then the numbers of classes, non-zero
# cells and bins. The cells' positions and weights follow it, and then three sums per bin.
MARK = 255
_HEADER = struct.Struct("<BHIB")


@dataclass(frozen=True)
class ClassSummary:
    """Counts of rows, or for weighted rows sums of weights that average 1."""

    confusion: Floats  # true classes × predicted classes
    bin_rows: Floats  # binned by the predicted class's probability; empty if the model gives none
    bin_right: Floats
    bin_confidence: Floats  # summed
    unanswered: Floats | None = None  # by true class, if some predicted labels are no class

    @classmethod
    def of(cls, rows: Rows, scores: Scores) -> "ClassSummary":
        counted = rows.counted
        scores, weights = counted.gather(scores), counted.relative_weights
        labels = PredictedLabels.of(scores)
        sums = np.empty((3, 0))
        if kind_of(scores) in ("probability", "confidence"):
            in_bin, values = bin_of(labels.confidence, BINS), labels.credit(counted.targets)
            sums = np.array(
                [np.bincount(in_bin, weights * x, BINS) for x in (1, values, labels.confidence)]
            )
        failed = np.bincount(counted.targets, weights * unanswered(scores), len(scores))
        cells, (sizes, right, confidence) = labels.confusion(counted.targets, weights), sums
        return cls(cells, sizes, right, confidence, failed.astype(float) if failed.any() else None)

    @property
    def is_probability(self) -> bool:
        return len(self.bin_rows) > 0

    def whole_confusion(self) -> Floats:
        """Return the confusion matrix, with an extra class for any labels that are not a class."""
        if self.unanswered is None:
            return self.confusion
        return np.pad(np.column_stack([self.confusion, self.unanswered]), ((0, 1), (0, 0)))

    def reliability(self) -> pd.DataFrame:
        """Tabulate the mean confidence and the accuracy in each bin that has rows."""
        is_filled = self.bin_rows > 0
        rows = self.bin_rows[is_filled]
        predicted, observed = (
            self.bin_confidence[is_filled] / rows,
            self.bin_right[is_filled] / rows,
        )
        return pd.DataFrame({"predicted": predicted, "observed": observed, "rows": rows})

    def histogram(self) -> pd.DataFrame:
        centres = (np.arange(len(self.bin_rows)) + 0.5) / BINS
        return pd.DataFrame({"score": centres, "rows": self.bin_rows})

    def to_bytes(self) -> bytes:
        counts = np.append(self.confusion, [] if self.unanswered is None else self.unanswered)
        cells = np.flatnonzero(counts)
        sums = [counts[cells], self.bin_rows, self.bin_right, self.bin_confidence]
        header = _HEADER.pack(MARK, len(self.confusion), len(cells), len(self.bin_rows))
        steps = np.diff(cells, prepend=0).astype("<u4")  # small numbers compress well
        return header + steps.tobytes() + np.concatenate(sums).astype("<f4").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "ClassSummary":
        _, classes, filled, bins = _HEADER.unpack_from(stored)
        steps = np.frombuffer(stored, "<u4", filled, _HEADER.size)
        sums = np.frombuffer(stored, "<f4", offset=_HEADER.size + steps.nbytes).astype(np.float64)
        counts = np.zeros((classes + 1, classes))  # the last row has the unanswered
        counts.flat[steps.cumsum()] = sums[:filled]
        failed = counts[-1] if counts[-1].any() else None
        sizes, right, confidence = sums[filled:].reshape(3, bins)
        return cls(counts[:-1], sizes, right, confidence, failed)
