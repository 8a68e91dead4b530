"""The columns that are kept beside the labels: weights, and columns to slice by."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import read_ids
from metricspace.inputs.roles.reading import Roles
from metricspace.metrics.rows import SLICE_PREFIX
from metricspace.wording import Caution, quoted

_LARGEST_EXACT = 2**53
_ROUNDING = 1e-3  # two files' weights may differ by this share, as if written with fewer digits


def read_row_columns(table: Table, roles: Roles) -> dict[str, NDArray | pd.Series]:
    """Read the weights and the slice columns, by the names that they are stored under."""
    columns: dict[str, NDArray | pd.Series] = {
        SLICE_PREFIX + column: _read_slice(table, column) for column in roles.slices
    }
    return columns | ({"weight": read_weights(table, roles.weight)} if roles.weight else {})


def check_models_agree(table: Table, roles: Roles, rows: pd.DataFrame, cases: NDArray) -> None:
    """Refuse a long table whose models give a case different values. `cases` is models × cases."""
    stored = {SLICE_PREFIX + column: column for column in roles.slices}
    for key, column in (stored | ({"weight": roles.weight} if roles.weight else {})).items():
        codes = pd.factorize(rows[key])[0][cases]
        for model, case in np.argwhere(codes != codes[0])[:1]:
            raise InputError(
                f"{table.where(cases[model, case], column)}: {quoted(column)} differs from what "
                f"another model has for this sample, on {table.unit} "
                f"{table.lines[cases[0, case]]}. It must be the same for every model."
            )


def differing_weights(ours: NDArray[np.float64], theirs: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the rows on which two sets of weights disagree. Only their ratios matter."""
    both = (ours > 0) & (theirs > 0)
    scale = np.median(theirs[both] / ours[both]) if both.any() else 1
    return ~np.isclose(ours * scale, theirs, rtol=_ROUNDING, atol=0)


def two_groups_notices(groups: pd.Series, column: str) -> list[str]:
    """Warn that two groups are too few to resample, and suggest a slice instead."""
    if groups.nunique() != 2:
        return []
    return [
        Caution(
            f"{quoted(column)} has only two groups, which is too few for confidence intervals. "
            "To compare the two, make it a column to slice by instead.",
            "slice",
        )
    ]


def read_weights(table: Table, column: str) -> NDArray[np.float64]:
    weights = table.numbers(column)
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        cell = table.cell(row, column)
        raise InputError(
            f"{table.where(row, column)}: the weight is {quoted(cell) if cell else 'missing'}. "
            "A weight is a finite number of 0 or more."
        )
    if not weights.any():
        raise InputError(f"{table.source}: every weight is 0, which leaves no rows to score.")
    return weights


def as_dates(text: pd.Series) -> pd.Series | None:
    """Parse the column as dates, if exactly one order of day and month reads all of it."""
    first = str(text.dropna().iloc[0])
    if re.match(r"\d{4}[-/]\d\d?[-/]\d\d?", first):
        formats = ["ISO8601"]
    elif match := re.fullmatch(r"\d\d?([-/.])\d\d?\1\d{4}( \d\d?:\d\d)?(:\d\d)?", first):
        time = " %H:%M" * bool(match[2]) + ":%S" * bool(match[3])
        orders = [("%d", "%m", "%Y"), ("%m", "%d", "%Y")][: 1 if match[1] == "." else 2]
        formats = [match[1].join(order) + time for order in orders]
    else:
        return None
    parsed = [pd.to_datetime(text, format=each, errors="coerce", utc=True) for each in formats]
    whole = [dates for dates in parsed if dates.count() == text.count()]
    return whole[0].dt.tz_localize(None) if len(whole) == 1 else None


def _read_slice(table: Table, column: str) -> pd.Series:
    """Read a column as numbers or dates if all are, or else as text, where "NA" is a value."""
    text = read_ids(table, column)
    if text.isna().all():
        raise InputError(f"{table.source}: {quoted(column)} has no values to slice by.")
    is_code = pa.types.is_boolean(table.columns[column].type) or text.str.match(r"0\d+$").any()
    if is_code or not table.is_numeric(column):
        dates = as_dates(text)
        return text if dates is None else dates
    values = table.numbers(column)
    if np.isinf(values).any():
        return text
    is_whole = (values == values.round()).all() and np.abs(values).max() < _LARGEST_EXACT
    return pd.Series(values.astype(np.int64) if is_whole else values)
