"""A column of predicted classes, and what it reveals about the score beside it."""

import numpy as np
from numpy.typing import NDArray

from metricspace.readers import names
from metricspace.readers.class_columns import Target
from metricspace.readers.labels import find_classes, read_classes
from metricspace.readers.questions import Question
from metricspace.readers.table import Table
from metricspace.wording import quoted


def holds_classes(table: Table, column: str, target: Target) -> bool:
    if column not in names.PREDICTION:
        return False
    found = find_classes(table, column, most=max(2, len(target.classes.names)))
    if found is None or not found.names:
        return False
    return all(target.classes.find(name) is not None for name in found.names)


def predicts_positive(table: Table, column: str, target: Target) -> NDArray[np.float64]:
    """1 or 0 for each row, and NaN for a gap."""
    found = read_classes(table, column)
    called = [target.classes.find(name) == target.positive for name in found.names]
    return np.array([*called, np.nan])[found.codes]


def follows_from(table: Table, predicted: str, column: str, target: Target) -> bool:
    """Whether the predicted classes are those that some threshold on `column` would give."""
    positives, negatives = _by_prediction(table, column, predicted, target)
    return bool(len(positives) and len(negatives) and negatives.max() <= positives.min())


def is_confidence(table: Table, column: str, predicted: str, target: Target) -> bool:
    """A confidence is never below chance, and no threshold on it gives the predicted classes."""
    positives, negatives = _by_prediction(table, column, predicted, target)
    if not len(negatives) or (len(positives) and negatives.max() < positives.min()):
        return False
    values, classes = np.concatenate([positives, negatives]), len(target.classes.names)
    scale = 1 if values.max() <= 1 else 100
    if values.max() > scale or values.min() / scale < 1 / classes - 0.005:
        return False
    if classes == 2 and scale == 1:
        return True
    remedy = "Write it from 0 to 1" if classes == 2 else "Save each class's probability"
    raise Question(
        f"{table.source}: {quoted(column)} looks like the confidence in the predicted class, not "
        f"the probability of {quoted(target.name)}. {remedy}; or, if it is that class's score, "
        f"leave {quoted(predicted)} out with --ignore.",
        "ignore",
        [predicted],
    )


def _by_prediction(
    table: Table, column: str, predicted: str, target: Target
) -> list[NDArray[np.float64]]:
    """The column's numbers where the positive class is predicted, and where it is not."""
    values, called = table.parse(column)[0], predicts_positive(table, predicted, target)
    return [values[(called == side) & ~np.isnan(values)] for side in (1, 0)]
