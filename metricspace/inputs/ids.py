"""Row ids, spelled so that two files' ids can be matched."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from metricspace.inputs.formats.table import Table


def read_ids(table: Table, column: str) -> pd.Series:
    """A spreadsheet or a join turns 12 into 12.0; both are the same id."""
    ids = table.text(column)
    if not ids.str.isascii().all():
        ids = ids.str.normalize("NFC")
    if ids.str.startswith("'").any():  # our own downloads defuse formulas
        ids = ids.str.replace(r"^'([-=+@])", r"\1", regex=True)
    if ids.str.contains(".", regex=False).any():
        return ids.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return ids


def is_unique(table: Table, column: str) -> bool:
    """Whether every row has a value of its own."""
    head = table.columns[column][:1000]
    if pc.count_distinct(head).as_py() < len(head):
        return False
    ids = read_ids(table, column)
    return bool(ids.notna().all()) and ids.is_unique


def positions_in(known: pd.Series, ids: pd.Series) -> NDArray[np.intp]:
    """Where each id is among the `known` ones, or -1."""
    wanted, among = (pa.array(each, pa.large_string()) for each in (ids, known))
    return pc.index_in(wanted, value_set=among).fill_null(-1).to_numpy().astype(np.intp)


def codes_of(table: Table, column: str) -> NDArray[np.intp]:
    """The column's values, numbered from 0 as they first appear. A gap is a value too."""
    return pd.factorize(read_ids(table, column), use_na_sentinel=False)[0]


def combined(first: NDArray[np.intp], second: NDArray[np.intp]) -> NDArray[np.intp]:
    """The pairs of two columns' codes, numbered from 0 as they first appear."""
    return pd.factorize(first * (second.max() + 1) + second)[0] if first.any() else second
