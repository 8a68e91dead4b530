"""NumPy's .npy and .npz files. Nothing is ever unpickled, and headers are read before values."""

import io
import math
import zipfile
from collections import Counter
from dataclasses import dataclass
from tokenize import TokenError
from typing import IO, Literal

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy

from metricspace.errors import InputError
from metricspace.inputs.formats.arrow_columns import numbers_or_text, stand_in, typed_table
from metricspace.inputs.formats.limits import MEGABYTE, Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.formats.tally import TextTally
from metricspace.wording import listed

NPY = b"\x93NUMPY"

_LONGEST_HEADER = 10_000  # NumPy's own limit
_SLAB_BYTES = 8 * MEGABYTE
_WRITTEN_BYTES = 256  # the room that NumPy gives a value such as a date when it makes it text


@dataclass(frozen=True)
class _Header:
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype
    end: int  # where the values start

    @property
    def rows(self) -> int:
        return self.shape[0]

    @property
    def cells(self) -> int:
        fields = [self.dtype[name] for name in self.dtype.names or ()] or [self.dtype]
        return math.prod(self.shape) * sum(math.prod(field.shape) for field in fields)

    @property
    def size(self) -> int:
        """The bytes that it takes at most. A record's fields are copied out of it."""
        return math.prod(self.shape) * self.dtype.itemsize * (2 if self.dtype.names else 1)


def is_npz(archive: zipfile.ZipFile) -> bool:
    return all(name.endswith(".npy") for name in archive.namelist() or [""])


def read_npy(stream: IO[bytes], source: str, limits: Limits) -> Table:
    """A matrix's columns are called "0", "1" and so on, as pandas would call them."""
    header = _read_header(stream, source)
    _check([header], source, limits)
    limits.check_shape(source, header.rows, math.prod(header.shape[1:]))
    array = _read_values(stream, header, "F" if len(header.shape) == 2 else "C", source)
    if array.dtype.names:
        arrays = {name: array[name] for name in array.dtype.names}
    else:
        arrays = {str(place): each for place, each in enumerate(array.reshape(len(array), -1).T)}
    tally = TextTally(source, limits)
    columns = [_as_column(each, tally, source) for each in arrays.values()]
    return typed_table(source, list(arrays), columns)


def read_npz(archive: zipfile.ZipFile, source: str, limits: Limits) -> Table:
    """Each array with the commonest length is a column, and a matrix a column of vectors."""
    limits.check_shape(source, 0, len(archive.namelist()))
    headers = {}
    for member in archive.namelist():
        with archive.open(member) as stream:
            headers[member.removesuffix(".npy")] = _read_header(stream, source)
    counts = Counter(header.rows for header in headers.values())
    rows = max(counts, key=lambda length: (length > 2, counts[length], length))
    kept = {name: header for name, header in headers.items() if header.rows == rows}
    _check(list(kept.values()), source, limits)
    columns, tally = [], TextTally(source, limits)
    for name, header in kept.items():
        with archive.open(f"{name}.npy") as stream:
            columns.append(_as_column(_read_values(stream, header, "C", source), tally, source))
    table = typed_table(source, list(kept), columns)
    if others := [name for name in headers if name not in kept]:
        return table.noting(f"Left out {listed(others)}, for not having {rows:,} rows.")
    return table


def _damaged(source: str) -> InputError:
    return InputError(f"{source} is a NumPy file, but cut short or damaged.")


def _read_header(stream: IO[bytes], source: str) -> _Header:
    # NumPy would read as long a header as the file announces, before refusing it.
    start = io.BytesIO(stream.read(2 * _LONGEST_HEADER))
    try:
        is_first_version = npy.read_magic(start) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(start)
    except (
        ValueError,
        SyntaxError,
        TokenError,
        TypeError,
        IndexError,
        RecursionError,
        MemoryError,
    ):
        raise _damaged(source) from None
    if dtype.hasobject:
        raise InputError(
            f"{source} holds Python objects, which are never unpickled. Save numbers or plain "
            "text, as in array.astype(str)."
        )
    if min(shape, default=1) < 0 or len(shape) > 32 or dtype.shape:
        raise _damaged(source)
    if start.getvalue()[len(NPY)] == 3:  # the same as version 2, but in UTF-8
        names = [
            name.encode("latin-1", "replace").decode(errors="replace") for name in dtype.names or ()
        ]
        dtype.names = tuple(names) or None
    header = _Header(tuple(map(int, shape)) or (1,), is_fortran, dtype, start.tell())
    if not (header.cells and header.size):
        raise InputError(f"{source} has an array without values.")
    return header


def _check(headers: list[_Header], source: str, limits: Limits) -> None:
    limits.check_shape(source, headers[0].rows, len(headers))
    limits.check_cells(source, sum(header.cells for header in headers))
    limits.check_unpacked(source, sum(header.size for header in headers))
    # NumPy pads text to one length at four bytes a letter, so it is given twice the room.
    limits.check_text(source, sum(each.size for each in headers if each.dtype.kind in "SUMmc") // 2)
    # One value is made text whole, at up to four bytes a letter and through several copies.
    limits.check_text(source, 8 * max(header.dtype.itemsize for header in headers))


def _read_values(
    stream: IO[bytes], header: _Header, order: Literal["C", "F"], source: str
) -> np.ndarray:
    """The array laid out in `order`, without ever holding a second copy of it."""
    stream.seek(0)
    stream.read(header.end)  # an archive verifies its checksum only if every byte is read
    array = np.empty(header.shape, header.dtype.newbyteorder("="), order)
    as_stored = array.T if header.is_fortran else array
    step = max(1, _SLAB_BYTES // as_stored[:1].nbytes)
    for first in range(0, len(as_stored), step):
        slab = as_stored[first : first + step]
        if len(data := stream.read(slab.nbytes)) < slab.nbytes:
            raise _damaged(source)
        slab[...] = np.frombuffer(data, header.dtype).reshape(slab.shape)
    stream.read(_SLAB_BYTES)  # and gzip only on reaching its end
    return array


def _as_column(array: np.ndarray, tally: TextTally, source: str) -> pa.ChunkedArray:
    width, kind = array[:1].size, array.dtype.kind
    if not width:
        raise InputError(f"{source} has an array without values.")
    if kind in "iuf":
        # Arrow has no floats longer than 64 bits, and computes little with those of 16.
        wanted = array.dtype if kind != "f" else np.float32 if array.itemsize < 8 else np.float64
        with np.errstate(all="ignore"):
            values = pa.array(array.astype(wanted, copy=False).ravel())
        return pa.chunked_array(
            [values if width == 1 else pa.FixedSizeListArray.from_arrays(values, width)]
        )
    if width > 1:
        tally.add([unused := pa.repeat(stand_in(pa.list_(pa.string(), width)), len(array))])
        return pa.chunked_array([unused])
    step = max(1, _SLAB_BYTES // max(array.itemsize, _WRITTEN_BYTES))
    pieces = []
    for first in range(0, len(array), step):
        pieces.append(_as_text(array[first : first + step].ravel(), source))
        tally.add(pieces[-1:])
    return pa.chunked_array(pieces)


def _as_text(values: np.ndarray, source: str) -> pa.Array:
    try:
        if values.dtype.kind == "S":
            values = np.char.decode(values, "utf-8", "replace")
        return numbers_or_text(pa.array(values if values.dtype.kind == "b" else values.astype(str)))
    except (TypeError, ValueError):
        raise InputError(f"{source} has an array of neither numbers nor text.") from None
