"""Which character separates a text file's cells, judged from its first lines."""

import csv
import io
import re
from itertools import islice

from metricspace.inputs.formats.cells import looks_like_number
from metricspace.inputs.formats.encoding import HEAD_BYTES
from metricspace.inputs.formats.header import SAMPLE_ROWS, find_start, is_comment, usual_width

_SEPARATORS = ("\t", ";", "|", ",", " ")  # in a tie, the earlier one
_NO_SEPARATOR = "\x1f"
_JUDGED_COLUMNS = 200


def find_separator(data: bytes) -> str:
    if told := re.match(rb'"?sep=([\t;|, ])', data):
        return told.group(1).decode()
    sample = b"".join(_first_lines(data))
    if re.fullmatch(rb"[^\d,][^,;\t\n]*\n(-?\d+(,\d+)?%?\n|\n)+", sample + b"\n"):
        return _NO_SEPARATOR  # one named column, with decimal commas
    merits = {
        separator: _merit(sample_rows(tidy(sample, separator, sample), separator)[0])
        for separator in _SEPARATORS
        if separator.encode() in sample
    }
    best = max(merits, key=merits.__getitem__, default=None)
    return best if best and merits[best] > 0 else _NO_SEPARATOR


def _merit(rows: list[list[str]]) -> float:
    """The right separator gives rows of one width, whole cells, and a header that fits them."""
    filled = [row for row in rows if any(row) and not is_comment(row[0])] or rows
    width = usual_width(filled)
    usual = [row for row in filled if len(row) == width]
    if not any(any(row[1:]) for row in usual):
        return 0
    cells = [cell for row in usual[-20:] for cell in row[:_JUDGED_COLUMNS]]
    header = find_start([row[:_JUDGED_COLUMNS] for row in rows]).header
    has_header = bool(header) and all(map(_is_one_value, header))
    return len(usual) / len(filled) + sum(map(_is_one_value, cells)) / len(cells) + has_header


def _is_one_value(cell: str) -> bool:
    if re.search(r"[\t;|,]", cell):
        return looks_like_number(cell)
    return " " not in cell or not all(map(looks_like_number, cell.split()))


def tidy(data: bytes, separator: str, head: bytes) -> bytes:
    """Removes the padding that a CSV parser would take for cells, or for part of one.

    `data` is whole lines of a file that starts with `head`.
    """
    if separator == " ":
        data = data.replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
        return data.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")
    padded = separator.encode() + b' "'
    if re.search(re.escape(padded) + rb'[^",\n]', head[:2000]):
        return data.replace(padded, separator.encode() + b'"')
    return data


def _first_lines(data: bytes) -> list[bytes]:
    lines = list(islice(io.BytesIO(data[:HEAD_BYTES]), SAMPLE_ROWS))
    is_cut = len(data) > HEAD_BYTES and len(lines) > 1 and not lines[-1].endswith(b"\n")
    return lines[:-1] if is_cut else lines


def sample_rows(data: bytes, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts, with one more for the row after."""
    reader = csv.reader(
        (line.decode(errors="replace") for line in _first_lines(data)), delimiter=separator
    )
    rows, starts = [], [1]
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            starts.append(reader.line_num + 1)
    except csv.Error:
        pass  # a cell too long for the csv module ends the sample; Arrow can read it
    return rows, starts
