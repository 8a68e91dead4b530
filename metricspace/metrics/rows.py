"""The labelled rows that models are scored on, and seeded ways to split and sample them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.ranking import SMALLEST_SHARE, Counts, Floats, Labels, Ranking, Rules, rank

EQUAL_WEIGHTS = 1e-12  # weights that differ by less than this share differ by rounding
NOT_FEATURES = ("id", "split", "label", "fold", "group")  # of a study's table of rows
ROW_COLUMNS = (*NOT_FEATURES, "weight")  # of a user's; a study may have a feature called weight
SLICE_PREFIX = "slice:"  # marks the columns to slice by in a table of rows, whatever their names


@dataclass(frozen=True)
class Size:
    """The counts of a split, for baselines and captions. Rows of weight 0 are not counted."""

    rows: int
    positives: int  # 0 if multiclass
    # These four are None for rows without weights.
    weighted_rate: float | None = None
    effective_rows: float | None = None
    effective_positives: float | None = None
    effective_negatives: float | None = None
    # These two are empty for a binary problem.
    class_rows: tuple[int, ...] = ()
    class_shares: tuple[float, ...] = ()  # of the weight

    def __post_init__(self) -> None:
        for name in ("class_rows", "class_shares"):  # JSON has lists
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def is_weighted(self) -> bool:
        return self.effective_rows is not None

    @property
    def classes_present(self) -> int:
        rows = self.class_rows or (self.positives, self.rows - self.positives)
        return sum(map(bool, rows))

    @property
    def positive_rate(self) -> float:
        require_binary(self.class_rows)
        return self.positives / self.rows if self.weighted_rate is None else self.weighted_rate

    @property
    def positive_weight(self) -> float:
        """The positive rows' total weight, with weights that average 1."""
        require_binary(self.class_rows)
        return self.positives if self.weighted_rate is None else self.weighted_rate * self.rows

    @property
    def effective_size(self) -> float:
        return self.rows if self.effective_rows is None else self.effective_rows

    @property
    def effective_minority(self) -> float:
        """The effective size of the smaller class. If multiclass, the two classes compared are the
        most frequent one and all the others."""
        if self.class_rows:
            commonest = max(self.class_rows) / self.rows
            return min(commonest, 1 - commonest) * self.effective_size
        if self.effective_positives is None or self.effective_negatives is None:
            return min(self.positives, self.rows - self.positives)
        return min(self.effective_positives, self.effective_negatives)

    @property
    def chance_auc_error(self) -> float:
        """The standard error of the AUC of shuffled scores (Mann–Whitney)."""
        if self.class_rows:
            errors = [Size(self.rows, count).chance_auc_error for count in self.class_rows if count]
            widening = self.rows / self.effective_size * len(errors) / max(len(errors) - 1, 1)
            return float(np.linalg.norm(errors) * widening**0.5 / len(errors))
        positives = self.effective_positives or self.positives
        negatives = self.effective_negatives or self.rows - self.positives
        return ((positives + negatives + 1) / (12 * max(1, positives * negatives))) ** 0.5


@dataclass(frozen=True, eq=False)
class Rows:
    """Some or all of one split's rows. Groups and folds are numbered from 0."""

    targets: NDArray  # whether each row is positive or, if multiclass, its class number
    groups: Counts | None = None  # rows that belong together, and are never split
    folds: Counts | None = None  # the user's own
    split: str = "test"
    positions: Counts | None = None  # within the split; None for all of it
    weights: Floats | None = None  # finite and not negative; only their ratios matter
    columns: pd.DataFrame | None = None  # to slice by; its rows pair with these by position
    classes: tuple[str, ...] = ()  # their names, if there are more than two
    ids: ExtensionArray | None = None  # the user's; only a whole split has them

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, split: str, classes: tuple[str, ...] = ()) -> "Rows":
        """Take a split from a table with split and label, and perhaps group, fold and weight."""
        part = frame.filter(["label", "group", "fold", "weight"])[frame["split"] == split]

        def numbered(column: str, sort: bool) -> Counts | None:
            if column not in part:
                return None
            return pd.factorize(part[column].to_numpy(), sort=sort, use_na_sentinel=False)[0]

        targets = part["label"].to_numpy(np.intp if classes else bool)
        groups, folds = numbered("group", sort=True), numbered("fold", sort=False)
        folds = folds if folds is not None and folds.any() else None
        weights = part["weight"].to_numpy(np.float64) if "weight" in part else None
        return cls(targets, groups, folds, split, weights=weights, classes=classes)

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def labels(self) -> Labels:
        """Whether each row is positive. Multiclass rows raise an error."""
        require_binary(self.classes)
        return self.targets

    def against_rest(self, positive: int) -> "Rows":
        """Return a binary view, with the class of this number as the positive one."""
        return replace(self, targets=self.targets == positive, classes=())

    @cached_property
    def positives(self) -> int:
        return int(np.count_nonzero(self.labels))

    @cached_property
    def relative_weights(self) -> Floats:
        """The weights, scaled so that those above 0 average 1. Ones, if there are no weights."""
        if self.weights is None:
            return np.ones(len(self))
        if not self.weights.any():
            return self.weights
        shares = self.weights / self.weights.max()  # first, or huge weights would overflow
        return shares * (np.count_nonzero(shares) / shares.sum())

    @cached_property
    def positive_rate(self) -> float:
        """The positives' share of the weight."""
        weights = self.relative_weights
        return float(weights[self.labels].sum() / weights.sum()) if weights.any() else np.nan

    @cached_property
    def effective_size(self) -> float:
        """Kish's (Σw)² / Σw²: the number of equally weighted rows that would be as precise."""
        return len(self) if self.weights is None else _effective_size(self.relative_weights)

    @cached_property
    def size(self) -> Size:
        if self.classes:
            return self._size_by_class()
        if self.weights is None:
            return Size(len(self), self.positives)
        weights = self.relative_weights
        return Size(
            int(np.count_nonzero(weights)),
            int(np.count_nonzero(weights[self.labels])),
            self.positive_rate,
            self.effective_size,
            _effective_size(weights[self.labels]),
            _effective_size(weights[~self.labels]),
        )

    def _size_by_class(self) -> Size:
        weights, classes = self.relative_weights, len(self.classes)
        rows = np.bincount(self.targets[weights > 0], minlength=classes)
        return Size(
            int(rows.sum()),
            0,
            effective_rows=None if self.weights is None else self.effective_size,
            class_rows=rows.tolist(),
            class_shares=(
                np.bincount(self.targets, weights, classes) / max(rows.sum(), 1)
            ).tolist(),
        )

    @cached_property
    def counted(self) -> "Rows":
        """These rows as the metrics take them.

        Rows of weight 0 are dropped, and the weights average 1, or are None if they are all equal.
        Its `gather` selects from arrays that cover these rows.
        """
        if self.weights is None:
            return replace(self, positions=None)
        rows = replace(self, positions=None, weights=self.relative_weights)
        kept = self.relative_weights > 0
        if not kept.any():
            raise InputError(f"All of these {self.split} rows have a weight of 0.")
        rows = rows if kept.all() else rows.take(kept)
        return (
            rows if np.ptp(rows.relative_weights) > EQUAL_WEIGHTS else replace(rows, weights=None)
        )

    def rank(self, scores: NDArray[np.floating], rules: Rules) -> Ranking:
        """Sort a models × rows array of scores for these rows."""
        counted = self.counted
        return rank(counted.labels, counted.gather(scores), rules, counted.weights)

    def at_prevalence(self, prevalence: float | None) -> "Rows":
        """Reweight the two classes to this prevalence. None changes nothing."""
        if prevalence is None:
            return self
        if not SMALLEST_SHARE <= prevalence <= 1 - SMALLEST_SHARE:
            raise InputError(f"The prevalence must be above 0 and below 1, not {prevalence}.")
        rate = self.positive_rate
        if not 0 < rate < 1:
            raise InputError(
                f"A prevalence needs both classes, and the {self.split} rows lack one."
            )
        factors = np.where(self.labels, prevalence / rate, (1 - prevalence) / (1 - rate))
        return replace(self, weights=self.relative_weights * factors)

    @cached_property
    def units(self) -> Counts:
        """Each row's independent unit, numbered as they first appear: its group, or itself."""
        return np.arange(len(self)) if self.groups is None else pd.factorize(self.groups)[0]

    @property
    def group_count(self) -> int:
        return 0 if self.groups is None else int(self.units.max()) + 1

    @property
    def is_out_of_fold(self) -> bool:
        """Whether the predictions come from cross-validation, each fold's from another fit."""
        return self.folds is not None

    def effective_units(self, among: Labels | None = None) -> float:
        """Compute Kish's effective number of rows or groups, in all or `among` some rows."""
        included = slice(None) if among is None else among
        if self.groups is None and self.weights is None:
            return len(self) if among is None else int(np.count_nonzero(among))
        return round(
            _effective_size(np.bincount(self.units[included], self.relative_weights[included])), 6
        )

    def typical_weight(self, among: Labels) -> float:
        """Compute Σw² / Σw, the weighted mean weight of the rows `among`."""
        weights = self.relative_weights[among]
        return float(weights @ weights / weights.sum()) if weights.any() else 0.0

    @cached_property
    def class_unit_weights(self) -> Floats:
        """For each class, the weighted mean weight of its rows or groups. A class's total weight
        divided by this is its effective size."""
        classes = len(self.classes) or 2
        cells, cell_of_row = np.unique(self.units * classes + self.targets, return_inverse=True)
        totals = np.bincount(cell_of_row, self.relative_weights)
        squares, sums = (np.bincount(cells % classes, x, classes) for x in (totals**2, totals))
        return np.divide(squares, sums, out=np.ones(classes), where=sums > 0)

    @cached_property
    def minority_units(self) -> int:
        """The effective number of rows or groups in the smaller class.

        If multiclass, the two classes compared are the most frequent one and all the others.
        """
        one = self.targets == np.argmax(self.size.class_rows) if self.classes else self.labels
        return round(min(self.effective_units(one), self.effective_units(~one)))

    def take(self, rows: NDArray) -> "Rows":
        """Select rows by a boolean mask or by position."""
        groups, folds = (None if each is None else each[rows] for each in (self.groups, self.folds))
        weights = None if self.weights is None else self.weights[rows]
        positions = np.arange(len(self)) if self.positions is None else self.positions
        columns = None if self.columns is None else self.columns.iloc[rows]
        taken = self.targets[rows], groups, folds, self.split, positions[rows], weights, columns
        return Rows(*taken, self.classes)

    def with_columns(self, columns: pd.DataFrame) -> "Rows":
        """Attach a table to slice by, with its text and integers in compact types."""
        if columns.columns.empty:
            return self
        packed = {name: _packed(each) for name, each in columns.reset_index(drop=True).items()}
        return replace(self, columns=pd.DataFrame(packed))

    def gather(self, values: NDArray) -> NDArray:
        """Select these rows from an array whose last axis covers their whole split."""
        return values if self.positions is None else values[..., self.positions]

    def mask_within(self, whole: "Rows") -> Labels:
        """Return a boolean mask of these rows within their whole split."""
        mask = np.zeros(len(whole), dtype=bool)
        mask[self.gather(np.arange(len(whole)))] = True
        return mask

    def stratified_folds(self, count: int, seed: int = 0) -> Counts:
        """Give each row a fold from 0 to count − 1, keeping each class's share."""
        if not (kept := self.relative_weights > 0).all() and kept.any():
            return self._folds_without_weightless(kept, count, seed)
        groups = self.groups
        unit_of_row = self.units if groups is None else np.unique(groups, return_inverse=True)[1]
        sizes, positives = np.bincount(unit_of_row), np.bincount(unit_of_row, self.targets)
        kinds = positives / sizes if self.classes else positives

        # Deal the units out like cards, sorted so that each fold gets its share of every kind.
        shuffled = np.random.default_rng(seed).permutation(len(sizes))
        order = np.lexsort((shuffled, sizes, kinds))
        fold_of_unit = np.empty(len(sizes), dtype=np.intp)
        fold_of_unit[order] = np.arange(len(sizes)) % count
        return fold_of_unit[unit_of_row]

    def _folds_without_weightless(self, kept: Labels, count: int, seed: int) -> Counts:
        """Assign folds to the rows with a weight above 0. Every other row follows its group."""
        fold_of_unit = np.zeros(len(self), dtype=np.intp)
        fold_of_unit[self.units[kept]] = self.take(kept).stratified_folds(count, seed)
        return fold_of_unit[self.units]

    def enough(self, rows: int, minority_rows: int) -> int:
        """Find the size of a sample with this effective size in all, and in the smaller class."""
        size = self.size
        # Unequal weights make rows count for less, so more of them are needed.
        share = max(
            rows / max(size.effective_size, 1), minority_rows / max(size.effective_minority, 1)
        )
        return min(size.rows, round(share * size.rows))

    def sample(self, size: int, seed: int | Sequence[int] = 0) -> "Rows":
        """Draw about `size` rows, with each class's share and at least one of each."""
        if self.size.rows < len(self):
            return self.take(self.relative_weights > 0).sample(size, seed)
        if size >= len(self):
            return self
        random, kinds = np.random.default_rng(seed), np.zeros(self.units.max() + 1, np.intp)
        np.maximum.at(kinds, self.units, self.targets.astype(np.intp))  # a unit's highest class
        drawn = np.zeros(len(kinds), dtype=bool)
        for kind in np.unique(kinds)[::-1]:
            units = np.flatnonzero(kinds == kind)
            drawn[random.permutation(units)[: max(1, round(len(units) * size / len(self)))]] = True
        return self.take(drawn[self.units])


def label_type(classes: Sequence[str]) -> type[np.signedinteger]:
    """Return the dtype of the column "label" in a table of rows."""
    return np.int16 if classes else np.int8


def in_rows(scores: NDArray, places: Counts) -> NDArray:
    """Select along the last axis, without copying if that selects everything in order."""
    is_whole = np.array_equal(places, np.arange(scores.shape[-1]))
    return scores if is_whole else scores.take(places, axis=-1)


def require_binary(classes: Sequence[object]) -> None:
    if classes:
        raise UnavailableError(
            f"This needs a binary problem, and this one has {len(classes):,} classes.",
            needs="two classes",
        )


def _packed(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iu":
        return pd.to_numeric(column, downcast="integer")
    return column if column.dtype.kind in "fbmM" else column.astype("category")


def _effective_size(weights: NDArray) -> float:
    squares = np.square(weights).sum()
    return float(weights.sum() ** 2 / squares) if squares else 0.0
