"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import io
import math
import zipfile
from tokenize import TokenError

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy

from metricspace.errors import InputError
from metricspace.readers.limits import Limits
from metricspace.readers.parquet import from_arrow
from metricspace.readers.table import Table
from metricspace.wording import listed

NPY = b"\x93NUMPY"


def is_npz(archive: zipfile.ZipFile) -> bool:
    return all(name.endswith(".npy") for name in archive.namelist() or [""])


def read_npy(data: bytes, source: str, limits: Limits) -> Table:
    """A matrix's columns are called "0", "1" and so on, as pandas would call them."""
    array = _read_array(data, source, limits)
    if array.dtype.names:
        columns = {name: array[name] for name in array.dtype.names}
    else:
        matrix = array.reshape(len(array), -1)
        columns = {str(place): matrix[:, place] for place in range(matrix.shape[1])}
    return _as_table(columns, source)


def read_npz(archive: zipfile.ZipFile, source: str, limits: Limits) -> Table:
    """Each array with the commonest length is a column, and a matrix a column of vectors."""
    arrays = {
        name.removesuffix(".npy"): _read_array(archive.read(name), source, limits)
        for name in archive.namelist()
    }
    lengths = [len(array) for array in arrays.values()]
    rows = max(lengths, key=lambda length: (length > 2, lengths.count(length), length))
    table = _as_table({name: each for name, each in arrays.items() if len(each) == rows}, source)
    if others := [name for name, array in arrays.items() if len(array) != rows]:
        return table.noting(f"Left out {listed(others)}, for not having {rows:,} rows.")
    return table


def _read_array(data: bytes, source: str, limits: Limits) -> np.ndarray:
    stream = io.BytesIO(data)
    damaged = InputError(f"{source} is a NumPy file, but cut short or damaged.")
    try:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    except (ValueError, SyntaxError, TokenError):
        raise damaged from None
    if dtype.hasobject:
        raise InputError(
            f"{source} holds Python objects, which are never unpickled. Save numbers or plain "
            "text, as in array.astype(str)."
        )
    # The header alone says how much memory to set aside.
    if min(shape, default=1) < 0 or math.prod(shape) * dtype.itemsize > len(data) - stream.tell():
        raise damaged
    limits.check_shape(source, math.prod(shape[:1]), math.prod(shape[1:]))
    if 0 in shape or not dtype.itemsize:
        raise InputError(f"{source} has an array without values.")
    return np.atleast_1d(np.load(io.BytesIO(data), allow_pickle=False))


def _as_table(arrays: dict[str, np.ndarray], source: str) -> Table:
    return from_arrow(pa.table({name: _as_column(each) for name, each in arrays.items()}), source)


def _as_column(array: np.ndarray) -> pa.Array:
    values = array.ravel()
    if values.dtype.kind == "f":
        values = values.astype(np.float64)
    elif values.dtype.kind == "S":
        values = np.char.decode(values, errors="replace")
    elif values.dtype.kind not in "biu":
        values = values.astype(str)
    column = pa.array(values.astype(values.dtype.newbyteorder("=")))
    width = len(values) // len(array)
    return column if width == 1 else pa.FixedSizeListArray.from_arrays(column, width)
