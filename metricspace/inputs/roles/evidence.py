"""What a table's values say about its columns, for checking every guess that a name suggests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.roles.labels import Classes, find_classes

FEW_CLASSES = 20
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


def separation(members: NDArray[np.bool_], values: NDArray[np.float64]) -> Separation:
    """The Mann–Whitney test, over the rows that have a value."""
    present = ~np.isnan(values)
    members, ranks = members[present], pd.Series(values[present]).rank().to_numpy()
    inside, outside = int(members.sum()), int((~members).sum())
    if not (inside and outside and np.ptp(ranks)):
        return Separation()
    auc = (ranks[members].mean() - (inside + 1) / 2) / outside
    return Separation(
        float(auc), float(np.corrcoef(ranks, members)[0, 1] * (len(ranks) - 1) ** 0.5)
    )


class Evidence:
    """A table and a sample of its rows, each column of which is parsed once.

    `truth` is the label column's classes. The sample holds as many rows of each as it can.
    """

    def __init__(self, table: Table, truth: Classes | None = None) -> None:
        self.table, self.truth = table, truth
        codes = truth.codes if truth else np.zeros(len(table), dtype=np.intp)
        self.rows = _spread_over_classes(codes)
        self._sampled: dict[str, NDArray[np.float64]] = {}
        self._kinds: dict[str, Kind] = {}
        self._classes: dict[str, Classes | None] = {}

    def kind(self, column: str) -> Kind:
        if column not in self._kinds:
            is_log = self.is_log(column)
            self._kinds[column] = Kind.PROBABILITY if is_log else kind_of(self.table, column)
        return self._kinds[column]

    def is_log(self, column: str) -> bool:
        """Whether the column holds log-probabilities, by its name and by its values."""
        if not names.says_log(column):
            return False
        values = self.raw(column)
        return bool((values < 0).any() and not (values > 1e-4).any())

    def is_zero_or_one(self, column: str) -> bool:
        """Whether it holds only 0.0 and 1.0, as a tree's probabilities do. A flag has 0 and 1."""
        is_float = pa.types.is_floating(self.table.columns[column].type)
        return self.kind(column) is Kind.BINARY and (is_float or "." in self.table.cell(0, column))

    def raw(self, column: str) -> NDArray[np.float64]:
        """The sample's numbers, NaN for anything else."""
        if column not in self._sampled:
            cells = {column: self.table.columns[column].take(self.rows)}
            self._sampled[column] = Table("", cells, self.rows).parse(column)[0].clip(-1e100, 1e100)
        return self._sampled[column]

    def numbers(self, column: str) -> NDArray[np.float64]:
        """As `raw`, with log-probabilities as probabilities."""
        return np.exp(self.raw(column)) if self.is_log(column) else self.raw(column)

    def classes(self, column: str) -> Classes | None:
        """The column's classes on all rows, if it has only a few."""
        if column not in self._classes:
            most = max(FEW_CLASSES, len(self.truth.names) if self.truth else 0)
            is_possible = not self.kind(column).is_fractional
            self._classes[column] = find_classes(self.table, column, most) if is_possible else None
        return self._classes[column]

    def ranks_class(self, code: int, values: NDArray[np.float64]) -> Separation:
        """How well the sample's `values` tell one true class from the others."""
        return self.ranks(self.truth, code, values) if self.truth else Separation()

    def ranks(self, classes: Classes, code: int, values: NDArray[np.float64]) -> Separation:
        codes = classes.codes[self.rows]
        return separation(codes == code, np.where(codes < 0, np.nan, values))

    def is_like_probability(self, column: str, positive: int) -> bool:
        """Whether the column spans 0 to 1 and ranks the positives well, as few features do."""
        if self.kind(column) is not Kind.PROBABILITY:
            return False
        values = self.numbers(column)
        if not ((values < 0.3).any() and (values > 0.7).any()):
            return False
        return self.truth is None or self.ranks_class(positive, values).auc > 0.7

    def is_cut(self, classes: Classes, values: NDArray[np.float64]) -> bool:
        """Whether some threshold on the sample's `values` gives exactly these two classes."""
        if len(classes.names) != 2:
            return False
        codes = np.where(np.isnan(values), -1, classes.codes[self.rows])
        first, second = values[codes == 0], values[codes == 1]
        if not (len(first) and len(second)) or len(np.unique(values[codes >= 0])) <= 2:
            return False
        # Rounding may put one value on both sides.
        return bool(first.max() <= second.min() or second.max() <= first.min())


def _spread_over_classes(codes: NDArray[np.intp]) -> NDArray[np.intp]:
    if len(codes) <= _SAMPLE_ROWS:
        return np.arange(len(codes))
    present = np.flatnonzero(np.bincount(codes + 1)[1:])
    chosen = []
    for code in present:
        rows = np.flatnonzero(codes == code)
        share = max(10, _SAMPLE_ROWS // len(present))
        chosen.append(rows[np.linspace(0, len(rows) - 1, share).astype(np.intp)])
    return np.unique(np.concatenate(chosen))
