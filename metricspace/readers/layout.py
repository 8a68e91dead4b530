"""How a prediction file is understood: every column's role, and the positive class."""

from dataclasses import dataclass

import numpy as np

from metricspace.metrics.labels import polarity
from metricspace.readers import names
from metricspace.readers.class_columns import ClassColumns, Target, find_class_columns
from metricspace.readers.known_rows import KnownRows
from metricspace.readers.labels import Classes, Labels, label_rows, read_classes
from metricspace.readers.model_columns import (
    ModelColumn,
    conversion_notice,
    find_model_columns,
)
from metricspace.readers.options import ReadingOptions
from metricspace.readers.roles import SINGLE_ROLES, Roles, find_roles, with_label
from metricspace.readers.table import Table
from metricspace.wording import listed, quoted

_NO_ROWS = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Layout:
    roles: Roles
    labels: Labels | None
    target: Target
    models: list[ModelColumn]


def find_layout(table: Table, options: ReadingOptions, known: KnownRows | None = None) -> Layout:
    roles = with_label(table, find_roles(table, options, known), options, known)
    labels, target = find_target(table, roles, options, known)
    return Layout(roles, labels, target, find_model_columns(table, roles, options, target))


def find_target(
    table: Table, roles: Roles, options: ReadingOptions, known: KnownRows | None
) -> tuple[Labels | None, Target]:
    candidates = [*dict.fromkeys(map(table.find, options.score)), *roles.free]
    if roles.label is None:
        positive = known.positive if known else "1"
        side = polarity(positive)
        # Of classes with names, only the positive one is known.
        classes = Classes(("", positive) if side is None else ("0", "1"), _NO_ROWS)
        columns = find_class_columns(table, candidates, classes)
        return None, Target(classes, int(side is not False), columns)

    classes = read_classes(table, roles.label)
    columns = find_class_columns(table, candidates, classes)
    told = options.positive or _implied_positive(table, classes, columns, options, known)
    labels = label_rows(table, roles.label, classes, told)
    return labels, Target(classes, classes.names.index(labels.positive), columns)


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


def layout_notices(table: Table, layout: Layout, known: KnownRows | None) -> list[str]:
    roles = layout.roles
    notices = [conversion_notice(model, layout.target) for model in layout.models]
    notices += layout.labels.notices if layout.labels else ()
    used = {getattr(roles, role) for role in SINGLE_ROLES} | {roles.index, *roles.weights}
    used.update(column for model in layout.models for column in (model.column, *model.companions))
    used.update(known.features if known else ())
    if unused := [column for column in table.names if column not in used]:
        verb = "column {} was" if len(unused) == 1 else "columns {} were"
        notices.append(f"The {verb.format(listed(unused, most=30))} not used.")
    for column in unused:
        if column in names.SUBJECT and not roles.group and table.text(column).duplicated().any():
            notices.append(
                f"{quoted(column)} repeats. If such rows belong together, name it with --group, "
                "or intervals will be too narrow."
            )
    return [notice for notice in notices if notice]
