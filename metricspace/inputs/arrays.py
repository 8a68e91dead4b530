"""Lay a Python user's arrays out as a table, so that they are read as a file of them would be."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from metricspace.errors import InputError
from metricspace.inputs.containers import (
    as_array,
    as_cells,
    as_frame,
    require_same_order,
    to_pandas,
)
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.plain_arrays import NAMELESS, SOURCE, read_plain_arrays
from metricspace.inputs.predictions import Predictions, predictions_of
from metricspace.inputs.questions import Question
from metricspace.inputs.roles.inference import infer_roles
from metricspace.inputs.roles.labels import Classes, class_name, find_classes
from metricspace.inputs.roles.scales import scale_of_sum
from metricspace.inputs.row_columns import read_weights
from metricspace.metrics.rows import in_rows
from metricspace.wording import as_keywords, listed, quoted

Columns = dict[str, pa.Array]

_MANY_MODELS = 20
_ARGUMENTS = {
    "label": "the labels",
    "id": "ids",
    "split": "split",
    "fold": "folds",
    "group": "groups",
    "weight": "sample_weight",
}
# Arrays are in memory already, so the limits on files do not apply.
_NO_LIMITS = Limits(**dict.fromkeys(("rows", "models", "scores", "columns", "cells"), sys.maxsize))


def read_arrays(
    predictions: object,
    roles: Mapping[str, object],
    positive: object = None,
    classes: object = None,
) -> Predictions:
    """Read models' outputs, with arrays by role such as "label". Rows pair by position."""
    others = (positive, classes, *(given for role, given in roles.items() if role != "label"))
    if all(given is None for given in others) and (
        plain := read_plain_arrays(predictions, roles.get("label"))
    ):
        return plain
    require_same_order([predictions, *roles.values()])
    if classes is None and _is_wide_matrix(predictions, roles.get("label")):
        return _read_wide_matrix(np.asarray(predictions), roles, positive)
    models = model_columns(predictions, classes)
    columns, role_columns = with_roles(models, roles)
    table = _as_table(columns)
    options = ReadingOptions(score=list(models), positive=positive, **role_columns)
    if classes is not None:
        options = replace(options, classes=tuple(class_names(classes)))
    try:
        return predictions_of(infer_roles(table, options, None, _NO_LIMITS), _NO_LIMITS)
    except InputError as error:
        message = str(error)
        if isinstance(error, Question) and error.option not in ("positive", "classes"):
            # There is no such argument to advise.
            message = f"{error.cause} Correct it or remove the row." if error.cause else message
        error.args = (as_keywords(message),)
        raise


def _is_wide_matrix(predictions: object, labels: object) -> bool:
    """Whether it is plainly many models' finite scores for two classes, as a search gives."""
    if type(predictions) is not np.ndarray or predictions.dtype not in (np.float32, np.float64):
        return False
    if labels is None or predictions.ndim != 2 or min(predictions.shape) <= _MANY_MODELS:
        return False
    head = predictions[:_MANY_MODELS].T
    if not (np.isfinite(predictions.sum()) and (head % 1).any(axis=1).all()):
        return False
    return scale_of_sum(head) is None and len(pd.unique(as_array(labels).ravel())) == 2


def _read_wide_matrix(
    matrix: np.ndarray, roles: Mapping[str, object], positive: object
) -> Predictions:
    """Read the first column as usual, and take the others as they stand, without a copy."""
    first = read_arrays(matrix[:, 0], roles, positive)
    names = [f"{NAMELESS} {n + 1}" for n in range(matrix.shape[1])]
    conversion = replace(first.models[0].conversion, columns=())
    models = [replace(first.models[0], name=name, conversion=conversion) for name in names]
    return replace(first, models=models, scores=in_rows(matrix.T, first.origin.lines))


def model_columns(predictions: Any, classes: object = None) -> Columns:
    """Convert one model's output, a dict of outputs or a table to columns by name.

    A dict's matrix is one model, and so is one with a column for each of `classes`. Any other may
    be one model or several: its values will tell.
    """
    predictions = to_pandas(predictions)
    if isinstance(predictions, Mapping):
        named = [pair for name, each in predictions.items() for pair in _one_model(name, each)]
    elif is_named_table(predictions):
        named = [(class_name(name), as_cells(each)) for name, each in predictions.items()]
    else:
        values, name = _values(predictions, "y_score"), getattr(predictions, "name", None)
        if values.ndim == 3:
            return model_columns({f"{NAMELESS} {n + 1}": each for n, each in enumerate(values)})
        if values.ndim == 2 and (classes is None or len(class_names(classes)) != values.shape[1]):
            named = [(f"{NAMELESS} {n + 1}", as_cells(each)) for n, each in enumerate(values.T)]
        else:
            named = _one_model(NAMELESS if name in (None, "") else name, values)
    if not named:
        raise InputError("The predictions hold no model.")
    names = pd.Index([name for name, _ in named])
    if names.has_duplicates:
        repeated = listed(names[names.duplicated()].unique())
        raise InputError(f"Several models are named {repeated}. Give each its own name.")
    return dict(named)


def with_roles(
    columns: Columns, roles: Mapping[str, object], taken: Any = ()
) -> tuple[Columns, dict[str, str]]:
    """Add arrays by role to the columns, and give the name of each role's column."""
    added, names = {}, {}
    for role, given in roles.items():
        if given is not None:
            is_taken = role in columns or role in taken
            names[role] = f"{role} (given)" if is_taken else role
            added[names[role]] = _role_cells(role, given)
    titles = {name: _ARGUMENTS[role] for role, name in names.items()}
    columns = added | columns
    first, *others = columns
    for name in others:
        if len(columns[name]) != len(columns[first]):
            one, other = (titles.get(n, f"the model {quoted(n)}") for n in (first, name))
            raise InputError(
                f"There are {len(columns[first]):,} rows in {one} and {len(columns[name]):,} in "
                f"{other}. They must have the same length."
            )
    if not len(columns[first]):
        raise InputError("There are no rows to score.")
    return columns, names


def sample_weights(given: object, rows: int) -> np.ndarray | None:
    """Check weights that come without predictions, as a scorer's do."""
    if given is None:
        return None
    cells = _role_cells("weight", given)
    if len(cells) != rows:
        raise InputError(f"y_true has {rows:,} rows and sample_weight has {len(cells):,}.")
    return read_weights(_as_table({"weight": cells}), "weight")


def true_classes(y_true: object) -> Classes:
    """Read labels that come without predictions. One class will do, but none may be missing."""
    classes = find_classes(_as_table({"label": _role_cells("label", y_true)}), "label")
    if classes is None or not len(classes.codes):
        raise InputError("y_true must hold one class per row.")
    if classes.codes.min() < 0:
        raise InputError(f"The label at position {classes.codes.argmin()} is missing.")
    return classes


def _as_table(columns: Columns) -> Table:
    cells = {name: pa.chunked_array([each]) for name, each in columns.items()}
    return Table(SOURCE, cells, np.arange(len(next(iter(cells.values())))), "position")


def class_names(classes: object) -> list[str]:
    """Spell the user's list of classes, such as `estimator.classes_`."""
    values = np.asarray(to_pandas(classes), dtype=object)
    if values.ndim != 1 or len(values) < 2:
        raise InputError("classes must be a list of the classes, in the order of the columns.")
    return list(map(class_name, values))


def _one_model(name: object, output: Any) -> list[tuple[str, pa.Array]]:
    name = class_name(name)
    output = as_frame(output) if isinstance(output, Mapping) else to_pandas(output)
    if not is_named_table(output):
        output = _values(output, f"The model {quoted(name)}")
        if output.ndim == 3:
            raise InputError(f"The model {quoted(name)} has the shape {output.shape}.")
        if output.ndim == 1 and len(output) and isinstance(output[0], Mapping):
            output = pd.DataFrame(list(output))
    if not isinstance(output, pd.DataFrame):
        return [(name, as_cells(output))]
    if output.shape[1] == 1:
        return [(name, as_cells(output.iloc[:, 0]))]
    return [(f"{name}[{class_name(part)}]", as_cells(each)) for part, each in output.items()]


def is_named_table(data: Any) -> bool:
    """Whether it is a table whose columns have more than pandas' or Polars' default names."""
    return isinstance(data, pd.DataFrame) and not all(
        name in (n, f"column_{n}") for n, name in enumerate(data.columns)
    )


def _values(data: Any, whose: str) -> np.ndarray:
    if hasattr(data, "fit"):
        raise InputError(f"{whose} is an estimator. Pass its predict_proba(X).")
    values = as_array(data)
    if values.ndim not in (1, 2, 3):
        raise InputError(f"{whose} must be a column or a matrix; its shape is {values.shape}.")
    return values[:, 0] if values.shape[1:] == (1,) else values


def _role_cells(role: str, given: object) -> pa.Array:
    values = as_array(given)
    values = values[:, 0] if values.shape[1:] == (1,) else values
    is_one_hot = role == "label" and values.ndim == 2 and np.isin(values, (0, 1)).all()
    if values.ndim != 1 and not is_one_hot:
        order = " The labels come first, then the predictions." * (role == "label")
        raise InputError(
            f"Give one value per row in {_ARGUMENTS[role]}; the shape is {values.shape}.{order}"
        )
    return as_cells(values.astype(np.int8) if is_one_hot else values)
