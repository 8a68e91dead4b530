"""Encode a problem's rows as numeric features. Every encoding is fitted on the training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.rows import NOT_FEATURES

MOST_CATEGORIES = 40  # of a text column; rarer values, and unseen ones, encode as all zeros
_FARTHEST = 1e4  # standard deviations; keeps a wild value from overflowing float32 arithmetic


@dataclass(frozen=True)
class Examples:
    """The encoded data that a learner gets, which has no validation or test labels."""

    train: NDArray[np.float32]
    labels: NDArray  # whether each row is positive or, if multiclass, its class number
    unseen: NDArray[np.float32]  # the validation rows, then the test rows
    classes: int = 2

    @property
    def multiclass(self) -> bool:
        return self.classes > 2

    def as_scores(self, probabilities: NDArray) -> NDArray:
        """Turn rows × classes into a model's scores: the positive class's, or classes × rows."""
        return probabilities.T if self.multiclass else probabilities[:, 1]


def encode(rows: pd.DataFrame) -> Examples:
    """Encode a table of rows. Every class must be among its training rows."""
    classes = max(int(rows["label"].max()) + 1, 2)
    split = rows["split"].to_numpy()
    is_train = split == "train"
    columns = [
        encoded
        for name in rows.columns
        if name not in NOT_FEATURES
        for encoded in _encode_column(rows[name], is_train)
        if np.ptp(encoded[is_train]) > 0
    ]
    matrix = np.array(columns, dtype=np.float32).reshape(len(columns), len(rows)).T
    return Examples(
        train=matrix[is_train],
        labels=rows["label"].to_numpy(dtype=np.intp if classes > 2 else bool)[is_train],
        unseen=np.vstack([matrix[split == "validation"], matrix[split == "test"]]),
        classes=classes,
    )


def _encode_column(column: pd.Series, is_train: NDArray[np.bool_]) -> list[NDArray[np.float64]]:
    """Encode numbers, or one-hot encode the most frequent values of text."""
    if pd.api.types.is_numeric_dtype(column):
        return _encode_numbers(column.to_numpy(dtype=float, na_value=np.nan), is_train)
    counts = (
        column[is_train].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    )
    common = counts.index[counts > 1][:MOST_CATEGORIES]
    indicators = [column == value for value in common] + [column.isna()]
    return [indicator.to_numpy(dtype=float) for indicator in indicators]


def _encode_numbers(
    values: NDArray[np.float64], is_train: NDArray[np.bool_]
) -> list[NDArray[np.float64]]:
    """Standardize a column, impute missing values by the median, and add a missing indicator."""
    missing = ~np.isfinite(values)
    known = values[is_train & ~missing]
    if len(known) == 0:
        return []
    filled = np.where(missing, np.median(known), values)
    # An indicator stays 0 or 1: standardized, a rare one would dominate every distance.
    if not np.isin(known, (0, 1)).all():
        # Dividing by a power of two is exact, and keeps the squares of huge values finite.
        exponent = max(np.frexp(np.abs(known).max())[1], 0)
        known, filled = np.ldexp(known, -exponent), np.ldexp(filled, -exponent)
        with np.errstate(over="ignore"):
            filled = (filled - known.mean()) / (known.std() or 1.0)
    return [filled.clip(-_FARTHEST, _FARTHEST), missing.astype(float)]
