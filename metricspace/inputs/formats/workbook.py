"""Excel workbooks."""

import zipfile
from collections.abc import Iterable
from itertools import islice
from xml.parsers.expat import ExpatError

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from metricspace.errors import InputError
from metricspace.inputs.formats.cells import looks_like_number
from metricspace.inputs.formats.header import SAMPLE_ROWS, find_start
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table, build_table
from metricspace.inputs.formats.tally import TextTally
from metricspace.inputs.formats.workbook_size import measured_copy
from metricspace.inputs.questions import Question
from metricspace.wording import listed, quoted

_BATCH_CELLS, _LEAST_ROWS = 100_000, 100


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def read_workbook(
    archive: zipfile.ZipFile, source: str, limits: Limits, sheet: str | None
) -> Table:
    try:
        with CalamineWorkbook.from_filelike(measured_copy(archive, source, limits)) as book:
            return _read_book(book, source, limits, sheet)
    except BaseException as error:
        # A panic in Calamine's Rust comes as a class that cannot be imported.
        if (
            isinstance(error, CalamineError | ExpatError)
            or type(error).__name__ == "PanicException"
        ):
            raise InputError(f"{source} is a workbook, but damaged. Save it again.") from None
        raise


def _read_book(book: CalamineWorkbook, source: str, limits: Limits, sheet: str | None) -> Table:
    """Holds one sheet at a time."""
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
    if not any(map(any, sample := _sample(sheet))):
        raise InputError(f"{source} has no rows.")
    start = find_start(sample)
    del sample  # it may hold most of the sheet's text
    top = sheet.start[0] if sheet.start else 0
    # The iterator starts at the sheet's first row, and at its first column with a value.
    rows = islice(sheet.iter_rows(), top + start.first, None)
    chunks: list[list[pa.Array]] = [[] for _ in range(sheet.width)]
    tally = TextTally(source, limits)
    while batch := list(islice(rows, max(_LEAST_ROWS, _BATCH_CELLS // sheet.width))):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array(_as_text(cells), pa.string()))
            tally.add(column[-1:])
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
