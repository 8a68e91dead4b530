"""Check the scores that a user gives to a picked model's rule, and apply it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from metricspace.analyses.rules import ClassRule
from metricspace.errors import InputError, UnavailableError
from metricspace.inputs.arrays import read_arrays
from metricspace.inputs.containers import to_pandas
from metricspace.metrics.multiclass.kinds import Scores, kind_of
from metricspace.metrics.ranking import Floats
from metricspace.wording import listed, quoted

# A few rows of one-against-rest scores can sum to 1 by chance.
TELLING_ROWS = 20


def own_scores(scores: ArrayLike) -> Floats:
    """Read the scores of a model of two classes."""
    values = np.asarray(to_pandas(scores), dtype=np.float64)
    if values.ndim > 1 and values.shape[1:] != (1,):
        raise InputError(
            f"Give the positive class's score alone, one a row; the shape is {values.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError(
            f"The score at position {np.isfinite(values).argmin()} is not a finite number."
        )
    return values.ravel() if values.ndim else values


def class_calls(rule: ClassRule, scores: ArrayLike) -> NDArray:
    return rule.predict(_class_scores(rule, scores)[0].T)


def class_probabilities(rule: ClassRule, scores: ArrayLike) -> Floats:
    if rule.takes_calls:
        raise UnavailableError(
            f"{quoted(rule.model)} gives only calls, so it has no probabilities.", "probabilities"
        )
    values, is_converted = _class_scores(rule, scores)
    is_probability = kind_of(values) == "probability"
    if rule.kind == "probability" and not is_probability:
        raise InputError(
            f"The rule of {quoted(rule.model)} takes probabilities, and these rows do not sum to "
            "1. Put logits through a softmax first."
        )
    if (
        rule.kind == "order"
        and is_probability
        and (is_converted or values.shape[1] >= TELLING_ROWS)
    ):
        raise InputError(
            f"The rule of {quoted(rule.model)} takes scores as they were evaluated, which were "
            "not probabilities, and these are read as probabilities."
        )
    return rule.predict_proba(values.T)


def _class_scores(rule: ClassRule, scores: ArrayLike) -> tuple[Scores, bool]:
    """Read classes × rows as `evaluate` does, and say whether that changed their scale."""
    given = to_pandas(scores)
    shape, classes = np.shape(given), len(rule.classes)
    fits = isinstance(given, pd.DataFrame) or shape[1:] == (classes,)
    if not (fits or (rule.takes_calls and len(shape) == 1)) or not shape[0]:
        raise InputError(
            f"Give one row a case, and one column for each of the {classes:,} classes "
            f"{listed(rule.classes)}; the shape is {shape}."
        )
    any_labels = np.resize(rule.classes, shape[0])
    read = read_arrays(given, {"label": any_labels}, classes=rule.classes)
    if len(read.names) > 1:
        raise InputError(f"Give the scores of one model. These hold {listed(read.names)}.")
    (model,) = read.models
    if model.failed is not None:
        raise InputError(
            f"The predicted label at position {model.failed.argmax()} is none of "
            f"{listed(rule.classes)}."
        )
    return read.scores[0], model.conversion.scale not in ("raw", "probability")
