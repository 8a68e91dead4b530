"""Cut a column into slices: its values, or the quartiles of its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_VALUES = 20
# So few different numbers are codes, ratings or months, and each is a slice.
MOST_CODES = 12
_RANGES = ("up to ", "over ")


@dataclass(frozen=True)
class Cut:
    column: str
    values: list[str]  # one a slice
    codes: dict[str, NDArray[np.int8]]  # by split, each row's place among the values
    has_ranges: bool = False

    def name(self, code: int) -> str:
        """Word a slice, as in "sex = Female" or "age up to 28"."""
        value = self.values[code]
        is_range = self.has_ranges and value.startswith(_RANGES)
        return f"{self.column} {value}" if is_range else f"{self.column} = {value}"


def cut_column(name: str, by_split: dict[str, pd.Series], counted: NDArray | None = None) -> Cut:
    """Cut a column alike in every split, where the first split's rows say: all, or the flagged."""
    sizes = [len(each) for each in by_split.values()]
    column = pd.concat(by_split.values(), ignore_index=True)
    codes, distinct = pd.factorize(column, sort=True)
    counts = np.bincount(codes[: sizes[0]] + 1, counted, len(distinct) + 1)[1:]
    has_ranges = column.dtype.kind in "iufmM" and int(np.count_nonzero(counts)) > MOST_CODES
    values, places = (_quartiles if has_ranges else _commonest)(pd.Index(distinct), counts)
    values.append(_unused("missing", values))
    places = np.append(places, len(values) - 1).astype(np.int8)  # a missing value's code is −1
    parts = np.split(places[codes], np.cumsum(sizes)[:-1])
    return Cut(name, values, dict(zip(by_split, parts, strict=True)), has_ranges)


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


def _commonest(distinct: pd.Index, counts: NDArray) -> tuple[list[str], NDArray]:
    """Name the commonest values and "other", and give the place of each distinct value."""
    words = np.array(_words(distinct), dtype=object)
    is_blank = np.array([not word.strip() for word in words], dtype=bool)
    counts = np.where(is_blank, 0, counts)
    kept = np.argsort(-counts, kind="stable")[: min(MOST_VALUES, np.count_nonzero(counts))]
    values = words[np.sort(kept)].tolist()
    places = np.where(is_blank, len(kept) + 1, len(kept))
    places[np.sort(kept)] = np.arange(len(kept))
    return [*values, _unused("other", values)], places


def _words(values: pd.Index) -> list[str]:
    """Write values briefly, but never two alike."""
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
    return _unused(f"({word})", taken) if word in taken else word
