"""Labels that come in a second file."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import is_unique, positions_in, read_ids
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.keys import find_keys
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.roles.reading import Roles
from metricspace.inputs.roles.tidying import without_totals
from metricspace.wording import Caution, counted, listed, quoted

Positions = NDArray[np.intp]
_KEY_KINDS = (Kind.WHOLE, Kind.TEXT)


def join_labels(
    table: Table, labels: Table, options: ReadingOptions
) -> tuple[Table, ReadingOptions]:
    """Add the columns of `labels` to `table`, and update the options to name the label."""
    table, labels = without_totals(table), without_totals(labels)
    ours, theirs = _keys(table, options), _keys(labels, options)
    notices: list[str] = []
    if pair := _key_columns(table, ours, labels, theirs, options):
        positions, notices = _by_id(table, pair[0], labels, pair[1], options.drop_missing)
        how = quoted(pair[0])
    elif match := _by_index(table, ours, labels, theirs) or _by_shared(table, labels, options):
        positions, how = match
    else:
        positions, how = _by_position(table, ours, labels), "position"
        notices = [_position_notice(table, labels, positions, options)]
    matched = labels.take(positions[positions >= 0])
    table = table.take(positions >= 0)

    renamed = {
        column: f"{column} ({labels.source})" if column in table.columns else column
        for column in labels.names
        if column != theirs.index and not (pair and column == pair[1])
    }
    joined = replace(
        table,
        columns={**table.columns, **{new: matched.columns[old] for old, new in renamed.items()}},
        borrowed=dict.fromkeys(renamed.values(), replace(matched, columns={})),
        matches=(f"to {labels.source} by {how}",),
    )
    if pair and not ours.id and is_unique(table, pair[0]) and pair[0] != options.group:
        options = replace(options, id=pair[0])
    if options.label and options.label not in renamed.values():
        options = replace(options, label=renamed.get(labels.find(options.label)))
    elif not options.label and (namesake := _namesake_of_scores(table, labels)):
        options = replace(options, label=renamed.get(namesake))
    return joined.noting(*notices), options


def _keys(table: Table, options: ReadingOptions) -> Roles:
    """Find one file's keys. A column that the user named may be only in the other file."""

    def here(name: str | None) -> str | None:
        is_here = name and name.casefold() in map(str.casefold, table.names)
        return name if is_here else None

    return find_keys(table, ReadingOptions(id=here(options.id), model=here(options.model)))


def _shared(table: Table, labels: Table, options: ReadingOptions) -> list[tuple[str, str]]:
    """Pair the columns that have the same name in both files and could be keys."""
    theirs = {names.normalize(column): column for column in labels.names}
    skipped = {
        names.normalize(name) for name in (options.label or "", *options.ignore, *options.score)
    }
    return [
        (column, theirs[name])
        for column in table.names
        if (name := names.normalize(column)) in theirs
        and name not in skipped
        and not name.isdecimal()  # as the columns of two arrays are numbered
        and not (column in table.unnamed or column in names.LABEL or column in names.INDEX)
        and kind_of(table, column) is not Kind.BINARY
        and read_ids(labels, theirs[name]).nunique() > 2
    ]


def _key_columns(
    table: Table, ours: Roles, labels: Table, theirs: Roles, options: ReadingOptions
) -> tuple[str, str] | None:
    """Find the column of each file that identifies the cases, whatever it is called."""
    # A subject may have several rows, and then names a case only together with other columns.
    is_subject = theirs.id and names.is_subject(theirs.id) and not is_unique(labels, theirs.id)
    is_guessed = ours.is_id_guessed or theirs.is_id_guessed or (is_subject and not options.id)
    if ours.id and theirs.id and not is_guessed:
        return ours.id, theirs.id
    for column, their_column in _shared(table, labels, options):
        if kind_of(table, column) in _KEY_KINDS and is_unique(labels, their_column):
            return column, their_column
    # Under two names, they must show that they are the same ids.
    for their_column in [theirs.id] if theirs.id else labels.names:
        if kind_of(labels, their_column) not in _KEY_KINDS or not is_unique(labels, their_column):
            continue
        known = read_ids(labels, their_column)
        for column in [ours.id] if ours.id else ours.free:
            if names.is_recognised(column) and column != ours.id:
                continue
            if kind_of(table, column) in _KEY_KINDS and their_column != theirs.index:
                ids = read_ids(table, column)
                if (positions_in(known, ids) >= 0).all() and ids.nunique() == len(known):
                    return column, their_column
    return None


def _namesake_of_scores(table: Table, labels: Table) -> str | None:
    """Find the label column named like the scores, since Kaggle calls both after the target."""
    namesakes = [
        column
        for column in labels.names
        if column in table.columns
        and kind_of(table, column).is_fractional
        and not kind_of(labels, column).is_fractional
    ]
    return namesakes[0] if len(namesakes) == 1 else None


def _by_id(
    table: Table, column: str, labels: Table, their_column: str, drop_missing: bool
) -> tuple[Positions, list[str]]:
    ids, known = read_ids(table, column), read_ids(labels, their_column)
    if ids.equals(known):
        return np.arange(len(table)), []
    if (repeated := known.duplicated()).any():
        row = int(repeated.argmax())
        raise InputError(
            f"{labels.where(row)}: the id {quoted(known[row])} comes twice. "
            "Give each row an id of its own, or put both files in the same order."
        )
    positions = positions_in(known, ids)
    if (positions < 0).all():
        raise InputError(f"{table.source} and {labels.source} have no id in common.")
    unscored = np.bincount(positions[positions >= 0], minlength=len(labels)) == 0
    notices = []
    for here, its_ids, lacking, what, there in (
        (table, ids, positions < 0, "label", labels),
        (labels, known, unscored, "score", table),
    ):
        count = counted(int(lacking.sum()), "row")
        if lacking.any() and not drop_missing:
            raise Question(
                f"{here.where(int(lacking.argmax()))}: {there.source} has no {what} for "
                f"{listed(its_ids[lacking])}. Drop {count} with --drop-missing, or fill them in.",
                "drop_missing",
            )
        if lacking.any():
            notices.append(f"Dropped {count} of {here.source} without a {what}.")
    return positions, notices


def _by_index(
    table: Table, ours: Roles, labels: Table, theirs: Roles
) -> tuple[Positions, str] | None:
    if not (ours.index and theirs.index):
        return None
    positions = _complete_match(read_ids(table, ours.index), read_ids(labels, theirs.index))
    return None if positions is None else (positions, "the index column")


def _by_shared(
    table: Table, labels: Table, options: ReadingOptions
) -> tuple[Positions, str] | None:
    """Match rows by columns that identify a case together, such as a user and an item."""
    if not (pairs := _shared(table, labels, options)):
        return None
    ids, known = (
        reduce(lambda left, right: left + "\x1f" + right, [read_ids(each, c) for c in columns])
        for each, columns in zip((table, labels), zip(*pairs, strict=True), strict=True)
    )
    positions = _complete_match(ids, known)
    return None if positions is None else (positions, listed([pair[0] for pair in pairs]))


def _complete_match(ids: pd.Series, known: pd.Series) -> Positions | None:
    positions = positions_in(known, ids)
    is_complete = known.is_unique and positions.min() >= 0 and ids.nunique() == len(known)
    return positions if is_complete else None


def _by_position(table: Table, ours: Roles, labels: Table) -> Positions:
    positions = np.arange(len(table))
    if ours.model and len(table) != len(labels):
        models = table.text(ours.model)
        positions = models.groupby(models, dropna=False).cumcount().to_numpy()
    if positions.max() + 1 != len(labels):
        raise InputError(
            f"{table.source} has {counted(int(positions.max()) + 1, 'row')} and {labels.source} "
            f"has {len(labels):,}. Give both an id column, or the same rows in the same order."
        )
    return positions


def _position_notice(
    table: Table, labels: Table, positions: Positions, options: ReadingOptions
) -> str:
    notice = f"The labels in {labels.source} were matched by position, without ids."
    for column, their_column in _shared(table, labels, options):
        ours, theirs = read_ids(table, column), read_ids(labels, their_column)[positions]
        if not np.array_equal(ours.fillna(""), theirs.fillna("")):
            return Caution(f"{notice} But {quoted(column)} differs between the files.", "id")
    return notice
