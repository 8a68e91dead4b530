"""A column of classes, however they are spelled, as positive or not."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.questions import Question
from metricspace.metrics.labels import (
    are_conventional,
    class_key,
    missing_keys,
    polarity,
    without_weka_number,
)
from metricspace.metrics.multiclass.kinds import MOST_CLASSES
from metricspace.wording import listed, quoted

_OR_ALL = "; it is scored against the rest. To score them all, give each class a column"


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]  # as first spelled in the file
    codes: NDArray[np.intp]  # each row's position in `names`, or -1 for a gap

    def find(self, name: str) -> int | None:
        """The class called `name`; between two such as no and yes, "1" also means yes."""
        keys = [class_key(known) for known in self.names]
        if class_key(name) in keys:
            return keys.index(class_key(name))
        if self.are_conventional and polarity(name) is not None:
            sides = [polarity(known) for known in self.names]
            return sides.index(polarity(name)) if polarity(name) in sides else None
        return None

    @property
    def are_conventional(self) -> bool:
        """Whether the spelling alone tells which class is the positive one."""
        return are_conventional(self.names)


@dataclass(frozen=True)
class Labels:
    values: NDArray[np.bool_]
    missing: NDArray[np.bool_]
    positive: str
    notices: tuple[str, ...] = ()


def find_classes(table: Table, column: str, most: int = MOST_CLASSES) -> Classes | None:
    """The column's classes, or None if it has more than `most`."""
    cells = table.cells(column)
    # Spellings outnumber classes, but not by much.
    if len(pc.unique(cells[: 10 * most + 100])) > 5 * most:
        return None
    spellings = pc.unique(cells)
    if len(spellings) > 5 * most:
        return None
    names: dict[str, str] = {}
    keys = [class_key(spelling) for spelling in spellings.to_pylist()]
    missing = missing_keys(keys)
    for key, spelling in zip(keys, spellings.to_pylist(), strict=True):
        if key not in missing:
            is_number = key.lstrip("-").isdigit()
            names.setdefault(key, key if is_number else without_weka_number(spelling))
    if len(names) > most:
        return None
    code_of = {key: code for code, key in enumerate(names)}
    codes = np.array([code_of.get(key, -1) for key in keys], dtype=np.intp)
    return Classes(tuple(names.values()), codes[pc.index_in(cells, spellings).to_numpy()])


def read_classes(table: Table, column: str) -> Classes:
    classes = find_classes(table, column)
    if classes is None or (len(classes.names) > 20 and 2 * len(classes.names) > len(table)):
        raise Question(
            f"{table.source}: {quoted(column)} has too many different values to be the label. "
            "Name the column of true classes with --label.",
            "label",
            [name for name in table.names if name != column],
        )
    if not classes.names:
        raise InputError(f"{table.source}: the label column {quoted(column)} is empty.")
    return classes


def read_labels(table: Table, column: str, positive: str | None = None) -> Labels:
    """With several classes, `positive` stands against the rest."""
    return label_rows(table, column, read_classes(table, column), positive)


def label_rows(table: Table, column: str, classes: Classes, positive: str | None) -> Labels:
    if len(classes.names) == 1:
        raise InputError(
            f"{table.source}: {quoted(column)} has only one class, {quoted(classes.names[0])}. "
            "Scoring needs both positive and negative rows."
        )
    typo = _likely_typo(table, column, classes)
    if positive is None and not classes.are_conventional:
        raise Question(
            f"{typo or table.source + ':'} {quoted(column)} has the classes "
            f"{listed(classes.names)}. Name the positive class, which high scores stand for, "
            f"with --positive{_OR_ALL * (len(classes.names) > 2)}.",
            "positive",
            classes.names,
        )
    code = classes.find("1" if positive is None else positive)
    if code is None:
        raise Question(
            f"{table.source}: {quoted(column)} has no class {quoted(positive)}. "
            f"Choose from {listed(classes.names)} with --positive.",
            "positive",
            classes.names,
        )
    name = classes.names[code]
    notices = [typo] if typo else []
    if len(classes.names) > 2:
        others = [other for other in classes.names if other != name]
        notices.append(f"{quoted(name)} is scored against the rest: {listed(others)}.")
    return Labels(classes.codes == code, classes.codes < 0, name, tuple(notices))


def is_rare(count: int, commonest: int, rows: int) -> bool:
    """Whether a label is on so few rows that it may be a typo."""
    return count <= max(2, rows // 1000) and count * 5 <= commonest


def _likely_typo(table: Table, column: str, classes: Classes) -> str:
    counts = np.bincount(classes.codes[classes.codes >= 0])
    code = int(counts.argmin())
    if len(counts) <= 2 or not is_rare(counts[code], counts.max(), len(table)):
        return ""
    row = int((classes.codes == code).argmax())
    return (
        f"{table.where(row, column)}: the label {quoted(classes.names[code])} is on only "
        f"{counts[code]} of {len(table):,} rows, and looks like a typo."
    )
