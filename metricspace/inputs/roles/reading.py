"""What is known about a table of predictions: each column's role, or why that is unclear."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Literal

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.roles import names
from metricspace.inputs.roles.labels import Classes

SINGLE_ROLES = ("id", "label", "split", "fold", "group", "model", "weight")


@dataclass(frozen=True)
class Roles:
    """The columns that describe the rows."""

    free: tuple[str, ...]  # the columns with no role yet, among which the models' outputs are
    id: str | None = None
    label: str | None = None
    split: str | None = None
    fold: str | None = None
    group: str | None = None
    model: str | None = None
    weight: str | None = None
    index: str | None = None  # row numbers, as pandas and R write them
    slices: tuple[str, ...] = ()  # these may have another role too
    is_id_guessed: bool = False  # from a name such as "PassengerId"
    key: str | None = None  # what pairs the models' rows in a long table without ids
    settings: tuple[str, ...] = ()  # columns that tell a long table's models apart, beside `model`
    repeat: str | None = None  # of repeated cross-validation

    def claiming(self, role: str, column: str | None) -> "Roles":
        return replace(self.without([column]), **{role: column})  # type: ignore[arg-type]

    def without(self, columns: Collection[str | None]) -> "Roles":
        taken = set(columns)
        return replace(self, free=tuple(other for other in self.free if other not in taken))

    @property
    def model_names(self) -> tuple[str, ...]:
        """The columns whose values name the models of a long table."""
        return (self.model, *self.settings) if self.model else self.settings

    @property
    def used(self) -> set[str]:
        single = (getattr(self, role) for role in (*SINGLE_ROLES, "index", "key", "repeat"))
        return {*filter(None, single), *self.slices, *self.settings}


class Tier(IntEnum):
    """The evidence for a candidate, strongest first. A column that the user names outranks all."""

    NAME_AND_VALUES = 1
    VALUES = 2
    NAME = 3
    NOTHING = 4


@dataclass(frozen=True)
class Output:
    """The columns of one model: scores, a predicted label, or a label and its confidence."""

    name: str
    tier: Tier
    scores: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()  # of each column of scores; empty for the positive class's alone
    label: str = ""
    aliases: Mapping[str, str] = field(default_factory=dict)  # codes in `label`, and their classes
    are_logits: bool = False
    # How the columns got their classes: by name, by numbers that the labels share, or in order.
    order: Literal["named", "numbered", "assumed"] = "named"
    is_guessed: bool = False
    spare: tuple[str, ...] = ()  # columns that belong to it, and add nothing
    # In a long table, the predicted labels of the models that leave `scores` empty.
    fallback: "Output | None" = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.label, *self.scores) if self.label else self.scores

    @property
    def is_single_score(self) -> bool:
        return len(self.scores) == 1 and not self.label

    @property
    def is_nameless(self) -> bool:
        """Whether its name, such as "score", says nothing about the model."""
        own = names.owner(self.name)
        return not own or own == "0" or self.name in names.SCORE or self.name in names.MODEL


@dataclass(frozen=True, eq=False)
class Reading:
    """What has been inferred so far. With an `error`, the later fields may be empty."""

    table: Table  # with one value per cell, and without training rows
    options: ReadingOptions
    known: KnownRows | None
    roles: Roles
    truth: Classes | None = None  # None without a label column
    classes: tuple[str, ...] = ()
    positive: str = ""  # empty for multiclass
    outputs: tuple[Output, ...] = ()
    notices: tuple[str, ...] = ()
    error: InputError | None = None  # a Question, if an option would settle it
    # Without a label, the columns that would be the label if the file were read alone.
    possible_truths: Mapping[str, Classes] = field(default_factory=dict)

    @property
    def is_multiclass(self) -> bool:
        return not self.positive and len(self.classes) > 2

    @property
    def named_scores(self) -> list[str]:
        """The columns that the user named as models' outputs."""
        return list(dict.fromkeys(map(self.table.find, self.options.score)))

    @cached_property
    def output_columns(self) -> set[str]:
        outputs = [*self.outputs, *filter(None, (each.fallback for each in self.outputs))]
        return {column for each in outputs for column in each.columns}

    def noting(self, *notices: str) -> "Reading":
        return replace(self, notices=(*self.notices, *notices))

    def with_error(self, error: InputError | None) -> "Reading":
        return replace(self, error=error)
