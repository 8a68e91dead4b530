"""Find and read the column that gives each row's time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles.names import Names
from metricspace.wording import listed, quoted

_MOSTLY = 0.95  # a column with more missing values, such as a date of death, is not the time
_DATE = r"\d{4}[-/.]\d\d?\b|\d\d?([-/.])\d\d?\1\d\d|(\d\d?[ -])?[A-Za-z]{3,9}[ -]\d\d?,?[ -]?\d\d"
_BIRTH_WORD = Names("birth birthdate birthday dob born")
_DATE_WORD = Names("date datetime timestamp")
_TIME_WORD = Names("year month time ts at created")
# Years, 202401, 20240131, and seconds or milliseconds since 1970.
_CALENDARS = ((1900, 2100), (190001, 210012), (19000101, 21001231), (6e8, 4e9), (6e11, 4e12))


def find_date(table: Table, columns: Iterable[str]) -> str | None:
    """Find the only column of dates, if any. Several or doubtful ones raise an error."""
    candidates = [column for column in columns if not _BIRTH_WORD.occur_in(column)]
    dates = [column for column in candidates if _holds_dates(table, column)]
    if len(dates) == 1:
        return dates[0]
    if doubtful := dates or [column for column in candidates if _may_be_dates(table, column)]:
        raise InputError(
            f"{table.source}: {listed(doubtful)} may give each row's time. If so, scores from a "
            "random split would be optimistic. Test on the latest rows with --time "
            f"{quoted(doubtful[0])}, or pass --random-split if time does not matter."
        )
    return None


def read_times(table: Table, column: str) -> NDArray[np.float64]:
    """Read numbers that put the rows in order of time, with NaN where a row has no date."""
    if table.is_numeric(column):
        return table.numbers(column)
    readings = _readings(table.text(column))
    counts = [int(each.count()) for each in readings]
    first, *others = (each for each, n in zip(readings, counts, strict=True) if n == max(counts))
    if max(counts) < len(table) / 2:
        raise InputError(f"{table.source}: {quoted(column)} holds neither dates nor numbers.")
    if any(not other.rank().equals(first.rank()) for other in others):
        raise InputError(
            f"{table.source}: the dates in {quoted(column)} may have the day or the month first. "
            "Write them as 2024-01-31, or pass --random-split if time does not matter."
        )
    return first.rank().to_numpy()


def _readings(cells: pd.Series) -> list[pd.Series]:
    """Parse the dates as ISO 8601, or else twice: with the month first and with the day first."""
    if cells.str.match(r"\d{4}\D", na=False).any():
        return [pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)]
    # One format per reading: parsed cell by cell, 01/02 and 13/02 would fall in different months.
    parts = cells.str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b(.*)")
    if parts[0].isna().all():
        return [pd.to_datetime(cells, format="mixed", errors="coerce", utc=True)]
    readings = []
    for month, day in ((parts[0], parts[1]), (parts[1], parts[0])):
        text = (month + "/" + day + "/" + parts[2] + parts[3]).where(month.astype(float) <= 12)
        readings.append(pd.to_datetime(text, format="mixed", errors="coerce", utc=True))
    return readings


def _holds_dates(table: Table, column: str) -> bool:
    sample = table.text(column).iloc[:: 1 + len(table) // 1_000]
    if sample.nunique() < 3 or sample.str.match(_DATE, na=False).mean() < _MOSTLY:
        return False
    is_dated = any(each.notna().mean() >= _MOSTLY for each in _readings(sample))
    return is_dated and not table.is_numeric(column)


def _may_be_dates(table: Table, column: str) -> bool:
    if not (_DATE_WORD.occur_in(column) or _TIME_WORD.occur_in(column)):
        return False
    values = pd.Series(table.parse(column)[0]).dropna()
    if len(values) < _MOSTLY * len(table) or values.nunique() < 3:
        return False
    return _DATE_WORD.occur_in(column) or any(values.between(*span).all() for span in _CALENDARS)
