"""Which sets of columns hold a model's score for each class. Names suggest; values must agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from metricspace.inputs.class_spelling import (
    ClassIndex,
    Family,
    in_order,
    named_families,
    numbered_families,
    with_siblings,
)
from metricspace.inputs.roles import names
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.multiclass.model import ClassModel, own_words
from metricspace.metrics.labels import class_key
from metricspace.metrics.multiclass import kinds

_OUTPUT_WORD = names.Names("output outputs out decision margin margins softmax distribution")
_SUMMARY_WORD = names.Names("max top best min mean sum total margin entropy true conf confidence")
_ROWS_SUMMED = 300
_ROUNDING = 0.02


@dataclass(frozen=True)
class Found:
    model: ClassModel
    is_marked: bool  # by its names or by adding up to 1, as features are not
    is_matched: bool = True  # or else its columns are numbered, and not as many as the classes


def find_families(
    evidence: Evidence, columns: Sequence[str], classes: Sequence[str], order: Sequence[str]
) -> list[Found]:
    """`order` is the user's list of the classes that numbered columns stand for, if any."""
    numeric = [c for c in columns if evidence.kind(c) not in (Kind.TEXT, Kind.EMPTY)]
    # "column 2" is only a place in a file without a header, and names no class.
    unnamed = [column for column in numeric if column in evidence.table.unnamed]
    numeric = [column for column in numeric if column not in unnamed]
    named = [f for f in named_families(numeric, classes) if not _holds_calls(evidence, f, classes)]
    taken = {column for family in named for column in family.columns.values()}
    spare = [column for column in numeric if column not in taken]
    named = [_with_rowless_classes(evidence, family, spare) for family in named]
    whole = [family for family in named if not ClassIndex(family.columns).lacking(classes)]
    whole = [family for family in whole if not (order and family.is_numbered)]

    found = [_judged(evidence, family) for family in whole]
    taken = {column for family in whole for column in family.columns.values()}
    numbered = numbered_families([column for column in numeric if column not in taken])
    numbered = [family for family in numbered if not _holds_calls(evidence, family, classes)]
    if len(unnamed := [c for c in unnamed if evidence.kind(c) is not Kind.WHOLE]) > 2:
        numbered.append(Family("", "", {str(n): column for n, column in enumerate(unnamed)}))
    # Of "rf_1_prob_2", either number may count the classes. They add up to 1 along the right one.
    for family in sorted(numbered, key=lambda each: not sums_to_one(evidence, _columns(each))):
        if taken.isdisjoint(_columns(family)):
            each = _by_number(evidence, family, classes, order)
            # More likely, a class without a column than one numbering against the other.
            is_partial = any(set(_columns(other)) == set(_columns(family)) for other in named)
            if each.is_matched or not is_partial:
                found.append(each)
                taken.update(_columns(family))
    return found + [_judged(evidence, each) for each in named if taken.isdisjoint(_columns(each))]


def sample_of(evidence: Evidence, columns: Sequence[str]) -> NDArray[np.float64]:
    """Give columns × rows of a few rows that have no gap."""
    step = max(1, len(evidence.rows) // _ROWS_SUMMED)
    values = np.array([evidence.raw(column)[::step] for column in columns])
    return values[:, ~np.isnan(values).any(axis=0)]


def sums_to_one(evidence: Evidence, columns: Sequence[str]) -> bool:
    """Whether the columns are probabilities, percentages or log-probabilities of one model."""
    values = sample_of(evidence, columns)
    return bool(values.size) and kinds.kind_of(kinds.from_columns(values)[0]) == "probability"


def _columns(family: Family) -> list[str]:
    return list(family.columns.values())


def _holds_calls(evidence: Evidence, family: Family, classes: Sequence[str]) -> bool:
    """Whether the columns are several models' calls, as "pred_1" to "pred_3" may be."""
    kinds_found = {evidence.kind(column) for column in _columns(family)}
    if Kind.WHOLE not in kinds_found or not kinds_found <= {Kind.WHOLE, Kind.BINARY}:
        return False
    values = sample_of(evidence, _columns(family))
    are_votes = len(np.unique(values.sum(axis=0))) == 1
    return not are_votes and len(np.unique(values)) <= len(classes) + 1


def _judged(evidence: Evidence, family: Family) -> Found:
    columns, stem = _columns(family), family.stem
    is_probability = sums_to_one(evidence, columns)
    is_named = names.SCORE_WORD.occur_in(stem) or _OUTPUT_WORD.occur_in(stem)
    is_named |= names.says_predicted(stem) or names.mentions_learner(stem)
    is_bare = not own_words(stem) and not any(map(names.is_numbered_feature, columns))
    if all(evidence.kind(column) is Kind.BINARY for column in columns):
        # Dummy variables add up to 1 too. A tree's probabilities are written as fractions.
        is_tree = evidence.is_zero_or_one(columns[0]) and not _is_truth(evidence, family)
        is_marked = is_named or (is_probability and (is_tree or not stem))
        is_marked &= is_named or not _is_truth(evidence, family)
    else:
        is_marked = is_probability or is_named or is_bare
    model = ClassModel(stem, family.columns, family.says_logits, is_probability)
    return Found(model, is_marked)


def _is_truth(evidence: Evidence, family: Family) -> bool:
    """Whether the columns are the label, one-hot."""
    if evidence.truth is None:
        return names.LABEL.occur_in(family.stem)
    top = np.array([evidence.raw(column) for column in _columns(family)]).argmax(axis=0)
    pairs = set(zip(top, evidence.truth.codes[evidence.rows], strict=True))
    return len(pairs) == len(set(top)) == len(evidence.truth.names)


def _by_number(
    evidence: Evidence, family: Family, classes: Sequence[str], order: Sequence[str]
) -> Found:
    """Give numbered columns the classes as told, or as they sort, which is checked later."""
    found, columns = _judged(evidence, family), _columns(family)
    merged = {class_key(name): name for name in classes}.values()
    for each in [order] if order else [in_order(classes), in_order(merged)]:
        if len(each) == len(columns):
            by_class = dict(zip(each, columns, strict=True))
            model = replace(
                found.model,
                by_class=by_class,
                is_order_guessed=not order,
                is_order_told=bool(order),
            )
            return replace(found, model=model)
    # Several models' scores for one class are numbered too.
    is_marked = found.is_marked and (found.model.is_probability or found.model.are_logits)
    return Found(found.model, is_marked, is_matched=False)


def _with_rowless_classes(evidence: Evidence, family: Family, spare: Sequence[str]) -> Family:
    """Add the columns of classes that no row has: those named alike that complete the sum."""
    alike = with_siblings(family, spare).columns
    are_numbers = all(name.isdecimal() for name in family.columns)
    others = {
        name: column
        for name, column in alike.items()
        if name not in family.columns
        and (name.isdecimal() or not are_numbers)
        and (family.stem or are_numbers or evidence.kind(column).is_fractional)
    }
    if not others:
        return family
    whole = replace(family, columns=family.columns | others)
    if are_numbers or sums_to_one(evidence, _columns(whole)):
        return whole
    left = 1 - np.sum([evidence.raw(column) for column in _columns(family)], axis=0)
    fitting = {
        name: column
        for name, column in others.items()
        if not ((evidence.raw(column) > left + _ROUNDING) | (evidence.raw(column) < 0)).any()
    }
    if sums_to_one(evidence, [*_columns(family), *fitting.values()]):
        return replace(family, columns=family.columns | fitting)
    scores = {
        name: column
        for name, column in others.items()
        if family.stem and evidence.kind(column).is_fractional and not _SUMMARY_WORD.occur_in(name)
    }
    return replace(family, columns=family.columns | scores)
