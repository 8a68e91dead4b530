"""Keep a regression's errors from being read as a classifier's Brier score, RMS or MAE."""

from collections.abc import Collection

import numpy as np

from metricspace.inputs.formats.table import Table
from metricspace.inputs.score_tables.metric_names import parse_metric_name
from metricspace.inputs.score_tables.metrics import Column, metric_named_elsewhere

REGRESSION = "a regression metric"
_ERRORS = ("BRI", "RMS", "MAE")


def without_regression(table: Table, columns: list[Column], given: Collection[str]) -> list[Column]:
    """Set aside errors that belong to no classifier, or ask. The user has set those in `given`."""
    names = {
        each.name: parse_metric_name(metric_named_elsewhere(table, each.name)[1] or each.name)
        for each in columns
        if each.name not in given and (each.metric or each.role == "unknown")
    }
    sure = [name for name, parsed in names.items() if parsed.is_regression]
    errors = [
        name
        for name, parsed in names.items()
        if (parsed.role or parsed.inner_role) in _ERRORS
        and not parsed.stem.startswith("bri")
        and parsed.stem != "rms"
    ]
    # Any model has a loss, so that says nothing about the task.
    classifying = [
        each.name
        for each in columns
        if each.metric
        and each.name not in (*sure, *errors)
        and (each.role != "lower" or each.name in given)
    ]
    rows = _has_value(table, sure + errors) & ~_has_value(table, classifying)
    if not rows.any():
        return columns
    # The error of a probability is at most 1.
    is_sure = sure or any((np.abs(table.parse(name)[0][rows]) > 1).any() for name in errors)
    if not is_sure and _has_value(table, classifying).any() and rows.sum() < len(table) / 2:
        return columns  # a few runs that did not log every metric

    def settled(column: Column) -> Column:
        if column.name not in (*sure, *errors):
            return column
        if is_sure or classifying:
            return Column(column.name, "ignore", REGRESSION)
        meaning = "a classifier's error in probability, or a regression's, which is not supported"
        return Column(column.name, "unknown", meaning, answers=(column.role,) * bool(column.metric))

    return [settled(column) for column in columns]


def _has_value(table: Table, names: list[str]) -> np.ndarray:
    known = [~np.isnan(table.parse(name)[0]) for name in names]
    return np.any([np.zeros(len(table), dtype=bool), *known], axis=0)
