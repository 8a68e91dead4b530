"""What each model's column holds, and how it becomes a score for the positive class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import WhichModels
from metricspace.inputs.roles import names
from metricspace.inputs.roles.class_columns import (
    ClassColumns,
    Scale,
    Target,
    class_score,
    numbered_columns,
    scale_of_sum,
)
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.labels import read_classes
from metricspace.inputs.roles.model_search import ModelSearch
from metricspace.inputs.roles.predicted_class import (
    class_behind_confidence,
    holds_classes,
    predicts_positive,
)
from metricspace.inputs.roles.roles import Roles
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
    scale: Scale = "probability"  # which here also stands for a score that is taken as it is


def find_model_columns(
    evidence: Evidence, roles: Roles, options: ReadingOptions, target: Target
) -> list[ModelColumn]:
    table = evidence.table
    free = [column for column in roles.free if column not in table.borrowed]
    told = list(dict.fromkeys(map(table.find, options.score)))
    of_classes = [column for column in [*told, *free] if holds_classes(evidence, column, target)]
    if told:
        target = _with_told_classes(evidence, told, free, target)
        columns = [column for column in told if not _repeats_told(column, told, target)]
    else:
        columns = ModelSearch(evidence, free, of_classes, target).models(roles.weights)
    if not columns:
        raise WhichModels(f"{table.source} has no column of scores.", free)
    models = [_describe(evidence, column, target, of_classes) for column in columns]
    if not told:
        partners = {column for model in models for column in model.companions}
        models = [model for model in models if model.column not in partners]
    if len({model.name for model in models}) < len(models):
        return [replace(model, name=model.column) for model in models]
    return models


def read_scores(table: Table, model: ModelColumn, target: Target) -> NDArray[np.float64]:
    """NaN where a row has no score."""
    if model.holds == "class":
        return predicts_positive(read_classes(table, model.column), target)
    columns = [model.column, *(model.companions if model.scale == "logit" else ())]
    values = table.numbers(model.column)
    if model.scale != "probability":
        with np.errstate(invalid="ignore"):  # infinite logits make a gap
            values = class_score(np.array([table.numbers(c) for c in columns]), 0, model.scale)
    if model.holds == "confidence":
        called = predicts_positive(read_classes(table, model.companions[0]), target)
        return np.where(called == 1, values, _complement(values) + called)  # keeps its gaps
    return _complement(values) if model.holds == "complement" else values


def conversion_notice(model: ModelColumn, target: Target) -> str:
    turned = f"so the score was turned into the probability of {target.name}."
    if model.holds == "score":
        columns = listed([model.column, *model.companions])
        return {
            "probability": "",
            "percent": f"{columns} add up to 100, {turned}",
            "log": f"{quoted(model.column)} holds log-probabilities, {turned}",
            "logit": f"{columns} are one model's logits, {turned}",
        }[model.scale]
    return {
        "complement": f"{quoted(model.column)} is the probability of the other class, {turned}",
        "confidence": f"{quoted(model.column)} is the confidence in the predicted class, {turned}",
        "class": f"{quoted(model.column)} holds predicted classes, which were scored as 0 and 1.",
    }[model.holds]


def _complement(values: NDArray[np.float64]) -> NDArray[np.float64]:
    # Rounded, so that 1 − 0.7 ties with 0.3.
    return (1 - values.clip(-1e9, 1e9)).round(15)


def _with_told_classes(
    evidence: Evidence, told: list[str], free: list[str], target: Target
) -> Target:
    """Naming one of a model's logits says which is the positive class's."""
    taken = {column for each in target.class_columns for column in each.columns}
    columns = [c for c in [*told, *free] if c not in taken and evidence.kind(c).is_fractional]
    sets = list(target.class_columns)
    count = len(target.classes.names)
    families = numbered_columns(columns, count)
    logits = list(filter(names.LOGIT_WORD.occur_in, columns))
    # Logits with other words for the classes. Another model's would rank the positives too.
    fits = (evidence.ranks_class(target.positive, evidence.raw(c)) for c in logits if c not in told)
    if not families and len(logits) == count and evidence.truth and all(f.z < 2 for f in fits):
        families = [("logit", logits)]
    for stem, family in families:
        scale = scale_of_sum(evidence, family)
        scale = scale or ("logit" if names.LOGIT_WORD.occur_in(stem) else None)
        if scale and sum(column in told for column in family) == 1:
            family.sort(key=lambda column: column not in told)
            codes = sorted(range(count), key=lambda code: code != target.positive)
            sets.append(ClassColumns(stem.strip("_"), dict(zip(codes, family, strict=True)), scale))
    return replace(target, class_columns=sets)


def _repeats_told(column: str, told: list[str], target: Target) -> bool:
    """Whether it is another class's column of a model that was named already."""
    return any(
        column in each.columns and column != (own := target.own_column(each)) and own in told
        for each in target.class_columns
    )


def _describe(
    evidence: Evidence, column: str, target: Target, of_classes: Sequence[str]
) -> ModelColumn:
    table = evidence.table
    for each in target.class_columns:
        if column in each.columns:
            is_other = column != each.by_class.get(target.positive)
            is_nameless = _says_nothing(table, each.stem)
            return ModelColumn(
                column,
                column if is_nameless else each.stem,
                "complement" if is_other and len(target.classes.names) == 2 else "score",
                is_nameless,
                tuple(other for other in each.columns if other != column),
                each.scale,
            )
    model = ModelColumn(column, column, is_nameless=_says_nothing(table, column))
    if column in of_classes:
        # Zeros and ones that are not called a prediction are scores as they stand.
        is_score = evidence.kind(column) is Kind.BINARY and not names.says_predicted(column)
        return model if is_score else replace(model, holds="class")
    if evidence.kind(column) is Kind.TEXT and (words := evidence.classes(column)):
        raise InputError(
            f"{table.source}: {quoted(column)} holds {listed(words.names, most=4)}, which are "
            f"neither scores nor the classes {listed([*filter(None, target.classes.names)])}. "
            "Spell predicted classes as the labels are."
        )
    if evidence.is_log(column):
        model = replace(model, scale="log")
    if predicted := class_behind_confidence(evidence, column, of_classes, target):
        return replace(model, holds="confidence", companions=(predicted,))
    return model


def _says_nothing(table: Table, name: str) -> bool:
    is_generic = names.is_recognised(name) or name in names.SCORE_WORD
    return is_generic or name in table.unnamed or not name or name == "0"
