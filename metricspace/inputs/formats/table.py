"""A user's table, whatever its format, in which every cell knows where it came from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.cells import is_ambiguous, is_among, parse_numbers
from metricspace.inputs.roles.names import normalize
from metricspace.metrics.labels import MISSING_TEXT
from metricspace.wording import listed, quoted

_LONG_MANTISSA = re.compile(r"^(-?\d\.\d{8})\d+(?=[eE][-+]?\d+$)")


@dataclass(frozen=True, eq=False)
class Table:
    source: str  # the file's name, for messages
    columns: Mapping[str, pa.ChunkedArray]  # text without nulls, numbers, or lists of numbers
    lines: NDArray[np.int64]  # where each row starts in the file, from 1
    unit: str = "line"  # what `lines` counts: "line", "row" or "record"
    unnamed: tuple[str, ...] = ()  # columns without a header, called "column N"
    notices: tuple[str, ...] = ()
    # Columns joined from another file, with that file's rows in the order of ours.
    borrowed: Mapping[str, "Table"] = field(default_factory=dict)
    matches: tuple[str, ...] = ()  # how those were joined, as in: to labels.csv by "id"

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def where(self, row: int, column: str = "") -> str:
        origin = self.borrowed.get(column, self)
        return f"{origin.source}, {origin.unit} {origin.lines[row]}"

    def find(self, name: str) -> str:
        """The column that a user means by `name`, in any letter case."""
        if name in self.columns:
            return name
        for simplify in (lambda text: text.strip().casefold(), normalize):
            matches = [column for column in self.columns if simplify(column) == simplify(name)]
            if len(matches) == 1:
                return matches[0]
        raise InputError(
            f"{self.source} has no column {quoted(name)}. "
            f"Its columns are {listed(self.names, most=20)}."
        )

    def cells(self, name: str) -> pa.ChunkedArray:
        """The column as stripped text, empty where blank."""
        column = self.columns[name]
        if pa.types.is_string(column.type):
            return pc.utf8_trim_whitespace(column)
        if pa.types.is_nested(column.type):  # a list is no value until it is unpacked
            return pa.chunked_array([pa.repeat("", len(column))])
        return pc.cast(column, pa.string()).fill_null("")

    def cell(self, row: int, name: str) -> str:
        value = self.columns[name][int(row)].as_py()
        return "" if value is None else str(value).strip()

    def text(self, name: str) -> pd.Series:
        """The column as stripped text, NaN where blank."""
        cells = self.cells(name)
        return pd.Series(pc.if_else(pc.equal(cells, ""), None, cells), dtype="str", name=name)

    def parse(self, name: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The column's numbers, and which cells hold something other than a number or a gap."""
        column = self.columns[name]
        if pa.types.is_string(column.type):
            return parse_numbers(self.cells(name))
        if pa.types.is_nested(column.type):
            column = pa.chunked_array([pa.nulls(len(column))])
        values = pc.cast(column, pa.float64(), safe=False).to_numpy()
        return values, np.zeros(len(values), dtype=bool)

    def is_numeric(self, name: str) -> bool:
        values, unreadable = self.parse(name)
        return not unreadable.any() and not np.isnan(values).all()

    def numbers(self, name: str) -> NDArray[np.float64]:
        """The column's numbers, NaN for a gap. Any other text is refused by line."""
        values, unreadable = self.parse(name)
        if unreadable.any():
            row = int(unreadable.argmax())
            cell = self.cell(row, name)
            cause = "which is not a number. Correct it or remove the row"
            if is_ambiguous(cell):
                cause = "whose mark may be a decimal point or separate thousands. Write it plainly"
            elif (count := int(unreadable.sum())) > max(1, len(self) // 10):
                cause = f"which is not a number, as in {count:,} rows. Write one number per cell"
            raise InputError(f"{self.where(row, name)}: {quoted(name)} is {quoted(cell)}, {cause}.")
        return values

    def frame(self) -> pd.DataFrame:
        """Columns of numbers as floats and the others as text, indexed by line. Gaps are NaN."""
        typed = {
            name: self.numbers(name)
            if self.is_numeric(name)
            else self.text(name).mask(is_among(self.cells(name), MISSING_TEXT))
            for name in self.columns
        }
        return pd.DataFrame(typed).set_axis(pd.Index(self.lines))

    def head(self, count: int) -> list[list[str]]:
        """The first rows, for display. A long number loses digits, and never its exponent."""
        return [
            [_LONG_MANTISSA.sub(r"\1…", self.cell(row, name)) for name in self.columns]
            for row in range(min(count, len(self)))
        ]

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_] | Sequence[int]) -> "Table":
        """The rows at these positions, or where this mask is true."""
        positions = np.arange(len(self))[rows]
        indices = pa.array(positions)
        return replace(
            self,
            columns={name: column.take(indices) for name, column in self.columns.items()},
            lines=self.lines[positions],
            borrowed={name: other.take(positions) for name, other in self.borrowed.items()},
        )

    def noting(self, *notices: str) -> "Table":
        return replace(self, notices=(*self.notices, *notices))


def build_table(
    source: str,
    header: Sequence[str],
    columns: list[pa.ChunkedArray],
    lines: NDArray[np.int64],
    unit: str = "line",
) -> Table:
    """Name the columns, and leave out empty rows and columns with neither name nor values.

    `columns` is emptied, so that leaving out a row never holds two copies of the table.
    """
    named: dict[str, pa.ChunkedArray] = {}
    unnamed = []
    for number, (title, column) in enumerate(zip(header, columns, strict=True), start=1):
        name = " ".join(title.split())
        if not name:
            if _blank(column).all():
                continue
            name = f"column {number}"
            unnamed.append(name)
        while name in named:
            name = f"{name} (column {number})"
        named[name] = column
    columns.clear()
    empty = np.arange(len(lines))
    for column in named.values():
        empty = empty[_blank(column if len(empty) == len(lines) else column.take(empty))]
        if len(empty) == 0:
            return Table(source, named, lines, unit, tuple(unnamed))
    is_kept = np.ones(len(lines), dtype=bool)
    is_kept[empty] = False
    mask = pa.array(is_kept)
    for name, column in named.items():
        named[name] = column.filter(mask)
    return Table(source, named, lines[is_kept], unit, tuple(unnamed))


def _blank(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    if pa.types.is_string(column.type):
        return pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy()
    # A row of nulls in a typed file is a sample without values, not spacing.
    return np.zeros(len(column), dtype=bool)
