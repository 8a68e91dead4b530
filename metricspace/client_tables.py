"""What a user hands to `Client`, as the table that is sent."""

import io
from collections.abc import Mapping

import numpy as np
import pandas as pd

from metricspace.errors import InputError
from metricspace.metrics.inputs import as_frame, as_models, to_pandas


def prediction_table(
    predictions: object, columns: Mapping[str, object], positive: object
) -> pd.DataFrame:
    """The predictions with further columns by role, such as "label", joined by position."""
    predictions, labels = to_pandas(predictions), columns.get("label")
    if isinstance(predictions, pd.Series):
        predictions = predictions.to_frame("score")
    if isinstance(predictions, pd.DataFrame):
        table = predictions.reset_index(drop=predictions.index.name in (None, *predictions))
    elif isinstance(predictions, Mapping):
        if taken := [name for name in predictions if name in ("label", "id", *columns)]:
            raise InputError(f'A dict holds only models. Pass "{taken[0]}" as {taken[0]}s=...')
        models = predictions.items()
        table = as_frame({name: _scores(each, labels, positive) for name, each in models})
    else:
        scores = _scores(predictions, labels, positive)
        names = ["score"] if scores.ndim == 1 else [f"model {n + 1}" for n in range(len(scores.T))]
        table = pd.DataFrame(scores, columns=names)

    arrays = {role: np.ravel(to_pandas(values)) for role, values in columns.items()}
    for role, values in arrays.items():
        if len(values) != len(table):
            raise InputError(
                f"There are {len(table):,} rows of predictions, but {len(values):,} {role}s."
            )
    return table.assign(**arrays)


def as_parquet(table: pd.DataFrame) -> io.BytesIO:
    """Parquet keeps every bit of a score. A column of mixed objects goes as text."""
    table = table.rename(columns=str)
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f'Two columns are named "{repeated}". Rename one.')
    mixed = [name for name, kind in table.dtypes.items() if pd.api.types.is_object_dtype(kind)]
    return io.BytesIO(table.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False))


def _scores(predictions: object, labels: object, positive: object) -> np.ndarray:
    """One model's scores, taken from its `predict_proba` if need be, or rows × models."""
    scores = np.asarray(to_pandas(predictions))
    if scores.ndim not in (1, 2) or scores.dtype.kind not in "biuf":
        raise InputError("The predictions must be numbers: one a row, or rows × models.")
    if scores.ndim == 1 or scores.shape[1] == 1:
        return scores.ravel()
    if not np.allclose(scores.sum(axis=1), 1):
        return scores
    if positive is None:
        # As predict_proba orders 0/1, false/true and no/yes.
        return scores[:, 1] if scores.shape[1] == 2 else scores
    if labels is None:
        raise InputError(
            "These are the probabilities of every class. Pass the positive class's column, or "
            "the labels too."
        )
    return as_models({"predictions": predictions}, labels, positive)[1][0]
