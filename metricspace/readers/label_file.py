"""Labels that come in a second file."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.readers.ids import positions_in, read_ids
from metricspace.readers.options import ReadingOptions
from metricspace.readers.questions import Question
from metricspace.readers.roles import Roles, find_roles
from metricspace.readers.table import Table
from metricspace.wording import counted, listed, quoted

Positions = NDArray[np.intp]


def join_labels(
    table: Table, labels: Table, options: ReadingOptions
) -> tuple[Table, ReadingOptions]:
    """`table` with the columns of `labels`, and the options with the label's name among them."""
    ours, theirs = _keys(table, options), _keys(labels, options)
    if ours.id and theirs.id:
        positions, notices = _by_id(table, ours.id, labels, theirs.id, options.drop_missing)
    else:
        positions, notices = _by_position(table, ours, labels, theirs)
    matched = labels.take(positions[positions >= 0])
    table = table.take(positions >= 0)

    renamed = {
        column: f"{column} ({labels.source})" if column in table.columns else column
        for column in labels.names
        if column != theirs.index and not (column == theirs.id and ours.id)
    }
    joined = replace(
        table,
        columns={**table.columns, **{new: matched.columns[old] for old, new in renamed.items()}},
        borrowed=dict.fromkeys(renamed.values(), replace(matched, columns={})),
    )
    if options.label and options.label not in renamed.values():
        options = replace(options, label=renamed.get(labels.find(options.label)))
    return joined.noting(*notices), options


def _keys(table: Table, options: ReadingOptions) -> Roles:
    """A column that the user named may be in only one of the two files."""

    def here(name: str | None) -> str | None:
        is_here = name and name.casefold() in map(str.casefold, table.names)
        return name if is_here else None

    return find_roles(table, ReadingOptions(id=here(options.id), model=here(options.model)))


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


def _by_position(
    table: Table, ours: Roles, labels: Table, theirs: Roles
) -> tuple[Positions, list[str]]:
    if ours.index and theirs.index:
        index, known = read_ids(table, ours.index), read_ids(labels, theirs.index)
        positions = positions_in(known, index)
        if known.is_unique and positions.min() >= 0 and index.nunique() == len(known):
            return positions, [f"The labels in {labels.source} were matched by the index column."]
    positions = np.arange(len(table))
    if ours.model and len(table) != len(labels):
        models = table.text(ours.model)
        positions = models.groupby(models, dropna=False).cumcount().to_numpy()
    if positions.max() + 1 != len(labels):
        raise InputError(
            f"{table.source} has {counted(int(positions.max()) + 1, 'row')} and {labels.source} "
            f"has {len(labels):,}. Give both an id column, or the same rows in the same order."
        )
    return positions, [f"The labels in {labels.source} were matched by position, without ids."]
