"""Columns whose cells name classes: the labels, and a model's calls."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from metricspace.inputs.class_outputs import places_of
from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles.labels import Classes
from metricspace.metrics.labels import MISSING_TEXT, class_key, without_weka_number
from metricspace.metrics.multiclass.kinds import MOST_CLASSES
from metricspace.metrics.ranking import Counts

_NUMBERED = re.compile(r"(?i)(?:label|class)_(\d+)")  # as Hugging Face names them by default
_WHOLE_FLOAT = re.compile(r"[+-]?[1-9]\d*[.,]0*|0[.,]0*|-?\d\.\d+[eE]\+\d+")


def spelled_classes(table: Table, column: str) -> Classes | None:
    """Read a column's classes, keeping "A" apart from "a". None if it has too many values."""
    cells = table.cells(column)
    spellings = pc.unique(cells)
    if len(spellings) > 2 * MOST_CLASSES:
        return None
    plain = list(map(_plain, spellings.to_pylist()))
    code_of = {name: code for code, name in enumerate(sorted(set(plain) - {""}))}
    codes = np.array([code_of.get(name, -1) for name in plain], dtype=np.intp)
    return Classes(tuple(code_of), codes[pc.index_in(cells, spellings).to_numpy()])


def as_called(found: Classes, classes: Sequence[str], order: Sequence[str]) -> Classes:
    """Respell calls that are numbers, or such as "LABEL_2", where the classes are not so spelled.

    `order` is the user's list of the classes, into which numbers count from 0.
    """
    if (places_of(found.names, classes) >= 0).any():
        return found
    names = [match[1] if (match := _NUMBERED.fullmatch(name)) else name for name in found.names]
    if all(name.isdecimal() and int(name) < len(order) for name in names):
        names = [order[int(name)] for name in names]
    return Classes(tuple(names), found.codes)


def numbers_among(found: Classes, classes: Sequence[str]) -> Counts:
    """Give each row the place of its class among `classes`, or -1."""
    return np.append(places_of(found.names, classes), -1)[found.codes]


def _plain(spelling: str) -> str:
    name = re.sub(r"^'(?=[-=+@])", "", spelling)  # our own downloads defuse formulas
    name = unicodedata.normalize("NFC", name)
    key = class_key(name)
    if key in MISSING_TEXT:
        return ""
    return key if _WHOLE_FLOAT.fullmatch(name) else without_weka_number(name)
