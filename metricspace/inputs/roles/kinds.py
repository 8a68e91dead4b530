"""What a column's values look like. This decides its role only where its name does not."""

from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from metricspace.inputs.formats.table import Table
from metricspace.metrics.scoring import ROUNDING_ALLOWANCE

_SAMPLE_ROWS = 1_000


class Kind(Enum):
    EMPTY = auto()
    TEXT = auto()
    BINARY = auto()  # 0 and 1, or -1 and 1
    WHOLE = auto()
    PROBABILITY = auto()
    MARGIN = auto()  # fractions of both signs
    MEASURE = auto()  # any other fractions

    @property
    def is_fractional(self) -> bool:
        return self in (Kind.PROBABILITY, Kind.MARGIN, Kind.MEASURE)


def kind_of(table: Table, column: str) -> Kind:
    """Classify a column. A few bad cells do not change its kind: they are refused by line later."""
    kind = _kind(*_sample(table, column).parse(column))
    # A sample can miss the few values that would change these.
    return _kind(*table.parse(column)) if kind in (Kind.EMPTY, Kind.BINARY) else kind


def _sample(table: Table, column: str) -> Table:
    if len(table) <= _SAMPLE_ROWS:
        return table
    rows = np.linspace(0, len(table) - 1, _SAMPLE_ROWS).astype(np.intp)
    return Table(table.source, {column: table.columns[column].take(rows)}, table.lines[rows])


def _kind(values: NDArray[np.float64], unreadable: NDArray[np.bool_]) -> Kind:
    values = values[np.isfinite(values)]
    if len(values) <= unreadable.sum():
        return Kind.TEXT if unreadable.any() else Kind.EMPTY
    low, high = values.min(), values.max()
    if (values == values.round()).all():
        return Kind.BINARY if low >= -1 and high <= 1 else Kind.WHOLE
    if low >= -ROUNDING_ALLOWANCE and high <= 1 + ROUNDING_ALLOWANCE:
        return Kind.PROBABILITY
    return Kind.MARGIN if low < 0 < high else Kind.MEASURE
