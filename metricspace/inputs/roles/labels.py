"""A column of classes, however they are spelled."""

import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.class_spelling import ClassIndex, in_order
from metricspace.inputs.formats.table import Table
from metricspace.inputs.questions import Question
from metricspace.metrics.labels import (
    MISSING_TEXT,
    are_conventional,
    class_key,
    missing_keys,
    polarity,
    without_weka_number,
)
from metricspace.metrics.multiclass.kinds import MOST_CLASSES
from metricspace.wording import listed, quoted

_WHOLE_FLOAT = re.compile(r"\+\d+|[+-]?[1-9]\d*[.,]0*|0[.,]0*|-?\d(\.\d+)?[eE][+-]\d+")


@dataclass(frozen=True, eq=False)
class Classes:
    names: tuple[str, ...]  # sorted, as scikit-learn sorts them
    codes: NDArray[np.intp]  # each row's position in `names`, or -1 for a gap

    def find(self, name: str) -> int | None:
        """Look up a class's position by name. Between no and yes, "1" also means yes."""
        (place,) = ClassIndex(self.names).match([name])
        return None if place < 0 else place

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]

    def renamed(self, names: Sequence[str | None]) -> "Classes":
        """Give each class a new name. Equal names merge, and None makes a gap."""
        kept = in_order({name for name in names if name is not None})
        if list(names) == kept:
            return Classes(tuple(kept), self.codes)
        places: dict[str | None, int] = {name: place for place, name in enumerate(kept)}
        lookup = np.array([*(places.get(name, -1) for name in names), -1], dtype=np.intp)
        return Classes(tuple(kept), lookup[self.codes])

    def is_relabelling(self, other: "Classes") -> bool:
        """Whether both put the same rows together, as a class's code and its name do."""
        if len(self.names) != len(other.names):
            return False
        ours = np.empty(len(self.names) + 1, dtype=np.intp)
        ours[other.codes] = self.codes
        return np.array_equal(ours[other.codes], self.codes)


@dataclass(frozen=True)
class Labels:
    values: NDArray[np.bool_]
    missing: NDArray[np.bool_]
    positive: str
    notices: tuple[str, ...] = ()


def spellings_of(cells: pa.ChunkedArray, most: int | None = None) -> Classes | None:
    """Encode the column's distinct values as text. Return None if there are more than `most`."""
    if pa.types.is_nested(cells.type):
        return None
    if most and len(pc.unique(cells[: 2 * most + 100])) > most:
        return None
    values = pc.unique(cells)
    if most and len(values) > most:
        return None
    codes = pc.index_in(cells, values).to_numpy().astype(np.intp)
    return Classes((), codes).renamed([_plain(value) for value in values.to_pylist()])


def find_classes(
    table: Table,
    column: str,
    most: int = MOST_CLASSES,
    attested: Callable[[], Collection[str]] = tuple,
) -> Classes | None:
    """Find the column's classes, or return None if it has more than `most`.

    "Yes" and "yes" are one class, and "NA" or "None" is a gap, unless the `attested` spellings,
    such as those that a model predicts, show them to be classes of their own.
    """
    spelled = spellings_of(table.columns[column], 3 * most + 10)
    if spelled is None:
        return None
    keys = list(map(class_key, spelled.names))
    missing = missing_keys(keys)
    if len(set(keys) - missing) > 2:
        missing &= set(MISSING_TEXT)  # among many classes, "none" is one
    elif len(keys) == 2 and all(polarity(key) is None and not key.isdecimal() for key in keys):
        missing = set()  # as in "EU" and "NA"
    is_doubtful = bool(missing) or 2 < len(set(keys)) < len(keys)
    real = set(attested()) if is_doubtful else set()
    first: dict[str, str] = {}
    for code in np.argsort(-spelled.counts, kind="stable") if len(set(keys)) < len(keys) else ():
        first.setdefault(keys[code], spelled.names[code])

    def merged(name: str, key: str) -> str | None:
        if key in missing and name not in real:
            return None
        is_apart = len(set(keys) - missing) > 2 and {name, first.get(key, name)} <= real
        return name if is_apart else first.get(key, name)

    is_clean = not missing and not first
    classes = spelled if is_clean else spelled.renamed(list(map(merged, spelled.names, keys)))
    return classes if len(classes.names) <= most else None


def read_labels(table: Table, column: str, positive: str | None = None) -> Labels:
    """Read a column as positive or not. With several classes, `positive` is against the rest."""
    classes = find_classes(table, column)
    if classes is None:
        raise InputError(f"{table.source}: {quoted(column)} has too many values to be the label.")
    if error := too_few_classes(table, column, classes):
        raise error
    if positive is None and not are_conventional(classes.names):
        raise which_positive(table, column, classes)
    code = classes.find("1" if positive is None else positive)
    if code is None:
        raise which_positive(table, column, classes, positive)
    notices = one_against_rest(table, column, classes, classes.names[code])
    return Labels(classes.codes == code, classes.codes < 0, classes.names[code], tuple(notices))


def too_few_classes(table: Table, column: str, classes: Classes) -> InputError | None:
    if not classes.names:
        return InputError(f"{table.source}: the label column {quoted(column)} is empty.")
    if len(classes.names) == 1:
        return InputError(
            f"{table.source}: {quoted(column)} has only one class, {quoted(classes.names[0])}. "
            "Scoring needs at least two."
        )
    return None


def which_positive(
    table: Table, column: str, classes: Classes, unknown: str | None = None
) -> Question:
    """Ask for the positive class. `unknown` was given, and is none of the classes."""
    if unknown is not None:
        return Question(
            f"{table.source}: {quoted(column)} has no class {quoted(unknown)}. "
            f"Choose from {listed(classes.names)} with --positive.",
            "positive",
            classes.names,
        )
    others = "; it is scored against the rest. To score them all, give one column per class"
    return Question(
        f"{likely_typo(table, column, classes) or table.source + ':'} {quoted(column)} has the "
        f"classes {listed(classes.names)}. Name the positive class, which high scores stand for, "
        f"with --positive{others * (len(classes.names) > 2)}.",
        "positive",
        classes.names,
    )


def one_against_rest(table: Table, column: str, classes: Classes, positive: str) -> list[str]:
    """Write the notices for a positive class among three or more."""
    if len(classes.names) <= 2:
        return []
    others = [name for name in classes.names if name != positive]
    rest = f"{quoted(positive)} is scored against the rest: {listed(others)}."
    return [*filter(None, [likely_typo(table, column, classes)]), rest]


def rare_classes(classes: Classes) -> list[str]:
    """The classes that are on so few rows that they may be typos."""
    counts = classes.counts
    is_rare = (counts <= max(2, len(classes.codes) // 1000)) & (counts * 5 <= counts.max())
    return [name for name, rare in zip(classes.names, is_rare, strict=True) if rare]


def likely_typo(table: Table, column: str, classes: Classes, among: Sequence[str] = ()) -> str:
    """Point out the first row of a rare class, or of one `among` these."""
    rare = among or rare_classes(classes)
    if len(classes.names) <= 2 or not rare:
        return ""
    rows = np.flatnonzero(classes.codes == classes.names.index(rare[0]))
    return (
        f"{table.where(int(rows[0]), column)}: the label {quoted(rare[0])} is on only "
        f"{len(rows)} of {len(table):,} rows, and looks like a typo."
    )


def class_name(value: object) -> str:
    """Spell a Python value as a class: 1.0 is "1"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _plain(value: object) -> str | None:
    if value is None or value != value:
        return None
    # Our own downloads defuse formulas with an apostrophe.
    name = unicodedata.normalize("NFC", re.sub(r"^'(?=[-=+@])", "", class_name(value).strip()))
    return class_key(name) if _WHOLE_FLOAT.fullmatch(name) else without_weka_number(name) or None
