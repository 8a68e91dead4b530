"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

import io
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from metricspace.errors import InputError
from metricspace.inputs.formats.arrow_columns import numbers_or_text, stand_in, typed_table
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.wording import listed

NPY = b"\x93NUMPY"


def read_npy(data: bytes, source: str, limits: Limits) -> Table:
    """Read one array. A matrix's columns are called "0", "1" and so on, as in pandas."""
    array = _load(data, source)
    limits.check_shape(source, len(array), array[:1].size)
    if array.dtype.names:
        arrays = {name: array[name] for name in array.dtype.names}
    else:
        arrays = {str(place): each for place, each in enumerate(array.reshape(len(array), -1).T)}
    return typed_table(source, list(arrays), [_as_column(each) for each in arrays.values()])


def read_npz(members: Mapping[str, bytes], source: str) -> Table:
    """Read each array of the commonest length as a column, and a matrix as a column of vectors."""
    arrays = {name.removesuffix(".npy"): _load(data, source) for name, data in members.items()}
    counts = Counter(map(len, arrays.values()))
    rows = max(counts, key=lambda length: (length > 2, counts[length], length))
    kept = [name for name, array in arrays.items() if len(array) == rows]
    table = typed_table(source, kept, [_as_column(arrays[name]) for name in kept])
    if others := [name for name in arrays if name not in kept]:
        return table.noting(f"Left out {listed(others)}, whose length is not {rows:,}.")
    return table


def _load(data: bytes, source: str) -> np.ndarray:
    try:
        array = np.atleast_1d(np.load(io.BytesIO(data), allow_pickle=False))
    except ValueError as error:
        if not str(error).startswith("Object arrays"):
            raise
        raise InputError(
            f"{source} holds Python objects, which are never unpickled. Save numbers or plain "
            "text, as in array.astype(str)."
        ) from None
    if not array.nbytes:
        raise InputError(f"{source} has an array without values.")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _as_column(array: np.ndarray) -> pa.ChunkedArray:
    width, kind = array[:1].size, array.dtype.kind
    if kind in "iuf":
        # Arrow has no floats longer than 64 bits, and computes little with those of 16.
        wanted = array.dtype if kind != "f" else np.float32 if array.itemsize < 8 else np.float64
        values = pa.array(array.astype(wanted, copy=False).ravel())
        return pa.chunked_array(
            [values if width == 1 else pa.FixedSizeListArray.from_arrays(values, width)]
        )
    if width > 1:
        return pa.chunked_array([pa.repeat(stand_in(pa.list_(pa.string(), width)), len(array))])
    if kind == "S":
        array = np.char.decode(array, "utf-8", "replace")
    cells = pa.array((array if kind == "b" else array.astype(str)).ravel())
    return pa.chunked_array(map(numbers_or_text, getattr(cells, "chunks", [cells])))
