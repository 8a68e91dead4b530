"""Convert a Python user's data (NumPy, lists, pandas, Polars, tensors) to pandas or Arrow."""

from collections.abc import Iterable, Mapping
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from metricspace.errors import InputError
from metricspace.wording import listed


def to_pandas(data: Any) -> Any:
    """Convert another library's table or column to pandas, and a tensor to NumPy."""
    if isinstance(data, pd.Series | pd.DataFrame | np.ndarray | Mapping):
        return data
    if hasattr(data, "detach"):  # a PyTorch tensor, which may have gradients or be in bfloat16
        data = data.detach().cpu()
        is_short = data.is_floating_point() and data.element_size() < 4
        return (data.float() if is_short else data).numpy()
    if isinstance(data, list | tuple):
        return [to_pandas(each) for each in data] if data and hasattr(data[0], "detach") else data
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    return wrapped.to_pandas() if isinstance(wrapped, nw.DataFrame | nw.Series) else data


def as_frame(table: object) -> pd.DataFrame:
    """Convert a pandas or Polars table, or a dict of columns, to a DataFrame."""
    table = to_pandas(table)
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, Mapping):
        columns = {name: to_pandas(column) for name, column in table.items()}
        table = {n: list(c) if getattr(c, "ndim", 1) == 2 else c for n, c in columns.items()}
    try:
        return pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"This {type(table).__name__} is not a table: {error}") from None


def named_columns(table: object) -> dict[str, Any]:
    """Split a table, a dict or one named Series into columns by name. None gives no columns."""
    table = to_pandas({} if table is None else table)
    if isinstance(table, pd.Series) and table.name not in (None, ""):
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame | Mapping):
        raise InputError(
            "columns must be a table, or a dict of columns by name, such as "
            f'{{"site": sites}}, not this {type(table).__name__}.'
        )
    names = pd.Index([str(name) for name in table])
    if names.has_duplicates:
        repeated = listed(names[names.duplicated()].unique())
        raise InputError(f"Several columns are named {repeated}. Give each its own name.")
    return {str(name): to_pandas(each) for name, each in table.items()}


def as_array(data: Any) -> np.ndarray:
    """Convert a column or matrix to NumPy, with masked values missing and short floats widened."""
    data = to_pandas(data)
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(object), np.nan)
    try:
        values = np.asarray(data)
        if values.dtype.kind == "U" and not isinstance(data, np.ndarray):
            values = np.asarray(data, dtype=object)  # or a NaN among words would become "nan"
        if values.dtype == object and values.ndim == 1 and len(values) and np.ndim(values[0]):
            values = np.stack(list(values))
    except ValueError:
        raise InputError(
            "The rows of the predictions differ in length. If they are batches, concatenate them."
        ) from None
    if values.dtype == np.float16 or values.dtype.name == "bfloat16":
        return values.astype(np.float32)
    if values.dtype.kind == "c":
        raise InputError("Complex numbers cannot be scored.")
    return values.astype(np.float64) if values.dtype == np.longdouble else values


def as_cells(data: Any) -> pa.Array:
    """Convert a column to a table's cells: numbers, or text that is empty where missing.

    A matrix becomes one list of numbers per row.
    """
    values = as_array(data)
    if values.ndim == 2:
        offsets = np.arange(len(values) + 1) * values.shape[1]
        return pa.ListArray.from_arrays(offsets.astype(np.int32), as_cells(values.ravel()))
    if values.dtype.kind in "biuf":
        return pa.array(values.astype(values.dtype.newbyteorder("="), copy=False))
    try:
        cells = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # values of mixed types
        cells = None
    if cells is None or pa.types.is_nested(cells.type) or pa.types.is_duration(cells.type):
        cells = pa.array(pd.Series(values, dtype=object).map(str, na_action="ignore"), pa.string())
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    if any(is_kind(cells.type) for is_kind in kinds):
        return cells
    return cells.cast(pa.string()).fill_null("")


def require_same_order(arguments: Iterable[object]) -> None:
    """Refuse pandas objects, also in a dict, that have one index in different orders."""
    indexes = [
        each.index
        for given in arguments
        for each in (given.values() if isinstance(given, Mapping) else [given])
        if isinstance(each, pd.Series | pd.DataFrame)
    ]
    distinct: list[pd.Index] = []
    for index in indexes:
        if any(index.equals(seen) for seen in distinct):
            continue
        if any(_hold_the_same(index, seen) for seen in distinct):
            raise InputError(
                "The pandas objects have the same index in different orders. To pair rows by "
                "index, pass each as x.loc[y_true.index]; to pair them by position, pass "
                "x.to_numpy()."
            )
        distinct.append(index)


def _hold_the_same(first: pd.Index, second: pd.Index) -> bool:
    if len(first) != len(second) or first.nlevels != second.nlevels:
        return False
    return bool(first.isin(second).all() and second.isin(first).all())
