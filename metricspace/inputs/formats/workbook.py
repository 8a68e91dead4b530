"""Spreadsheets: xlsx, xlsm, xlsb, xls and ods."""

import io
from collections.abc import Collection, Iterable
from itertools import islice

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats.cells import looks_like_number
from metricspace.inputs.formats.header import SAMPLE_ROWS, find_start
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table, build_table
from metricspace.inputs.questions import Question
from metricspace.wording import listed, quoted

XLS = b"\xd0\xcf\x11\xe0"
_BATCH_CELLS, _LEAST_ROWS = 100_000, 100


def is_workbook(members: Collection[str]) -> bool:
    """Whether a zip archive of these files is a workbook."""
    return any(name in members for name in ("xl/workbook.xml", "xl/workbook.bin", "content.xml"))


def read_workbook(data: bytes, source: str, limits: Limits, sheet: str | None) -> Table:
    try:
        return _read_book(CalamineWorkbook.from_filelike(io.BytesIO(data)), source, limits, sheet)
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise TooLargeError(
            f"{source} has a sheet of too many cells. Delete any values far outside the table."
        ) from None


def _read_book(book: CalamineWorkbook, source: str, limits: Limits, sheet: str | None) -> Table:
    if len(book.sheet_names) == 1 and sheet is None:
        return _read_sheet(book.get_sheet_by_index(0), source, limits)
    has_numbers = {
        name: sum(any(map(looks_like_number, row)) for row in sample) > 2
        for name in book.sheet_names
        if any(map(any, sample := _sample(book.get_sheet_by_name(name))))
    }
    if not has_numbers:
        raise InputError(f"{source} has no rows.")
    name = _choose_sheet(has_numbers, source, sheet)
    table = _read_sheet(book.get_sheet_by_name(name), source, limits)
    if len(has_numbers) > 1 and sheet is None:
        return table.noting(f"Read the sheet {quoted(name)}, the only one with a table of numbers.")
    return table


def _choose_sheet(has_numbers: dict[str, bool], source: str, wanted: str | None) -> str:
    names = list(has_numbers)
    if wanted is None:
        tables = [name for name in names if has_numbers[name]] or names
        problem = "has several sheets"
    else:
        tables = [name for name in names if name.casefold() == wanted.casefold()]
        problem = f"has no sheet {quoted(wanted)} with rows"
    if len(tables) == 1:
        return tables[0]
    message = f"{source} {problem}. Choose from {listed(names)} with --sheet."
    raise Question(message, "sheet", names)


def _sample(sheet: CalamineSheet) -> list[list[str]]:
    return [_as_text(row) for row in sheet.to_python(nrows=SAMPLE_ROWS)]


def _read_sheet(sheet: CalamineSheet, source: str, limits: Limits) -> Table:
    limits.check_shape(source, sheet.height - SAMPLE_ROWS, sheet.width)
    if not any(map(any, sample := _sample(sheet))):
        raise InputError(f"{source} has no rows.")
    start = find_start(sample)
    del sample  # it may hold most of the sheet's text
    top = sheet.start[0] if sheet.start else 0
    # The iterator starts at the sheet's first row, and at its first column with a value.
    rows = islice(sheet.iter_rows(), top + start.first, None)
    chunks: list[list[pa.Array]] = [[] for _ in range(sheet.width)]
    while batch := list(islice(rows, max(_LEAST_ROWS, _BATCH_CELLS // sheet.width))):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(_as_text(cells), pa.string()))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    lines = np.arange(len(columns[0])) + top + start.first + 1
    header = start.header or [""] * sheet.width
    return build_table(source, header, columns, lines, "row").noting(*start.notices())


def _as_text(cells: Iterable[object]) -> list[str]:
    """Write cells as text, without the ".0" that a sheet gives ids and labels."""
    return [
        str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()
        for cell in cells
    ]
