"""Cut a column into slices: its values, or the quartiles of its numbers or dates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

COMMON_VALUES = 20  # these are slices however few their rows are
ENOUGH_ROWS = 20  # for any other value to be a slice
MOST_VALUES = 200
MOST_CODES = 12  # so few distinct numbers are codes or ratings, and each is a slice
MOST_PERIODS = 60
_PERIOD = r"\d{4}(?:[-/]\d\d|-?[QW]\d\d?)"
_DATE = r"\d{4}[-/]\d\d[-/]\d\d(?:[ T]\d.*)?"


@dataclass(frozen=True)
class Cut:
    """One column cut into slices."""

    column: str
    values: list[str]  # one per slice
    codes: dict[str, NDArray[np.int32]]  # by split, each row's index in `values`
    ranges: int = 0  # the number of leading values that are ranges
    is_time: bool = False

    def name(self, code: int) -> str:
        """Name a slice, as in "sex = Female" or "age up to 28"."""
        return f"{self.column} {'' if code < self.ranges else '= '}{self.values[code]}"

    def without_edges(self) -> "Cut":
        """Replace the ranges' edges with numbers, since an edge discloses one row's value."""
        kind = "quartile" if self.ranges == 4 else "range"
        numbered = [f"{kind} {number + 1}" for number in range(self.ranges)]
        return replace(self, values=[*numbered, *self.values[self.ranges :]])


def is_free_text(column: pd.Series) -> bool:
    """Whether most rows have a text of their own, as with messages or file names."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return False
    distinct = column.cat.categories
    is_varied = len(distinct) > max(COMMON_VALUES, column.count() / 2)
    return is_varied and not _all_match(distinct[:COMMON_VALUES], f"{_PERIOD}|{_DATE}")


def cut_column(
    name: str,
    by_split: dict[str, pd.Series],
    counted: NDArray | None = None,
    every_value: bool = False,
) -> Cut:
    """Cut a column alike in every split, by the first split's rows: all, or those `counted`.

    With `every_value` there are no ranges, and no limit on the number of slices.
    """
    sizes = [len(each) for each in by_split.values()]
    column = pd.concat(by_split.values(), ignore_index=True)
    codes, uniques = pd.factorize(column, sort=True)
    distinct = pd.Index(np.asarray(uniques) if column.dtype == "category" else uniques)
    counts = np.bincount(codes[: sizes[0]] + 1, counted, len(distinct) + 1)[1:]

    is_period = _are_periods(distinct)
    is_time = is_period or column.dtype.kind == "M" or _all_match(distinct, _DATE)
    is_ordered = is_time or column.dtype.kind in "iufm"
    few = MOST_PERIODS if is_period else MOST_CODES
    has_ranges = is_ordered and not every_value and int(np.count_nonzero(counts)) > few
    if has_ranges:
        values, places = _quartiles(distinct, counts)
    else:
        common = MOST_PERIODS if is_time else COMMON_VALUES * (not every_value)
        values, places = _values(distinct, counts, common, None if every_value else MOST_VALUES)
    ranges = len(values) * has_ranges
    values.append(_unused("missing", values))
    places = np.append(places, len(values) - 1).astype(np.int32)  # a missing value's code is −1
    parts = np.split(places[codes], np.cumsum(sizes)[:-1])
    return Cut(name, values, dict(zip(by_split, parts, strict=True)), ranges, is_time)


def _are_periods(distinct: pd.Index) -> bool:
    """Whether the values are months, quarters or weeks. A month may be given by its first day."""
    if isinstance(distinct, pd.DatetimeIndex):
        return bool((distinct.is_month_start | distinct.is_month_end).all())
    return _all_match(distinct, _PERIOD)


def _all_match(distinct: pd.Index, pattern: str) -> bool:
    return distinct.inferred_type == "string" and bool(distinct.str.fullmatch(pattern).all())


def _quartiles(distinct: pd.Index, counts: NDArray) -> tuple[list[str], NDArray]:
    """Name up to four ranges, and give the range of each distinct value."""
    ranks = (counts.sum() - 1) * np.array([1, 2, 3]) // 4
    # An edge at the largest value would have nothing above it.
    last = np.flatnonzero(counts)[-2]
    edges = np.unique(np.searchsorted(counts.cumsum(), ranks, side="right").clip(max=last))
    words = _words(distinct[edges])
    between = [f"over {low} to {high}" for low, high in pairwise(words)]
    values = [f"up to {words[0]}", *between, f"over {words[-1]}"]
    return values, np.searchsorted(edges, np.arange(len(distinct)))


def _values(
    distinct: pd.Index, counts: NDArray, common: int, most: int | None
) -> tuple[list[str], NDArray]:
    """Name the values that are slices, then "other", and give each distinct value's slice."""
    is_blank = np.zeros(len(distinct), bool)
    if distinct.inferred_type == "string":
        is_blank = np.asarray(distinct.str.strip() == "")
    counts = np.where(is_blank, 0, counts)
    count = max(min(common, np.count_nonzero(counts)), np.count_nonzero(counts >= ENOUGH_ROWS))
    kept = np.sort(np.argsort(-counts, kind="stable")[:count][:most])
    values = _words(distinct[kept])
    places = np.where(is_blank, len(kept) + 1, len(kept))
    places[kept] = np.arange(len(kept))
    return [*values, _unused("other", values)], places


def _words(values: pd.Index) -> list[str]:
    """Format values with the fewest digits that keep them distinct."""
    if isinstance(values, pd.DatetimeIndex) and values.tz_localize(None).is_unique:
        values = values.tz_localize(None)
    if values.dtype.kind != "f":
        return values.astype("str").tolist()
    for digits in range(4, 18):
        words = [
            f"{each:z.0f}" if 10**digits <= abs(each) < 1e15 else f"{each:z.{digits}g}"
            for each in values
        ]
        if len(set(words)) == len(words):
            break
    return words


def _unused(word: str, taken: Sequence[str]) -> str:
    """Put a word in parentheses until it differs from every value that is taken."""
    return _unused(f"({word})", taken) if word in taken else word
