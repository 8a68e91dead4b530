"""A multiclass model's predicted labels. Classes that tie for the highest score share the row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.multiclass.kinds import unanswered
from metricspace.metrics.ranking import Counts, Floats


@dataclass(frozen=True)
class PredictedLabels:
    """Each row's predicted label, as class shares that sum to 1 (0 if it has no answer)."""

    of_row: Counts  # each row's index into `shares`
    shares: Floats  # labels × classes: each single class, each tied set, then any empty set
    confidence: Floats  # each row's highest score

    @classmethod
    def of(cls, scores: NDArray[np.floating], split_ties: bool = True) -> "PredictedLabels":
        """Predict each row's top class. Without `split_ties`, the first of a tie wins."""
        classes, highest = len(scores), np.fmax.reduce(scores, axis=0)
        is_top = scores == highest
        of_row, shares = is_top.argmax(axis=0), np.eye(classes)
        if split_ties and (tied := np.flatnonzero(is_top.sum(axis=0, dtype=np.int16) > 1)).size:
            packed = np.packbits(is_top[:, tied], axis=0).T
            sets = pd.factorize(np.array([each.tobytes() for each in packed], dtype=object))[0]
            members = is_top[:, tied[np.unique(sets, return_index=True)[1]]].T
            shares = np.vstack([shares, members / members.sum(axis=1, keepdims=True)])
            of_row[tied] = classes + sets
        if (failed := unanswered(scores)).any():
            of_row[failed], highest = len(shares), np.abs(highest)
            shares = np.vstack([shares, np.zeros(classes)])
        return cls(of_row, shares, highest.astype(np.float64))

    @property
    def tied_rows(self) -> int:
        return int(np.count_nonzero((np.count_nonzero(self.shares, axis=1) > 1)[self.of_row]))

    def credit(self, targets: Counts) -> Floats:
        """Return 1 for each correct prediction, 0 for a wrong one, or a fraction for a tie."""
        return self.shares[self.of_row, targets]

    def confusion(self, targets: Counts, weights: Floats | None = None) -> Floats:
        """Compute the weighted confusion matrix, as true classes × predicted classes."""
        labels, classes = self.shares.shape
        cells = np.bincount(targets * labels + self.of_row, weights, classes * labels)
        by_label = cells.reshape(classes, labels)
        return by_label[:, :classes] + by_label[:, classes:] @ self.shares[classes:]
