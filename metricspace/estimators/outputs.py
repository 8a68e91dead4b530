"""Ask a fitted estimator for the scores that are evaluated, and that its rule is applied to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.wording import listed

METHODS = ("predict_proba", "decision_function", "predict")


def scores_of(
    estimator: Any, X: Any, classes: NDArray, positive: int | None, method: str = ""
) -> NDArray:
    """Call this method of the estimator, or the first of `METHODS` that it has.

    `positive` is the index of the positive class, and gives one score per row. Without it, the
    result has one column for each of `classes`, or is the predicted labels.
    """
    method = method or next(each for each in METHODS if hasattr(estimator, each))
    if method == "predict":
        labels = np.asarray(estimator.predict(X)).ravel()
        _class_indices(np.unique(labels), classes)
        return labels if positive is None else (labels == classes[positive]).astype(np.float64)
    if method == "predict_proba":
        values, absent = np.asarray(estimator.predict_proba(X)), 0
    else:
        values = np.asarray(estimator.decision_function(X))
        shapes = [v for k, v in estimator.get_params().items() if k.endswith("function_shape")]
        if values.ndim == 2 and "ovo" in shapes:
            raise InputError('One score per class is needed: set decision_function_shape="ovr".')
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        absent = values.min(axis=1, keepdims=True) - 1
    if not np.isfinite(values).all():
        raise InputError("Some of its scores are not finite numbers.")
    # A fold's training rows may lack a class, which is then never predicted.
    scores = np.empty((len(values), len(classes)), np.result_type(values, np.float32))
    scores[:] = absent
    scores[:, _class_indices(np.asarray(estimator.classes_), classes)] = values
    return scores if positive is None else scores[:, positive]


def _class_indices(labels: NDArray, classes: NDArray) -> NDArray[np.intp]:
    """Give each label's index in `classes`, and raise if one is not there."""
    index_of = {label: index for index, label in enumerate(classes.tolist())}
    if unknown := [label for label in labels.tolist() if label not in index_of]:
        raise InputError(f"It predicts {listed(unknown)}, but the classes are {listed(classes)}.")
    return np.array([index_of[label] for label in labels.tolist()])
