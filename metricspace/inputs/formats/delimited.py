"""CSV, TSV and whitespace-separated text. A sample settles the layout; Arrow reads it all."""

import io
from array import array
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.header import SAMPLE_ROWS, find_start, is_comment, usual_width
from metricspace.inputs.formats.limits import MEGABYTE, Limits
from metricspace.inputs.formats.table import Table, build_table
from metricspace.inputs.formats.text import find_separator, sample_rows, without_padding
from metricspace.wording import counted, quoted

_BLOCK_BYTES = 16 * MEGABYTE  # and so the longest row


def read_delimited(data: bytes, source: str, limits: Limits) -> Table:
    """Read separated text that has been through `as_utf8`."""
    separator = find_separator(data)
    data = without_padding(data, separator)
    rows, starts = sample_rows(data, separator)
    if not any(map(any, rows)):
        raise InputError(f"{source} has no rows in its first {SAMPLE_ROWS} lines.")
    limits.check_shape(source, 0, usual_width(rows))
    start = find_start(rows)
    body = [row for row in rows[start.first :] if any(row)]
    width = usual_width(body) or len(start.header)
    header = _fit_header(start.header, body, width, _may_have_row_names(data, separator))
    # Blank lines are no rows, and some programs write one after each row.
    line_count = data.count(b"\n") - starts[start.first]
    limits.check_shape(source, line_count // 2 - SAMPLE_ROWS, len(header))
    limits.check_cells(source, line_count * len(header))  # Arrow gives a blank line its cells
    columns, lines = _read_body(data, source, separator, len(header), starts[start.first])
    return build_table(source, header, columns, lines).noting(*start.notices())


def _may_have_row_names(data: bytes, separator: str) -> bool:
    """Whether an extra cell may be R's row name, not a decimal comma. R quotes its header."""
    return separator != "," or data.startswith(b'"')


def _fit_header(
    header: list[str], body: list[list[str]], width: int, has_row_names: bool
) -> list[str]:
    """Pad or trim the header to the rows' width where that is safe."""
    if not header:
        return [""] * width
    if len(header) >= width:
        return header if any(header[width:]) else header[:width]
    if not any(any(row[len(header) :]) for row in body):
        return header + [""] * (width - len(header))
    if has_row_names and len(header) == width - 1 and len({row[0] for row in body}) == len(body):
        return ["", *header]
    return header


def _read_body(
    data: bytes, source: str, separator: str, width: int, first_line: int
) -> tuple[list[pa.ChunkedArray], NDArray[np.int64]]:
    schema = pa.schema([(str(position), pa.string()) for position in range(width)])
    skipped = array("q")
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        if not ragged and row.text.strip(f' \t"{separator}') and not is_comment(row.text):
            ragged.append(row)
        skipped.append(row.number - 1)
        # Reading goes on a little, since the rows above this one give its line.
        return "error" if ragged and len(skipped) > 10_000 else "skip"

    stream = io.BytesIO(data)
    for _ in range(first_line - 1):
        stream.readline()
    body, batches = pa.py_buffer(data)[stream.tell() :], []
    try:
        for batch in _batches(body, schema, separator, on_ragged_row) if body.size else ():
            batches.append(batch)
    except pa.ArrowInvalid:
        if not ragged:
            raise InputError(
                f"{source} cannot be read as a table: a quotation mark is never closed, "
                "or a line is far too long."
            ) from None
    columns = pa.Table.from_batches(batches, schema).columns
    count = len(columns[0])
    lines = (
        first_line + np.delete(np.arange(count + len(skipped)), skipped if batches else [])[:count]
    )
    breaks = _line_breaks(columns, count)
    if ragged:
        row = ragged[0]
        line = first_line + row.number - 1
        raise InputError(
            f"{source}, line {line + breaks[lines < line].sum()}: "
            f"{counted(row.actual_columns, 'cell')} where the table has "
            f"{counted(width, 'column')}: {quoted(row.text)}. Correct or remove the line; "
            "a value that holds the separator needs quotation marks."
        )
    lines += np.cumsum(breaks) - breaks
    _refuse_open_quote(columns[-1], source, lines, data)
    return columns, lines


def _batches(
    body: pa.Buffer, schema: pa.Schema, separator: str, on_ragged_row: object
) -> Iterator[pa.RecordBatch]:
    # For each column, Arrow briefly reserves room for the whole block. glibc cannot reuse those
    # gaps, so its address space would grow by the file's size times the number of columns.
    has_mimalloc = "mimalloc" in pa.supported_memory_backends()
    scratch = pa.mimalloc_memory_pool() if has_mimalloc else pa.default_memory_pool()
    for batch in pyarrow.csv.open_csv(
        pa.BufferReader(body),
        # Only a single thread numbers the rows.
        pyarrow.csv.ReadOptions(
            column_names=schema.names, use_threads=False, block_size=_BLOCK_BYTES
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged_row,
        ),
        pyarrow.csv.ConvertOptions(column_types=schema),
        scratch,
    ):
        if scratch.backend_name == pa.default_memory_pool().backend_name:
            yield batch
        else:
            yield pa.record_batch([pa.concat_arrays([x]) for x in batch.columns], schema=schema)
    scratch.release_unused()


def _line_breaks(columns: list[pa.ChunkedArray], count: int) -> NDArray[np.int64]:
    """How many line breaks each row holds inside quoted cells."""
    breaks = np.zeros(count, dtype=np.int64)
    for column in columns:
        if any(
            b"\n" in (chunk.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
            for chunk in column.chunks
        ):
            breaks += pc.count_substring(column, "\n").to_numpy()
    return breaks


def _refuse_open_quote(
    last_column: pa.ChunkedArray, source: str, lines: NDArray[np.int64], data: bytes
) -> None:
    """Refuse an open quotation mark in the last column, which would swallow later rows."""
    if (
        len(lines)
        and "\n" in last_column[-1].as_py().strip()
        and not data[-100:].rstrip().endswith(b'"')
    ):
        raise InputError(f"{source}, line {lines[-1]}: a quotation mark is never closed.")
