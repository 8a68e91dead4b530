"""CSV, TSV and whitespace-separated text. A sample settles the layout; Arrow reads it all."""

import re
from array import array
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.encoding import HEAD_BYTES, Text
from metricspace.inputs.formats.header import SAMPLE_ROWS, find_start, is_comment, usual_width
from metricspace.inputs.formats.limits import MEGABYTE, Limits
from metricspace.inputs.formats.separator import find_separator, sample_rows, tidy
from metricspace.inputs.formats.table import Table, build_table
from metricspace.inputs.formats.tally import TextTally
from metricspace.wording import counted, quoted

_BLOCK_BYTES, _BLOCK_CELLS, _LONGEST_ROW = 8 * MEGABYTE, 8_000_000, 16 * MEGABYTE
# Each block adds a piece to every column, so a wide table needs longer blocks.
_LEAST_PIECE_BYTES = 3_000
_LONGEST_STEP = 2**16  # small reads reuse their memory, and so are faster


def read_delimited(text: Text, source: str, limits: Limits) -> Table:
    separator = find_separator(text.head)
    head = text.head
    if len(head) > HEAD_BYTES:
        head = head[: head.rfind(b"\n") + 1] or head
    head = tidy(head, separator, text.head)
    rows, starts = sample_rows(head, separator)
    if not any(map(any, rows)):
        raise InputError(f"{source} has no rows in its first {SAMPLE_ROWS} lines.")
    limits.check_shape(source, 0, usual_width(rows))
    start = find_start(rows)
    body = [row for row in rows[start.first :] if any(row)]
    width = usual_width(body) or len(start.header)
    # Blank lines are no rows, and some programs write one after each row.
    limits.check_shape(source, text.line_ends // 2 - SAMPLE_ROWS, width)

    first_line = starts[start.first]
    header = _fit_header(
        start.header, body, width, has_row_names=_may_have_row_names(head, separator)
    )
    limits.check_shape(source, 0, len(header))
    columns, lines = _read_body(text, source, separator, len(header), first_line, limits)
    return build_table(source, header, columns, lines).noting(*start.notices())


def _may_have_row_names(data: bytes, separator: str) -> bool:
    """R quotes its header. Without that, a cell too many is likelier a decimal comma."""
    return separator != "," or data.startswith(b'"')


def _fit_header(
    header: list[str], body: list[list[str]], width: int, has_row_names: bool
) -> list[str]:
    """Pads or trims the header to the rows' width where that is safe. Other rows are refused."""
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
    text: Text, source: str, separator: str, width: int, first_line: int, limits: Limits
) -> tuple[list[pa.ChunkedArray], NDArray[np.int64]]:
    names = [str(position) for position in range(width)]
    schema = pa.schema([(name, pa.string()) for name in names])
    skipped = array("q")
    ragged: list[pyarrow.csv.InvalidRow] = []
    above = 0  # the rows of earlier blocks

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        if not ragged and row.text.strip(f' \t"{separator}') and not is_comment(row.text):
            ragged.append(row._replace(number=above + row.number))
        skipped.append(above + row.number - 1)
        # Reading goes on a little, since the rows above this one give its line.
        return "error" if ragged and len(skipped) > 10_000 else "skip"

    batches, count, block = [], 0, b""
    tally, scratch = TextTally(source, limits), _scratch_pool()
    try:
        for block in _blocks(text, first_line, separator, width):
            above = count + len(skipped)
            for batch in _batches(block, schema, separator, on_ragged_row, scratch):
                batches.append(batch)
                count += len(batch)
                limits.check_shape(source, min(count, limits.rows), width)
                tally.add(batch.columns)
            if ragged:
                break
    except pa.ArrowInvalid:
        if not ragged:
            raise InputError(
                f"{source} cannot be read as a table: a quotation mark is never closed, "
                "or a line is far too long."
            ) from None
    finally:
        scratch.release_unused()
    columns = pa.Table.from_batches(batches, schema).columns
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
    _refuse_open_quote(columns[-1], source, lines, block)
    return columns, lines


def _blocks(text: Text, first_line: int, separator: str, width: int) -> Iterator[bytes]:
    """The text from `first_line` on, in blocks of whole rows."""
    # As in Arrow, a quotation mark opens a quoted cell only where a cell starts.
    # Before Python 3.11.5, a possessive group keeps what its last, failed branch took: hence (?!).
    closed = re.compile(
        rb'(?:[^"]++|(?<=[^%b\n])"|"(?:[^"]++|""|(?!))*+"|(?!))*+' % separator.encode()
    )
    stream, size = text.open(), max(_BLOCK_BYTES, _LEAST_PIECE_BYTES * width)
    for _ in range(first_line - 1):
        stream.readline(_LONGEST_ROW)
    block: list[bytes] = []
    held, cells, is_open, is_full = 0, 0, False, False
    # A blank line, which is one byte, gives a whole row of cells.
    step = min(_BLOCK_CELLS // 2 // width, _LONGEST_STEP)
    while lines := stream.read(0 if is_full else step) + (end := stream.readline(_LONGEST_ROW)):
        if len(end) == _LONGEST_ROW or held > size + step + 2 * _LONGEST_ROW:
            raise pa.ArrowInvalid("a row without an end")
        lines = tidy(lines, separator, text.head)
        if b'"' in lines:
            is_open = not closed.fullmatch(b'"' * is_open + lines)
        block.append(lines)
        held += len(lines)
        cells += lines.count(b"\n") * width
        is_full = held >= size or cells >= _BLOCK_CELLS
        if is_full and not is_open:
            yield b"".join(block)
            block, held, cells, is_full = [], 0, 0, False
    if held:
        yield b"".join(block)


def _batches(
    block: bytes, schema: pa.Schema, separator: str, on_ragged_row: object, scratch: pa.MemoryPool
) -> Iterator[pa.RecordBatch]:
    for batch in pyarrow.csv.open_csv(
        pa.BufferReader(block),
        # Only a single thread numbers the rows.
        pyarrow.csv.ReadOptions(
            column_names=schema.names, use_threads=False, block_size=len(block) + 1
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


def _scratch_pool() -> pa.MemoryPool:
    """Where Arrow parses. For each column it briefly sets aside room for the whole block, and glibc
    cannot reuse those gaps: the address space would grow by the file's size times its columns."""
    has_mimalloc = "mimalloc" in pa.supported_memory_backends()
    return pa.mimalloc_memory_pool() if has_mimalloc else pa.default_memory_pool()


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
    """A quotation mark left open in the last column swallows the rest of the file unnoticed."""
    if (
        len(lines)
        and "\n" in last_column[-1].as_py().strip()
        and not data[-100:].rstrip().endswith(b'"')
    ):
        raise InputError(f"{source}, line {lines[-1]}: a quotation mark is never closed.")
