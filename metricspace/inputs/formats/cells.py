"""Numbers as people write them, read a column at a time."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from metricspace.metrics.labels import MISSING_TEXT

# "None" and "-" can be categories, but among numbers they always mean a gap.
MISSING_NUMBER = (*MISSING_TEXT, "none", "-", "–", ".", "#div/0!", "#value!", "#num!", "#ref!")

_PLAIN = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_THOUSANDS_BY_COMMA = r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?(e-2)?$"
_THOUSANDS_BY_POINT = r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?(e-2)?$"
_NUMBER_LIKE = re.compile(r"[+\-−]?[.,]?\d(?:[\d.,]*\d|\.)?(?:[eE][+-]?\d+)?\s?%?")


def looks_like_number(cell: str) -> bool:
    """Test a cell quickly, to find a file's layout. `parse_numbers` is the exact test."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


def is_among(cells: pa.ChunkedArray, words: tuple[str, ...]) -> NDArray[np.bool_]:
    return pc.is_in(pc.utf8_lower(cells), value_set=pa.array(words)).to_numpy()


def parse_numbers(cells: pa.ChunkedArray) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Parse stripped cells, and mark the unreadable ones. Those and gaps are NaN."""
    try:
        return _floats(cells), np.zeros(len(cells), dtype=bool)
    except pa.ArrowInvalid:
        plain = _plain_spelling(cells)
    readable = pc.match_substring_regex(plain, _PLAIN)
    values = _floats(pc.if_else(readable, plain, "nan"))
    return values, ~readable.to_numpy() & ~is_among(cells, MISSING_NUMBER)


def is_ambiguous(cell: str) -> bool:
    """Whether the mark in this number could be a decimal point or separate thousands."""
    return re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell) is not None


def _floats(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    return pc.cast(cells, pa.float64()).to_numpy()


def _plain_spelling(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    cells = pc.ascii_lower(cells)
    if pc.any(pc.ends_with(cells, "%")).as_py():
        # As an exponent, 28.76% becomes exactly the float that 0.2876 does.
        cells = pc.replace_substring(pc.replace_substring(cells, " %", "%"), "%", "e-2")
    return _without_commas(cells)


def _without_commas(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Resolve commas by the whole column. A cell that stays ambiguous stays unreadable."""
    with_comma = cells.filter(pc.match_substring_regex(cells, r"^[+-]?[\d.]*,\d"))
    if len(with_comma) == 0:
        return cells
    if pc.all(pc.match_substring_regex(with_comma, _THOUSANDS_BY_COMMA)).as_py():
        settled = pc.any(pc.match_substring_regex(cells, r"\.\d|,\d+,")).as_py()
        return pc.replace_substring(cells, ",", "") if settled else cells
    if pc.any(pc.match_substring(cells, ".")).as_py():
        grouped = pc.match_substring_regex(cells, _THOUSANDS_BY_POINT)
        ungrouped = pc.if_else(
            pc.match_substring(cells, ","), pc.replace_substring(cells, ".", ""), "ambiguous"
        )
        cells = pc.if_else(grouped, ungrouped, cells)
    return pc.replace_substring(cells, ",", ".")
