"""A table in, checked predictions out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.cases import Cases, find_cases
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import read_ids
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.label_file import join_labels
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import Question
from metricspace.inputs.roles.labels import Classes
from metricspace.inputs.roles.layout import Layout, find_layout
from metricspace.inputs.roles.model_columns import read_scores
from metricspace.inputs.roles.multiclass.layout import ClassLayout
from metricspace.inputs.roles.multiclass.values import ClassValues
from metricspace.inputs.roles.roles import find_roles
from metricspace.inputs.roles.row_columns import (
    check_models_agree,
    read_row_columns,
    two_groups_notices,
    weight_offer,
)
from metricspace.inputs.roles.splits import read_splits
from metricspace.inputs.roles.tidying import tidied
from metricspace.metrics.rows import in_rows
from metricspace.wording import counted, listed, listing, quoted


@dataclass(frozen=True, eq=False)
class PredictionFile:
    names: list[str]
    scores: NDArray[np.floating]  # models × cases, or models × classes × cases
    rows: pd.DataFrame  # a case a row; any of index, ROW_COLUMNS and the slice columns
    origin: Table  # without its values; it tells each case's line
    layout: Layout | ClassLayout
    notices: list[str]
    possible_truths: dict[str, Classes]  # the layout's, a code a case

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes, if there are many and none is the positive one."""
        return self.layout.classes if isinstance(self.layout, ClassLayout) else ()

    @property
    def positive(self) -> str:
        return self.layout.target.name if isinstance(self.layout, Layout) else ""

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
        about = f"Positive class: {quoted(self.positive)}"
        if self.classes:
            about = f"{len(self.classes):,} classes: {listed(self.classes, most=5)}"
        return (
            f"Truth: {truth}. {about}. "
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
    cells = columns * len(table) * (len(layout.classes) if isinstance(layout, ClassLayout) else 1)
    limits.check_models(table.source, columns, cells)

    rows = _read_rows(table, layout)
    values = (
        ClassValues(table, layout) if isinstance(layout, ClassLayout) else _Scores(table, layout)
    )
    gaps = _find_gaps(table, layout, rows, values.gaps(), options.drop_missing)
    cases = find_cases(table, roles, rows, limits)
    limits.check_models(table.source, columns * len(cases.models), cells)
    complete = _complete_cases(table, rows, cases, gaps, options.drop_missing)

    notices = [*table.notices, *layout.notices]
    if not complete.all():
        notices.append(f"Dropped {counted(int((~complete).sum()), 'row')} with a missing value.")
    kept = cases.rows[:, complete]
    if roles.model_names:
        check_models_agree(table, roles, rows, kept)
    if roles.group:
        notices += two_groups_notices(rows["group"], roles.group)
    if roles.weights and not roles.weight and not known:
        notices.append(weight_offer(roles.weights))
    elif roles.weights:
        notices.append(f"{listed(roles.weights)} went unused, and changed no score.")
    if roles.model_names or not complete.all():
        rows = rows.iloc[kept[0]].reset_index(drop=True)
    model_names = _model_names(layout, cases)
    scores, conversions = values.by_model(model_names, kept)
    truths = layout.possible_truths if isinstance(layout, Layout) else {}
    return PredictionFile(
        model_names,
        scores,
        rows,
        replace(table, columns={}).take(kept[0]),
        layout,
        conversions + notices,
        {
            column: replace(classes, codes=classes.codes[kept[0]])
            for column, classes in truths.items()
        },
    )


class _Scores:
    """Each model's score for the positive class, on every row of the table."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self.models, self.scores = layout.models, np.empty((len(layout.models), len(table)))
        for position, model in enumerate(layout.models):
            self.scores[position] = read_scores(table, model, layout.target)

    def gaps(self) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        for model, values in zip(self.models, self.scores, strict=True):
            if not (finite := np.isfinite(values)).all():
                yield model.column, ~finite

    def by_model(self, names: list[str], kept: NDArray[np.intp]) -> tuple[NDArray, list[str]]:
        return in_rows(self.scores, kept.ravel()).reshape(len(names), -1), []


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


def _read_rows(table: Table, layout: Layout | ClassLayout) -> pd.DataFrame:
    rows = pd.DataFrame(index=pd.RangeIndex(len(table)))
    for role in ("id", "index", "fold", "group"):
        if column := getattr(layout.roles, role):
            rows[role] = read_ids(table, column)
    if layout.roles.split:
        rows["split"] = read_splits(table, layout.roles.split)
    if (targets := layout.targets) is not None:
        rows["label"] = targets
    return rows.assign(**read_row_columns(table, layout.roles))


def _find_gaps(
    table: Table,
    layout: Layout | ClassLayout,
    rows: pd.DataFrame,
    unscored: Iterable[tuple[str, NDArray[np.bool_]]],
    drop_missing: bool,
) -> NDArray[np.bool_]:
    """Which rows lack a value. Unless they may be dropped, the first is refused."""
    lacking = [
        (role, getattr(layout.roles, role), rows[role].isna().to_numpy())
        for role in ("id", "fold", "group")
        if role in rows
    ]
    if "label" in rows:
        lacking.append(("label", layout.roles.label, rows["label"].to_numpy() < 0))
    for column, where in unscored:
        what = "score" if column.casefold() == "score" else f"score in {quoted(column)}"
        lacking.append((what, column, where))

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


def _model_names(layout: Layout | ClassLayout, cases: Cases) -> list[str]:
    own = [model.name for model in layout.models]
    if isinstance(layout, ClassLayout) and len(set(own)) < len(own):
        own = [model.title or model.name for model in layout.models]
        own = own if len(set(own)) == len(own) else [model.columns[0] for model in layout.models]
    if not layout.roles.model_names:
        return own
    if len(layout.models) == 1:
        return cases.models
    return [f"{name} ({each})" for each in own for name in cases.models]
