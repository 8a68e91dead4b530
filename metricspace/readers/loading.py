"""Any supported file in, a `Table` out. The content tells the format, never the file's name."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path

import pandas as pd
import pyarrow as pa

from metricspace.errors import InputError
from metricspace.readers.delimited import read_delimited
from metricspace.readers.encoding import to_utf8
from metricspace.readers.json_lines import is_json, read_json
from metricspace.readers.limits import DEFAULT_LIMITS, MEGABYTE, Limits
from metricspace.readers.numpy_files import NPY, is_npz, read_npy, read_npz
from metricspace.readers.parquet import from_arrow, read_parquet
from metricspace.readers.table import Table
from metricspace.readers.workbook import check_extent, is_workbook, read_workbook
from metricspace.wording import printable, quoted

_LONGEST_NAME = 200
_GZIP, _ZIP, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1"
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
    return _checked(_parse(_read(path, source, limits), source, limits, sheet), limits)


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
    return _checked(from_arrow(table, name), DEFAULT_LIMITS)


def _checked(table: Table, limits: Limits) -> Table:
    limits.check_shape(table.source, len(table), len(table.columns))
    if len(table) == 0 or not table.columns:
        raise InputError(f"{table.source} has no rows of values.")
    return table


def _read(path: Path, source: str, limits: Limits) -> bytes:
    try:
        limits.check_file(source, path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None
    limits.check_file(source, len(data))  # a pipe has no size until it is read
    return data


def _parse(data: bytes, source: str, limits: Limits, sheet: str | None) -> Table:
    try:
        if data.startswith(_GZIP):
            data = _gunzip(data, source, limits)
        if data.startswith(_ZIP):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                limits.check_unpacked(source, sum(entry.file_size for entry in archive.infolist()))
                if is_npz(archive):
                    return read_npz(archive, source, limits)
                if (content := _unzip(archive, source, limits)) is not None:
                    data = content
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{source} is compressed, but cut short, damaged or encrypted.") from None
    if data.startswith(_ZIP):
        return read_workbook(data, source, limits, sheet)
    if data.startswith(NPY):
        return read_npy(data, source, limits)
    if data.startswith(_PARQUET) and b"\x00" in data[:4096]:
        return read_parquet(data, source, limits)
    for mark, kind in _UNSUPPORTED.items():
        if data.startswith(mark):
            raise InputError(f"{source} is {kind}. Save it as CSV, Parquet, xlsx or JSON Lines.")
    data = to_utf8(data, source)
    if not data or data.isspace():
        raise InputError(f"{source} is empty: it has no rows.")
    return (read_json if is_json(data) else read_delimited)(data, source, limits)


def _gunzip(data: bytes, source: str, limits: Limits) -> bytes:
    """Measures first, so that a file past the limit is refused without being held."""
    size = 0
    with gzip.open(io.BytesIO(data)) as packed:
        while chunk := packed.read(4 * MEGABYTE):
            size += len(chunk)
            limits.check_unpacked(source, size)
        packed.seek(0)
        return packed.read(size)


def _unzip(archive: zipfile.ZipFile, source: str, limits: Limits) -> bytes | None:
    """The only file in the archive, or None if the archive is a workbook."""
    if is_workbook(archive):
        check_extent(archive, source, limits)
        return None
    names = [name for name in archive.namelist() if not name.endswith("/")]
    names = [name for name in names if not name.startswith("__MACOSX")]
    if len(names) != 1 or (content := archive.read(names[0])).startswith(_ZIP):
        raise InputError(f"{source} is an archive. Unpack it, and use one table from it.")
    return content
