"""Which columns hold models' scores, and how each becomes a score for the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from metricspace.readers import names
from metricspace.readers.class_columns import ClassColumns, Target, add_up_to_one
from metricspace.readers.kinds import Kind, kind_of, sample_numbers
from metricspace.readers.options import ReadingOptions
from metricspace.readers.predicted_class import (
    follows_from,
    holds_classes,
    is_confidence,
    predicts_positive,
)
from metricspace.readers.questions import Question
from metricspace.readers.roles import Roles
from metricspace.readers.table import Table
from metricspace.wording import listed, quoted

# What a column holds: the score itself, the probability of the other class, the confidence in
# the predicted class, or only the predicted class.
Holds = Literal["score", "complement", "confidence", "class"]


@dataclass(frozen=True)
class ModelColumn:
    column: str
    name: str
    holds: Holds = "score"
    is_nameless: bool = False  # "score" says nothing about the model
    companions: tuple[str, ...] = ()  # the other classes' columns, or the predicted class


def find_model_columns(
    table: Table, roles: Roles, options: ReadingOptions, target: Target
) -> list[ModelColumn]:
    free = [column for column in roles.free if column not in table.borrowed]
    told = list(dict.fromkeys(map(table.find, options.score)))
    predicted = [column for column in [*told, *free] if holds_classes(table, column, target)]
    rest = [column for column in free if column not in predicted]
    columns = told or _find_scores(table, rest, target, predicted) or predicted[:1]
    if not columns:
        raise _which_scores(f"{table.source} has no column of scores.", free)
    models = [_describe(table, column, target, predicted) for column in columns]
    if not told and not predicted:
        _refuse_bare_confidence(table, columns)
    if len({model.name for model in models}) < len(models):
        return [replace(model, name=model.column) for model in models]
    return models


def read_scores(table: Table, model: ModelColumn, target: Target) -> NDArray[np.float64]:
    """NaN where a row has no score."""
    if model.holds == "class":
        return predicts_positive(table, model.column, target)
    values = table.numbers(model.column)
    if model.holds == "confidence":
        called = predicts_positive(table, model.companions[0], target)
        return np.where(called == 1, values, _complement(values) + called)  # keeps its gaps
    return _complement(values) if model.holds == "complement" else values


def conversion_notice(model: ModelColumn, target: Target) -> str:
    turned = f"so the score was turned into the probability of {target.name}."
    return {
        "score": "",
        "complement": f"{quoted(model.column)} is the probability of the other class, {turned}",
        "confidence": f"{quoted(model.column)} is the confidence in the predicted class, {turned}",
        "class": f"{quoted(model.column)} holds predicted classes, which were scored as 0 and 1.",
    }[model.holds]


def _complement(values: NDArray[np.float64]) -> NDArray[np.float64]:
    # Rounded, so that 1 − 0.7 ties with 0.3.
    return (1 - values.clip(-1e9, 1e9)).round(15)


def _find_scores(
    table: Table, columns: list[str], target: Target, predicted: list[str]
) -> list[str]:
    """Recognised names first; then names with a telling word; then the values alone."""
    kinds = {column: kind_of(table, column) for column in columns}
    of_classes = {
        own for each in target.class_columns if (own := _own_column(each, target)) in columns
    }
    in_sets = {column for each in target.class_columns for column in each.by_class.values()}
    fractional = [c for c in columns if kinds[c].is_fractional and c not in in_sets]
    recognised = [c for c in columns if c in names.SCORE or c in names.PREDICTION]

    chosen = [
        column
        for column in columns
        if column in of_classes
        or (column in recognised and (column in fractional or kinds[column] is Kind.WHOLE))
    ]
    worded = [column for column in fractional if _has_score_word(column)]
    if not chosen and any(kinds[column] is Kind.PROBABILITY for column in worded):
        chosen = worded
    chosen = chosen or [column for column in recognised if kinds[column] is not Kind.TEXT]
    if not chosen:
        unnamed = {column: kinds[column] for column in columns if column not in in_sets}
        chosen = (
            _behind(table, predicted[0], unnamed, target)
            if predicted
            else _by_values(table, unnamed)
        )
    _refuse_unnamed_classes(table, [column for column in chosen if column not in of_classes])
    return chosen or recognised


def _has_score_word(column: str) -> bool:
    words = names.normalize(column).split("_")
    return words[0] in names.SCORE_WORD or words[-1] in names.SCORE_WORD


def _by_values(table: Table, kinds: dict[str, Kind]) -> list[str]:
    numeric = {
        column: kind
        for column, kind in kinds.items()
        if (kind.is_fractional or kind is Kind.WHOLE) and not _is_another_id(column, kind)
    }
    if len(numeric) > 1 and not set(numeric.values()) <= {Kind.PROBABILITY, Kind.MARGIN}:
        raise _which_scores(
            f"{table.source}: {listed(numeric)} could each be a model's scores or a feature.",
            list(numeric),
        )
    return list(numeric) or [column for column, kind in kinds.items() if kind is Kind.BINARY]


def _behind(table: Table, predicted: str, kinds: dict[str, Kind], target: Target) -> list[str]:
    """Beside a predicted class, a column without a telling name must show that it is its score."""
    likely = [column for column, kind in kinds.items() if kind in (Kind.PROBABILITY, Kind.MARGIN)]
    if not all(follows_from(table, predicted, column, target) for column in likely):
        candidates = [predicted, *likely]
        raise _which_scores(
            f"{table.source}: the scores could be any of {listed(candidates)}.", candidates
        )
    return likely


def _is_another_id(column: str, kind: Kind) -> bool:
    return kind is Kind.WHOLE and (names.normalize(column).endswith("_id") or column in names.INDEX)


def _refuse_unnamed_classes(table: Table, columns: list[str]) -> None:
    pairs = list(combinations(columns, 2)) if 2 < len(columns) <= 6 else []
    for some in [columns, *pairs]:
        if len(some) <= 50 and (add_up_to_one(table, some) or _mirror_each_other(table, some)):
            raise _which_scores(
                f"{table.source}: {listed(some)} look like one model's scores for each class, "
                "and their names do not say which is for the positive class.",
                some,
            )


def _mirror_each_other(table: Table, columns: Sequence[str]) -> bool:
    """A network's two logits, which no two useful models would resemble."""
    if len(columns) != 2 or not (columns[0].endswith("0") and columns[1].endswith("1")):
        return False
    first, second = (sample_numbers(table, column) for column in columns)
    steps = np.sign(np.diff(first.clip(-1e9, 1e9))) * np.sign(np.diff(second.clip(-1e9, 1e9)))
    return bool((steps < 0).sum() > 4 * (steps > 0).sum())


def _refuse_bare_confidence(table: Table, columns: list[str]) -> None:
    for column in (each for each in columns if names.normalize(each) == "confidence"):
        values = table.parse(column)[0]
        if not (values < 0.5).any() and (values > 0.5).any():
            raise Question(
                f"{table.source}: {quoted(column)} is never below 0.5, so it may be the confidence "
                'in a predicted class: then call that column "predicted". If it is the score of '
                "the positive class, say so with --score.",
                "score",
                [column],
            )


def _which_scores(reason: str, candidates: Sequence[str]) -> Question:
    return Question(f"{reason} Name each model's column with --score.", "score", candidates)


def _own_column(columns: ClassColumns, target: Target) -> str | None:
    """The positive class's column, or else the one that it follows from."""
    other = columns.by_class.get(1 - target.positive) if len(target.classes.names) == 2 else None
    return columns.by_class.get(target.positive, other)


def _describe(table: Table, column: str, target: Target, predicted: list[str]) -> ModelColumn:
    for each in target.class_columns:
        if column in each.by_class.values():
            is_other = column != each.by_class.get(target.positive)
            is_nameless = _says_nothing(table, each.stem)
            return ModelColumn(
                column,
                column if is_nameless else each.stem,
                "complement" if is_other and len(target.classes.names) == 2 else "score",
                is_nameless,
                tuple(other for other in each.by_class.values() if other != column),
            )
    model = ModelColumn(column, column, is_nameless=_says_nothing(table, column))
    if column in predicted:
        return replace(model, holds="class")
    if predicted and is_confidence(table, column, predicted[0], target):
        return replace(model, holds="confidence", companions=(predicted[0],))
    return model


def _says_nothing(table: Table, name: str) -> bool:
    is_generic = names.is_recognised(name) or name in names.SCORE_WORD
    return is_generic or name in table.unnamed or not name or name == "0"
