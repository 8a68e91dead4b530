"""Explain repeated rows: several models, repeated cross-validation, or one subject's rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import codes_of, combined, count_of, is_unique
from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.keys import find_subject
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.profile import Profile
from metricspace.inputs.roles.reading import Reading, Roles
from metricspace.wording import Caution, listed, quoted

Codes = NDArray[np.intp]

_FEWEST_CASES = 8
_MOST_BLOCKS = 500
_COVERAGE = 0.9
_HEAD = 1_000
_REPEAT_WORD = names.Names("repeat repeats rep repetition replicate")
# A case may well have a row for each of these.
_OCCASION_WORD = names.Names(
    "visit time timepoint date day week month year hour session slice frame side eye view"
)


def with_runs(reading: Reading, profile: Profile) -> Reading:
    """Find the columns that tell apart the models whose rows are stacked in the table."""
    table, roles = reading.table, reading.roles
    if not (roles.free or roles.id or roles.index or roles.fold):
        return reading
    models = joint_codes(table, roles.model_names)
    for key, cases in _repeating_keys(profile, roles):
        keyed = roles if key in (None, roles.id) else roles.claiming("key", key)
        if count_of(combined(models, cases)) == len(table):
            return replace(reading, roles=keyed)
        settings = _telling_apart(profile, roles, key, cases, models)
        is_named = any(map(_names_a_run, settings))
        is_positional = key is None or key in table.unnamed
        if is_positional and not is_named and _is_regular(profile, cases):
            continue
        if not settings:
            if key and _is_repeated_cv(table, roles, combined(models, cases)):
                return replace(reading, roles=_grouped_by_row(keyed, key))
            if is_positional and not roles.model and not reading.options.ignore:
                return reading.noting(Caution(_pooled(count_of(cases), len(table)), "model"))
            continue
        is_row_number = key is not None and key == roles.index
        if is_named or reading.options.model or (is_row_number and roles.fold not in settings):
            return replace(reading, roles=_stacked(profile, keyed, key, cases, settings))
        if key and key == roles.group:
            text = f"Each group has a row for every {listed(settings)}. If those are models, "
            return reading.noting(Caution(text + "they were pooled into one.", "model"))
        if not (key and names.is_subject(key) and roles.fold not in settings):
            return reading.with_error(_models_or_not(table.source, key, settings))
    return reading


def with_subject(reading: Reading, profile: Profile) -> Reading:
    """Group the rows by a subject that has several of them."""
    table, roles = reading.table, reading.roles
    if roles.group and not (roles.id and names.is_subject(roles.id)):
        return reading
    columns = [*filter(None, [roles.key]), *roles.slices, *roles.free]
    if roles.id and names.is_subject(roles.id) and not reading.options.id:
        columns.insert(0, roles.id)
    columns = [column for column in columns if column not in reading.output_columns]
    if not columns:
        return reading
    parts = joint_codes(table, [*roles.model_names, *filter(None, [roles.split])])
    if roles.id and find_subject(table, set(columns) & {roles.id}, parts):
        roles = replace(roles, id=None, key=roles.id)
    subject = None if roles.group else find_subject(table, columns, parts)
    if not subject or reading.known:  # a problem keeps the groups that it was made with
        return replace(reading, roles=roles)
    return replace(reading, roles=roles.claiming("group", subject)).noting(
        f"{quoted(subject)} repeats, so its rows stay together in every split and resample. "
        f"To treat them as independent, leave it out with --ignore {quoted(subject)}."
    )


def joint_codes(table: Table, columns: tuple[str, ...] | list[str]) -> Codes:
    """Number the rows by their values in these columns together."""
    codes = np.zeros(len(table), dtype=np.intp)
    for column in columns:
        codes = combined(codes, codes_of(table, column))
    return codes


def _repeating_keys(profile: Profile, roles: Roles) -> Iterator[tuple[str | None, Codes]]:
    """List the columns that may identify repeated cases, with each row's case.

    The column is None where only the order of the labels repeats.
    """
    table, truth = profile.table, profile.truth
    splits = joint_codes(table, [roles.split] if roles.split else [])
    others = [c for c in roles.free if truth and profile.kind(c) in (Kind.WHOLE, Kind.TEXT)]
    others = [column for column in others if not names.says_output(column)]
    others.sort(key=lambda column: not names.hints_at_id(column))
    for column in filter(None, [roles.id] if roles.id else [roles.index, roles.group, *others]):
        if column in others and not _has_one_label_each(profile, column):
            continue
        cases = combined(splits, codes_of(table, column))
        is_few = column in others and truth is not None and count_of(cases) <= len(truth.names)
        is_repeated = count_of(cases) <= len(table) * 0.6 and not is_few
        if is_repeated and _keeps_label(profile, cases, column == roles.id):
            yield column, cases
    if truth and not roles.id:
        yield from ((None, cases) for cases in _repeating_orders(profile, roles, truth.codes))


def _repeating_orders(profile: Profile, roles: Roles, labels: Codes) -> Iterator[Codes]:
    """Give each row its case, if the same labels come for each run or block after block."""
    table = profile.table
    if runs := [*roles.model_names, *filter(_names_a_run, roles.free)]:
        codes = joint_codes(table, runs)
        cases = pd.Series(codes).groupby(codes).cumcount().to_numpy()
        if count_of(codes) > 1 and _keeps_label(profile, cases, True):
            yield cases
    if _is_regular(profile, np.arange(len(labels))):  # such labels repeat in every way
        return
    rows, counts = np.arange(len(labels)), range(min(_MOST_BLOCKS, len(labels) // 8), 1, -1)
    for blocks in (count for count in counts if len(labels) % count == 0):
        size = len(labels) // blocks
        for head, cases in (
            (labels.reshape(blocks, size)[:, :_HEAD], lambda size=size: rows % size),
            (labels.reshape(size, blocks)[:_HEAD].T, lambda blocks=blocks: rows // blocks),
        ):
            if (head == head[0]).all() and _keeps_label(profile, cases(), False):
                yield cases()
                return


def _has_one_label_each(profile: Profile, column: str) -> bool:
    """Check on the sample that each value of the column goes with one label."""
    cells = profile.spellings(column)
    if cells is None or not cells.names:
        return False
    label_of = np.empty(len(cells.names) + 1, dtype=np.intp)
    label_of[cells.codes] = profile.labels
    return bool((label_of[cells.codes] == profile.labels).mean() > 0.8)


def _keeps_label(profile: Profile, cases: Codes, is_known: bool) -> bool:
    """Whether every case has one label, on enough cases that this is no coincidence."""
    if profile.truth is None:
        return True
    labels = profile.truth.codes
    label_of = np.empty(count_of(cases), dtype=np.intp)
    label_of[cases] = labels
    if not np.array_equal(label_of[cases], labels):
        return False
    minority = len(label_of) - np.bincount(label_of + 1).max()
    return is_known or (len(label_of) >= _FEWEST_CASES and minority >= 3)


def _is_regular(profile: Profile, cases: Codes) -> bool:
    """Whether the labels are sorted or cycle, and so may repeat without the cases doing so."""
    if profile.truth is None:
        return True
    labels = np.empty(count_of(cases), dtype=np.intp)
    labels[cases] = profile.truth.codes
    if np.count_nonzero(np.diff(labels)) < max(5, len(profile.truth.names)):
        return True
    periods = {*range(1, 13), len(profile.truth.names)}
    return any(np.array_equal(labels[n:], labels[:-n]) for n in periods if n < len(labels) // 2)


def _telling_apart(
    profile: Profile, roles: Roles, key: str | None, cases: Codes, models: Codes
) -> list[str]:
    """Find the fewest columns that identify the models: each value comes with every case."""
    table = profile.table
    most = len(table) / (count_of(cases) * _COVERAGE)
    candidates = [
        column
        for column in [*roles.free, *filter(None, [roles.fold])]
        if column != key
        and column not in table.borrowed
        and profile.kind(column) is not Kind.EMPTY
        and not (names.says_predicted(column) or column in names.SCORE)
        and not (_OCCASION_WORD.occur_in(column) or _is_repeat(table, column))
        and len(table.columns[column].take(profile.rows).unique()) <= most
    ]
    levels = {column: codes_of(table, column) for column in candidates}
    candidates.sort(key=lambda column: (not _names_a_run(column), -count_of(levels[column])))
    settings = []
    for column in candidates:
        finer = combined(models, levels[column])
        if count_of(finer) > count_of(models) and _covers(finer, cases):
            settings.append(column)
            models = finer
    return settings


def _covers(levels: Codes, cases: Codes) -> bool:
    """Whether every level has nearly every case, and as often as the other levels have it."""
    size = count_of(cases)
    if count_of(levels) * size * _COVERAGE > len(cases):
        return False
    counts = np.bincount(levels * size + cases, minlength=count_of(levels) * size).reshape(-1, size)
    is_even = (counts == counts.max(axis=0))[counts > 0].mean() >= _COVERAGE
    return bool(is_even and (counts > 0).mean(axis=1).min() >= _COVERAGE)


def _stacked(
    profile: Profile, roles: Roles, key: str | None, cases: Codes, settings: list[str]
) -> Roles:
    """Assign the roles of a long table, whose models are identified by `settings`."""
    table = profile.table
    models = joint_codes(table, [*roles.model_names, *settings])
    # A parameter such as C=0.1 has one value per model, and is no score.
    parameters = [
        column
        for column in roles.free
        if pd.Series(profile.raw(column)).groupby(models[profile.rows]).nunique().max() == 1
        and profile.kind(column) is not Kind.BINARY
        and column not in names.SCORE
    ]
    roles = replace(
        roles.without([*settings, *parameters]),
        settings=tuple(column for column in table.names if column in settings),
        fold=None if roles.fold in settings else roles.fold,
    )
    repeats = combined(models, cases)
    is_repeated = count_of(repeats) < len(table)
    if key and is_repeated and (key != roles.id or _is_repeated_cv(table, roles, repeats)):
        return _grouped_by_row(roles, key)
    return roles


def _is_repeat(table: Table, column: str) -> bool:
    """Whether the column counts the repeats of cross-validation, by its name or its values."""
    return _REPEAT_WORD.occur_in(column) or table.cell(0, column).lower().startswith("repeat")


def _is_repeated_cv(table: Table, roles: Roles, cases: Codes) -> bool:
    """Whether every case comes equally often, beside a column of folds or of repeats."""
    is_marked = bool(roles.fold) or any(_is_repeat(table, column) for column in roles.free)
    return is_marked and not np.ptp(np.bincount(cases))


def _grouped_by_row(roles: Roles, key: str) -> Roles:
    """Group repeated cross-validation by case. The folds overlap, so they are not used."""
    repeats = [column for column in roles.free if _REPEAT_WORD.occur_in(column)]
    roles = roles.claiming("repeat", repeats[0] if repeats else roles.fold)
    group = roles.group or key
    return replace(roles, id=None, key=key, group=group, fold=None, is_id_guessed=False)


def _names_a_run(column: str) -> bool:
    words = names.words_of(column)
    return names.RUN_WORD.occur_in(column) or column in names.MODEL or "param" in words


def _models_or_not(source: str, key: str | None, settings: list[str]) -> Question:
    if key:
        same = f"each {quoted(key)} repeats"
        other = f"belong together, group them with --group {quoted(key)}"
    else:
        same, other = "the same labels repeat", "are other samples, leave it out with --ignore"
    return Question(
        f"{source}: {same} for every {listed(settings)}. If these are several models, name that "
        f"column with --model {quoted(settings[0])}; or, if the rows {other}.",
        "model",
        settings[:1],
        otherwise=("group", key) if key else ("ignore", settings[0]),
    )


def _pooled(cases: int, rows: int) -> str:
    return (
        f"The same {cases:,} labels repeat {rows // cases} times. If these are several models' "
        "rows, they were pooled: add a column with each model's name."
    )


def check_runs_are_paired(reading: Reading, profile: Profile) -> Reading:
    """Runs that were each tested on other rows can be neither paired nor silently pooled."""
    table, roles = reading.table, reading.roles
    for column in filter(names.RUN_WORD.occur_in, roles.free):
        if column in reading.output_columns or (roles.id and is_unique(table, roles.id)):
            continue
        models = joint_codes(table, roles.model_names)
        runs = count_of(combined(models, codes_of(table, column)))
        if count_of(models) < runs <= len(table) / _FEWEST_CASES:
            message = (
                f"{table.source}: the runs in {quoted(column)} were tested on different rows, so "
                "they cannot be compared row by row. Give each run a file of its own; or, to pool "
                "them into one model, leave the column out with --ignore."
            )
            return reading.with_error(Question(message, "ignore", [column]))
    return reading
