"""Assign each new row to one fold's model: as if at random, but the same for the same row."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_array
from scipy import sparse

Hashes = NDArray[np.uint64]


def route(X: Any, shares: Sequence[float], features: Sequence[str] = ()) -> NDArray[np.intp]:
    """Give each row's fold, from a hash of its values that ignores their container and dtype."""
    sums = _sparse_sums(X) if sparse.issparse(X) else _dense_sums(X, list(features))
    uniform = (hash_array(sums) >> np.uint64(11)) / 2.0**53
    return np.searchsorted(np.cumsum(shares)[:-1] / np.sum(shares), uniform, side="right")


def _dense_sums(X: Any, features: list[str]) -> Hashes:
    if hasattr(X, "columns"):
        names = features if features and set(features) <= set(X.columns) else X.columns
        columns = [np.asarray(X[name]) for name in names]
    else:
        values = np.asarray(X, dtype=object if isinstance(X, list) else None)
        columns = list(values.reshape(len(values), values[:1].size).T)
    hashes = zip(map(_hashed, columns), _factors(len(columns)), strict=True)
    return sum((each * factor for each, factor in hashes), np.zeros(len(X), np.uint64))


def _sparse_sums(X: Any) -> Hashes:
    cells, sums = X.tocoo(), np.zeros(X.shape[0], np.uint64)
    np.add.at(sums, cells.row, _hashed(cells.data) * _factors(X.shape[1])[cells.col])
    return sums


def _factors(columns: int) -> Hashes:
    """Give each column an odd multiplier, so that a value's hash depends on its column."""
    return hash_array(np.arange(1, columns + 1)) | np.uint64(1)


@np.errstate(over="ignore")
def _hashed(values: NDArray) -> Hashes:
    """Hash numbers in single precision, and anything else as text. Zeros and NaN give 0."""
    if values.dtype.kind in "biuf":
        numbers = np.nan_to_num(values.astype(np.float32)) + np.float32(0)  # −0 becomes 0
        return hash_array(numbers)
    is_number = np.array([isinstance(x, int | float | np.number) for x in values], dtype=bool)
    hashes = hash_array(np.array(list(map(str, values)), dtype=object))
    hashes[is_number] = _hashed(values[is_number].astype(np.float64))
    return np.where(pd.isna(values), np.uint64(0), hashes)
