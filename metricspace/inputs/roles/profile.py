"""Each column's values, profiled once, against which every guess from a name is checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.roles.labels import Classes, find_classes, spellings_of

Floats = NDArray[np.float64]

# Fewer rows than this cannot show that a column is unrelated to the labels.
ENOUGH_ROWS = 30
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Separation:
    """How well some values rank one set of rows above the rest."""

    auc: float = 0.5
    z: float = 0.0  # standard errors from chance

    @property
    def is_above_chance(self) -> bool:
        return self.z > 2 and self.auc > 0.55

    @property
    def is_below_chance(self) -> bool:
        return self.z < -2 and self.auc < 0.45

    @property
    def is_beyond_chance(self) -> bool:
        return self.is_above_chance or self.is_below_chance

    @property
    def strength(self) -> float:
        return abs(self.auc - 0.5)


def separation(members: NDArray[np.bool_], values: NDArray[np.floating]) -> Separation:
    """Run the Mann–Whitney test on the rows that have a value."""
    present = ~np.isnan(values)
    members, ranks = members[present], pd.Series(values[present]).rank().to_numpy()
    inside, outside = int(members.sum()), int((~members).sum())
    if not (inside and outside and np.ptp(ranks)):
        return Separation()
    auc = (ranks[members].mean() - (inside + 1) / 2) / outside
    z = np.corrcoef(ranks, members)[0, 1] * (len(ranks) - 1) ** 0.5
    return Separation(float(auc), float(z))


def agreement(first: NDArray[np.integer], second: NDArray[np.integer]) -> float:
    """Measure in standard errors how far two columns of class codes agree beyond chance."""
    size = max(first.max(), second.max()) + 2
    shares = [np.bincount(each + 1, minlength=size) / len(each) for each in (first, second)]
    chance = shares[0] @ shares[1]
    error = (chance * (1 - chance) / len(first) + 1e-12) ** 0.5
    return float(((first == second).mean() - chance) / error)


class Profile:
    """A table and a sample of its rows. Nothing is computed until asked for, or twice.

    `vectors` names the columns that came out of one column of vectors, by that column's name.
    """

    def __init__(self, table: Table, vectors: Mapping[str, Sequence[str]] | None = None) -> None:
        self.table, self.vectors = table, vectors or {}
        self.truth: Classes | None = None
        self._kinds: dict[str, Kind] = {}
        self._classes: dict[str, Classes | None] = {}
        self._numbers: dict[str, Floats] = {}
        self._spellings: dict[str, Classes | None] = {}

    def given(self, truth: Classes) -> "Profile":
        """Add the labels, so that the sample has enough rows of every class."""
        profile = Profile(self.table, self.vectors)
        profile.truth, profile._kinds, profile._classes = truth, self._kinds, self._classes
        return profile

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The sample's positions in the table."""
        count = len(self.table)
        if count <= _SAMPLE_ROWS:
            return np.arange(count)
        rows = np.random.default_rng(0).choice(count, _SAMPLE_ROWS, replace=False)
        if self.truth and len(self.truth.names) <= 20:
            sampled = np.bincount(self.truth.codes[rows] + 1, minlength=len(self.truth.names) + 1)
            for code in np.flatnonzero(sampled[1:] < 100):
                own = np.flatnonzero(self.truth.codes == code)
                rows = np.append(rows, own[:: 1 + len(own) // 200])
        return np.unique(rows)

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """The sample's true classes, or -1."""
        return self.truth.codes[self.rows] if self.truth else np.full(len(self.rows), -1)

    @property
    def has_enough_rows(self) -> bool:
        """Whether there are labels, and enough rows to test a guess against them."""
        return self.truth is not None and len(self.table) >= ENOUGH_ROWS

    def kind(self, column: str) -> Kind:
        if column not in self._kinds:
            is_log = self.is_log(column)
            self._kinds[column] = Kind.PROBABILITY if is_log else kind_of(self.table, column)
        return self._kinds[column]

    def is_numeric(self, column: str) -> bool:
        return self.kind(column) not in (Kind.TEXT, Kind.EMPTY)

    def is_log(self, column: str) -> bool:
        """Whether the column holds log-probabilities, by its name and by its values."""
        if not names.says_log(column):
            return False
        values = self.raw(column)
        return bool((values < 0).any() and not (values > 1e-4).any())

    def is_float_zero_or_one(self, column: str) -> bool:
        """Whether it holds only 0.0 and 1.0, as a tree's probabilities do, and not 0 and 1."""
        is_float = pa.types.is_floating(self.table.columns[column].type)
        return self.kind(column) is Kind.BINARY and (is_float or "." in self.table.cell(0, column))

    def raw(self, column: str) -> Floats:
        """The sample's numbers, NaN for anything else."""
        if column not in self._numbers:
            sample = Table("", {column: self.table.columns[column].take(self.rows)}, self.rows)
            self._numbers[column] = sample.parse(column)[0].clip(-1e100, 1e100)
        return self._numbers[column]

    def values(self, column: str) -> Floats:
        """The sample's numbers, with log-probabilities converted to probabilities."""
        return np.exp(self.raw(column)) if self.is_log(column) else self.raw(column)

    def matrix(self, columns: Sequence[str]) -> Floats:
        """The sample's numbers, as columns × rows."""
        return np.array([self.raw(column) for column in columns])

    def spellings(self, column: str) -> Classes | None:
        """The sample's distinct cells, unless the column holds fractions."""
        if column not in self._spellings:
            is_discrete = not self.kind(column).is_fractional
            cells = self.table.columns[column].take(self.rows)
            self._spellings[column] = spellings_of(cells) if is_discrete else None
        return self._spellings[column]

    def classes(self, column: str) -> Classes | None:
        """The column's classes on all rows, if it could be a column of labels."""
        if column not in self._classes:
            is_discrete = not self.kind(column).is_fractional
            self._classes[column] = find_classes(self.table, column) if is_discrete else None
        return self._classes[column]

    def ranks(self, code: int | None, values: NDArray[np.floating]) -> Separation:
        """How well the sample's `values` tell one true class from the others."""
        if code is None or self.truth is None:
            return Separation()
        return separation(self.labels == code, np.where(self.labels < 0, np.nan, values))
