"""Notices about the columns that were not used."""

from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.roles import names
from metricspace.inputs.roles.class_columns import Target
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.model_columns import ModelColumn
from metricspace.inputs.roles.predicted_class import (
    confidence_scale,
    follows_from,
    holds_classes,
    sampled_calls,
)
from metricspace.inputs.roles.roles import SINGLE_ROLES, Roles, says_output
from metricspace.wording import Caution, listed, quoted

_MOST_CHECKED = 60
_FEW_COLUMNS = 5


def unused_notices(
    evidence: Evidence,
    roles: Roles,
    models: list[ModelColumn],
    target: Target,
    options: ReadingOptions,
    features: tuple[str, ...],
) -> list[str]:
    """List them, as a warning if one could be the truth or a model."""
    table = evidence.table
    used = [column for model in models for column in (model.column, *model.companions)]
    if not (unused := unused_columns(table, roles, [*used, *features])):
        return []
    notice = unused_notice(unused)

    # What the user has named or left out is in no doubt.
    in_sets = {column for each in target.class_columns for column in each.columns}
    free = set(roles.free) - in_sets
    unsettled = [column for column in unused if column in free][:_MOST_CHECKED]
    of_classes = [
        column
        for column in unsettled
        if holds_classes(evidence, column, target)
        and not _is_own_prediction(evidence, column, models, target)
        and (says_output(column) or _goes_with_truth(evidence, column, target))
    ]
    is_label_guessed = roles.label and not options.label
    truths = [column for column in of_classes if is_label_guessed and not says_output(column)]
    has_features = sum(evidence.kind(column).is_fractional for column in unsettled) > _FEW_COLUMNS
    rivals = [
        column
        for column in (() if options.score else unsettled)
        if column not in truths
        and (column in of_classes or _could_be_score(evidence, column, target, has_features))
    ]
    if truths:
        notice += f" {listed(truths)} could be the truth, or a model's predicted class."
    if rivals:
        notice += f" {listed(rivals)} could be a model's scores."
    notices = [Caution(notice, "label" if truths else "score") if truths or rivals else notice]
    return notices + ungrouped_notices(table, roles, unused)


def unused_columns(table: Table, roles: Roles, others_used: list[str]) -> list[str]:
    used = {getattr(roles, role) for role in (*SINGLE_ROLES, "index", "key")}
    used.update(roles.weights, roles.slices, roles.settings, others_used)
    return [column for column in table.names if column not in used]


def unused_notice(unused: list[str]) -> str:
    verb = "column {} was" if len(unused) == 1 else "columns {} were"
    return f"The {verb.format(listed(unused, most=30))} not used."


def ungrouped_notices(table: Table, roles: Roles, unused: list[str]) -> list[str]:
    return [
        f"{quoted(column)} repeats. If such rows belong together, name it with --group, "
        "or intervals will be too narrow."
        for column in unused
        if column in names.SUBJECT and not roles.group and table.text(column).duplicated().any()
    ]


def _is_own_prediction(
    evidence: Evidence, column: str, models: list[ModelColumn], target: Target
) -> bool:
    if names.says_predicted(column) and not names.stem(column):
        return True
    return any(
        names.stem(column) == names.stem(model.name) != frozenset()
        or follows_from(evidence, column, model.column, target, allowance=0.02)
        for model in models[:_MOST_CHECKED]
    )


def _goes_with_truth(evidence: Evidence, column: str, target: Target) -> bool:
    if names.LABEL.occur_in(column) or evidence.kind(column) is Kind.TEXT:
        return True
    calls = sampled_calls(evidence, column, target)
    return evidence.ranks_class(target.positive, calls).is_beyond_chance


def _could_be_score(evidence: Evidence, column: str, target: Target, has_features: bool) -> bool:
    kind = evidence.kind(column)
    if kind is Kind.BINARY and names.says_predicted(column):
        return False
    if not (kind.is_fractional or evidence.is_zero_or_one(column)) or names.is_numbered_feature(
        column
    ):
        return False
    if names.has_score_word(column) or names.mentions_learner(column):
        return confidence_scale(evidence, column, 2) != 1  # a confidence adds no model
    if has_features and kind is not Kind.BINARY:
        return evidence.is_like_probability(column, target.positive)
    if evidence.truth is None:
        return kind is Kind.PROBABILITY
    fit = evidence.ranks_class(target.positive, evidence.numbers(column))
    return kind is not Kind.MEASURE and fit.is_above_chance
