"""Keep a regression's errors from being read as a classifier's Brier score, RMS or MAE."""

from collections.abc import Collection, Sequence

import numpy as np

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.score_tables.metric_names import parse_metric_name
from metricspace.inputs.score_tables.metrics import Column, metric_named_elsewhere
from metricspace.wording import listed

REGRESSION = "a regression metric"
_ERRORS = ("BRI", "RMS", "MAE")


def is_regression_error(header: str) -> bool:
    """Whether a regression may be scored on this. "brier" and our "RMS" are a classifier's."""
    parsed = parse_metric_name(header)
    is_ours = "bri" in parsed.stem or parsed.stem == "rms"
    return parsed.is_regression or ((parsed.role or parsed.inner_role) in _ERRORS and not is_ours)


def without_regression(table: Table, columns: list[Column], given: Collection[str]) -> list[Column]:
    """Set aside errors that belong to no classifier, or ask. The user has set those in `given`."""
    names = {
        each.name: metric_named_elsewhere(table, each.name)[1] or each.name
        for each in columns
        if each.name not in given and (each.metric or each.role == "unknown")
    }
    errors = [name for name, called in names.items() if is_regression_error(called)]
    sure = [name for name in errors if parse_metric_name(names[name]).is_regression]
    # Any model has a loss, so that says nothing about the task.
    classifying = [
        each.name
        for each in columns
        if each.metric and each.name not in errors and (each.role != "lower" or each.name in given)
    ]
    rows = _has_value(table, errors) & ~_has_value(table, classifying)
    if not rows.any():
        return columns
    # The error of a probability is at most 1.
    is_sure = sure or any((np.abs(table.parse(name)[0][rows]) > 1).any() for name in errors)
    if not is_sure and _has_value(table, classifying).any() and rows.sum() < len(table) / 2:
        return columns  # a few runs that did not log every metric

    def settled(column: Column) -> Column:
        if column.name not in errors:
            return column
        if is_sure or classifying:
            return Column(column.name, "ignore", REGRESSION)
        meaning = "a classifier's error in probability, or a regression's, which is not supported"
        return Column(column.name, "unknown", meaning, answers=column.answers or (column.role,))

    return [settled(column) for column in columns]


def refuse_regression(table: Table, columns: Sequence[Column]) -> None:
    """Refuse a table that has a regression's metrics, and otherwise only losses."""
    regression = [each.name for each in columns if each.meaning == REGRESSION]
    scored = [each for each in columns if each.metric]
    if regression and all(each.role == "lower" and "loss" in each.name.lower() for each in scored):
        raise InputError(
            f"{table.source} holds the scores of regression models: {listed(regression)}. "
            "Only classifiers are supported."
        )


def _has_value(table: Table, names: list[str]) -> np.ndarray:
    known = [~np.isnan(table.parse(name)[0]) for name in names]
    return np.any([np.zeros(len(table), dtype=bool), *known], axis=0)
