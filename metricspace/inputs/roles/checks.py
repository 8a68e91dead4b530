"""Settle the classes once the models are known, and question what the values contradict."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.class_spelling import ClassIndex, in_order
from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.labels import (
    Classes,
    likely_typo,
    one_against_rest,
    rare_classes,
    spellings_of,
    which_positive,
)
from metricspace.inputs.roles.predicted_labels import PredictedLabels, match_labels
from metricspace.inputs.roles.profile import Profile, agreement, separation
from metricspace.inputs.roles.reading import Output, Reading
from metricspace.inputs.roles.truth import FEW_CLASSES, could_be_truth
from metricspace.metrics.labels import MISSING_TEXT, class_key
from metricspace.metrics.multiclass.kinds import MOST_CLASSES
from metricspace.tasks.conversion import NO_CLASS
from metricspace.wording import Caution, listed, quoted

_MOST_CHECKED = 20
# On fewer rows, a sound model may well be perfect, or never below 0.5.
_FEWEST_ROWS = 20
_NAME_IT = "Name the column of true classes with --label."


def check_truth(reading: Reading, profile: Profile) -> Reading:
    """Question a label that may be a prediction, or that no model is related to."""
    table, label, truth = reading.table, reading.roles.label or "", reading.truth
    detector = PredictedLabels(reading, profile, ())
    if truth is None:
        return replace(reading, possible_truths=_other_labels(reading, profile, detector))
    if reading.options.label or label in table.borrowed:
        return reading
    outputs = reading.outputs[:_MOST_CHECKED]
    follows_scores = _follows_scores(detector, profile.labels, outputs)
    # A pipeline writes "label" and "score", and the truth keeps whatever name it had.
    is_confident = any(
        not names.says_output(o.label) if o.label else detector.could_be_confidence(o.scores[0])
        for o in outputs[:1]
        if len(o.scores) == 1 and not (o.classes or o.spare)
    )
    rivals = []
    if (follows_scores or is_confident) and not names.says_truth(label):
        others = _other_labels(reading, profile, detector)
        rivals = [c for c, each in others.items() if _resembles(profile, c, each, follows_scores)]
    if rivals:
        reason = "the scores determine it" if follows_scores else "the score may be its confidence"
        message = (
            f"{table.source}: {quoted(label)} looks like the predicted class, since {reason}. The "
            f"truth could be {listed(rivals)}. {_NAME_IT}"
        )
        return reading.with_error(Question(message, "label", [*rivals, label]))
    if reason := _weak_label(reading, profile, detector):
        message = (
            f"{table.source}: only {quoted(label)} could be the label, but {reason}. If it is the "
            f"truth, say so with --label {quoted(label)}; otherwise add the true classes."
        )
        return reading.with_error(Question(message, "label", [label]))
    if follows_scores and len(table) >= _FEWEST_ROWS:
        text = f"The scores determine {quoted(label)}. Check that it is not the predicted class."
        return reading.noting(Caution(text, "label"))
    return reading


def check_scores(reading: Reading, profile: Profile) -> Reading:
    """Question a score that may be a confidence, and refuse a table with a row per class."""
    if _is_melted(reading, profile):
        return reading.with_error(
            InputError(
                f"{reading.table.source} seems to have a row for each sample and each class. "
                "Pivot it to one row per sample and one column per class."
            )
        )
    detector, doubtful = PredictedLabels(reading, profile, ()), []
    for output in () if reading.options.score else reading.outputs[:_MOST_CHECKED]:
        column = output.columns[0]
        if (
            not output.is_single_score
            or output.classes
            or profile.kind(column) is not Kind.PROBABILITY
        ):
            continue
        values = profile.values(column)
        if np.nanmin(values) < 0.495 or np.nanmin(values) == np.nanmax(values):
            continue
        has_enough_rows = len(values) >= _FEWEST_ROWS and np.nanmax(values) > 0.75
        is_idle = (
            bool(profile.truth) and not profile.ranks(detector.positive, values).is_above_chance
        )
        is_named = "confidence" in names.words_of(column)
        if is_named or (has_enough_rows and is_idle and len(reading.outputs) == 1):
            message = (
                f"{reading.table.source}: {quoted(column)} is never below 0.5, so it may be the "
                "confidence in a predicted class: then add that class, spelled as the labels are. "
                "If it is the score of the positive class, say so with --score."
            )
            return reading.with_error(Question(message, "score", [column]))
        doubtful += [column] * bool(has_enough_rows)
    text = (
        f"No score in {listed(doubtful)} is below 0.5. If it is the confidence in a predicted "
        "class, these results are wrong: add the predicted class to the file."
    )
    return reading.noting(Caution(text)) if doubtful else reading


def with_classes(reading: Reading, profile: Profile) -> Reading:
    """Choose the positive class, or list every class that has a row, a column or a prediction."""
    table, truth, label = reading.table, reading.truth, reading.roles.label or ""
    if truth is None or (reading.known and reading.known.classes):
        return _with_negative_name(reading, profile)
    if reading.positive:
        return reading.noting(*one_against_rest(table, label, truth, reading.positive))
    scored = [name for each in reading.outputs for name in each.classes]
    extra = list(dict.fromkeys(ClassIndex(truth.names).lacking(scored)))
    predicted, has_failures = _predicted_classes(reading)
    strays = ClassIndex({*scored, *predicted}).lacking(rare_classes(truth))
    if all(each.label for each in reading.outputs) and _count_up(truth.names):
        strays = []  # the last of 0, 1 and 2 is a rare class that no model predicts
    if not scored:  # a model with one column per class could not score any others
        extra = ClassIndex(truth.names).lacking(predicted)
    has_single = any(each.is_single_score for each in reading.outputs)
    if reading.known or has_single or (len(truth.names) - len(strays) <= 2 and not extra):
        if len(truth.names) == 2 and (positive := _implied_positive(reading)):
            return replace(reading, positive=positive)
        return reading.with_error(which_positive(table, label, truth))
    classes = truth.names if reading.options.classes else in_order([*truth.names, *extra])
    classes = (*classes, *[NO_CLASS] * (has_failures and not scored))
    if len(classes) > MOST_CLASSES:
        message = f"There are {len(classes):,} classes; the limit is {MOST_CLASSES:,}."
        return reading.with_error(TooLargeError(message))
    if strays and len(rare_classes(truth)) <= 2 and not reading.options.classes:
        typo = f"{likely_typo(table, label, truth, strays)} It counts as a class."
        reading = reading.noting(Caution(typo, "label"))
    places = np.array([*ClassIndex(classes).match(truth.names), -1])
    return replace(reading, classes=classes, truth=Classes(classes, places[truth.codes]))


def _count_up(classes: tuple[str, ...]) -> bool:
    return any(classes == tuple(map(str, range(n, n + len(classes)))) for n in (0, 1))


def _predicted_classes(reading: Reading) -> tuple[list[str], bool]:
    """List the predicted classes, and say whether some predictions are missing or no class.

    A code that no row has is a class. Other text is taken for a failed answer.
    """
    predicted: set[str] = set()
    has_failures = False
    are_codes = all(name.isdecimal() for name in reading.classes)
    for output in (each for each in reading.outputs if each.label):
        cells = spellings_of(reading.table.columns[output.label])
        assert cells is not None
        places = match_labels(cells.names, reading.classes, output.aliases)
        for name, place in zip(cells.names, places, strict=True):
            if place >= 0:
                predicted.add(reading.classes[place])
            elif are_codes and name.isdecimal() and not reading.options.classes:
                predicted.add(name)
            else:
                has_failures = True
        has_failures |= bool((cells.codes < 0).any())
    return list(predicted), has_failures


def _implied_positive(reading: Reading) -> str:
    """Take as positive the one class that scores are named after, or "spam" beside "not spam"."""
    named_scores = set(reading.named_scores)
    named = {
        name
        for output in reading.outputs
        for name, column in zip(output.classes, output.scores, strict=False)
        if output.order == "named" and (column in named_scores or not named_scores)
    }
    if len(named) == 1:
        return named.pop()
    if not all(output.label or output.classes for output in reading.outputs):
        return ""
    for first, second in (reading.classes, reading.classes[::-1]):
        if re.fullmatch(rf"(?i)(not?|non)[\W_]*{re.escape(first)}", second):
            return first
    return ""


def _with_negative_name(reading: Reading, profile: Profile) -> Reading:
    """Name the negative class, if only the positive is known, after the commonest other label."""
    labels = [each.label for each in reading.outputs if each.label]
    cells = profile.spellings(labels[0]) if labels and "" in reading.classes else None
    if cells is None:
        return reading
    others = [
        (count, name)
        for count, name in zip(cells.counts, cells.names, strict=True)
        if class_key(name) not in (class_key(reading.positive), *MISSING_TEXT)
    ]
    return replace(reading, classes=(max(others)[1], reading.positive)) if others else reading


def _follows_scores(
    detector: PredictedLabels, codes: np.ndarray, outputs: tuple[Output, ...]
) -> bool:
    """Whether the classes are some model's score cut at a threshold, or its argmax."""
    return any(
        detector.follows(codes, each) and len(set(detector.profile.raw(each.scores[0]))) > 2
        for each in outputs
        if not each.label
    )


def _other_labels(
    reading: Reading, profile: Profile, detector: PredictedLabels
) -> dict[str, Classes]:
    """Find the columns with a few classes that are not a model's, by name or by value."""
    labels = {}
    # Without labels, a column that is taken for a model is no candidate.
    taken = reading.output_columns if reading.truth is None else set()
    for column in reading.roles.free:
        classes = profile.classes(column) if could_be_truth(profile, column) else None
        if classes is None or column in taken:
            continue
        if 1 < len(classes.names) <= max(FEW_CLASSES, len(reading.classes)):
            places = [*ClassIndex(reading.classes).match(classes.names), -1]
            codes = (np.array(places) if max(places) >= 0 else np.arange(len(places)))[
                classes.codes[profile.rows]
            ]
            is_own = len(classes.names) <= len(reading.classes)
            if not (is_own and _follows_scores(detector, codes, reading.outputs[:_MOST_CHECKED])):
                labels[column] = classes
    return labels


def _resembles(profile: Profile, column: str, classes: Classes, follows_scores: bool) -> bool:
    """Whether it has the label's classes, or as many classes and goes with the label."""
    truth = profile.truth
    assert truth is not None
    codes, places = classes.codes[profile.rows], ClassIndex(truth.names).match(classes.names)
    if truth.is_relabelling(classes):
        return False
    if min(places) >= 0:
        z = agreement(profile.labels, np.array([*places, -1])[codes])
        is_sure = profile.kind(column) is Kind.TEXT or (follows_scores and len(truth.names) == 2)
        return is_sure or z > (2 if len(codes) >= _FEWEST_ROWS else 0)
    fits = (separation(profile.labels == 0, (codes == code) * 1.0) for code in range(len(places)))
    return len(places) == len(truth.names) and any(fit.z > 3 for fit in fits)


def _weak_label(reading: Reading, profile: Profile, detector: PredictedLabels) -> str:
    """Say why a label that was found by its values alone may not be one."""
    label = reading.roles.label or ""
    is_worded = names.LABEL_WORD.occur_in(label) or names.says_truth(label)
    if reading.known or label in names.LABEL or is_worded or label in reading.table.unnamed:
        return ""
    outputs = reading.outputs[:_MOST_CHECKED]
    if all(o.label and not o.scores and not names.says_predicted(o.label) for o in outputs):
        return "it may be one more model's predictions"
    fits = [
        abs(agreement(profile.labels, detector.codes(each)))
        if each.label
        else max(abs(profile.ranks(n, profile.raw(each.scores[0])).z) for n in range(2))
        for each in outputs
        if len(each.classes) <= 2
    ]
    has_features = len(set(reading.roles.free) - reading.output_columns) > 0
    is_unrelated = profile.has_enough_rows and has_features and bool(fits) and max(fits) < 3
    return "no model predicts it better than chance" if is_unrelated else ""


def _is_melted(reading: Reading, profile: Profile) -> bool:
    """Whether a column of classes that passes for predictions has each class for every case."""
    output, truth = reading.outputs[0], reading.truth
    if truth is None or not output.label or not reading.is_multiclass or len(truth.names) > 100:
        return False
    has_scores = any(profile.kind(c).is_fractional for c in (*reading.roles.free, *output.scores))
    predicted = profile.classes(output.label) if has_scores else None
    if predicted is None or len(predicted.names) <= 2:
        return False
    return not np.ptp(pd.crosstab(truth.codes, predicted.codes).to_numpy(), axis=1).any()
