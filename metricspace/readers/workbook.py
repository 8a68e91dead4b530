"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterable
from itertools import islice

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from metricspace.errors import InputError
from metricspace.readers.cells import looks_like_number
from metricspace.readers.header import SAMPLE_ROWS, find_start
from metricspace.readers.limits import MEGABYTE, Limits
from metricspace.readers.questions import Question
from metricspace.readers.table import Table, build_table
from metricspace.wording import listed, quoted

_BATCH_ROWS = 10_000


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def check_extent(archive: zipfile.ZipFile, source: str, limits: Limits) -> None:
    """A sheet is read as one full rectangle, so a stray value in a far corner would fill memory."""
    for name in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            continue
        rows = columns = 0
        with archive.open(name) as sheet:
            while chunk := sheet.read(8 * MEGABYTE):
                if cells := re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', chunk):
                    rows = max(rows, int(cells[-1][1]))
                    columns = max(columns, *map(_column_number, {cell[0] for cell in cells}))
                    limits.check_shape(source, rows - SAMPLE_ROWS, columns)


def read_workbook(data: bytes, source: str, limits: Limits, sheet: str | None) -> Table:
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
    except CalamineError:
        raise InputError(f"{source} is a workbook, but damaged. Save it again.") from None
    filled = {name: found for name, found in sheets.items() if any(map(any, _sample(found)))}
    if not filled:
        raise InputError(f"{source} has no rows.")
    name = _choose_sheet(filled, source, sheet)
    table = _read_sheet(filled[name], source)
    if len(filled) > 1 and sheet is None:
        return table.noting(f"Read the sheet {quoted(name)}, the only one with a table of numbers.")
    return table


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(sheets: dict[str, CalamineSheet], source: str, wanted: str | None) -> str:
    if wanted is None:
        tables = [name for name, sheet in sheets.items() if _has_numbers(sheet)] or list(sheets)
        problem = "has several sheets"
    else:
        tables = [name for name in sheets if name.casefold() == wanted.casefold()]
        problem = f"has no sheet {quoted(wanted)} with rows"
    if len(tables) == 1:
        return tables[0]
    message = f"{source} {problem}. Choose from {listed(sheets)} with --sheet."
    raise Question(message, "sheet", sheets)


def _has_numbers(sheet: CalamineSheet) -> bool:
    return sum(any(map(looks_like_number, row)) for row in _sample(sheet)) > 2


def _sample(sheet: CalamineSheet) -> list[list[str]]:
    return [_as_text(row) for row in sheet.to_python(nrows=SAMPLE_ROWS)]


def _read_sheet(sheet: CalamineSheet, source: str) -> Table:
    start = find_start(_sample(sheet))
    top = sheet.start[0] if sheet.start else 0
    # The iterator starts at the sheet's first row, and at its first column with a value.
    rows = islice(sheet.iter_rows(), top + start.first, None)
    chunks: list[list[pa.Array]] = [[] for _ in range(sheet.width)]
    while batch := list(islice(rows, _BATCH_ROWS)):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(_as_text(cells), pa.string()))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    lines = np.arange(len(columns[0])) + top + start.first + 1
    header = start.header or [""] * sheet.width
    return build_table(source, header, columns, lines, "row").noting(*start.notices())


def _as_text(cells: Iterable[object]) -> list[str]:
    """A sheet stores every number as a float, ids and labels too."""
    return [
        str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
        for cell in cells
    ]
