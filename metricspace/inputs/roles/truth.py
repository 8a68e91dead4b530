"""Find the column of true classes, or say why there is none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.class_spelling import ClassIndex, name_parts, named_families
from metricspace.inputs.questions import NoLabelsError, OtherProblemError, Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.labels import Classes, find_classes, too_few_classes, which_positive
from metricspace.inputs.roles.profile import Profile
from metricspace.inputs.roles.reading import Reading
from metricspace.inputs.roles.unsupported import (
    are_tag_sets,
    multi_label,
    only_correctness,
    regression,
)
from metricspace.metrics.labels import are_conventional, polarity
from metricspace.metrics.multiclass.kinds import MOST_CLASSES
from metricspace.wording import counted, listed, quoted

FEW_CLASSES = 20
_IGNORE_INDEX = "-100"  # PyTorch's and Hugging Face's mark of a row without a label
_NAME_IT = "Name the column of true classes with --label"


def with_truth(reading: Reading, profile: Profile) -> Reading:
    """Choose the label column. Only a file that joins a known problem may do without one."""
    table, roles = reading.table, reading.roles
    candidates = [roles.label] if roles.label else _candidates(reading, profile)
    if not (roles.label or any(map(_is_named, candidates))) and (
        quantity := _quantity(reading, profile)
    ):
        return reading.with_error(regression(reading, profile, quantity))
    if len(candidates) > 1:
        return reading.with_error(_which_label(reading, candidates))
    if not candidates:
        return _of_known_classes(reading) if reading.known else _without_truth(reading, profile)
    label = candidates[0]
    reading = replace(reading, roles=roles.claiming("label", label))
    truth = find_classes(table, label, attested=lambda: _class_spellings(reading, profile))
    if error := _other_task(reading, profile, truth):
        return reading.with_error(error)
    assert truth is not None
    if _IGNORE_INDEX in truth.names and all(
        name.isdecimal() for name in truth.names if name != _IGNORE_INDEX
    ):
        is_kept = truth.codes != truth.names.index(_IGNORE_INDEX)
        truth = truth.renamed([None if n == _IGNORE_INDEX else n for n in truth.names])
        truth = Classes(truth.names, truth.codes[is_kept])
        left_out = counted(int((~is_kept).sum()), "row")
        reading = replace(reading, table=table.take(is_kept)).noting(
            f"Left out {left_out} with the label {_IGNORE_INDEX}, which marks a row to ignore."
        )
    return _with_classes(replace(reading, truth=truth), truth)


def could_be_truth(profile: Profile, column: str) -> bool:
    """Whether the column holds classes that repeat, and no name marks it as something else."""
    is_other = names.says_output(column) or names.RUN_WORD.occur_in(column)
    if is_other or column in names.CORRECTNESS or names.is_weight(column):
        return False
    sample = profile.spellings(column)
    if sample is None or len(sample.names) > max(2, len(profile.rows) // 2):
        return False
    classes = profile.classes(column)
    return classes is not None and 0 < len(classes.names) < len(profile.table)


def better_label(reading: Reading, profile: Profile) -> Question | None:
    """Ask about the columns that the predictions fit, when the label taken by name fits none."""
    label = reading.roles.label
    if reading.options.label or not label or _fits_an_output(reading, profile, label):
        return None
    fitting = [
        column
        for column in reading.roles.free
        if could_be_truth(profile, column) and _fits_an_output(reading, profile, column)
    ]
    message = (
        f"{reading.table.source}: the predictions do not have the classes of {quoted(label)}, but "
        f"those of {listed(fitting)}. {_NAME_IT}."
    )
    return Question(message, "label", fitting) if fitting else None


def _candidates(reading: Reading, profile: Profile) -> list[str]:
    """List the likeliest label columns, without those that only recode another."""
    table = reading.table
    free = [c for c in reading.roles.free if c in table.borrowed or not table.borrowed]
    named = [c for c in free if _is_named(c) and not profile.kind(c).is_fractional]
    named = [c for c in named if profile.kind(c) is not Kind.EMPTY or c in names.LABEL]
    # Beside a label of letters, "Y" is a class's column.
    is_class = {c for c in named for other in named if _has_class(profile, other, c)}
    named = [column for column in named if column not in is_class]
    listed_names = [column for column in named if column in names.LABEL]
    sure = [c for c in named if names.says_truth(c) and names.LABEL_WORD.occur_in(c)]
    tiers = (
        [column for column in listed_names if names.says_truth(column)],
        sure,
        listed_names,
        [c for c in named if names.says_truth(c) and _fits_an_output(reading, profile, c)],
    )
    best = next(filter(None, tiers), None) or _by_values(reading, profile, free)
    kept: list[str] = []
    for column in best:
        own = profile.classes(column) if len(best) > 1 else None
        others = filter(None, map(profile.classes, kept))
        if len(best) == 1 or (own and own.names and not any(map(own.is_relabelling, others))):
            kept.append(column)
    return kept or best


def _is_named(column: str) -> bool:
    return column in names.LABEL or names.says_truth(column)


def _has_class(profile: Profile, column: str, name: str) -> bool:
    classes = profile.classes(column) if column != name else None
    return classes is not None and len(classes.names) > FEW_CLASSES and name in classes.names


def _by_values(reading: Reading, profile: Profile, free: Sequence[str]) -> list[str]:
    """Find the columns of classes that the models' outputs fit best."""
    known, is_alone = reading.known, len(reading.roles.free) == 1 and not reading.options.score
    is_joining = known is not None and not reading.table.borrowed
    if known and is_joining and (is_alone or not (known.is_uploaded or known.classes)):
        return []
    candidates = {c: profile.classes(c) for c in free if could_be_truth(profile, c)}
    classes = {
        column: column_classes for column, column_classes in candidates.items() if column_classes
    }
    varied = [column for column in classes if len(classes[column].names) > 1]
    positive = reading.options.positive or (known.positive if known else "")
    if known and known.classes:
        index = ClassIndex(known.classes)
        varied = [c for c in varied if not index.lacking(classes[c].names)]
        is_indicator = {c for c in varied if is_joining and profile.kind(c) is Kind.BINARY}
        return [column for column in varied if column not in is_indicator]
    fitting = [c for c in varied if positive and classes[c].find(positive) is not None]
    if is_joining:
        return fitting or [c for c in varied if are_conventional(classes[c].names)]
    varied = fitting or varied
    matched = [column for column in varied if _fits_an_output(reading, profile, column)]
    few = [c for c in varied if len(classes[c].names) <= FEW_CLASSES and not names.hints_at_id(c)]
    pool = matched or few
    # "churn" beside "churn_prob", and then a name such as "churn_label".
    owners = {names.owner_words(c) for c in _output_named(reading)} - {frozenset()}
    is_predicted = [column for column in pool if names.owner_words(column) in owners]
    is_worded = [c for c in pool if names.LABEL_WORD.occur_in(c) or names.says_truth(c)]
    constant = [c for c in classes if not varied and profile.kind(c) is Kind.BINARY]
    return is_predicted or is_worded or pool or constant


def _output_named(reading: Reading) -> list[str]:
    return [*reading.named_scores, *filter(names.says_output, reading.roles.free)]


def _fits_an_output(reading: Reading, profile: Profile, column: str) -> bool:
    """Whether some model predicts this column's classes, or has a column for each."""
    classes = profile.classes(column)
    if classes is None or len(classes.names) < 2:
        return False
    index, count = ClassIndex(classes.names), len(classes.names)
    for other in _output_named(reading):
        if (predicted := profile.spellings(other)) and predicted.names:
            places = np.array(index.match(predicted.names))
            is_known = predicted.counts[places >= 0].sum() >= 0.8 * predicted.counts.sum()
            if is_known and len(set(places) - {-1}) > count / 2:
                return True
    scores = [
        c for c in [*reading.named_scores, *reading.roles.free] if profile.kind(c).is_fractional
    ]
    families = named_families(scores, classes.names)
    return any(
        len(family.columns) >= max(2, 0.8 * count)
        and not any(map(names.is_numbered_feature, family.columns.values()))
        for family in families
    )


def _class_spellings(reading: Reading, profile: Profile) -> set[str]:
    """Collect the spellings that the user, the problem or a model gives to classes."""
    options, known = reading.options, reading.known
    spellings = {*options.classes, *(known.classes if known else ()), options.positive or ""}
    for column in [*reading.named_scores, *reading.roles.free]:
        if profile.is_numeric(column):
            spellings |= name_parts(column) - {"-"}
        elif column in reading.named_scores or names.says_output(column):
            predicted = profile.spellings(column)
            spellings |= {name for name in predicted.names if name != "NA"} if predicted else set()
    return spellings


def _with_classes(reading: Reading, truth: Classes) -> Reading:
    """List the classes, and choose the positive one if the user, the problem or the labels do."""
    table, options, known = reading.table, reading.options, reading.known
    label = reading.roles.label or ""
    listed_classes = known.classes if known and known.classes else options.classes
    if len(truth.names) < (1 if listed_classes else 2):
        return reading.with_error(too_few_classes(table, label, truth))
    if listed_classes:
        places = ClassIndex(listed_classes).match(truth.names)
        if strangers := [name for name, at in zip(truth.names, places, strict=True) if at < 0]:
            return reading.with_error(_unknown_labels(reading, truth, strangers, listed_classes))
        truth = Classes(listed_classes, np.array([*places, -1])[truth.codes])
    reading = replace(reading, truth=truth, classes=truth.names)
    if known and known.classes:
        return reading
    wanted = options.positive
    if wanted is None and known and truth.find(known.positive) is not None:
        wanted = known.positive
    if wanted is None and len(truth.names) == 2 and are_conventional(truth.names):
        wanted = "1"
    if wanted is None:
        return reading
    if (code := truth.find(wanted)) is None:
        return reading.with_error(which_positive(table, label, truth, wanted))
    return replace(reading, positive=truth.names[code])


def _of_known_classes(reading: Reading) -> Reading:
    """Take the classes from the problem, for a file that has no labels."""
    known = reading.known
    assert known is not None
    if known.classes:
        return replace(reading, classes=known.classes)
    classes = reading.options.classes or known.label_names
    if not classes and polarity(known.positive) is not None:
        classes = ("0", "1")
    places = ClassIndex(classes).match([known.positive])
    if places[0] < 0:  # only the positive class's name is known
        return replace(reading, classes=("", known.positive), positive=known.positive)
    return replace(reading, classes=classes, positive=classes[places[0]])


def _other_task(reading: Reading, profile: Profile, truth: Classes | None) -> InputError | None:
    """Refuse labels that are quantities, sets of tags, or too many to be classes."""
    table, label = reading.table, reading.roles.label or ""
    if truth and not reading.options.classes and are_tag_sets(truth.names):
        return multi_label(table.source, f"{quoted(label)} holds several tags per row")
    count, kind = len(truth.names) if truth else len(table), profile.kind(label)
    if count <= 2 or (truth and reading.options.classes):
        return None
    outputs = _output_named(reading)
    is_quantity = kind.is_fractional and (count > FEW_CLASSES or count > len(table) / 2)
    if kind is Kind.WHOLE and len(outputs) < count and not reading.options.positive:
        kinds = [profile.kind(column) for column in outputs if names.says_predicted(column)]
        is_quantity = bool(kinds) and all(each in (Kind.MEASURE, Kind.MARGIN) for each in kinds)
    if is_quantity:
        return regression(reading, profile, label)
    if truth is None or (count > FEW_CLASSES and count > 0.9 * len(table)):
        if truth is None and _fits_limit_only(profile, label):
            return TooLargeError(f"{table.source} has more than {MOST_CLASSES:,} classes.")
        if truth is None or not _fits_an_output(reading, profile, label):
            others = [column for column in reading.roles.free if could_be_truth(profile, column)]
            cause = (
                f"{table.source}: {quoted(label)} has too many different values to be the label."
            )
            advice = Question(f"{cause} {_NAME_IT}.", "label", others, cause=cause)
            return only_correctness(reading, profile) or (advice if others else InputError(cause))
    return None


def _quantity(reading: Reading, profile: Profile) -> str | None:
    """Find a measurement named as the truth, where every prediction is a measurement too."""
    outputs = list(filter(names.says_predicted, reading.roles.free))
    if reading.known or {profile.kind(column) for column in _output_named(reading)} != {
        Kind.MEASURE
    }:
        return None
    truths = filter(names.says_truth, reading.roles.free if outputs else ())
    return next((column for column in truths if _is_measurement(profile, column)), None)


def _is_measurement(profile: Profile, column: str) -> bool:
    """Whether the column holds fractions, or whole numbers that seldom repeat, such as counts."""
    if profile.kind(column) is not Kind.WHOLE:
        return profile.kind(column) is Kind.MEASURE
    return len(np.unique(profile.raw(column))) > min(FEW_CLASSES, len(profile.rows) / 2)


def _fits_limit_only(profile: Profile, label: str) -> bool:
    """Whether the labels repeat as classes do, and are merely more than the limit."""
    return 2 * len(profile.table.columns[label].unique()) < len(profile.table)


def _without_truth(reading: Reading, profile: Profile) -> Reading:
    """Explain why a table has no label: it is another task, or the column is missing."""
    table, free = reading.table, reading.roles.free
    outputs = [column for column in _output_named(reading) if profile.kind(column).is_fractional]
    measured = [
        names.owner_words(column)
        for column in filter(names.says_predicted, outputs)
        if profile.kind(column) is not Kind.PROBABILITY
    ]
    for column in free:
        words = names.owner_words(column)
        # As "price" is beside "pred_price".
        is_predicted = column not in outputs and any(words and words <= own for own in measured)
        is_quantity = (_is_named(column) or is_predicted) and profile.kind(column).is_fractional
        # A Kaggle submission calls its probabilities "target".
        if is_quantity and (outputs or profile.kind(column) is not Kind.PROBABILITY):
            return reading.with_error(regression(reading, profile, column))
    if not outputs and (error := only_correctness(reading, profile)):
        return reading.with_error(error)
    possible = [
        column
        for column in free
        if (classes := profile.classes(column)) and 1 < len(classes.names) <= len(table) / 2
    ]
    advice = f"{_NAME_IT}, or a file that holds them" if possible else "Give a file of true classes"
    message = f"{table.source} has no label column among {listed(table.names)}. {advice}"
    return reading.with_error(NoLabelsError(f"{message} with --labels.", "label", possible))


def _which_label(reading: Reading, candidates: list[str]) -> Question:
    owners = {names.owner_words(column) for column in _output_named(reading)} - {frozenset()}
    is_multi = all(names.owner_words(column) in owners for column in candidates)
    cause = f"the label could be any of {listed(candidates)}."
    if is_multi:
        cause += " Multi-label classification is not supported, but each can be scored alone."
    return Question(f"{reading.table.source}: {cause} {_NAME_IT}.", "label", candidates)


def _unknown_labels(
    reading: Reading, truth: Classes, strangers: Sequence[str], classes: Sequence[str]
) -> InputError:
    known, label = reading.known, reading.roles.label or ""
    row = int((truth.codes == truth.names.index(strangers[0])).argmax())
    whose = f"the classes of {known.name}" if known else "the classes that were listed"
    message = (
        f"{reading.table.where(row, label)}: {quoted(label)} holds {listed(strangers, most=4)}, "
        f"and {whose} are {listed(classes)}."
    )
    return OtherProblemError(message) if known and known.is_uploaded else InputError(message)
