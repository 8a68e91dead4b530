"""Parse a file's bytes into a `Table`. The content gives the format, never the file's name."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metricspace.errors import InputError
from metricspace.inputs.formats.cells import parse_numbers
from metricspace.inputs.formats.delimited import read_delimited
from metricspace.inputs.formats.json_lines import is_json, read_json
from metricspace.inputs.formats.limits import LONG_CELL, MEGABYTE, Limits
from metricspace.inputs.formats.numpy_files import NPY, read_npy, read_npz
from metricspace.inputs.formats.parquet import is_parquet, read_parquet
from metricspace.inputs.formats.table import Table
from metricspace.inputs.formats.text import as_utf8
from metricspace.inputs.formats.workbook import XLS, is_workbook, read_workbook
from metricspace.wording import listed

_ZIP = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda stream: gzip.GzipFile(fileobj=stream),
    b"BZh9": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_UNSUPPORTED = {
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"%PDF": "a PDF",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
}
# What macOS, Windows, Spark and Dask leave beside the data.
_CLUTTER = re.compile(
    r"(^|/)(\.[^./]|__MACOSX/|_(SUCCESS|metadata|common_metadata|committed|started|temporary)"
    r"|Thumbs\.db$|desktop\.ini$)|/$"
)


def is_clutter(path: str) -> bool:
    return _CLUTTER.search(path) is not None


def can_expand(data: bytes) -> bool:
    """Whether reading may take memory out of all proportion to the file's size."""
    return data.startswith((*_DECOMPRESSORS, _ZIP, XLS, NPY)) or is_parquet(data)


def parse_file(data: bytes, source: str, limits: Limits, sheet: str | None) -> Table:
    for mark, decompressor in _DECOMPRESSORS.items():
        if data.startswith(mark):
            with _refusing_damage(source, "compressed"):
                data = decompressor(io.BytesIO(data)).read()
    if data.startswith(_ZIP):
        with _refusing_damage(source, "a zip archive or a workbook"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            if is_workbook(names := archive.namelist()):
                return checked(read_workbook(data, source, limits, sheet), limits)
            members = {name: archive.read(name) for name in names if not is_clutter(name)}
        return parse_members(members, source, limits, sheet)
    return checked(_parse_unpacked(data, source, limits, sheet), limits)


def parse_members(
    members: Mapping[str, bytes], source: str, limits: Limits, sheet: str | None
) -> Table:
    """Read the table in an archive or a folder: NumPy arrays, Parquet parts, or one file."""
    if members and all(data.startswith(NPY) for data in members.values()):
        with _refusing_damage(source, "a NumPy file"):
            return checked(read_npz(members, source), limits)
    if members and all(map(is_parquet, members.values())):
        with _refusing_damage(source, "a Parquet file"):
            return checked(read_parquet(members, source, limits), limits)
    if len(members) != 1:
        held = f"holds {listed(members)}. Use one table from it" if members else "is empty"
        raise InputError(f"{source} is an archive or a folder, and {held}.")
    (data,) = members.values()
    with _refusing_damage(source, "an archive"):  # one that holds itself ends in a RecursionError
        return parse_file(data, source, limits, sheet)


def _parse_unpacked(data: bytes, source: str, limits: Limits, sheet: str | None) -> Table:
    if data.startswith(XLS):
        with _refusing_damage(source, "a workbook"):
            return read_workbook(data, source, limits, sheet)
    if data.startswith(NPY):
        with _refusing_damage(source, "a NumPy file"):
            return read_npy(data, source, limits)
    if is_parquet(data):
        with _refusing_damage(source, "a Parquet file"):
            return read_parquet({"": data}, source, limits)
    for mark, kind in _UNSUPPORTED.items():
        if data.startswith(mark):
            raise InputError(f"{source} is {kind}. Save it as CSV, Parquet, xlsx or JSON Lines.")
    data = as_utf8(data, source)
    if not data or data.isspace():
        raise InputError(f"{source} is empty: it has no rows.")
    return (read_json if is_json(data) else read_delimited)(data, source, limits)


@contextmanager
def _refusing_damage(source: str, kind: str) -> Iterator[None]:
    """Turn a library's error into a refusal. A panic in Rust is not even an `Exception`."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:
        refusal = InputError(f"{source} is {kind}, but cut short, damaged or encrypted.")
        refusal.add_note(repr(error))
        raise refusal from None


def checked(table: Table, limits: Limits) -> Table:
    """Return the table, if it has rows and is within the limits."""
    source, columns = table.source, table.columns.values()
    limits.check_shape(source, len(table), len(columns))
    if len(table) == 0 or not columns:
        raise InputError(f"{source} has no rows of values.")
    limits.check_cells(source, sum(map(_value_count, columns)))
    texts = [column for column in columns if pa.types.is_string(column.type)]
    size = sum(column.nbytes for column in texts)
    if size > limits.long_cells_mb * MEGABYTE:
        lengths = (pc.binary_length(column).to_numpy() for column in texts)
        limits.check_long_cells(source, sum(each[each > LONG_CELL].sum() for each in lengths))
    if size > limits.text_mb * MEGABYTE:
        limits.check_text(source, sum(each.nbytes for each in texts if not _is_numbers(each)))
    return table


def _value_count(column: pa.ChunkedArray) -> int:
    if not pa.types.is_nested(column.type):
        return len(column)
    return sum(len(chunk.flatten()) for chunk in column.chunks)


def _is_numbers(cells: pa.ChunkedArray) -> bool:
    """Whether a column of text holds numbers, judged by its first rows and its size."""
    sample = pc.utf8_trim_whitespace(cells[:1_000])
    return cells.nbytes <= 32 * len(cells) and bool(np.mean(parse_numbers(sample)[1]) < 0.5)
