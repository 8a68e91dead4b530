"""A column of predicted classes, and what it reveals about the score beside it."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.class_columns import Target
from metricspace.inputs.roles.evidence import Evidence, separation
from metricspace.inputs.roles.labels import Classes
from metricspace.wording import listed, quoted

# A language model's verdicts are classes with the odd refusal among them.
_FEWEST_KNOWN = 0.8


def holds_classes(evidence: Evidence, column: str, target: Target) -> bool:
    """Whether the column's values are the label's classes."""
    found = evidence.classes(column)
    if found is None or not found.names:
        return False
    known = ~np.isnan(_calls(found, target))
    if known.all() or any(name.lstrip("-").isdigit() for name in found.names):
        return bool(known.all())
    return known[found.codes[found.codes >= 0]].mean() >= _FEWEST_KNOWN


def predicts_positive(found: Classes, target: Target) -> NDArray[np.float64]:
    """1 or 0 for each row, and NaN for a gap or a word that is no class."""
    return np.append(_calls(found, target), np.nan)[found.codes]


def sampled_calls(evidence: Evidence, column: str, target: Target) -> NDArray[np.float64]:
    found = evidence.classes(column)
    assert found is not None
    return np.append(_calls(found, target), np.nan)[found.codes[evidence.rows]]


def follows_from(
    evidence: Evidence, predicted: str, column: str, target: Target, allowance: float = 0
) -> bool:
    """Whether the predicted classes are those that some threshold on `column` would give."""
    called, values = sampled_calls(evidence, predicted, target), evidence.numbers(column)
    values = np.where(np.isnan(called), np.nan, values)
    if allowance:
        return separation(called == 1, values).auc >= 1 - allowance
    positives, negatives = (values[(called == side) & ~np.isnan(values)] for side in (1, 0))
    return bool(len(positives) and len(negatives) and negatives.max() <= positives.min())


def confidence_scale(evidence: Evidence, column: str, classes: int) -> int | None:
    """1 or 100 if the values are never below chance, as a confidence is not; otherwise None."""
    values = evidence.numbers(column)
    values = values[~np.isnan(values)]
    if not len(values) or not np.ptp(values):
        return None
    scale = 1 if values.max() <= 1.0001 else 100
    is_within = values.max() <= 1.0001 * scale and values.min() / scale >= 1 / classes - 0.005
    return scale if is_within else None


def class_behind_confidence(
    evidence: Evidence, column: str, candidates: Sequence[str], target: Target
) -> str | None:
    """The one of `candidates` that holds the classes in which `column` is the confidence."""
    classes = len(target.classes.names)
    scale = confidence_scale(evidence, column, classes)
    if scale is None:
        return None
    own = [each for each in candidates if names.stem(each) == names.stem(column) != frozenset()]
    named = [each for each in candidates if names.says_predicted(each) or each in names.LABEL]
    if any(_is_threshold(evidence, each, column, target) for each in own or named or candidates):
        return None
    fitting = own or named or [c for c in candidates if _explains(evidence, c, column, target)]
    fitting = distinct_calls(evidence, fitting, target)
    if not fitting:
        return None
    start = f"{evidence.table.source}: {quoted(column)} looks like the confidence in the predicted"
    if len(fitting) > 1:
        raise Question(
            f"{start} class, which could be any of {listed(fitting)}. Leave the others out with "
            "--ignore.",
            "ignore",
            fitting,
        )
    if classes == 2 and scale == 1:
        return fitting[0]
    remedy = "Write it from 0 to 1" if classes == 2 else "Save each class's probability"
    raise Question(
        f"{start} class, not the probability of {quoted(target.name)}. {remedy}; or, if it is "
        f"that class's score, leave {quoted(fitting[0])} out with --ignore.",
        "ignore",
        fitting,
    )


def distinct_calls(evidence: Evidence, columns: Sequence[str], target: Target) -> list[str]:
    """Leaves out a column that repeats an earlier one's predictions."""
    kept: dict[bytes, str] = {}
    for column in columns:
        kept.setdefault(sampled_calls(evidence, column, target).tobytes(), column)
    return list(kept.values())


def _calls(found: Classes, target: Target) -> NDArray[np.float64]:
    """1, 0 or NaN for each of the classes found."""
    codes = [
        target.classes.find(re.sub(r"(?i)^(label|class)_(?=\d+$)", "", name))
        if target.classes.find(name) is None
        else target.classes.find(name)
        for name in found.names
    ]
    if "" in target.classes.names and len(codes) == 2 and target.positive in codes:
        # Of a problem's classes, only the positive one's name is known.
        return np.array([code == target.positive for code in codes], dtype=float)
    return np.array([np.nan if code is None else code == target.positive for code in codes], float)


def _is_threshold(evidence: Evidence, predicted: str, column: str, target: Target) -> bool:
    """Whether no row called negative scores as high as one called positive."""
    called, values = sampled_calls(evidence, predicted, target), evidence.numbers(column)
    positives, negatives = (values[(called == side) & ~np.isnan(values)] for side in (1, 0))
    return not len(negatives) or bool(len(positives) and negatives.max() < positives.min())


def _explains(evidence: Evidence, predicted: str, column: str, target: Target) -> bool:
    """Whether the truth is ranked better by `column` as a confidence than as it stands."""
    called, values = sampled_calls(evidence, predicted, target), evidence.numbers(column)
    as_confidence = evidence.ranks_class(target.positive, (2 * called - 1) * values)
    as_it_stands = evidence.ranks_class(target.positive, values)
    # Where the negative class is predicted, more confidence must not mean more positives.
    among_negatives = evidence.ranks_class(target.positive, np.where(called == 0, values, np.nan))
    return (
        as_confidence.is_above_chance
        and as_confidence.auc > as_it_stands.auc
        and not among_negatives.is_above_chance
    )
