"""PERF's input: pairs of target and prediction, or triples that start with a block's id."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError


class TargetError(InputError):
    """The targets have more than two values, for which PERF has its own exit status."""


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes


@dataclass(frozen=True)
class PerfInput:
    labels: NDArray[np.bool_]
    predictions: NDArray[np.float64]
    blocks: NDArray[np.float64] | None
    warnings: tuple[str, ...]


def read_perf_input(sources: list[Source], *, blocks: bool) -> PerfInput:
    """Read one source holding every column, or two with the predictions in the second."""
    fields = ["block", "target", "prediction"] if blocks else ["target", "prediction"]
    if len(sources) == 1:
        table = _numbers(sources[0], fields)
    else:
        table = _side_by_side(sources[0], sources[1], fields)
    # PERF stores 32-bit floats, which decides what ties.
    targets, predictions = table[:, -2:].astype(np.float32).astype(np.float64).T
    labels, warnings = _labels(targets, sources[0].name)
    return PerfInput(labels, predictions, table[:, 0] if blocks else None, warnings)


def _side_by_side(targets: Source, predictions: Source, fields: list[str]) -> NDArray[np.float64]:
    left, right = _numbers(targets, fields[:-1]), _numbers(predictions, fields[-1:])
    if len(left) != len(right):
        raise InputError(
            f"{targets.name} has {len(left):,} targets, but {predictions.name} has "
            f"{len(right):,} predictions."
        )
    return np.hstack([left, right])


def _numbers(source: Source, fields: list[str]) -> NDArray[np.float64]:
    utf16 = source.content[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = source.content.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")
    if "," in text and _commas_separate(text, len(fields)):
        text = text.replace(",", " ")
    words = text.split()
    if not words:
        raise InputError(f"{source.name} is empty.")
    try:
        numbers = np.array(words, dtype=np.float64)
    except ValueError:
        numbers = None
    if numbers is None or not _fits_float32(numbers):
        raise InputError(_first_fault(source.name, text))
    if len(numbers) % len(fields):
        raise InputError(
            f"{source.name} has {len(numbers):,} numbers, which do not divide into rows of "
            f"{len(fields)}: {', '.join(fields)}."
        )
    return numbers.reshape(-1, len(fields))


def _commas_separate(text: str, count: int) -> bool:
    """Whether commas split every line into its fields, so that none can be a decimal comma."""
    return all(
        line.count(",") == count - 1 and len(line.replace(",", " ").split()) == count
        for line in text.splitlines()
        if line.strip()
    )


def _fits_float32(numbers: NDArray[np.float64] | float) -> bool:
    return bool(np.all(np.abs(numbers) <= float(np.finfo(np.float32).max)))


def _first_fault(name: str, text: str) -> str:
    number, word = next(
        (number, word)
        for number, line in enumerate(text.splitlines(), 1)
        for word in line.split()
        if not _is_number(word)
    )
    return (
        f'{name}, line {number}: "{word[:40]}" is not a finite number. PERF reads numbers only, '
        "with no header; `metricspace score` reads other files."
    )


def _is_number(word: str) -> bool:
    try:
        return _fits_float32(float(word))
    except ValueError:
        return False


def _labels(targets: NDArray[np.float64], name: str) -> tuple[NDArray[np.bool_], tuple[str, ...]]:
    values = np.unique(targets)
    if len(values) > 2:
        shown = ", ".join(f"{value:g}" for value in values[:5]) + (", ..." * (len(values) > 5))
        raise TargetError(f"{name}: the targets must have two values, but they have {shown}.")
    if len(values) == 2:
        return targets == values[1], ()
    kind = "positive" if values[0] > 0 else "negative"
    return targets > 0, (f"Every target is {values[0]:g}, so all rows count as {kind}.",)
