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

    With the place of a `positive` class there is one score per row. Without, there is one column
    for each of `classes`, or the predicted label.
    """
    method = method or next(each for each in METHODS if hasattr(estimator, each))
    if method == "predict":
        labels = np.asarray(estimator.predict(X)).ravel()
        _places(np.unique(labels), classes)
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
    scores[:, _places(np.asarray(estimator.classes_), classes)] = values
    return scores if positive is None else scores[:, positive]


def _places(own: NDArray, classes: NDArray) -> NDArray[np.intp]:
    place_of = {label: place for place, label in enumerate(classes.tolist())}
    if strangers := [label for label in own.tolist() if label not in place_of]:
        raise InputError(f"It predicts {listed(strangers)}, but the classes are {listed(classes)}.")
    return np.array([place_of[label] for label in own.tolist()])
