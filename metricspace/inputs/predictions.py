"""Read checked predictions from a table: the one reader behind files, arrays and uploads."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.cases import Cases, find_cases
from metricspace.inputs.column_order import check_order
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import read_ids, with_own_groups
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.label_file import join_labels
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.outputs import OutputValues
from metricspace.inputs.questions import Question, with_workable_advice
from metricspace.inputs.roles.inference import infer_roles
from metricspace.inputs.roles.labels import Classes
from metricspace.inputs.roles.reading import Output, Reading, Roles
from metricspace.inputs.roles.splits import read_splits
from metricspace.inputs.row_columns import check_models_agree, read_row_columns, two_groups_notices
from metricspace.metrics.labels import are_conventional
from metricspace.metrics.rows import label_type
from metricspace.tasks.conversion import NO_CLASS, Conversion, Mask, count_as_wrong
from metricspace.wording import Caution, counted, listed, listing, quoted

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class ModelInfo:
    name: str
    conversion: Conversion
    output: Output
    details: Mapping[str, Any] = field(default_factory=dict)  # any learner and params
    failed: Mask | None = None  # the cases whose predicted label is missing or is no class


@dataclass(frozen=True, eq=False)
class Predictions:
    models: list[ModelInfo]
    scores: NDArray[np.floating]  # models × cases, or models × classes × cases
    rows: pd.DataFrame  # one per case; any of index, ROW_COLUMNS and the slice columns
    reading: Reading  # its table has no values left, and tells each case's line
    notices: list[str]

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def roles(self) -> Roles:
        return self.reading.roles

    @property
    def origin(self) -> Table:
        return self.reading.table

    @property
    def positive(self) -> str:
        return self.reading.positive

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes of a multiclass problem, and otherwise none."""
        return () if self.positive else self.reading.classes

    @property
    def is_nameless(self) -> bool:
        """Whether the file holds one model, and does not say what it is called."""
        output = self.models[0].output
        is_generic = output.is_nameless or output.columns[0] in self.origin.unnamed
        return len(self.models) == 1 and is_generic and not self.roles.model_names

    @property
    def how_read(self) -> str:
        """One line: the truth, the positive class, the models, and how rows were matched."""
        return self.describe()

    def describe(self, problem: str = "", matched_by: str = "") -> str:
        """Write `how_read` for a file whose rows were matched to a problem's."""
        roles, matches = self.roles, list(self.origin.matches)
        if len(self.models) > len(self.reading.outputs):
            key = roles.id or roles.key
            matches.append(f"across models by {quoted(key) if key else 'position'}")
        if problem:
            matches.append(f"to {problem} by {matched_by}")
        classes = [name for name in self.classes if name != NO_CLASS]
        parts = [
            f"Truth: {quoted(roles.label) if roles.label else f'the labels of {problem}'}",
            f"{len(classes):,} classes: {listed(classes, most=5)}"
            if classes
            else f"Positive class: {quoted(self.positive)}",
            f"Model{'s' * (len(self.models) > 1)}: {listed(self.names, most=4)}",
            roles.group and not problem and f"Groups: {quoted(roles.group)}",
            roles.weight and f"Weights: {quoted(roles.weight)}",
            roles.slices and f"Slices: {listed(roles.slices, most=4)}",
            f"Rows: {f'matched {listing(matches)}' if matches else 'as in the file'}",
        ]
        return " ".join(f"{part}." for part in parts if part)

    def against(self, labels: NDArray[np.integer]) -> tuple["Predictions", list[str]]:
        """Count failed predictions as wrong and check the columns' order. Also return warnings."""
        classes, scores = self.reading.classes, self.scores
        for place, model in enumerate(self.models):
            if model.failed is not None:
                scores = scores.copy() if scores is self.scores else scores
                scores[place] = count_as_wrong(scores[place], model.failed, labels, classes)
        outputs = [model.output for model in self.models]
        warnings = check_order(self.origin.source, outputs, scores, classes, labels.astype(np.intp))
        return replace(self, scores=scores), warnings


def load_with_labels(
    path: Path,
    options: ReadingOptions,
    *,
    filename: str | None = None,
    labels_path: Path | None = None,
    labels_filename: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[Table, ReadingOptions]:
    """Load a file, joined to any second file that holds its labels."""
    table = load_table(path, name=filename, limits=limits, sheet=options.sheet)
    if labels_path is None:
        return table, options
    return join_labels(table, load_table(labels_path, name=labels_filename, limits=limits), options)


def read_predictions(
    table: Table,
    options: ReadingOptions,
    known: KnownRows | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Predictions:
    """Infer the roles and read the values. Without `known` rows, the table needs labels."""
    return with_workable_advice(
        lambda tried: predictions_of(infer_roles(table, tried, known, limits), limits), options
    )


def predictions_of(reading: Reading, limits: Limits = DEFAULT_LIMITS) -> Predictions:
    """Read the values of a table whose roles are known, or raise its reading's error."""
    if reading.error:
        raise reading.error
    table, roles, outputs = reading.table, reading.roles, reading.outputs
    cells = len(outputs) * len(table) * (1 if reading.positive else len(reading.classes))
    limits.check_models(table.source, len(outputs), cells)
    rows, values = _read_rows(reading), OutputValues(reading)
    cases = find_cases(table, roles, rows, limits)
    limits.check_models(table.source, len(outputs) * len(cases.models), cells)
    complete, dropped = _complete_cases(reading, rows, values, cases)

    kept = cases.rows if complete.all() else cases.rows[:, complete]
    first = cases.first_rows[complete] if roles.model_names else kept[0]
    if roles.model_names:
        check_models_agree(table, roles, rows, np.where(kept < 0, first, kept))
    models, scores = _convert(reading, values, cases, kept)
    notices = [*_model_notices(models, len(first)), *table.notices, *reading.notices, *dropped]
    if roles.group:
        notices += two_groups_notices(rows["group"], roles.group)
    origin = replace(table, columns={})
    if roles.model_names or not complete.all():
        rows, origin = rows.iloc[first].reset_index(drop=True), origin.take(first)
    truths = {c: Classes(t.names, t.codes[first]) for c, t in reading.possible_truths.items()}
    reading = replace(reading, table=origin, truth=None, possible_truths=truths)
    predictions = Predictions(models, scores, rows, reading, notices)
    if "label" not in rows:
        return predictions
    predictions, warnings = predictions.against(rows["label"].to_numpy())
    return replace(predictions, notices=notices + warnings)


def _read_rows(reading: Reading) -> pd.DataFrame:
    table, roles, truth = reading.table, reading.roles, reading.truth
    columns: dict[str, Any] = {
        role: read_ids(table, column)
        for role in ("id", "index", "fold", "group")
        if (column := getattr(roles, role))
    }
    if roles.group and not reading.options.group and columns["group"].hasnans:
        columns["group"] = with_own_groups(columns["group"])
    if roles.split:
        columns["split"] = read_splits(table, roles.split)
    if truth and reading.positive:
        is_positive = [name == reading.positive for name in truth.names]
        columns["label"] = np.array([*is_positive, -1], dtype=np.int8)[truth.codes]
    elif truth:
        columns["label"] = truth.codes.astype(label_type(truth.names))
    return pd.DataFrame(columns | read_row_columns(table, roles), pd.RangeIndex(len(table)))


def _complete_cases(
    reading: Reading, rows: pd.DataFrame, values: OutputValues, cases: Cases
) -> tuple[Mask, list[str]]:
    """Mark the cases that lack nothing. The others are refused, unless they may be dropped."""
    table, roles, may_drop = reading.table, reading.roles, reading.options.drop_missing
    lacking = [
        (role, getattr(roles, role), np.flatnonzero(rows[role].isna()))
        for role in ("id", "fold", "group")
        if role in rows
    ]
    if "label" in rows:
        lacking.append(("label", roles.label, np.flatnonzero(rows["label"].to_numpy() < 0)))
    unscored: dict[str, set[int]] = defaultdict(set)
    for run, positions in zip(cases.models, cases.rows, strict=True):
        positions = positions[positions >= 0]
        for output in reading.outputs:
            for column, where in values.gaps(values.form(output, positions), positions):
                what = "score" if column.casefold() == "score" else f"score in {quoted(column)}"
                lacking.append((what, column, where))
                unscored[run or output.name].update(where.tolist())
    gaps = np.zeros(len(table), dtype=bool)
    for _, _, where in lacking:
        gaps[where] = True
    # A model that gives only labels is wrong where it has no row.
    absent = (cases.rows < 0) & any(not output.label for output in reading.outputs)
    if not may_drop and gaps.any():
        raise _gap(table, gaps, lacking)
    if not may_drop and absent.any():
        raise _absent_rows(table, rows, cases, absent)
    if not (gaps.any() or absent.any()):
        return np.ones(cases.rows.shape[1], dtype=bool), []
    complete = (absent | (gaps[cases.rows] & (cases.rows >= 0))).sum(axis=0) == 0
    if not complete.any():
        raise InputError(f"{table.source} has no rows left once those with a gap are dropped.")
    notices = [f"Dropped {counted(int((~complete).sum()), 'row')} with a missing value."]
    counts = {name: len(where) for name, where in unscored.items()}
    for run, count in zip(cases.models, absent.sum(axis=1), strict=True):
        counts |= {run: counts.get(run, 0) + int(count)} if count else {}
    if counts and len(reading.outputs) * len(cases.models) > 1:
        each = listing([f"{quoted(name)} on {n:,}" for name, n in list(counts.items())[:8]])
        text = f"Scores were missing for {each}. If those rows are hard, dropping them favours "
        notices.append(Caution(text + "the models that lack them."))
    return complete, notices


def _gap(table: Table, gaps: Mask, lacking: list[tuple[str, Any, Positions]]) -> InputError:
    row = int(gaps.argmax())
    what, column = next((what, column) for what, column, where in lacking if row in where)
    cell = table.cell(row, column)
    cause = f"{table.where(row, column)}: the {what} is {quoted(cell) if cell else 'missing'}."
    if gaps.all():
        return InputError(f"{cause} No row is complete: fill them in, or leave that column out.")
    count = counted(int(gaps.sum()), "incomplete row")
    advice = f"Fill it in, or drop {count} with --drop-missing."
    return Question(f"{cause} {advice}", "drop_missing", cause=cause)


def _absent_rows(table: Table, rows: pd.DataFrame, cases: Cases, absent: Mask) -> Question:
    model = int(absent.any(axis=1).argmax())
    others = cases.first_rows[absent[model]]
    ids = rows["id"].iloc[others] if "id" in rows else table.lines[others]
    cause = (
        f"{table.where(others[0])}: the model {quoted(cases.models[model])} has no score for "
        f"{listed(ids)}."
    )
    count = counted(int(absent.any(axis=0).sum()), "sample")
    advice = f"Add them, or drop {count} with --drop-missing."
    return Question(f"{cause} {advice}", "drop_missing", cause=cause)


def _convert(
    reading: Reading, values: OutputValues, cases: Cases, kept: Positions
) -> tuple[list[ModelInfo], NDArray[np.floating]]:
    """Convert every model. The scores are single precision if all of theirs are."""
    models: list[ModelInfo] = []
    count = len(reading.outputs) * len(kept)
    scores: NDArray[np.floating] = np.empty(0)
    for output in reading.outputs:
        for run, details, rows in zip(cases.models, cases.details, kept, strict=True):
            form = values.form(output, rows)
            conversion, own, failed = values.convert(form, rows)
            if count == 1:
                scores = own[None]
            else:
                if not models:
                    scores = np.zeros((count, *own.shape), own.dtype)
                scores = scores.astype(np.result_type(scores, own), copy=False)
                scores[len(models)] = own
            name = run or output.name
            if run and len(reading.outputs) > 1:
                name = f"{run} ({output.name})"
            models.append(
                ModelInfo(name, conversion, form, details, failed if failed.any() else None)
            )
        values.release(output)
    return models, scores


def _model_notices(models: list[ModelInfo], cases: int) -> list[str]:
    """Say what was converted, which predictions failed, and which models were guessed."""
    converted = defaultdict(list)
    for model in models:
        conversion = model.conversion
        is_plain = conversion.scale in ("raw", "probability") and conversion.form == "scores"
        is_one_of_several = (
            conversion.scale == "raw" and conversion.positive and len(conversion.columns) > 1
        )
        is_plain = is_plain and not (conversion.is_complement or is_one_of_several)
        is_plain_label = conversion.form != "scores" and not conversion.positive
        is_zero_or_one = conversion.form == "label" and are_conventional(conversion.classes)
        if not (is_plain or is_plain_label or is_zero_or_one):
            converted[conversion.describe()].append(model.name)
    notices = [f"The output of {listed(names)} is {how}." for how, names in converted.items()]
    failed = [
        f"{quoted(model.name)} on {int(model.failed.sum()):,}"
        for model in models
        if model.failed is not None
    ]
    if failed:
        failed[8:] = [f"{len(failed) - 8:,} more models"] * (len(failed) > 8)
        notices.append(
            Caution(
                "A predicted label that is missing or is not a class counts as wrong: "
                f"{listing(failed)} of {cases:,} rows."
            )
        )
    if guessed := [model.name for model in models if model.conversion.is_guessed]:
        notices.append(
            f"Only the values suggest that {listed(guessed)} came from a model. If a column is a "
            "feature, leave it out with --ignore."
        )
    return notices
