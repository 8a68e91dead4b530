"""Say why a table's columns give no model of its classes, with advice that can work."""

from collections.abc import Sequence

import numpy as np

from metricspace.errors import InputError
from metricspace.inputs.class_spelling import ClassIndex
from metricspace.inputs.questions import Question, class_list
from metricspace.inputs.roles.labels import which_positive
from metricspace.inputs.roles.predicted_labels import PredictedLabels
from metricspace.inputs.roles.reading import Output, Reading
from metricspace.inputs.roles.unsupported import only_correctness
from metricspace.wording import listed, quoted

_MOST_CLASSES_TRIED = 60


def misfit(reading: Reading, output: Output) -> InputError | None:
    """Say why a model's columns cannot be matched to the classes, if they cannot."""
    columns = output.scores
    if output.label or output.is_single_score:
        return None
    if not output.classes:
        return _unmatched(reading, columns)
    if len(reading.classes) == 2:
        return None
    needed = [reading.positive] if reading.positive else _classes_with_rows(reading)
    if not (absent := ClassIndex(output.classes).lacking(needed)):
        return None
    where, truth = reading.table.source, reading.truth
    if truth and (rows := np.flatnonzero(truth.codes == truth.names.index(absent[0]))).size:
        where = reading.table.where(int(rows[0]), reading.roles.label or "")
    unknown = ClassIndex(reading.classes).lacking(output.classes)
    spare = f" No row has {listed(unknown)}." if unknown else ""
    return InputError(
        f"{where}: there is no column for {listed(absent)} among {listed(columns)}.{spare} "
        "Give every class a column, or correct the label."
    )


def no_model(
    detector: PredictedLabels, predicted: Sequence[str], scores: Sequence[str]
) -> InputError:
    """Explain why the likeliest columns of labels or scores do not make a model."""
    reading, profile = detector.reading, detector.profile
    source, classes = reading.table.source, [name for name in reading.classes if name]
    for column in predicted:
        if (cells := profile.spellings(column)) and cells.names:
            strangers = ClassIndex(classes).lacking(cells.names) or cells.names
            cause = (
                f"{source}: {quoted(column)} holds {listed(strangers, most=4)}, but the classes "
                f"are {listed(classes)}. Spell predicted classes as the labels are"
            )
            if set(cells.names) <= set(map(str, range(len(classes)))):
                way = ", or list the classes that 0, 1, 2… stand for with --classes."
                return Question(cause + way, "classes", [class_list(classes)])
            return InputError(f"{cause}.")
    if error := only_correctness(reading, profile):
        return error
    if detector.is_binary:
        return InputError(f"{source} has no column of scores or of predicted labels.")
    if scores and reading.truth and not reading.known and _ranks_a_class(detector, scores[0]):
        return which_positive(reading.table, reading.roles.label or "", reading.truth)
    whose = f" of {reading.known.name}" if reading.known else ""
    message = (
        f"{source} has neither a column for each class{whose}, which are {listed(classes)}, nor "
        "one of predicted classes."
    )
    if scores:
        message += f" One score per row, as in {quoted(scores[0])}, is not enough."
    return InputError(message)


def _unmatched(reading: Reading, columns: Sequence[str]) -> InputError:
    source, classes = reading.table.source, reading.classes
    if reading.positive or len(classes) == 2:
        return Question(
            f"{source}: {listed(columns)} look like one model's scores for each class, but do not "
            "name the classes. Name the positive class's column with --score.",
            "score",
            columns,
        )
    cause = (
        f"{source}: the {len(columns):,} columns {listed(columns)} cannot be matched to the "
        f"{len(classes):,} classes {listed(classes)}."
    )
    if len(columns) < len(classes) or (reading.known and len(columns) > len(classes)):
        advice = "Give every class one column, named after it"
        if reading.options.score and not reading.known:
            advice += "; or, if each is a model's score for one class, name that with --positive"
        return InputError(f"{cause} {advice}.")
    return Question(f"{cause} List the class of each, in order, with --classes.", "classes")


def _classes_with_rows(reading: Reading) -> list[str]:
    if reading.truth:
        return [reading.classes[code] for code in np.flatnonzero(reading.truth.counts)]
    assert reading.known is not None
    return [reading.classes[code] for code in np.unique(reading.known.rows["label"])]


def _ranks_a_class(detector: PredictedLabels, column: str) -> bool:
    """Whether naming a positive class would make the column a score that means something."""
    profile, classes = detector.profile, detector.classes
    values = profile.values(column)
    if detector.could_be_confidence(column) and np.nanmedian(values) > 0.5:
        return False
    fits = (profile.ranks(code, values) for code in range(min(len(classes), _MOST_CLASSES_TRIED)))
    return not profile.has_enough_rows or any(fit.z > 3 for fit in fits)
