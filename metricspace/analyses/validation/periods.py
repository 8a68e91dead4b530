"""Group rows into periods, in order of time."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.errors import InputError
from metricspace.inputs.row_columns import as_dates
from metricspace.metrics.ranking import Counts
from metricspace.wording import listed

UNITS = {"day": "D", "week": "W", "month": "M"}
MOST_PERIODS = 120
# The default unit is the shortest that gives few enough periods, with enough rows in each.
MOST_BY_DEFAULT, FEWEST_ROWS = 36, 100
_MONTH_FORMATS = ("%Y-%m", "%b %Y", "%B %Y", "%b-%y", "%m/%Y", "%b", "%B")


@dataclass(frozen=True)
class Periods:
    names: list[str]
    codes: Counts  # each row's place in `names`, or −1 if its period is missing
    unit: str = "period"


def group_periods(column: pd.Series, every: str = "") -> Periods:
    """Group dates by `every` day, week or month, or as suits. Other values are a period each."""
    if column.isna().all():
        raise InputError("No row has a period.")
    is_text = pd.api.types.is_string_dtype(column.dropna()) or column.dtype == "category"
    if is_text and not _is_ordered(column):
        dates = as_dates(column.astype("string"))
        column = column if dates is None else dates
    if column.dtype.kind == "M":
        periods = _by_calendar(column.dt.tz_localize(None), every)
    elif every:
        examples = listed(column.dropna().unique(), most=2)
        raise InputError(f"Grouping by {every} needs dates such as 2025-09-30, not {examples}.")
    else:
        periods = _by_value(column)
    if len(periods.names) > MOST_PERIODS:
        raise InputError(
            f"There are {len(periods.names):,} periods, and the limit is {MOST_PERIODS}. Use "
            "longer periods, or give dates such as 2025-09-30, which are grouped."
        )
    return periods


def _by_calendar(dates: pd.Series, every: str) -> Periods:
    by_unit = {unit: _by_unit(dates, unit) for unit in ([every] if every else UNITS)}
    counts = {unit: len(each.names) for unit, each in by_unit.items()}
    most = min(MOST_BY_DEFAULT, dates.count() // FEWEST_ROWS)
    count = next((each for each in counts.values() if each <= most), min(counts.values()))
    # Dates that are each the first of a month are months, not days.
    return by_unit[[unit for unit in counts if counts[unit] == count][-1]]


def _by_unit(dates: pd.Series, unit: str) -> Periods:
    codes, periods = pd.factorize(dates.dt.to_period(UNITS[unit]), sort=True)
    names = periods.start_time.strftime("%Y-%m" if unit == "month" else "%Y-%m-%d")
    return Periods(list(names), codes, unit)


def _by_value(column: pd.Series) -> Periods:
    if _is_ordered(column) or pd.api.types.is_numeric_dtype(column):
        codes, values = pd.factorize(column, sort=True)
        return Periods([str(each).removesuffix(".0") for each in values], codes)
    codes, values = pd.factorize(column)
    names = list(map(str, values))
    order = _text_order(names)
    return Periods([names[at] for at in order], np.append(np.argsort(order), -1)[codes])


def _text_order(names: list[str]) -> list[int]:
    """Order months by the calendar, "week 2" before "week 10", and the rest as they appear."""
    for form in _MONTH_FORMATS:
        months = pd.to_datetime(names, format=form, errors="coerce")
        if not months.hasnans:
            return list(months.argsort())
    places = list(range(len(names)))
    if len({re.sub(r"\d+", "0", name) for name in names}) > 1:
        return places
    # A year counts first, wherever it stands.
    numbers = [sorted(re.findall(r"\d+", name), key=lambda n: len(n) != 4) for name in names]
    return sorted(places, key=lambda place: list(map(int, numbers[place])))


def _is_ordered(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.cat.ordered)
