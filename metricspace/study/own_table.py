"""Turn a user's table of features into the rows of a new problem."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.class_spelling import in_order
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import with_own_groups
from metricspace.inputs.roles.keys import find_subject
from metricspace.inputs.roles.labels import Labels, find_classes, read_labels
from metricspace.metrics.rows import NOT_FEATURES
from metricspace.study.dates import find_date, read_times
from metricspace.study.screening import (
    LEAKING_AUC,
    auc_alone,
    is_named_like_id,
    looks_like_id,
    text_warnings,
)
from metricspace.study.splits import FEWEST_ROWS, draw_split, split_by_time
from metricspace.wording import counted, quoted

_MOST_CLASSES = 100
_FEWEST_OF_A_CLASS = 2  # in each split
_FEWEST_LATER_ROWS = 50  # in the validation and the test set of a split by time
_STRAY_SHARE = 0.05  # a column with a smaller share of non-numeric cells is numeric


Split = dict[str, NDArray[np.intp]]


@dataclass(frozen=True)
class TableOptions:
    """The options of `metricspace study run` that describe a user's table."""

    target: str
    positive: str | None = None
    group: str | None = None
    time: str | None = None
    random_split: bool = False
    keep: Sequence[str] = ()  # features, whatever they look like
    ignore: Sequence[str] = ()


@dataclass(frozen=True)
class OwnTable:
    rows: pd.DataFrame  # id, split, the group if any, the features, label
    positive: str
    warnings: tuple[str, ...]
    classes: tuple[str, ...] = ()  # only if there are more than two, and none is the positive one


def prepare_table(table: Table, options: TableOptions) -> OwnTable:
    """Read the labels and features, and split the rows so that the test scores can be trusted."""
    target, kept = table.find(options.target), set(map(table.find, options.keep))
    labels, classes = _read_target(table, target, options.positive)
    group, time = _find_group_and_time(table, options)
    times = read_times(table, time) if time else np.zeros(len(table))
    warnings = [*table.notices, *labels.notices]
    for column, is_missing in ((target, labels.missing), (time, np.isnan(times))):
        if is_missing.any():
            count, first = (
                counted(int(is_missing.sum()), "row"),
                table.where(int(is_missing.argmax())),
            )
            warnings.append(f"Left out {count} without {quoted(column)}, the first at {first}.")
    usable = np.flatnonzero(~labels.missing & ~np.isnan(times))
    table, targets, times = table.take(usable), labels.values[usable], times[usable]
    if len(table) < FEWEST_ROWS:
        raise InputError(
            f"{table.source} has {counted(len(table), 'labelled row')}. "
            f"A study needs at least {FEWEST_ROWS}: a hundred each to train, validate and test."
        )

    others = {target, group, time, *map(table.find, options.ignore)}
    features, identifiers = _read_features(table, others, kept, warnings)
    keys = pd.DataFrame({"id": _row_ids(table, identifiers, usable + 1), "split": ""})
    if group:
        keys["group"] = _read_groups(table, group, is_named=bool(options.group))
    if time:
        split = split_by_time(times, max(len(classes), 2), keys.get("group"))
        _require_later_rows(table, split, time, group)
    else:
        split = draw_split(targets, keys.get("group"))
    _require_every_class(table, targets, classes, split, _other_split_advice(group, time))
    whole = pd.concat([keys, features], axis=1).assign(label=targets.astype("int8"))
    rows = pd.concat(
        [whole.iloc[numbers].assign(split=name) for name, numbers in split.items()],
        ignore_index=True,
    )
    if len(rows) < len(table):
        warnings.append(f"The study uses {len(rows):,} of the {len(table):,} rows.")
    if time and not options.time:
        warnings.insert(0, _time_notice(table, time, times, split))
    if group and not options.group:
        warnings.insert(0, _group_notice(group, keys["group"]))
    return OwnTable(rows, labels.positive, (*warnings, *_check_leaks(table, rows, kept)), classes)


def _read_target(table: Table, target: str, positive: str | None) -> tuple[Labels, tuple[str, ...]]:
    """Read the labels, and the class names if the problem is multiclass."""
    if (column := find_classes(table, target, most=_MOST_CLASSES)) is None:
        raise InputError(
            f"{table.source}: {quoted(target)} has too many different values to be the target. "
            f"A study takes at most {_MOST_CLASSES} classes."
        )
    if positive is not None or len(column.names) <= 2:
        return read_labels(table, target, positive), ()
    classes = tuple(in_order(column.names))
    places = np.array([classes.index(name) for name in column.names])
    return Labels(places[column.codes], column.codes < 0, ""), classes


def _find_group_and_time(table: Table, options: TableOptions) -> tuple[str | None, str | None]:
    """Return the group and time columns that the user named, or else detect them."""
    named = [("the target", options.target), ("the group", options.group)]
    named += [("the time", options.time), *(("kept", name) for name in options.keep)]
    named += [("ignored", name) for name in options.ignore]
    roles: dict[str, str] = {}
    for role, column in ((role, table.find(name)) for role, name in named if name):
        if roles.setdefault(column, role) != role:
            raise InputError(f"{quoted(column)} cannot be both {roles[column]} and {role}.")
    if options.time and options.random_split:
        raise InputError("Give either --time or --random-split.")
    free = [column for column in table.names if column not in roles]
    group = table.find(options.group) if options.group else find_subject(table, free)
    if options.time or options.random_split:
        return group, options.time and table.find(options.time)
    return group, find_date(table, (column for column in free if column != group))


def _group_notice(group: str, groups: pd.Series) -> str:
    return (
        f"The rows are grouped by {quoted(group)}: none of its {groups.nunique():,} values is in "
        f"two splits. To use it as a feature instead, pass --keep {quoted(group)}."
    )


def _time_notice(table: Table, time: str, times: NDArray, split: Split) -> str:
    start = table.cell(split["test"][times[split["test"]].argmin()], time)
    return (
        f"The rows are split by {quoted(time)}: models train on the earliest, and the test set "
        f"starts at {start}. If time does not matter, pass --random-split."
    )


def _read_features(
    table: Table, others: set[str | None], kept: Collection[str], warnings: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Read the feature columns, and list the columns that were left out as identifiers."""
    features, identifiers = {}, []
    for name, column in table.frame().reset_index(drop=True).items():
        if name in others:
            continue
        if not pd.api.types.is_numeric_dtype(column):
            column = _without_stray_words(table, column, warnings)
        if name not in kept and looks_like_id(column):
            identifiers.append(name)
            warning = (
                f"{quoted(name)} looks like an id or free text, so it is not used as a feature."
            )
            if column.nunique() < 0.9 * column.count():
                warning += " Its values repeat: if such rows belong together, name it with --group."
            warnings.append(warning)
        else:
            warnings += text_warnings(column)
            features[_feature_name(name)] = column
    if not features:
        raise InputError(f"{table.source} has no feature columns besides the target and ids.")
    return pd.DataFrame(features), identifiers


def _feature_name(column: str) -> str:
    return f"{column} (feature)" if column.lower() in NOT_FEATURES else column


def _without_stray_words(table: Table, column: pd.Series, warnings: list[str]) -> pd.Series:
    """Read a mostly numeric column as numbers, so that one "n.a." does not make it categorical."""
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
    """Return the table's own ids, so that the user's predictions can be matched, or row numbers."""
    for name in filter(is_named_like_id, identifiers):
        ids = table.text(name)
        if ids.is_unique and ids.notna().all():
            return ids
    return pd.Series(row_numbers).astype("str")


def _read_groups(table: Table, name: str, is_named: bool) -> pd.Series:
    groups = table.text(name)
    if is_named and groups.isna().any():
        raise InputError(
            f"{table.where(int(groups.isna().argmax()))}: the group {quoted(name)} is empty. "
            "Remove the row or fill it in."
        )
    return with_own_groups(groups)


def _require_later_rows(table: Table, split: Split, time: str, group: str | None) -> None:
    if min(map(len, split.values())) >= _FEWEST_LATER_ROWS:
        return
    if not group:
        raise InputError(
            f"{table.source}: {quoted(time)} has too few different values to split the rows by "
            "time. Name another column with --time, or pass --random-split."
        )
    raise InputError(
        f"{table.source} cannot be split both by {quoted(time)} and by {quoted(group)}, because "
        "too few groups are new in later rows. To test on new groups, pass --random-split. To "
        f"test on later rows of the same groups, pass --ignore {quoted(group)} and no --group."
    )


def _other_split_advice(group: str | None, time: str | None) -> str:
    if time:
        return f" The split is by {quoted(time)}; for a random one, pass --random-split."
    if group:
        return (
            f" There may be too few groups in {quoted(group)}; if it is a feature, pass "
            f"--keep {quoted(group)}."
        )
    return ""


def _require_every_class(
    table: Table, targets: NDArray, classes: tuple[str, ...], split: Split, advice: str
) -> None:
    for name, numbers in split.items():
        counts = np.bincount(targets[numbers], minlength=max(len(classes), 2))
        if not classes and counts.min() < _FEWEST_OF_A_CLASS:
            raise InputError(
                f"{table.source}: a class is too rare. The {name} split would have {counts[1]:,} "
                f"positive and {counts[0]:,} negative rows, and needs {_FEWEST_OF_A_CLASS} of "
                f"each.{advice}"
            )
        if counts.min() == 0:
            members = np.flatnonzero(targets == counts.argmin())
            where = table.where(members[0]) if len(members) else table.source
            raise InputError(
                f"{where}: the class {quoted(classes[counts.argmin()])} is on "
                f"{counted(len(members), 'row')}, and the {name} split would have none. Correct, "
                f"merge or remove it, or name one class with --positive.{advice}"
            )


def _check_leaks(table: Table, rows: pd.DataFrame, kept: Collection[str]) -> list[str]:
    """Refuse a feature that alone predicts the label. If the user kept it, only warn."""
    labels, is_train = rows["label"].to_numpy(), (rows["split"] == "train").to_numpy()
    leaks = {
        name: f"{quoted(name)} alone predicts the label with a ROC AUC of {auc:.3f}."
        for name in table.names
        if (feature := _feature_name(name)) in rows
        and (auc := auc_alone(rows[feature], labels, is_train)) >= LEAKING_AUC
    }
    if undecided := [name for name in leaks if name not in kept]:
        flags = {f: " ".join(f"--{f} {quoted(n)}" for n in undecided) for f in ("ignore", "keep")}
        raise InputError(
            f"{table.source}: {' '.join(leaks[name] for name in undecided)} If a column is not "
            f"known at prediction time, it is a leak: leave it out with {flags['ignore']}. "
            f"Otherwise pass {flags['keep']}, or --group if it identifies a subject with several "
            "rows."
        )
    return [f"{leak} It was kept as a feature." for leak in leaks.values()]
