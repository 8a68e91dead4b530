"""How a file of many classes is understood: its truth, its classes and its models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metricspace.errors import InputError
from metricspace.inputs.class_outputs import every_class, merging_notices
from metricspace.inputs.class_spelling import ClassIndex, named_families
from metricspace.inputs.formats.table import Table
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import OtherProblemError, Question, WhichModels
from metricspace.inputs.roles import names
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.roles.labels import Classes, is_rare
from metricspace.inputs.roles.multiclass.cells import numbers_among, spelled_classes
from metricspace.inputs.roles.multiclass.model import ClassModel
from metricspace.inputs.roles.multiclass.search import ClassSearch
from metricspace.inputs.roles.roles import Roles, says_output
from metricspace.inputs.roles.stacking import refuse_unpaired_runs, with_stacks
from metricspace.inputs.roles.unused import ungrouped_notices, unused_columns, unused_notice
from metricspace.metrics.labels import class_key, missing_keys
from metricspace.metrics.ranking import Counts
from metricspace.metrics.rows import label_type
from metricspace.wording import Caution, listed, quoted

# On fewer rows, a sound model may well be perfect.
_FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class ClassLayout:
    roles: Roles
    classes: tuple[str, ...]
    targets: Counts | None  # each row's class, or -1 for a gap; None without a label column
    models: list[ClassModel]
    notices: list[str]


def find_class_layout(
    table: Table, roles: Roles, options: ReadingOptions, known: KnownRows | None = None
) -> ClassLayout | None:
    """Understand the file, or give None if it holds no model of more than two classes."""
    told = known.classes if known else options.classes
    roles = roles.claiming("label", roles.label or _find_label(table, roles, options, known))
    truth = spelled_classes(table, roles.label) if roles.label else None
    if truth is None and (roles.label or not known):
        return None
    if truth and told and (strangers := ClassIndex(told).lacking(truth.names)):
        raise _unknown_labels(table, roles.label or "", truth, strangers, told, known)
    labels = truth.names if truth else ()
    is_doubtful = not told and _count_sure(table, truth) < 3
    evidence = Evidence(table, truth)
    try:
        roles, doubts = with_stacks(evidence, roles, options)
        search = ClassSearch(evidence, roles, options, told or labels)
        if truth and not options.label and roles.label not in table.borrowed:
            doubts += _check_truth(search, truth, roles.label or "")
        models = search.models()
    except InputError:
        if is_doubtful:
            return None
        raise
    if known and not models:
        raise _no_model(table, roles, known)
    if not models or (is_doubtful and not _has_third_class(models, labels)):
        return None
    refuse_unpaired_runs(evidence, roles)

    scored = [each.classes for each in models if each.by_class]
    forms = [form for model in models for form in model.forms]
    called = [name for each in forms if each.calls for name in each.classes]
    classes = known.classes if known else tuple(every_class([*labels], [*scored, told], called))
    used = {column for each in forms for column in each.columns}
    roles = replace(roles, weights=tuple(c for c in roles.weights if c not in used))
    unused = unused_columns(table, roles, [*used, *(known.features if known else ())])
    notices = [
        *merging_notices(labels, classes),
        *doubts,
        *(_likely_typos(table, roles.label or "", truth, forms) if truth and not told else ()),
        *search.doubts(models),
        *([unused_notice(unused)] if unused else []),
        *ungrouped_notices(table, roles, unused),
    ]
    targets = numbers_among(truth, classes).astype(label_type(classes)) if truth else None
    return ClassLayout(roles, classes, targets, models, notices)


def _find_label(
    table: Table, roles: Roles, options: ReadingOptions, known: KnownRows | None
) -> str | None:
    """Choose by name; or else the column whose classes the other columns are about."""
    free = [column for column in roles.free if column in table.borrowed or not table.borrowed]
    discrete = {
        column: found
        for column in free
        if not kind_of(table, column).is_fractional and (found := spelled_classes(table, column))
    }
    named = [column for column in discrete if column in names.LABEL]
    named = [c for c in named if not any(c in discrete[other].names for other in named)]
    candidates = [c for c in named if names.TRUTH_WORD.occur_in(c)] or named
    if not named:
        unnamed = [c for c in discrete if not (says_output(c) or names.RUN_WORD.occur_in(c))]
        candidates = [c for c in unnamed if _may_be_truth(table, roles, c, discrete, known)]
        if known and not table.borrowed and not any(map(says_output, roles.free)):
            numeric = [c for c in roles.free if c not in discrete]
            if not (options.score or named_families(numeric, known.classes)):
                return None  # these columns are needed as calls
        candidates = [c for c in candidates if names.TRUTH_WORD.occur_in(c)] or candidates
    distinct = {(discrete[c].names, discrete[c].codes.tobytes()): c for c in reversed(candidates)}
    candidates = [column for column in candidates if column in distinct.values()]
    if len(candidates) > 1 and all(len(discrete[column].names) > 2 for column in candidates):
        raise Question(
            f"{table.source}: the label could be any of {listed(candidates)}. "
            "Name the column of true classes with --label.",
            "label",
            candidates,
        )
    return candidates[0] if len(candidates) == 1 else None


def _may_be_truth(
    table: Table, roles: Roles, column: str, discrete: dict[str, Classes], known: KnownRows | None
) -> bool:
    own = discrete[column].names
    if known:
        is_known = len(own) > 1 and not ClassIndex(known.classes).lacking(own)
        return is_known and (len(own) > 2 or not own[0].isdecimal() or bool(table.borrowed))
    if not 1 < len(own) <= max(3, len(table) // 2):
        return False
    if sum(1 < len(each.names) <= len(table) // 2 for each in discrete.values()) == 1:
        return True
    scores = [each for each in (*roles.free, *roles.weights) if each not in discrete]
    families = named_families([*scores, *filter(says_output, discrete)], own)
    if any(len(family.columns) >= max(3, 0.8 * len(own)) for family in families):
        return True
    calls = (
        found.names for other, found in discrete.items() if other != column and says_output(other)
    )
    return any(
        len(own) > 2 and len(ClassIndex(own).lacking(each)) <= len(each) / 5 for each in calls
    )


def _count_sure(table: Table, truth: Classes | None) -> int:
    """Count the labels' classes but for those that may be a typo or a gap."""
    if truth is None:
        return 0
    keys = list(map(class_key, truth.names))
    counts = np.bincount(truth.codes[truth.codes >= 0], minlength=1)
    common = {key for n, key in enumerate(keys) if not is_rare(counts[n], counts.max(), len(table))}
    return len(common - missing_keys(keys))


def _likely_typos(
    table: Table, label: str, truth: Classes, models: Sequence[ClassModel]
) -> list[str]:
    """Warn of rare labels that no model knows, since each counts as much as a class in a mean."""
    counts = np.bincount(truth.codes[truth.codes >= 0])
    known = ClassIndex({name: None for model in models for name in model.classes})
    rare = [
        name for n, name in enumerate(truth.names) if is_rare(counts[n], counts.max(), len(table))
    ]
    if not (strays := known.lacking(rare)):
        return []
    row = int((numbers_among(truth, strays) >= 0).argmax())
    text = (
        f"{table.where(row, label)}: hardly a row has {listed(strays, most=4)}, and no model calls "
        "it. If it is a typo, correct it: it counts as a class."
    )
    return [Caution(text, "label")]


def _has_third_class(models: Sequence[ClassModel], labels: Sequence[str]) -> bool:
    """Whether a model shows that labels which could pass for two classes are more."""
    return any(
        len({class_key(name) for name in model.classes}) > 2
        and (
            model.is_probability
            or (len(labels) > 2 and not ClassIndex(model.classes).lacking(labels))
        )
        for model in models
    )


def _check_truth(search: ClassSearch, truth: Classes, label: str) -> list[str]:
    """Ask for the label if it looks like the predicted class and another column could be it."""
    is_decided = search.is_decided(truth)
    has_calls = any(map(says_output, search.of_classes))
    is_confident = bool(search.confidences) and not (has_calls or search.scored)
    rivals = [
        column
        for column, found in search.of_classes.items()
        if not says_output(column)
        and column not in search.told
        and not search.is_decided(found)
        and (search.evidence.kind(column) is Kind.TEXT or search.agreement(found) > 3)
    ]
    if (is_decided or is_confident) and rivals and not names.TRUTH_WORD.occur_in(label):
        reason = (
            "the scores give it exactly" if is_decided else "the score may be a confidence in it"
        )
        raise Question(
            f"{search.source}: {quoted(label)} looks like the predicted class, since {reason}. The "
            f"truth could be {listed(rivals)}. Name the column of true classes with --label.",
            "label",
            [*rivals, label],
        )
    if is_decided and len(truth.codes) >= _FEWEST_ROWS:
        text = f"The scores give {quoted(label)} exactly. Check that it is not the predicted class."
        return [Caution(text, "label")]
    return []


def _unknown_labels(
    table: Table,
    column: str,
    truth: Classes,
    strangers: Sequence[str],
    classes: Sequence[str],
    known: KnownRows | None,
) -> InputError:
    row = int((numbers_among(truth, strangers) >= 0).argmax())
    whose = f"the classes of {known.name}" if known else "the classes that were listed"
    message = (
        f"{table.where(row, column)}: {quoted(column)} holds {listed(strangers, most=4)}, and "
        f"{whose} are {listed(classes)}."
    )
    return OtherProblemError(message) if known and known.is_uploaded else InputError(message)


def _no_model(table: Table, roles: Roles, known: KnownRows) -> InputError:
    reason = (
        f"{table.source} has neither a column for each class of {known.name}, which are "
        f"{listed(known.classes)}, nor one of predicted classes."
    )
    return WhichModels(reason, [*filter(None, [roles.label]), *roles.free])
