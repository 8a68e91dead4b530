"""What a Python user holds (NumPy, lists, pandas, Polars, dicts), as checked arrays."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.metrics.labels import (
    MISSING_TEXT,
    are_conventional,
    class_key,
    missing_keys,
    polarity,
)
from metricspace.metrics.ranking import Floats, Labels
from metricspace.wording import quoted

Scores = NDArray[np.floating]

# Half-precision probabilities, or ones rounded to three decimals, sum to 1 only this nearly.
_SUM_TOLERANCE = 2e-3


@dataclass(frozen=True)
class _Classes:
    names: list[str]  # sorted by value, as the columns of predict_proba are
    positive: int  # a position in `names`
    labels: Labels


def as_labels(y_true: object, positive: object = None) -> tuple[Labels, str]:
    """Whether each row is positive, and the name of the positive class.

    With more than two classes, `positive` stands against the rest.
    """
    classes = _read_classes(y_true, positive)
    return classes.labels, classes.names[classes.positive]


def as_models(
    predictions: object, y_true: object, positive: object = None
) -> tuple[list[str], Scores]:
    """The models' names, and their scores as models × rows. Rows pair with `y_true` by position.

    `predictions` is one model's scores or `predict_proba`, a dict of those by name, or a table
    with a column a model. Models without a name are "model", or "model 1", "model 2" and so on.
    """
    classes = _read_classes(y_true, positive)
    if isinstance(predictions, Mapping):
        names = [str(name) for name in predictions]
        models = [_one_model(each, classes, name) for name, each in predictions.items()]
        scores = np.array(models)
    else:
        names, scores = _models_of_table(to_pandas(predictions), classes)
    if not names:
        raise InputError("The predictions hold no model.")
    return names, scores


def as_weights(sample_weight: object, rows: int) -> Floats | None:
    """A weight a row, each finite and not negative."""
    if sample_weight is None:
        return None
    values = np.asarray(to_pandas(sample_weight))
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"sample_weight needs a value for each of {rows:,} rows; its shape is {values.shape}."
        )
    given = pd.Series(values.ravel())
    if values.dtype.kind not in "biufOU":
        raise InputError(f"sample_weight must hold numbers, not {values.dtype}.")
    weights = pd.to_numeric(given, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if isinstance(sample_weight, np.ma.MaskedArray):
        given = given.mask(np.ma.getmaskarray(sample_weight).ravel())
    for row in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)) | given.isna())[:1]:
        value = "missing" if pd.isna(given[row]) else quoted(str(given[row]))
        raise InputError(
            f"The weight at position {row} is {value}. A weight is a finite number of 0 or more."
        )
    if not weights.any():
        raise InputError("Every weight is 0, which leaves no rows to score.")
    return weights


def as_frame(table: object) -> pd.DataFrame:
    """A pandas or Polars table, or a dict of columns, as a pandas table."""
    table = to_pandas(table)
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, Mapping):
        table = {name: to_pandas(column) for name, column in table.items()}
    try:
        return pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"This {type(table).__name__} is not a table: {error}") from None


def to_pandas(data: Any) -> Any:
    """Another library's table or column as pandas, with its names. Anything else as it is."""
    if isinstance(data, pd.Series | pd.DataFrame):
        return data
    wrapped = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        wrapped = wrapped.collect()
    return wrapped.to_pandas() if isinstance(wrapped, nw.DataFrame | nw.Series) else data


def in_other_order(first: object, second: object) -> bool:
    """Whether two pandas objects, or a dict's values, have one index in different orders."""
    indexes = [
        each.index
        for given in (first, second)
        for each in (given.values() if isinstance(given, Mapping) else [given])
        if isinstance(each, pd.Series | pd.DataFrame)
    ]
    distinct: list[pd.Index] = []
    for index in indexes:
        if not any(index.equals(seen) for seen in distinct):
            if any(_hold_the_same(index, seen) for seen in distinct):
                return True
            distinct.append(index)
    return False


def _hold_the_same(first: pd.Index, second: pd.Index) -> bool:
    if len(first) != len(second) or first.nlevels != second.nlevels:
        return False
    return bool(first.isin(second).all() and second.isin(first).all())


def has_many_classes(y_true: object) -> bool:
    codes, classes = label_codes(y_true)
    return len(classes) > 2 and len(_merge_spellings(codes, classes, None)[1]) > 2


def class_name(label: object) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _read_classes(y_true: object, positive: object) -> _Classes:
    codes, classes = label_codes(y_true, positive)
    if len(classes) > 2:
        codes, classes = _merge_spellings(codes, classes, positive)
    position = _find_positive(classes, positive)
    return _Classes(list(map(class_name, classes)), position, codes == position)


def label_codes(y_true: object, positive: object = None) -> tuple[NDArray[np.intp], list[Any]]:
    """Give each row's place among the distinct labels, and those labels sorted."""
    values = np.asarray(to_pandas(y_true))
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or not values.size:
        order = " The labels come first, then the predictions." * (values.ndim != 1)
        raise InputError(
            f"y_true must be one column of labels; its shape is {values.shape}.{order}"
        )
    codes, uniques = pd.factorize(values, sort=True)
    if codes.min() < 0:
        raise InputError(f"The label at position {codes.argmin()} is missing.")
    classes = uniques.tolist()
    if positive not in classes and any(isinstance(each, float) and each % 1 for each in classes):
        raise InputError(
            f"y_true holds numbers such as {classes[len(classes) // 2]}, which look like scores. "
            "Are the arguments swapped? The labels come first, then the predictions."
        )
    return codes, classes


def _merge_spellings(
    codes: NDArray[np.intp], classes: list[Any], positive: object
) -> tuple[NDArray[np.intp], list[Any]]:
    """Make one class of "Yes" and "yes", and refuse labels that spell a gap, as in a file."""
    keys = [class_key(str(each)) for each in classes]
    missing = missing_keys(keys) - {class_key(str(positive)) if positive is not None else None}
    if positive is None and len(set(keys) - missing) > 2:
        missing &= set(MISSING_TEXT)  # among many classes, "none" is one
    is_missing = np.array([key in missing for key in keys])[codes]
    if is_missing.any():
        row = int(is_missing.argmax())
        raise InputError(f"The label at position {row} is missing: {classes[codes[row]]!r}.")
    merged, _ = pd.factorize(np.array(keys, dtype=object))
    firsts = np.unique(merged, return_index=True)[1]
    return merged[codes], [classes[first] for first in firsts]


def _find_positive(classes: list[Any], positive: object) -> int:
    shown = ", ".join(map(repr, classes[:6])) + ", …" * (len(classes) > 6)
    if len(classes) == 1:
        raise InputError(f"y_true holds one class only ({shown}). Scoring needs both.")
    if positive is not None:
        if positive in classes:
            return classes.index(positive)
        keys = [class_key(str(each)) for each in classes]
        if class_key(str(positive)) in keys:
            return keys.index(class_key(str(positive)))
        raise InputError(f"positive={positive!r} is not one of the labels: {shown}.")
    if len(classes) > 2:
        raise InputError(
            f"y_true holds {len(classes):,} classes ({shown}). Say which one to score against "
            "the rest: positive=..."
        )
    if are_conventional(map(str, classes)):
        return [polarity(str(each)) for each in classes].index(True)
    raise InputError(f"The labels are {shown}. Say which one the scores are for: positive=...")


def _models_of_table(table: object, classes: _Classes) -> tuple[list[str], Scores]:
    scores = as_scores(table, len(classes.labels), "y_score")
    if scores.ndim == 1:
        name = getattr(table, "name", None)
        return ["model" if name in (None, "") else str(name)], scores[None]
    if (column := _positive_column(table, scores, classes)) is not None:
        return ["model"], column[None]
    if isinstance(table, pd.DataFrame):
        return [str(name) for name in table.columns], scores.T
    return [f"model {n + 1}" for n in range(scores.shape[1])], scores.T


def _one_model(predictions: object, classes: _Classes, name: object) -> Scores:
    table, whose = to_pandas(predictions), f"The model {quoted(name)}"
    scores = as_scores(table, len(classes.labels), whose)
    if scores.ndim == 1 or scores.shape[1] == 1:
        return scores.ravel()
    if (column := _positive_column(table, scores, classes)) is None:
        raise InputError(
            f"{whose} has {scores.shape[1]} columns, which are not plainly the probabilities of "
            f"the {len(classes.names)} classes. Pass the scores of the class "
            f"{quoted(classes.names[classes.positive])} alone."
        )
    return column


def as_scores(predictions: object, rows: int, whose: str) -> Scores:
    try:
        scores = np.asarray(predictions)
        if scores.dtype == object:
            scores = np.where(pd.isna(scores), np.nan, scores).astype(np.float64)
        elif scores.dtype not in (np.float32, np.float64):
            scores = scores.astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{whose} must hold numbers only{_why_not(predictions, error)}") from None
    if scores.ndim not in (1, 2):
        raise InputError(f"{whose} must be a column or rows × models; its shape is {scores.shape}.")
    if len(scores) != rows:
        raise InputError(
            f"y_true has {rows:,} rows and {whose[0].lower()}{whose[1:]} has {len(scores):,}. "
            "Give one row a case, and one column a model."
        )
    return scores


def _why_not(predictions: object, error: Exception) -> str:
    """The end of the sentence that refuses predictions which are not numbers."""
    if hasattr(predictions, "fit"):
        return ", and this is an estimator. Pass its predict_proba(X)."
    cells = np.asarray(predictions, dtype=object).flat
    word = next((cell for cell in cells if isinstance(cell, str)), None)
    if word is None:
        return f": {error}"
    return (
        f", and has text such as {quoted(word)}. If these are predicted classes, pass "
        "predict_proba(X) in place of predict(X), or y_pred == the_positive_class."
    )


def _positive_column(table: object, scores: Scores, classes: _Classes) -> Scores | None:
    """The positive class's probabilities, if the columns are the classes' and not models."""
    if scores.shape[1] != len(classes.names):
        return None
    probabilities = np.exp(scores) if (scores <= 0).all() else scores  # predict_log_proba
    # A row with a gap is refused later, by its position.
    if (probabilities < 0).any() or (np.abs(probabilities.sum(axis=1) - 1) > _SUM_TOLERANCE).any():
        return None
    headers = [str(name) for name in getattr(table, "columns", ())]
    if all(header in (str(n), f"column_{n}") for n, header in enumerate(headers)):
        return probabilities[:, classes.positive]
    position = _column_named(headers, classes.names, classes.positive)
    return None if position is None else probabilities[:, position]


def _column_named(headers: Sequence[str], classes: Sequence[str], wanted: int) -> int | None:
    """The wanted class's column, if each header names a class, as "yes" or "P(yes)" does."""
    keys = [class_key(name) for name in classes]
    named = []
    for header in map(class_key, headers):
        # The longest, since "not_spam" also ends in "spam".
        ends = [key for key in keys if re.search(rf"(^|[\W_]|^p){re.escape(key)}\W?$", header)]
        named.append(max(ends, key=len, default=None))
    return named.index(keys[wanted]) if set(named) == set(keys) else None
