"""The labelled rows that models are scored on, and the seeded ways to part and sample them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.ranking import Counts, Labels


@dataclass(frozen=True, eq=False)
class Rows:
    """Some or all of one split's rows. Groups and folds are numbered from 0."""

    labels: Labels
    groups: Counts | None = None  # rows that belong together, and are never parted
    folds: Counts | None = None  # the user's own
    split: str = "test"
    positions: Counts | None = None  # within the split; None for all of it

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, split: str) -> "Rows":
        """Take a split from a table with the columns split, label, and perhaps group and fold."""
        own = frame.filter(["label", "group", "fold"])[frame["split"] == split]

        def numbered(column: str, sort: bool) -> Counts | None:
            if column not in own:
                return None
            return pd.factorize(own[column].to_numpy(), sort=sort, use_na_sentinel=False)[0]

        labels = own["label"].to_numpy(bool)
        return cls(labels, numbered("group", sort=True), numbered("fold", sort=False), split)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def positives(self) -> int:
        return int(np.count_nonzero(self.labels))

    @cached_property
    def units(self) -> Counts:
        """Each row's independent unit, numbered as they first appear: its group, or itself."""
        return np.arange(len(self)) if self.groups is None else pd.factorize(self.groups)[0]

    @property
    def group_count(self) -> int:
        return 0 if self.groups is None else int(self.units.max()) + 1

    @cached_property
    def minority_units(self) -> int:
        """The number of units that hold the class which fewest hold."""
        classes = (self.units[self.labels], self.units[~self.labels])
        return min(int(np.count_nonzero(np.bincount(each))) for each in classes)

    def take(self, rows: NDArray) -> "Rows":
        """Select rows by flags or by position."""
        groups, folds = (None if each is None else each[rows] for each in (self.groups, self.folds))
        positions = np.arange(len(self)) if self.positions is None else self.positions
        return Rows(self.labels[rows], groups, folds, self.split, positions[rows])

    def pick(self, values: NDArray) -> NDArray:
        """Select these rows from an array whose last axis covers their whole split."""
        return values if self.positions is None else values[..., self.positions]

    def stratified_folds(self, count: int, seed: int = 0) -> Counts:
        """Give each row a fold from 0 to count − 1, keeping each class's share."""
        groups = self.groups
        unit_of_row = self.units if groups is None else np.unique(groups, return_inverse=True)[1]
        sizes, positives = np.bincount(unit_of_row), np.bincount(unit_of_row, self.labels)

        # Deal the units out like cards, sorted so that each fold gets its share of every kind.
        shuffled = np.random.default_rng(seed).permutation(len(sizes))
        order = np.lexsort((shuffled, sizes, positives))
        fold_of_unit = np.empty(len(sizes), dtype=np.intp)
        fold_of_unit[order] = np.arange(len(sizes)) % count
        return fold_of_unit[unit_of_row]

    def enough(self, rows: int, minority_rows: int) -> int:
        """Count the rows of a sample that has so many in all, and so many of the rarer class."""
        minority = max(1, min(self.positives, len(self) - self.positives))
        return min(len(self), max(rows, round(minority_rows / minority * len(self))))

    def sample(self, size: int, seed: int | Sequence[int] = 0) -> "Rows":
        """Draw about `size` rows, with each class's share and at least one of each."""
        if size >= len(self):
            return self
        random, has_positive = np.random.default_rng(seed), np.bincount(self.units, self.labels) > 0
        drawn = np.zeros(len(has_positive), dtype=bool)
        for kind in (True, False):
            units = np.flatnonzero(has_positive == kind)
            drawn[random.permutation(units)[: max(1, round(len(units) * size / len(self)))]] = True
        return self.take(drawn[self.units])
