"""What a user hands to `Client`, as the table that is sent."""

import io
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from metricspace.errors import InputError
from metricspace.inputs.arrays import as_frame, as_models, to_pandas
from metricspace.inputs.class_arrays import Inputs, as_class_scores, as_inputs, edges_of
from metricspace.metrics.multiclass.columns import as_columns

MODEL = "model (given)"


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
            keyword = "sample_weight" if taken[0] == "weight" else f"{taken[0]}s"
            raise InputError(f'A dict holds only models. Pass "{taken[0]}" as {keyword}=...')
        models = predictions.items()
        table = as_frame({name: _scores(each, labels, positive) for name, each in models})
    else:
        scores = _scores(predictions, labels, positive)
        names = ["score"] if scores.ndim == 1 else [f"model {n + 1}" for n in range(len(scores.T))]
        table = pd.DataFrame(scores, columns=names)

    return with_roles(table, columns)


def class_models(predictions: object, labels: object, classes: object) -> Inputs:
    """Read arrays of many classes as `evaluate` does."""
    if labels is None:
        return as_class_scores(predictions, classes)
    return as_inputs(labels, predictions, classes=classes)


def with_models(cases: pd.DataFrame, found: Inputs, is_named: bool) -> pd.DataFrame:
    """Repeat the cases for each model of many classes. A long table keeps any name exactly."""
    parts = [as_columns(scores, found.classes) for scores in found.scores]
    if clashing := [name for name in cases if any(name in part for part in parts)]:
        raise InputError(f'Both the predictions and columns have "{clashing[0]}". Rename one.')
    parts = [cases.join(part) for part in parts]
    if is_named:
        parts = [p.assign(**{MODEL: name}) for name, p in zip(found.names, parts, strict=True)]
    return pd.concat(parts, ignore_index=True)


def hierarchy_table(given: object) -> pd.DataFrame:
    """Make a table of any hierarchy in memory."""
    given = to_pandas(given)
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, list):
        # Empty steps are passed over, so the classes can share the last column.
        depth = max(map(len, given), default=0)
        rows = [[*path[:-1], *[""] * (depth - len(path)), *path[-1:]] for path in given]
        return pd.DataFrame(rows).add_prefix("level ")
    return pd.DataFrame(edges_of(given), columns=["child", "parent"])


def with_roles(table: pd.DataFrame, columns: Mapping[str, object]) -> pd.DataFrame:
    arrays = {role: np.ravel(to_pandas(values)) for role, values in columns.items()}
    for role, values in arrays.items():
        if len(values) != len(table):
            raise InputError(
                f"There are {len(table):,} rows of predictions, but {len(values):,} {role}s."
            )
    return table.assign(**arrays)


def slice_columns(columns: object) -> dict[str, object]:
    """A table, a dict or one named Series, as columns by name."""
    columns = to_pandas({} if columns is None else columns)
    if isinstance(columns, pd.Series) and columns.name is not None:
        columns = columns.to_frame()
    if not isinstance(columns, pd.DataFrame | Mapping):
        raise InputError('columns must be a table, or a dict such as {"site": sites}.')
    return {str(name): to_pandas(each) for name, each in columns.items()}


def with_slices(
    table: pd.DataFrame, slices: Mapping[str, object], roles: Iterable[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Join columns by position, and give each role's column. A slice keeps its own name."""
    names = {role: f"{role} (given)" if role in slices else role for role in roles}
    table = table.rename(columns=names)
    for name, values in slices.items():
        if name in table:
            raise InputError(f'Both the predictions and columns have "{name}". Rename one.')
        if len(column := pd.Series(values)) != len(table):
            raise InputError(
                f'There are {len(table):,} rows of predictions, but {len(column):,} of "{name}".'
            )
        table[name] = column.set_axis(table.index)
    return table, names


def as_parquet(table: pd.DataFrame) -> io.BytesIO:
    """Parquet keeps every bit of a score. A column of objects goes as text, unless of vectors."""
    table = table.rename(columns=str)
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(f'Two columns are named "{repeated}". Rename one.')
    mixed = [name for name, kind in table.dtypes.items() if pd.api.types.is_object_dtype(kind)]
    mixed = [name for name in mixed if not all(map(_is_vector, table[name]))]
    return io.BytesIO(table.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False))


def _is_vector(cell: object) -> bool:
    return isinstance(cell, np.ndarray) and cell.ndim == 1 and cell.dtype.kind == "f"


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
