"""Convert new output for a rule, and refuse what is plainly not what its model gave before."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metricspace.errors import InputError
from metricspace.metrics.multiclass.kinds import Kind, Scores, kind_of
from metricspace.tasks.conversion import Conversion
from metricspace.wording import listed, quoted

# Fewer rows than this can look like probabilities by chance.
TELLING_ROWS = 20


def convert(model: str, conversion: Conversion, kind: Kind, output: Any, y_true: Any) -> Scores:
    """Apply a model's conversion. `kind` is what its scores were when it was evaluated."""
    if not np.size(output):
        raise InputError("There are no rows to apply the rule to.")
    if conversion.form != "scores":
        return conversion.apply(output, y_true)
    is_multiclass = bool(conversion.classes) and not conversion.positive
    if isinstance(output, pd.DataFrame) and (is_multiclass or len(conversion.column_classes) > 1):
        output = _in_class_order(conversion, output)
    scores, columns = conversion.apply(output), conversion.split(output)
    values, scale = np.array(columns, dtype=np.float64), conversion.scale

    if is_multiclass and scale == "probability":
        if values.max() <= 0 and kind_of(np.exp(values)) == "probability":
            return replace(conversion, scale="log_probability").apply(output)
        is_wrong = values.min() < 0 or np.abs(values.sum(axis=0) - 1).max() > 0.25
    else:  # new probabilities may stray a little from the range of the old ones
        is_wrong = kind == "probability" and (scores.min() < -0.5 or scores.max() > 1.5)
    # A binary rule of two columns takes the positive class's probability too.
    is_whole = len(columns) >= len(conversion.column_classes) and values.shape[1] >= TELLING_ROWS
    if is_whole and scale != "probability" and (scale != "raw" or is_multiclass):
        is_in_range = values.min() >= 0 and 0 < values.max() <= 1
        is_wrong |= is_in_range and (len(values) == 1 or kind_of(values) == "probability")
    if is_wrong:
        raise InputError(
            f"The rule of {quoted(model)} takes {conversion.describe().partition(': ')[0]}, as the "
            "model gave when it was evaluated, and these values are on another scale."
        )
    return scores


def _in_class_order(conversion: Conversion, table: pd.DataFrame) -> Any:
    """Match a table's columns to the classes by name, such as "cat" or "p_cat"."""
    names, classes = list(map(str, table.columns)), conversion.column_classes or conversion.classes
    if len(names) == 1 or (conversion.columns and set(conversion.columns) <= set(names)):
        return table
    for prefix in (name.removesuffix(classes[0]) for name in names):
        if {prefix + each for each in classes} <= set(names):
            return table.iloc[:, [names.index(prefix + each) for each in classes]].to_numpy()
    if isinstance(table.columns, pd.RangeIndex):
        return table
    raise InputError(
        f"The rule takes a column for each of {listed(classes)}, and this table has "
        f"{listed(names)}. Name them after the classes, or give an array in that order."
    )
