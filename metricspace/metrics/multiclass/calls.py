"""The class that a model calls for each row. Classes that tie for the top share the call."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.multiclass.kinds import unanswered
from metricspace.metrics.ranking import Counts, Floats


@dataclass(frozen=True)
class Calls:
    of_row: Counts  # a row of `shares`
    shares: Floats  # each single class, then each set that ties and any empty set, × the classes
    confidence: Floats  # each row's highest score

    @classmethod
    def of(cls, scores: NDArray[np.floating], split_ties: bool = True) -> "Calls":
        """Without `split_ties`, the first of the classes that tie gets the whole call."""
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
        """Give each row the share of its call that is right."""
        return self.shares[self.of_row, targets]

    def confusion(self, targets: Counts, weights: Floats | None = None) -> Floats:
        """Sum the weight of each true class × called class."""
        calls, classes = self.shares.shape
        cells = np.bincount(targets * calls + self.of_row, weights, classes * calls)
        by_call = cells.reshape(classes, calls)
        return by_call[:, :classes] + by_call[:, classes:] @ self.shares[classes:]
