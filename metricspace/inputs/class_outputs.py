"""Models' outputs, each with its own list of classes, as one array for one list."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.class_spelling import ClassIndex, in_order
from metricspace.metrics.labels import class_key
from metricspace.metrics.multiclass.kinds import (
    MOST_CLASSES,
    Scores,
    from_calls,
    from_columns,
    kind_of,
)
from metricspace.metrics.ranking import Counts, Floats
from metricspace.wording import listed, quoted


@dataclass(frozen=True, eq=False)
class ScoreOutput:
    name: str
    classes: Sequence[str]
    columns: Sequence[Scores] | Scores  # one for each of its classes
    are_logits: bool = False


@dataclass(frozen=True, eq=False)
class CallOutput:
    name: str
    classes: Sequence[str]
    calls: Counts  # places among its classes
    confidence: Floats | None = None


Output = ScoreOutput | CallOutput


def every_class(
    labels: Sequence[str], scored: Iterable[Sequence[str]], called: Sequence[str]
) -> list[str]:
    """List the classes that have a row, a column or a call, sorted, and spelled as the labels are.

    Labels that differ only in their spelling are one class, unless each has a column or a call.
    """
    classes: list[str] = []
    for names in [*scored, sorted(set(labels).intersection(called))]:
        classes += ClassIndex(classes).lacking(names)
    index, respelled = ClassIndex(classes), {}
    for label in sorted(labels, reverse=True):
        if (place := index.find(label)) is not None:
            respelled[place] = label
    classes = [respelled.get(place, name) for place, name in enumerate(classes)]
    for others in (labels, called):
        fresh = sorted(ClassIndex(classes).lacking(others), reverse=True)
        classes += {class_key(name): name for name in fresh}.values()
    if len(classes) > MOST_CLASSES:
        raise TooLargeError(f"There are {len(classes):,} classes; the limit is {MOST_CLASSES:,}.")
    return in_order(classes)


def merging_notices(labels: Sequence[str], classes: Sequence[str]) -> list[str]:
    """Say which labels were taken for one class."""
    places = places_of(labels, classes)
    merged = [name for name, at in zip(labels, places, strict=True) if (places == at).sum() > 1]
    merged.sort(key=class_key)
    return [f"Labels that are spelled alike were taken for one class: {listed(merged)}."] * bool(
        merged
    )


def places_of(names: Iterable[str], classes: Sequence[str]) -> Counts:
    """Give each name the number of its class, or -1."""
    found = map(ClassIndex(classes).find, names)
    return np.array([-1 if place is None else place for place in found], dtype=np.intp)


def assemble(outputs: Sequence[Output], classes: Sequence[str]) -> tuple[Scores, list[str]]:
    """Make the models × classes × rows array, with a notice for each way of reading scores."""
    first = outputs[0]
    rows = len(first.calls if isinstance(first, CallOutput) else first.columns[0])
    scores = np.empty((len(outputs), len(classes), rows), np.result_type(*map(_dtype, outputs)))
    concerned: dict[str, list[str]] = {}
    for output, into in zip(outputs, scores, strict=True):
        try:
            if notice := _fill(into, output, classes):
                concerned.setdefault(notice, []).append(output.name)
        except InputError as error:
            raise InputError(f"{quoted(output.name)}: {error}") from None
    is_alone = len(outputs) == 1
    return scores, [
        text if is_alone else f"{listed(who)}: {text}" for text, who in concerned.items()
    ]


def _dtype(output: Output) -> type[np.floating]:
    if isinstance(output, CallOutput):
        return np.float32 if output.confidence is None else np.float64
    return np.float32 if all(each.dtype == np.float32 for each in output.columns) else np.float64


def _fill(into: Scores, output: Output, classes: Sequence[str]) -> str:
    places = places_of(output.classes, classes)
    if strangers := [name for name, at in zip(output.classes, places, strict=True) if at < 0]:
        raise InputError(f"{listed(strangers)} is not among the classes {listed(classes)}.")
    if isinstance(output, CallOutput):
        into[:] = from_calls(places[output.calls], len(classes), output.confidence)
        return ""
    if absent := [classes[n] for n in np.setdiff1d(np.arange(len(classes)), places)]:
        raise InputError(f"There is no column for {listed(absent)}. Every class needs one.")
    if len(places) > len(classes):
        twice = np.array(output.classes)[places == np.bincount(places).argmax()]
        raise InputError(f"The columns for {listed(twice)} are for one class. Leave one out.")
    for place, column in zip(places, output.columns, strict=True):
        into[place] = column
    # "logit" is also a name for logistic regression, whose probabilities need no softmax.
    read, notice = from_columns(into, output.are_logits and kind_of(into) != "probability")
    if read is not into:
        into[:] = read
    return notice
