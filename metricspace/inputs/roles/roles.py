"""Which columns describe the cases: their ids, labels, splits, folds and groups."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import is_unique, positions_in, read_ids
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import NoLabelsError, Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.evidence import FEW_CLASSES
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.roles.labels import Classes, find_classes
from metricspace.inputs.roles.splits import names_splits
from metricspace.wording import listed, quoted

SINGLE_ROLES = ("id", "label", "split", "fold", "group", "model", "weight")
_SLICE_VALUES = 20
_FOLD_NAME = r"(?i)(fold|resample|bootstrap)[ _-]?\d+"


@dataclass(frozen=True)
class Roles:
    free: tuple[str, ...]  # the columns with no role yet, among which the scores are
    id: str | None = None
    label: str | None = None
    split: str | None = None
    fold: str | None = None
    group: str | None = None
    model: str | None = None
    index: str | None = None  # row numbers, as pandas and R write them
    weight: str | None = None
    weights: tuple[str, ...] = ()  # columns that only look like weights
    slices: tuple[str, ...] = ()  # these may have another role too
    is_id_guessed: bool = False  # from a name such as "PassengerId"
    key: str | None = None  # what pairs the models' rows in a long table without ids
    settings: tuple[str, ...] = ()  # columns that tell a long table's models apart, beside `model`

    def claiming(self, role: str, column: str | None) -> "Roles":
        return replace(self.without([column]), **{role: column})  # type: ignore[arg-type]

    def without(self, columns: Collection[str | None]) -> "Roles":
        return replace(self, free=tuple(other for other in self.free if other not in columns))

    @property
    def model_names(self) -> tuple[str, ...]:
        """The columns whose values name the models of a long table."""
        return (self.model, *self.settings) if self.model else self.settings


def find_roles(table: Table, options: ReadingOptions, known: KnownRows | None = None) -> Roles:
    """Every role but the label's and the scores': first as told, then by name."""
    roles = _as_told(table, options, known)
    slices = tuple(dict.fromkeys(map(table.find, options.slice)))
    if roles.label in slices:
        raise InputError(f"{table.source}: {quoted(roles.label)} is the label, so it is no slice.")
    if known and not roles.weight and known.weight in roles.free:
        roles = roles.claiming("weight", known.weight)
    settled = [
        c for c in (known.settled if known else ()) if not (c in names.LABEL or c in names.SCORE)
    ]
    for role, column in _by_name(table, roles.free):
        # A slice called "group" or "model" is no more than that, unless it has too many values.
        if column in (*slices, *settled) and (
            role == "model" or (role == "group" and table.text(column).nunique() <= _SLICE_VALUES)
        ):
            continue
        if getattr(roles, role) is None and column in roles.free:
            roles = roles.claiming(role, column)
    roles = replace(roles.without([*slices, *settled]), slices=slices)
    if not roles.id and (guess := _guess_id(table, roles, known)):
        roles = replace(roles.claiming("id", guess), is_id_guessed=True)
    weights = tuple(column for column in roles.free if names.is_weight(column))
    return replace(roles.without(weights), weights=weights)


def with_label(
    table: Table, roles: Roles, options: ReadingOptions, known: KnownRows | None = None
) -> Roles:
    """Only a file that joins a known problem may do without a label."""
    if roles.label:
        return roles
    free = [column for column in roles.free if column in table.borrowed or not table.borrowed]
    named = [c for c in free if c in names.LABEL and not kind_of(table, c).is_fractional]
    named = [column for column in named if not _is_a_class(table, column, named)]
    candidates = _distinct(table, named or _unnamed_labels(table, free, roles, options, known))
    if len(candidates) == 1:
        return roles.claiming("label", candidates[0])
    if candidates:
        raise Question(
            f"{table.source}: the label could be any of {listed(candidates)}. "
            "Name the column of true classes with --label.",
            "label",
            candidates,
        )
    if known is None:
        raise NoLabelsError(
            f"{table.source} has no label column among {listed(table.names)}. Name the column "
            "of true classes with --label, or a file that holds them with --labels.",
            "label",
            free,
        )
    return roles


def says_output(column: str) -> bool:
    """Whether the name marks the column as a model's output, and so not as the truth."""
    return (
        column in names.SCORE
        or names.says_predicted(column)
        or names.PROBABILITY_WORD.occur_in(column)
        or names.mentions_learner(column)
    )


def _is_a_class(table: Table, column: str, labels: list[str]) -> bool:
    """Whether it is named after another column's class, as "Y" is beside a label of letters."""
    found = (find_classes(table, other) for other in labels if other != column)
    return any(each and len(each.names) > FEW_CLASSES and column in each.names for each in found)


def _as_told(table: Table, options: ReadingOptions, known: KnownRows | None) -> Roles:
    told = {role: table.find(name) for role in SINGLE_ROLES if (name := getattr(options, role))}
    if told.get("id") == told.get("group"):
        told.pop("id", None)  # ids that repeat name groups, not rows
    taken = [*told.values(), *{table.find(name): None for name in options.score}]
    if twice := [column for column in taken if taken.count(column) > 1]:
        raise InputError(f"{table.source}: {quoted(twice[0])} cannot have two roles.")
    set_aside = {*taken, *map(table.find, options.ignore)}
    if known:
        features = [column for column in known.features if column in table.columns]
        set_aside.update(c for c in features if len(features) > 1 or not names.is_recognised(c))
    return Roles(tuple(c for c in table.names if c not in set_aside), **told)  # type: ignore[arg-type]


def _by_name(table: Table, free: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each role's candidates, the likelier first."""
    by_role = (
        ("id", names.ID),
        ("id", names.SUBJECT),
        ("fold", names.FOLD),
        ("group", names.GROUP),
        ("model", names.MODEL),
        ("index", names.INDEX),
        ("split", names.SPLIT),
    )
    for role, recognised in by_role:
        for column in (column for column in free if column in recognised):
            kind = kind_of(table, column)
            if kind.is_fractional or kind is Kind.EMPTY:
                continue
            if role == "id" and kind is Kind.TEXT and _names_folds(table, column):
                yield "fold", column
            elif role != "split" or names_splits(table, column):
                yield role, column
            elif kind in (Kind.WHOLE, Kind.BINARY):
                yield "fold", column

    first = table.names[0]
    levels = list(takewhile(table.unnamed.__contains__, table.names))
    if 1 < len(levels) < len(table.names):  # of a MultiIndex, the finest level numbers the rows
        first = max(levels, key=lambda level: table.text(level).nunique())
    if first in free and first in table.unnamed and _counts_rows(table, first):
        yield "id" if len(table.unnamed) == len(table.names) else "index", first


def _names_folds(table: Table, column: str) -> bool:
    """Such as "Fold1", which tidymodels keeps in a column called "id"."""
    return bool(table.text(column)[:1000].str.fullmatch(_FOLD_NAME).all())


def _guess_id(table: Table, roles: Roles, known: KnownRows | None) -> str | None:
    """A column without repeats that is named like an id, or that holds the problem's ids."""
    if len(roles.free) < 2:
        return None
    for column in roles.free:
        is_hinted = names.hints_at_id(column)
        if not (is_hinted or known) or names.is_recognised(column) or names.has_score_word(column):
            continue
        if kind_of(table, column) in (Kind.WHOLE, Kind.TEXT) and is_unique(table, column):
            if is_hinted:
                return column
            if known and positions_in(known.rows["id"], read_ids(table, column)).min() >= 0:
                return column
    return None


def _counts_rows(table: Table, column: str) -> bool:
    if len(table.names) == 1 or kind_of(table, column) not in (Kind.WHOLE, Kind.TEXT):
        return False
    # Beside named columns it is an index even if it repeats, as it does after pandas.concat.
    return len(table.unnamed) < len(table.names) or table.text(column).nunique() > len(table) / 2


def _unnamed_labels(
    table: Table, free: list[str], roles: Roles, options: ReadingOptions, known: KnownRows | None
) -> list[str]:
    """The columns that hold a few classes, and that no name marks as something else."""
    if known and not table.borrowed:
        is_needed_for_scores = len(roles.free) == 1 and not options.score
        if is_needed_for_scores or not known.is_uploaded:
            return []
    found: dict[str, Classes] = {}
    for column in free:
        if says_output(column) or names.RUN_WORD.occur_in(column):
            continue
        is_possible = not kind_of(table, column).is_fractional
        classes = find_classes(table, column, FEW_CLASSES) if is_possible else None
        if classes and 0 < len(classes.names) <= max(2, len(table) // 3):
            found[column] = classes
    varied = {column: classes for column, classes in found.items() if len(classes.names) > 1}
    positive = options.positive or (known.positive if known else None)
    fitting = [
        c for c, classes in varied.items() if positive and classes.find(positive) is not None
    ]
    if fitting or (known and not table.borrowed):
        return fitting or [column for column, classes in varied.items() if classes.are_conventional]
    return list(varied or found)


def _distinct(table: Table, columns: list[str]) -> list[str]:
    """Leaves out copies, and columns with too many values, unless that leaves none."""
    if len(columns) < 2:
        return columns
    kept: dict[str, Classes] = {}
    for column in columns:
        classes = find_classes(table, column, FEW_CLASSES)
        if classes and classes.names and not any(_same(classes, c) for c in kept.values()):
            kept[column] = classes
    return list(kept) or columns


def _same(first: Classes, second: Classes) -> bool:
    alike = [second.find(name) for name in first.names] == list(range(len(second.names)))
    return alike and np.array_equal(first.codes, second.codes)
