"""Row ids, spelled so that two files' ids can be matched."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from metricspace.inputs.formats.table import Table


def read_ids(table: Table, column: str) -> pd.Series:
    """Read a column as ids. A spreadsheet or a join turns 12 into 12.0, which is the same id."""
    ids = table.cells(column)
    if not pa.types.is_integer(table.columns[column].type):
        if not pc.all(pc.string_is_ascii(ids)).as_py():
            composed = [unicodedata.normalize("NFC", each) for each in ids.to_pylist()]
            ids = pa.chunked_array([composed], pa.string())
        if pc.any(pc.starts_with(ids, "'")).as_py():  # our own downloads defuse formulas
            ids = pc.replace_substring_regex(ids, r"^'([-=+@])", r"\1")
        if pc.any(pc.match_substring(ids, ".")).as_py():
            ids = pc.replace_substring_regex(ids, r"^(-?\d+)\.0+$", r"\1")
    return pc.if_else(pc.equal(ids, ""), None, ids).to_pandas().rename(column)


def is_unique(table: Table, column: str) -> bool:
    """Whether every row has a value of its own."""
    head = table.columns[column][:1000]
    if pc.count_distinct(head).as_py() < len(head):
        return False
    ids = read_ids(table, column)
    return bool(ids.notna().all()) and ids.is_unique


def positions_in(known: pd.Series, ids: pd.Series) -> NDArray[np.intp]:
    """Find each id among the `known` ones, or give -1."""
    wanted, among = (pa.array(each, pa.large_string()) for each in (ids, known))
    return pc.index_in(wanted, value_set=among).fill_null(-1).to_numpy().astype(np.intp)


def codes_of(table: Table, column: str) -> NDArray[np.intp]:
    """Number the column's values from 0 as they first appear. A gap is a value too."""
    return pd.factorize(read_ids(table, column), use_na_sentinel=False)[0]


def combined(first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the pairs of two columns' codes from 0 as they first appear."""
    return pd.factorize(first * (second.max() + 1) + second)[0] if first.any() else second


def count_of(codes: NDArray[np.intp]) -> int:
    """The number of distinct codes, which are numbered from 0."""
    return int(codes.max()) + 1


def are_row_numbers(ids: pd.Series) -> bool:
    """Whether the ids only count the rows from 0 or 1, as those of any other file may."""
    if not ids.iloc[:100].str.fullmatch(r"\d{1,9}", na=False).all():
        return False
    numbers = pd.to_numeric(ids, errors="coerce")
    return bool(numbers.min() in (0, 1) and numbers.max() - numbers.min() + 1 == numbers.nunique())


def with_own_groups(groups: pd.Series) -> pd.Series:
    """Make each row that has no subject a group of its own."""
    return groups.fillna(pd.Series(np.arange(len(groups))).astype("str").radd("(none) "))
