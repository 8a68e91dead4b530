"""A user's table of features as the rows of a new problem."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.class_spelling import in_order
from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles.labels import Labels, find_classes, read_labels
from metricspace.metrics.rows import NOT_FEATURES
from metricspace.study.screening import (
    LEAKING_AUC,
    auc_alone,
    is_named_like_id,
    looks_like_id,
    text_warnings,
)
from metricspace.study.splits import FEWEST_ROWS, draw_split
from metricspace.wording import counted, quoted

_MOST_CLASSES = 100
_FEWEST_OF_A_CLASS = 2  # in each split
_STRAY_SHARE = 0.05  # a column with fewer words than this among its numbers is one of numbers


@dataclass(frozen=True)
class OwnTable:
    rows: pd.DataFrame  # id, split, the group if any, the features, label
    positive: str
    warnings: tuple[str, ...]
    classes: tuple[str, ...] = ()  # only if there are more than two, and none is the positive one


def prepare_table(
    table: Table, target: str, positive: str | None = None, group: str | None = None
) -> OwnTable:
    target, group = table.find(target), group and table.find(group)
    if target == group:
        raise InputError(f"{quoted(target)} cannot be both the target and the group.")
    if (found := find_classes(table, target, most=_MOST_CLASSES)) is None:
        raise InputError(
            f"{table.source}: {quoted(target)} has too many different values to be the target. "
            f"A study takes at most {_MOST_CLASSES} classes."
        )
    classes: tuple[str, ...] = ()
    if positive is None and len(found.names) > 2:
        classes = tuple(in_order(found.names))
        places = np.array([classes.index(name) for name in found.names])
        labels = Labels(places[found.codes], found.codes < 0, "")
    else:
        labels = read_labels(table, target, positive)
    warnings = [*table.notices, *labels.notices, *_unlabelled_warning(table, target, labels)]
    row_numbers = np.flatnonzero(~labels.missing) + 1
    table, targets = table.take(~labels.missing), labels.values[~labels.missing]
    if len(table) < FEWEST_ROWS:
        raise InputError(
            f"{table.source} has {counted(len(table), 'labelled row')}. "
            f"A study needs at least {FEWEST_ROWS}: a hundred each to train, validate and test."
        )

    features, identifiers = _read_features(table, {target, group}, warnings)
    keys = pd.DataFrame({"id": _row_ids(table, identifiers, row_numbers), "split": ""})
    if group:
        keys["group"] = _read_groups(table, group)
    split = draw_split(targets, keys.get("group"))
    if classes:
        _require_every_class(table, targets, classes, split, grouped=bool(group))
    else:
        _require_both_classes(table, targets, split, grouped=bool(group))
    whole = pd.concat([keys, features], axis=1).assign(label=targets.astype("int8"))
    rows = pd.concat(
        [whole.iloc[numbers].assign(split=name) for name, numbers in split.items()],
        ignore_index=True,
    )
    if len(rows) < len(table):
        warnings.append(f"The study uses a random {len(rows):,} of the {len(table):,} rows.")
    return OwnTable(rows, labels.positive, (*warnings, *_leak_warnings(rows)), classes)


def _unlabelled_warning(table: Table, target: str, labels: Labels) -> list[str]:
    if not labels.missing.any():
        return []
    count, first = int(labels.missing.sum()), table.where(int(labels.missing.argmax()))
    return [f"Left out {counted(count, 'row')} without {quoted(target)}, the first at {first}."]


def _read_features(
    table: Table, others: set[str | None], warnings: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The columns to learn from, and the names of those left out as identifiers."""
    features, identifiers = {}, []
    for name, column in table.frame().reset_index(drop=True).items():
        if name in others:
            continue
        if not pd.api.types.is_numeric_dtype(column):
            column = _without_stray_words(table, column, warnings)
        if looks_like_id(column):
            identifiers.append(name)
            warning = f"{quoted(name)} looks like an id or free text, so no model learns from it."
            if column.nunique() < 0.9 * column.count():
                warning += " Its values repeat: if such rows belong together, name it with --group."
            warnings.append(warning)
        else:
            warnings += text_warnings(column)
            features[f"{name} (feature)" if name.lower() in NOT_FEATURES else name] = column
    if not features:
        raise InputError(f"{table.source} has no column to learn from, besides the target and ids.")
    return pd.DataFrame(features), identifiers


def _without_stray_words(table: Table, column: pd.Series, warnings: list[str]) -> pd.Series:
    """One "n.a." must not turn a column of measurements into thousands of categories."""
    name = str(column.name)
    numbers, unreadable = table.parse(name)
    if not 0 < unreadable.sum() < _STRAY_SHARE * column.count():
        return column
    first = int(unreadable.argmax())
    warnings.append(
        f"{quoted(name)} is read as numbers, with {counted(int(unreadable.sum()), 'other cell')} "
        f"as missing, such as {quoted(table.cell(first, name))} at {table.where(first)}."
    )
    return pd.Series(np.where(unreadable, np.nan, numbers), name=name)


def _row_ids(table: Table, identifiers: list[str], row_numbers: NDArray) -> pd.Series:
    """The table's own ids where it has them, so that its owner's predictions can be matched."""
    for name in filter(is_named_like_id, identifiers):
        ids = table.text(name)
        if ids.is_unique and ids.notna().all():
            return ids
    return pd.Series(row_numbers).astype("str")


def _read_groups(table: Table, name: str) -> pd.Series:
    groups = table.text(name)
    if groups.isna().any():
        raise InputError(
            f"{table.where(int(groups.isna().argmax()))}: the group {quoted(name)} is empty. "
            "Remove the row or fill it in."
        )
    return groups


def _require_both_classes(
    table: Table, is_positive: NDArray, split: dict[str, NDArray], grouped: bool
) -> None:
    for name, numbers in split.items():
        positives = int(is_positive[numbers].sum())
        if min(positives, len(numbers) - positives) < _FEWEST_OF_A_CLASS:
            raise InputError(
                f"{table.source}: the {name} split would have {positives:,} positive and "
                f"{len(numbers) - positives:,} negative rows, and needs {_FEWEST_OF_A_CLASS} of "
                f"each. The rarer class is too rare{', or there are too few groups' * grouped}."
            )


def _require_every_class(
    table: Table,
    targets: NDArray,
    classes: tuple[str, ...],
    split: dict[str, NDArray],
    grouped: bool,
) -> None:
    for name, numbers in split.items():
        for absent in np.setdiff1d(targets, targets[numbers])[:1]:
            own = np.flatnonzero(targets == absent)
            raise InputError(
                f"{table.where(int(own[0]))}: the class {quoted(classes[absent])} is on "
                f"{counted(len(own), 'row')}{' in too few groups' * grouped}, and the {name} split "
                "would have none. Correct, merge or remove it, or name one class with --positive."
            )


def _leak_warnings(rows: pd.DataFrame) -> list[str]:
    labels, is_train = rows["label"].to_numpy(), (rows["split"] == "train").to_numpy()
    return [
        f"{quoted(name)} alone predicts the label with an AUC of {auc:.3f}. If it is not known "
        "before the outcome, it is a leak: remove it and run again."
        for name in rows.columns.difference(NOT_FEATURES, sort=False)
        if (auc := auc_alone(rows[name], labels, is_train)) >= LEAKING_AUC
    ]
