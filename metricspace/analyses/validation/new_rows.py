"""New labelled rows with a rule's scores on them: from arrays, a file or stored problems."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.analyses.from_arrays import slice_column
from metricspace.analyses.rules import Rule
from metricspace.errors import InputError
from metricspace.inputs.arrays import sample_weights, true_classes
from metricspace.inputs.class_spelling import ClassIndex
from metricspace.inputs.containers import named_columns, require_same_order
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import ModelInfo, Predictions, read_predictions
from metricspace.inputs.roles.inference import infer_roles
from metricspace.metrics.labels import are_conventional, class_key, polarity
from metricspace.metrics.multiclass.kinds import Scores, kind_of
from metricspace.metrics.rows import SLICE_PREFIX, Rows
from metricspace.problems.problem_data import ProblemData
from metricspace.wording import Caution, counted, listed, quoted


@dataclass(frozen=True, eq=False)
class NewRows:
    rows: Rows  # its columns are those to slice by
    scores: Scores  # as `Rule.scores` gives them
    periods: pd.Series | None = None
    notices: list[str] = field(default_factory=list)
    how_read: str = ""


def from_arrays(
    rule: Rule,
    y_true: Any,
    output: Any,
    periods: Any,
    groups: Any,
    weights: Any,
    columns: Any,
    estimator: Callable[[Any], Scores] | None = None,
) -> NewRows:
    """Apply a rule to its model's own output, or to the scores of an `estimator` for features.

    `periods` may be the name of one of `columns`.
    """
    slices = named_columns(columns)
    if isinstance(periods, str):
        if periods not in slices:
            raise InputError(f"periods is {quoted(periods)}, and columns has no such column.")
        periods = slices.pop(periods)
    require_same_order([y_true, output, periods, groups, weights, slices])
    truth = true_classes(y_true)
    targets = _targets(rule, truth.names, truth.codes)
    scores, count = estimator(output) if estimator else rule.scores(output, targets), len(targets)
    if scores.shape[-1] != count:
        raise InputError(f"y_true has {count:,} rows and y_score has {scores.shape[-1]:,}.")
    if groups is not None:
        groups = pd.factorize(slice_column("groups", groups, count))[0]
        if groups.min() < 0:
            raise InputError(f"The group at position {groups.argmin()} is missing.")
    rows = Rows(targets, groups, weights=sample_weights(weights, count), classes=rule.classes)
    kept = pd.DataFrame({name: slice_column(name, each, count) for name, each in slices.items()})
    periods = None if periods is None else slice_column("periods", periods, count)
    return NewRows(rows.with_columns(kept), scores, periods)


def from_table(
    rule: Rule,
    table: Table,
    options: ReadingOptions,
    period: str = "",
    limits: Limits = DEFAULT_LIMITS,
) -> NewRows:
    """Read a file of labels and predictions, in which the rule's models go by name."""
    if options.threshold is not None or options.prevalence is not None:
        raise InputError("A rule is validated as it is, with no other threshold or prevalence.")
    period = period and table.find(period)
    file = _read(rule, table, _options_for(rule, table, options, period), limits)
    if bool(file.classes) != bool(rule.classes):
        raise InputError(f"The rule is {_task(rule.classes)}, and {table.source} is not.")
    frame = file.rows.assign(split=file.rows.get("split", "test"))
    notices: list[str] = [notice for notice in file.notices if isinstance(notice, Caution)]
    remarks = [notice for notice in file.notices if not isinstance(notice, Caution)]
    is_new = (frame["split"] == "test").to_numpy() | (frame["split"] != "test").all()
    if not is_new.all():
        notices.append(f"Left out {counted(int((~is_new).sum()), 'validation row')}.")
    frame = frame[is_new].assign(split="test").drop(columns="fold", errors="ignore")
    outputs = {}
    for model in _models(rule):
        place = _find_model(rule, model, file.models, table.source)
        outputs[model.model] = file.scores[place][..., is_new]
    rows, scores = _apply(rule, Rows.from_frame(frame, "test", file.classes), outputs)
    columns = {name: frame[SLICE_PREFIX + name] for name in file.roles.slices}
    periods = columns.pop(period).reset_index(drop=True) if period else None
    rows = rows.with_columns(pd.DataFrame(columns))
    return NewRows(rows, scores, periods, notices, " ".join([file.how_read, *remarks]))


def from_problems(rule: Rule, problems: Sequence[ProblemData], period: str = "") -> NewRows:
    """Join the problems' test rows. Without a period column, each of several is a period."""
    parts = [_of_problem(rule, data) for data in problems]
    rows, names = [each[0] for each in parts], [data.problem.name for data in problems]
    periods = None
    if period:
        for name, own in zip(names, rows, strict=True):
            if own.columns is None or period not in own.columns:
                raise InputError(f"“{name}” has no column {quoted(period)}.")
        periods = pd.concat([own.columns[period] for own in rows], ignore_index=True)  # type: ignore[index]
    elif len(parts) > 1:
        codes = np.arange(len(rows)).repeat(list(map(len, rows)))
        periods = pd.Series(pd.Categorical.from_codes(codes, pd.Index(names), ordered=True))
    scores = np.concatenate([each[1] for each in parts], axis=-1)
    return NewRows(_joined(rows), scores, periods, how_read=f"The test rows of {listed(names)}.")


def _of_problem(rule: Rule, data: ProblemData) -> tuple[Rows, Scores]:
    data.require_rows()
    problem, outputs = data.problem, {}
    if bool(problem.classes) != bool(rule.classes):
        raise InputError(f"The rule is {_task(rule.classes)}, and “{problem.name}” is not.")
    positives = rule.positive or "1", problem.positive or "1"
    if (
        not rule.classes
        and len(set(map(class_key, positives))) > 1
        and not all(map(polarity, positives))
    ):
        raise InputError(
            f"The rule's positive class is {quoted(rule.positive)}, and that of "
            f"“{problem.name}” is {quoted(problem.positive)}."
        )
    names = data.table.models.query("has_predictions")["name"]
    originals = names[data.table.models.loc[names.index, "parent"] == ""]
    for model in _models(rule):
        matches = names.index[names == model.model]
        if matches.empty and not len(originals) == len(rule.inputs) == 1:
            raise InputError(
                f"“{problem.name}” has no predictions of {quoted(model.model)}. "
                f"Its models are {listed(names)}."
            )
        outputs[model.model] = data.predictions[[*matches, *originals.index][0]]["test"]
    return _apply(rule, data.rows["test"], outputs)


def _joined(parts: Sequence[Rows]) -> Rows:
    """Put several problems' rows end to end. No group reaches from one to another."""
    groups = weights = None
    if any(each.groups is not None for each in parts):
        starts = np.cumsum([0, *map(len, parts[:-1])])
        groups = np.concatenate([start + x.units for start, x in zip(starts, parts, strict=True)])
    if any(each.weights is not None for each in parts):
        weights = np.concatenate([each.relative_weights for each in parts])
    targets = np.concatenate([each.targets for each in parts])
    return Rows(targets, groups, weights=weights, classes=parts[0].classes)


def _models(rule: Rule) -> list[Rule]:
    """List the rules of the single models that a rule takes its input from."""
    return [model for member in rule.members for model in _models(member)] or [rule]


def _options_for(rule: Rule, table: Table, options: ReadingOptions, period: str) -> ReadingOptions:
    """Tell the reader what the rule knows: the classes, and its models' columns."""
    models, known = _models(rule), dict[str, Any]()
    columns = [column for model in models for column in model.conversion.columns]
    if columns and set(columns) <= set(table.names) and not options.score:
        known["score"] = columns
    if options.positive is None and not options.classes:
        conversion = models[0].conversion
        classes = rule.classes or conversion.classes
        is_complete = len(conversion.column_classes) == len(classes)
        known["positive"] = rule.positive or None
        if rule.classes or len(conversion.column_classes) > 1:
            known["classes"] = conversion.column_classes if is_complete else classes
    return replace(options, slice=(*options.slice, *filter(None, [period])), **known)


def _read(rule: Rule, table: Table, options: ReadingOptions, limits: Limits) -> Predictions:
    """Read predictions. A short period may hold one class only, and then the rule lists both."""
    truth = infer_roles(table, options, limits=limits).truth
    classes = _models(rule)[0].conversion.classes
    if truth and len(truth.names) == 1 and not options.classes and len(classes) > 1:
        options = replace(options, classes=classes)
    return read_predictions(table, options, limits=limits)


def _find_model(rule: Rule, model: Rule, candidates: Sequence[ModelInfo], source: str) -> int:
    """Find a model in a file: by its name, by its columns, or because it is the only one."""
    names, columns = [x.name for x in candidates], [x.conversion.columns for x in candidates]
    if model.model in names:
        place = names.index(model.model)
    elif columns.count(model.conversion.columns) == 1 and len(set(columns)) == len(columns):
        place = columns.index(model.conversion.columns)
    elif len(candidates) == len(rule.inputs) == 1:
        place = 0
    else:
        raise InputError(
            f"{source} has no predictions of {quoted(model.model)}. Its models are "
            f"{listed(names)}. Rename the model's column, or name it with --score."
        )
    was, now = model.conversion, candidates[place].conversion
    if was.form != now.form or (was.is_complement and not now.column_classes):
        was_text, now_text = (each.describe().partition(": ")[0] for each in (was, now))
        raise InputError(f"The rule takes {was_text}, and {source} has {now_text}.")
    return place


def _apply(rule: Rule, rows: Rows, outputs: Mapping[str, Scores]) -> tuple[Rows, Scores]:
    """Give the rule's scores from its models' converted ones, in its own order of the classes."""
    if rule.classes:
        places = _places(rule, rule.classes, rows.classes)
        if len(places) < len(rule.classes):
            raise InputError(f"The rule needs a score for each of {listed(rule.classes)}.")
        rows = replace(rows, targets=places[rows.targets], classes=rule.classes)
        outputs = {name: each[np.argsort(places)] for name, each in outputs.items()}

    def scores_of(own: Rule) -> Scores:
        if own.members:
            return own.average(list(map(scores_of, own.members)))
        scores = outputs[own.model]
        are_others = kind_of(scores) != own.kind if rule.classes else abs(scores - 0.5).max() >= 1
        if are_others and (own.kind == "probability" or rule.classes):
            raise InputError(
                f"The scores of {quoted(own.model)} are on another scale than when its rule was "
                "made. Give the model's output as it was then."
            )
        return scores

    return replace(rows, folds=None), scores_of(rule)


def _targets(rule: Rule, names: Sequence[str], codes: NDArray) -> NDArray:
    """Spell labels as the rule does: whether each is positive, or its place among the classes."""
    if rule.classes:
        return _places(rule, rule.classes, names)[codes]
    known = _models(rule)[0].conversion.classes
    (positive,) = ClassIndex(names).match([rule.positive])
    if positive < 0 and are_conventional(names):  # such as y == "spam"
        return np.array([bool(polarity(name)) for name in names])[codes]
    if positive < 0 or (len(names) > 2 and len(known) <= 2):
        _places(rule, known or [rule.positive], names)
    return codes == positive


def _places(rule: Rule, classes: Sequence[str], names: Sequence[str]) -> NDArray[np.intp]:
    places = np.array(ClassIndex(classes).match(names))
    if unknown := [name for name, place in zip(names, places, strict=True) if place < 0]:
        raise InputError(
            f"The labels hold {listed(unknown)}, and the rule of {quoted(rule.model)} knows "
            f"{listed(classes)}."
        )
    return places


def _task(classes: Sequence[str]) -> str:
    return "multiclass" if classes else "binary"
