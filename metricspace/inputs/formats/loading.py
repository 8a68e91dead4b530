"""Any supported file in, a `Table` out. The content tells the format, never the file's name."""

import gzip
import io
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

import pandas as pd
import pyarrow as pa

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats.arrow_columns import numbers_or_text, typed_table
from metricspace.inputs.formats.delimited import read_delimited
from metricspace.inputs.formats.encoding import HEAD_BYTES, measure_text
from metricspace.inputs.formats.json_lines import is_json, read_json
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, MEGABYTE, Limits
from metricspace.inputs.formats.numpy_files import NPY, is_npz, read_npy, read_npz
from metricspace.inputs.formats.parquet import read_parquet
from metricspace.inputs.formats.table import Table
from metricspace.inputs.formats.workbook import is_workbook, read_workbook
from metricspace.wording import printable, quoted

_LONGEST_NAME = 200
_GZIP, _ZIP, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1"
_MEMBER, _MOST_MEMBERS = b"PK\x01\x02", 100_000
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
    b"%PDF": "a PDF",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
}
# All that the standard library raises for a damaged or encrypted archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


def load_table(
    path: Path,
    *,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    sheet: str | None = None,
) -> Table:
    """`name` is what messages call the file, if not the last part of `path`."""
    source = printable(name or path.name or str(path))[-_LONGEST_NAME:]
    try:
        with _open(path, source, limits) as file:
            return _checked(_parse(file, source, limits, sheet), limits)
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None


def table_from_frame(frame: pd.DataFrame, name: str) -> Table:
    """A table in memory, read as its Parquet file would be. Messages call it `name`."""
    frame = frame.rename(columns=str)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{name} has two columns named {quoted(repeated)}. Rename one.")
    for column in frame.columns[frame.dtypes == "object"]:
        try:
            pa.array(frame[column], from_pandas=True)
        except (pa.ArrowException, OverflowError):  # values of mixed types
            frame[column] = frame[column].map(str, na_action="ignore")
    # An index that has a name is a column, even if it only counts.
    is_named = any(level is not None and level not in frame for level in frame.index.names)
    table = pa.Table.from_pandas(frame, preserve_index=is_named or None)
    columns = [
        pa.chunked_array(map(numbers_or_text, column.chunks or [column.combine_chunks()]))
        for column in table.columns
    ]
    return _checked(typed_table(name, table.column_names, columns), DEFAULT_LIMITS)


def _checked(table: Table, limits: Limits) -> Table:
    limits.check_shape(table.source, len(table), len(table.columns))
    if len(table) == 0 or not table.columns:
        raise InputError(f"{table.source} has no rows of values.")
    return table


def _open(path: Path, source: str, limits: Limits) -> IO[bytes]:
    if path.is_file():
        limits.check_file(source, path.stat().st_size)
        return path.open("rb")
    content = io.BytesIO()
    with path.open("rb") as pipe:  # it has no size, and can be read only once
        while chunk := pipe.read(MEGABYTE):
            content.write(chunk)
            limits.check_file(source, content.tell())
    content.seek(0)
    return content


def _parse(file: IO[bytes], source: str, limits: Limits, sheet: str | None) -> Table:
    """Whatever is compressed is unpacked as it is read, and never held whole unless it must be."""
    is_packed = False
    try:
        with ExitStack() as opened:
            if _start(file).startswith(_GZIP):
                file, is_packed = cast(IO[bytes], opened.enter_context(gzip.open(file))), True
            if _start(file).startswith(_ZIP):
                file, is_packed = _held(file, source, limits) if is_packed else file, True
                archive = opened.enter_context(_open_archive(file, source, limits))
                if is_workbook(archive):
                    return read_workbook(archive, source, limits, sheet)
                if is_npz(archive):
                    return read_npz(archive, source, limits)
                file = opened.enter_context(_only_member(archive, source))
            return _parse_unpacked(file, is_packed, source, limits)
    except InputError:
        raise
    except _DAMAGE:
        if not is_packed:
            raise
        raise InputError(f"{source} is compressed, but cut short, damaged or encrypted.") from None


def _parse_unpacked(file: IO[bytes], is_packed: bool, source: str, limits: Limits) -> Table:
    start = _start(file)
    if start.startswith(NPY):
        return read_npy(file, source, limits)
    if start.startswith(_PARQUET) and b"\x00" in start:
        return read_parquet(_held(file, source, limits) if is_packed else file, source, limits)
    for mark, kind in _UNSUPPORTED.items():
        if start.startswith(mark):
            raise InputError(f"{source} is {kind}. Save it as CSV, Parquet, xlsx or JSON Lines.")
    text = measure_text(file, source, limits)
    if len(text.head) <= HEAD_BYTES and not text.head.strip():
        raise InputError(f"{source} is empty: it has no rows.")
    return (read_json if is_json(text.head) else read_delimited)(text, source, limits)


def _start(file: IO[bytes]) -> bytes:
    start = file.read(4096)
    file.seek(0)
    return start


def _held(file: IO[bytes], source: str, limits: Limits) -> io.BytesIO:
    """The content in memory, for a format that is read from its end."""
    content = io.BytesIO()
    while chunk := file.read(MEGABYTE):
        content.write(chunk)
        if content.tell() > limits.text_mb * MEGABYTE:
            raise TooLargeError(f"{source} is too large to be read from an archive. Unpack it.")
    content.seek(0)
    return content


def _open_archive(file: IO[bytes], source: str, limits: Limits) -> zipfile.ZipFile:
    # Opening an archive lists its members, which takes ten times the room that they do.
    members = sum(chunk.count(_MEMBER) for chunk in iter(lambda: file.read(MEGABYTE), b""))
    if members > _MOST_MEMBERS:
        raise TooLargeError(f"{source} is an archive of more than {_MOST_MEMBERS:,} files.")
    archive = zipfile.ZipFile(file)
    limits.check_unpacked(source, sum(entry.file_size for entry in archive.infolist()))
    # Python unpacks the other methods in one piece, whatever size the archive declares.
    if any(entry.compress_type not in _METHODS for entry in archive.infolist()):
        raise InputError(f"{source} is a zip archive of an unusual kind. Unpack it, or use gzip.")
    return archive


def _only_member(archive: zipfile.ZipFile, source: str) -> IO[bytes]:
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX")]
    if len(names) != 1 or _start(member := archive.open(names[0])).startswith(_ZIP):
        raise InputError(f"{source} is an archive. Unpack it, and use one table from it.")
    return member
