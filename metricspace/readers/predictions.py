"""A table in, checked predictions out."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.readers import names
from metricspace.readers.cases import Cases, find_cases
from metricspace.readers.ids import read_ids
from metricspace.readers.known_rows import KnownRows
from metricspace.readers.label_file import join_labels
from metricspace.readers.labels import Classes
from metricspace.readers.layout import Layout, find_layout
from metricspace.readers.limits import DEFAULT_LIMITS, Limits
from metricspace.readers.loading import load_table
from metricspace.readers.model_columns import read_scores
from metricspace.readers.options import ReadingOptions
from metricspace.readers.questions import Question
from metricspace.readers.roles import find_roles
from metricspace.readers.row_columns import (
    check_models_agree,
    read_row_columns,
    two_groups_notices,
    weight_offer,
)
from metricspace.readers.splits import read_splits
from metricspace.readers.table import Table
from metricspace.readers.tidying import tidied
from metricspace.wording import counted, listed, listing, quoted


@dataclass(frozen=True, eq=False)
class PredictionFile:
    names: list[str]
    scores: NDArray[np.float64]  # models × cases
    rows: pd.DataFrame  # a case a row; any of index, ROW_COLUMNS and the slice columns
    origin: Table  # without its values; it tells each case's line
    layout: Layout
    notices: list[str]
    unanswered_weights: tuple[str, ...]  # columns that look like weights, and were not named
    declined_weights: tuple[str, ...]  # those that the user says are none
    possible_truths: dict[str, Classes]  # the layout's, a code a case

    @property
    def how_read(self) -> str:
        """One line: the truth, the positive class, the models, and how rows were matched."""
        return self.describe()

    def describe(self, problem: str = "", matched_by: str = "") -> str:
        """`how_read` for a file whose rows were matched to a problem's."""
        roles, matches = self.layout.roles, list(self.origin.matches)
        truth = quoted(roles.label) if roles.label else f"the labels of {problem}"
        if len(self.names) > len(self.layout.models):
            key = roles.id or roles.key
            matches.append(f"across models by {quoted(key) if key else 'position'}")
        if problem:
            matches.append(f"to {problem} by {matched_by}")
        return (
            f"Truth: {truth}. Positive class: {quoted(self.layout.target.name)}. "
            f"Model{'s' * (len(self.names) > 1)}: {listed(self.names, most=4)}. "
            f"{f'Weights: {quoted(roles.weight)}. ' if roles.weight else ''}"
            f"{f'Slices: {listed(roles.slices, most=4)}. ' if roles.slices else ''}"
            f"Rows: {f'matched {listing(matches)}' if matches else 'as in the file'}."
        )

    @property
    def is_nameless(self) -> bool:
        """Whether the file holds one model, and does not say what it is called."""
        models = self.layout.models
        return len(models) == 1 and models[0].is_nameless and not self.layout.roles.model_names


def load_with_labels(
    path: Path,
    options: ReadingOptions,
    *,
    filename: str | None = None,
    labels_path: Path | None = None,
    labels_filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[Table, ReadingOptions]:
    table = load_table(path, name=filename, limits=limits, sheet=options.sheet)
    if labels_path is None:
        return tidied(table, options, limits)
    labels = load_table(labels_path, name=labels_filename, limits=limits)
    return join_labels(table, labels, options, limits)


def read_predictions(
    table: Table,
    options: ReadingOptions,
    known: KnownRows | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> PredictionFile:
    """Without `known` rows to take them from, the table must have labels."""
    table, options = tidied(table, options, limits)
    table = without_training_rows(table, options, known)
    layout = find_layout(table, options, known)
    if known and known.weight and not layout.roles.weight and len(layout.roles.weights) == 1:
        # It is read only to be held against the problem's weights.
        roles = replace(layout.roles, weight=layout.roles.weights[0], weights=())
        layout = replace(layout, roles=roles)
    roles, columns = layout.roles, len(layout.models)
    limits.check_models(table.source, columns, columns * len(table))

    rows = _read_rows(table, layout)
    scores = np.empty((columns, len(table)))
    for position, model in enumerate(layout.models):
        scores[position] = read_scores(table, model, layout.target)
    gaps = _find_gaps(table, layout, rows, scores, options.drop_missing)
    cases = find_cases(table, roles, rows, limits)
    limits.check_models(table.source, columns * len(cases.models), scores.size)
    complete = _complete_cases(table, rows, cases, gaps, options.drop_missing)

    notices = [*table.notices, *layout.notices]
    if not complete.all():
        notices.append(f"Dropped {counted(int((~complete).sum()), 'row')} with a missing value.")
    kept = cases.rows[:, complete]
    if roles.model_names:
        check_models_agree(table, roles, rows, kept)
    if roles.group:
        notices += two_groups_notices(rows["group"], roles.group)
    unanswered = roles.weights if not roles.weight and (not known or known.takes_weights) else ()
    if unanswered:
        notices.append(weight_offer(unanswered))
    elif roles.weights:
        notices.append(f"{listed(roles.weights)} went unused, and changed no score.")
    if roles.model_names or not complete.all():
        scores = scores[:, kept].reshape(-1, kept.shape[1])
        rows = rows.iloc[kept[0]].reset_index(drop=True)
    return PredictionFile(
        _model_names(layout, cases),
        scores,
        rows,
        replace(table, columns={}).take(kept[0]),
        layout,
        notices,
        unanswered,
        tuple(filter(names.is_weight, map(table.find, [*options.ignore, *options.slice]))),
        {
            column: replace(classes, codes=classes.codes[kept[0]])
            for column, classes in layout.possible_truths.items()
        },
    )


def without_training_rows(table: Table, options: ReadingOptions, known: KnownRows | None) -> Table:
    column = find_roles(table, options, known).split
    if column is None:
        return table
    trained = (read_splits(table, column) == "train").to_numpy()
    if trained.all():
        raise InputError(f"{table.source} has only training rows. Add validation or test rows.")
    if not trained.any():
        return table
    return table.take(~trained).noting(f"Left out {counted(int(trained.sum()), 'training row')}.")


def _read_rows(table: Table, layout: Layout) -> pd.DataFrame:
    rows = pd.DataFrame(index=pd.RangeIndex(len(table)))
    for role in ("id", "index", "fold", "group"):
        if column := getattr(layout.roles, role):
            rows[role] = read_ids(table, column)
    if layout.roles.split:
        rows["split"] = read_splits(table, layout.roles.split)
    if layout.labels:
        rows["label"] = np.where(layout.labels.missing, -1, layout.labels.values).astype(np.int8)
    return rows.assign(**read_row_columns(table, layout.roles))


def _find_gaps(
    table: Table,
    layout: Layout,
    rows: pd.DataFrame,
    scores: NDArray[np.float64],
    drop_missing: bool,
) -> NDArray[np.bool_]:
    """Which rows lack a value. Unless they may be dropped, the first is refused."""
    lacking = [
        (role, getattr(layout.roles, role), rows[role].isna().to_numpy())
        for role in ("id", "fold", "group")
        if role in rows
    ]
    if layout.labels:
        lacking.append(("label", layout.roles.label, layout.labels.missing))
    for model, values in zip(layout.models, scores, strict=True):
        if not (finite := np.isfinite(values)).all():
            what = (
                "score"
                if model.column.casefold() == "score"
                else f"score in {quoted(model.column)}"
            )
            lacking.append((what, model.column, ~finite))

    gaps = np.zeros(len(table), dtype=bool)
    for _, _, where in lacking:
        gaps |= where
    if gaps.any() and not drop_missing:
        row = int(gaps.argmax())
        what, column = next((what, column) for what, column, where in lacking if where[row])
        cell = table.cell(row, column)
        cause = f"{table.where(row, column)}: the {what} is {quoted(cell) if cell else 'missing'}."
        if gaps.all():
            raise InputError(f"{cause} No row is complete: fill them in, or leave that column out.")
        count = counted(int(gaps.sum()), "incomplete row")
        advice = f"Fill it in, or drop {count} with --drop-missing."
        raise Question(f"{cause} {advice}", "drop_missing", cause=cause)
    return gaps


def _complete_cases(
    table: Table, rows: pd.DataFrame, cases: Cases, gaps: NDArray[np.bool_], drop_missing: bool
) -> NDArray[np.bool_]:
    absent = cases.rows < 0
    if absent.any() and not drop_missing:
        model = int(absent.any(axis=1).argmax())
        others = cases.first_rows[absent[model]]
        ids = rows["id"].iloc[others] if "id" in rows else table.lines[others]
        cause = (
            f"{table.where(others[0])}: the model {quoted(cases.models[model])} has no score for "
            f"{listed(ids)}."
        )
        count = counted(int(absent.any(axis=0).sum()), "case")
        advice = f"Add them, or drop {count} with --drop-missing."
        raise Question(f"{cause} {advice}", "drop_missing", cause=cause)
    complete = (absent | gaps[cases.rows]).sum(axis=0) == 0
    if not complete.any():
        raise InputError(f"{table.source} has no rows left once those with a gap are dropped.")
    return complete


def _model_names(layout: Layout, cases: Cases) -> list[str]:
    if not layout.roles.model_names:
        return [model.name for model in layout.models]
    if len(layout.models) == 1:
        return cases.models
    return [f"{name} ({model.name})" for model in layout.models for name in cases.models]
