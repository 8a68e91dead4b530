"""Checks that the label is the truth, and that the scores are not a bare confidence."""

from collections.abc import Sequence

import numpy as np

from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.class_columns import Target
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.labels import Classes
from metricspace.inputs.roles.model_columns import ModelColumn
from metricspace.inputs.roles.predicted_class import confidence_scale, holds_classes, sampled_calls
from metricspace.inputs.roles.roles import Roles, says_output
from metricspace.wording import Caution, listed, quoted

_MOST_MODELS_CHECKED = 20
# On fewer rows, a sound model may well be perfect, or never below 0.5.
_FEWEST_ROWS = 20


def possible_truths(
    evidence: Evidence, roles: Roles, models: Sequence[ModelColumn], target: Target
) -> dict[str, Classes]:
    """The unused columns with a few classes that are not a model's, by name or by value."""
    scores = {model.column for model in models}
    found = {}
    for column in roles.free:
        if column in scores or says_output(column) or not (classes := evidence.classes(column)):
            continue
        is_few = 1 < len(classes.names) <= max(2, len(evidence.table) // 3)
        if is_few and not _is_decided_by(evidence, classes, models, target):
            found[column] = classes
    return found


def check_truth(
    evidence: Evidence, roles: Roles, models: Sequence[ModelColumn], target: Target
) -> list[str]:
    """Ask for the label if it looks like the predicted class and another column could be it."""
    label, source = roles.label or "", evidence.table.source
    is_decided = _is_decided_by(evidence, target.classes, models, target)
    is_confident = any(_may_be_confidence(evidence, model, target) for model in models[:1])
    if not (is_decided or is_confident):
        return []
    rivals = [
        column
        for column, classes in possible_truths(evidence, roles, models, target).items()
        if _resembles_label(evidence, column, classes, target, needs_agreement=not is_decided)
    ]
    reason = "the scores give it exactly" if is_decided else "the score may be a confidence in it"
    if rivals and not names.TRUTH_WORD.occur_in(label):
        raise Question(
            f"{source}: {quoted(label)} looks like the predicted class, since {reason}. The truth "
            f"could be {listed(rivals)}. Name the column of true classes with --label.",
            "label",
            [*rivals, label],
        )
    if is_decided and len(evidence.table) >= _FEWEST_ROWS:
        text = f"The scores give {quoted(label)} exactly. Check that it is not the predicted class."
        return [Caution(text, "label")]
    return []


def check_confidences(
    evidence: Evidence, models: Sequence[ModelColumn], target: Target
) -> list[str]:
    """A score that is never below 0.5 may be the confidence in a class that is not in the file."""
    doubtful = []
    for model in models[:_MOST_MODELS_CHECKED]:
        if model.holds != "score" or model.companions:
            continue
        if confidence_scale(evidence, model.column, 2) != 1:
            continue
        values = evidence.numbers(model.column)
        is_telling = len(values) >= _FEWEST_ROWS and np.nanmax(values) > 0.75
        ranks = evidence.ranks_class(target.positive, values).is_above_chance
        is_named = "confidence" in names.words_of(model.column)
        if is_named or (is_telling and evidence.truth and not ranks and len(models) == 1):
            raise Question(
                f"{evidence.table.source}: {quoted(model.column)} is never below 0.5, so it may be "
                "the confidence in a predicted class: then add that class, spelled as the labels "
                "are. If it is the score of the positive class, say so with --score.",
                "score",
                [model.column],
            )
        if is_telling:
            doubtful.append(model.column)
    text = (
        f"No score in {listed(doubtful)} is below 0.5. If it is the confidence in a predicted "
        "class, add that class to the file: until then the results are wrong."
    )
    return [Caution(text)] if doubtful else []


def _is_decided_by(
    evidence: Evidence, classes: Classes, models: Sequence[ModelColumn], target: Target
) -> bool:
    """Whether the classes are some model's score cut at a threshold, or its argmax."""
    for each in target.class_columns[:_MOST_MODELS_CHECKED]:
        if len(each.columns) > 1:
            values = np.array([evidence.raw(column) for column in each.columns])
            codes = [classes.find(target.classes.names[code]) for code in each.by_class]
            is_own = np.equal.outer(np.array(codes), classes.codes[evidence.rows]).astype(bool)
            if (is_own & (values == values.max(axis=0))).any(axis=0).all():
                return True
    return any(
        evidence.is_cut(classes, evidence.numbers(model.column))
        for model in models[:_MOST_MODELS_CHECKED]
        if model.holds in ("score", "complement")
    )


def _may_be_confidence(evidence: Evidence, model: ModelColumn, target: Target) -> bool:
    if model.holds == "confidence":
        return not names.says_predicted(model.companions[0])
    is_bare = model.holds == "score" and not model.companions
    return is_bare and confidence_scale(evidence, model.column, len(target.classes.names)) == 1


def _resembles_label(
    evidence: Evidence, column: str, classes: Classes, target: Target, needs_agreement: bool
) -> bool:
    """Whether it has the label's classes, or as many classes and goes with the label."""
    if holds_classes(evidence, column, target):
        fit = evidence.ranks_class(target.positive, sampled_calls(evidence, column, target))
        is_short = len(evidence.table) < _FEWEST_ROWS
        return not needs_agreement or fit.is_above_chance or (is_short and fit.auc > 0.5)
    if len(classes.names) != len(target.classes.names):
        return False
    codes = classes.codes[evidence.rows]
    return any(
        evidence.ranks_class(target.positive, (codes == code).astype(float)).z > 3
        for code in range(len(classes.names))
    )
