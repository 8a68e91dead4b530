"""How a prediction file is understood: every column's role, and the positive class."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import OtherProblemError, Question
from metricspace.inputs.roles.class_columns import ClassColumns, Target, find_class_columns
from metricspace.inputs.roles.evidence import FEW_CLASSES, Evidence
from metricspace.inputs.roles.labels import Classes, Labels, find_classes, label_rows, read_classes
from metricspace.inputs.roles.model_columns import (
    ModelColumn,
    conversion_notice,
    find_model_columns,
)
from metricspace.inputs.roles.multiclass.layout import ClassLayout, find_class_layout
from metricspace.inputs.roles.roles import Roles, find_roles, with_label
from metricspace.inputs.roles.stacking import refuse_unpaired_runs, with_stacks
from metricspace.inputs.roles.truth import check_confidences, check_truth, possible_truths
from metricspace.inputs.roles.unused import unused_notices
from metricspace.metrics.labels import polarity
from metricspace.wording import quoted

_NO_ROWS = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Layout:
    roles: Roles
    labels: Labels | None
    target: Target
    models: list[ModelColumn]
    notices: list[str]
    # Without a label, the columns that would be one if the file were read alone.
    possible_truths: dict[str, Classes]

    @property
    def targets(self) -> NDArray[np.int8] | None:
        """1 or 0 a row, and -1 for a gap. None without a label column."""
        if self.labels is None:
            return None
        return np.where(self.labels.missing, -1, self.labels.values).astype(np.int8)


def find_layout(
    table: Table, options: ReadingOptions, known: KnownRows | None = None
) -> Layout | ClassLayout:
    """Read two classes, or one against the rest. Where that leaves a question, try many."""
    roles = find_roles(table, options, known)
    has_positive = bool(options.positive or (known and not known.classes))
    if known and known.classes and options.positive:
        raise OtherProblemError(f"{known.name} has many classes, and none is the positive one.")
    if has_positive:
        if options.classes:
            raise InputError("A list of classes is for scoring them all, with no positive one.")
        return _two_class_layout(table, roles, options, known)
    is_many = known or options.classes or _is_plainly_many(table, roles, options)
    if is_many and (found := find_class_layout(table, roles, options, known)):
        return found
    if known:
        raise InputError(f"{table.source}: {quoted(roles.label)} has too many values for a label.")
    try:
        return _two_class_layout(table, roles, options, known)
    except Question:
        if found := find_class_layout(table, roles, options):
            return found
        raise


def _is_plainly_many(table: Table, roles: Roles, options: ReadingOptions) -> bool:
    """Whether the label has so many classes that a search for two would only cost time."""
    if len(roles.free) <= FEW_CLASSES:
        return False
    try:
        label = with_label(table, roles, options).label
    except InputError:
        return False
    found = find_classes(table, label) if label else None
    return found is not None and len(found.names) > FEW_CLASSES


def _two_class_layout(
    table: Table, roles: Roles, options: ReadingOptions, known: KnownRows | None
) -> Layout:
    roles = with_label(table, roles, options, known)
    evidence = Evidence(table, read_classes(table, roles.label) if roles.label else None)
    roles, doubts = with_stacks(evidence, roles, options)
    roles, labels, target = find_target(evidence, roles, options, known)
    models = find_model_columns(evidence, roles, options, target)
    if labels and not options.label and roles.label not in table.borrowed:
        doubts += check_truth(evidence, roles, models, target)
    refuse_unpaired_runs(evidence, roles)
    if not options.score:
        doubts += check_confidences(evidence, models, target)
    notices = [
        *filter(None, (conversion_notice(model, target) for model in models)),
        *(labels.notices if labels else ()),
        *doubts,
        *unused_notices(evidence, roles, models, target, options, known.features if known else ()),
    ]
    truths = {} if labels else possible_truths(evidence, roles, models, target)
    return Layout(roles, labels, target, models, notices, truths)


def find_target(
    evidence: Evidence, roles: Roles, options: ReadingOptions, known: KnownRows | None
) -> tuple[Roles, Labels | None, Target]:
    """The positive class and the classes' columns, of which one may be named like a weight."""
    table, classes = evidence.table, evidence.truth
    if classes is None:
        positive = known.positive if known else "1"
        side = polarity(positive)
        # Of classes with names, only the positive one is known.
        classes = Classes(("", positive) if side is None else ("0", "1"), _NO_ROWS)
    told = dict.fromkeys(map(table.find, options.score))
    columns = find_class_columns(evidence, [*told, *roles.free, *roles.weights], classes)
    freed = [c for each in columns for c in each.columns if c in roles.weights]
    weights = tuple(column for column in roles.weights if column not in freed)
    roles = replace(roles, free=(*roles.free, *freed), weights=weights)
    if roles.label is None:
        return roles, None, Target(classes, int(side is not False), columns)
    chosen = options.positive or _implied_positive(table, classes, columns, options, known)
    labels = label_rows(table, roles.label, classes, chosen)
    return roles, labels, Target(classes, classes.names.index(labels.positive), columns)


def _implied_positive(
    table: Table,
    classes: Classes,
    class_columns: list[ClassColumns],
    options: ReadingOptions,
    known: KnownRows | None,
) -> str | None:
    """The problem's positive class; or the only class that the scores are named after."""
    if known and classes.find(known.positive) is not None:
        return known.positive
    told = set(map(table.find, options.score))
    named = {
        code
        for each in class_columns
        for code, column in each.by_class.items()
        if column in told or not told
    }
    is_clear = len(named) == 1 and len(classes.names) == 2 and not classes.are_conventional
    return classes.names[named.pop()] if is_clear else None
