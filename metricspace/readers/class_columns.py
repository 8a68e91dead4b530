"""Columns that hold the probability of one class, such as "P(yes)", "p1" or "rf_prob_spam"."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metricspace.metrics.labels import class_key, polarity
from metricspace.readers import names
from metricspace.readers.kinds import Kind, kind_of, sample_numbers
from metricspace.readers.labels import Classes
from metricspace.readers.table import Table

_SYNONYMS = {
    True: ("1", "1_0", "+1", "true", "yes", "pos", "positive"),
    False: ("0", "0_0", "-1", "false", "no", "neg", "negative"),
}
_PROBABILITY_WORD = names.Names("p pr prob probs proba probability class")


@dataclass(frozen=True)
class ClassColumns:
    """One model's columns. Either they add up to 1, or there is only one."""

    stem: str  # what their names share
    by_class: dict[int, str]


@dataclass(frozen=True)
class Target:
    """The classes that the scores are about."""

    classes: Classes
    positive: int  # a position in `classes.names`
    class_columns: Sequence[ClassColumns]

    @property
    def name(self) -> str:
        return self.classes.names[self.positive]


def find_class_columns(
    table: Table, columns: Sequence[str], classes: Classes
) -> list[ClassColumns]:
    endings = _endings(classes)
    stems: dict[str, dict[int, str]] = defaultdict(dict)
    for column in columns:
        if (found := _split_name(column, endings)) and kind_of(table, column) is Kind.PROBABILITY:
            stems[found[0]].setdefault(found[1], column)
    return [
        ClassColumns(stem.strip("_([=:- "), by_class)
        for stem, by_class in stems.items()
        if add_up_to_one(table, list(by_class.values()))
        or (len(by_class) == 1 and _stands_alone(stem, min(by_class.values()), columns))
    ]


def add_up_to_one(table: Table, columns: Sequence[str]) -> bool:
    if len(columns) < 2:
        return False
    values = np.array([sample_numbers(table, column) for column in columns])
    values = values[:, np.isfinite(values).all(axis=0)].clip(-1, 2)
    # Each may be rounded to two decimals.
    close = np.abs(values.sum(axis=0) - 1) <= 0.0051 * min(len(columns), 10)
    return bool(close.size and close.mean() > 0.95 and np.ptp(values[0]) > 0)


def _endings(classes: Classes) -> list[tuple[str, int]]:
    """How a name may end for each class; the longest first, so "not spam" is not "spam"."""
    endings = {_simplified(class_key(name)): code for code, name in enumerate(classes.names)}
    if classes.are_conventional:
        for code, name in enumerate(classes.names):
            endings |= dict.fromkeys(_SYNONYMS[bool(polarity(name))], code)
    return sorted(endings.items(), key=lambda item: -len(item[0]))


def _simplified(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name)).casefold()
    return re.sub(r"[\s_.]+", "_", spaced).rstrip(")]'\"")


def _split_name(column: str, endings: list[tuple[str, int]]) -> tuple[str, int] | None:
    name = _simplified(column)
    for ending, code in endings:
        if ending and name.endswith(ending):
            stem = name.removesuffix(ending)
            if not stem[-1:].isalnum() or (stem[-1].isalpha() and ending[0].isdigit()):
                return stem, code
    return None


def _stands_alone(stem: str, column: str, columns: Sequence[str]) -> bool:
    """ "prob_spam" is a class's probability; "model_1", or "p1" beside "p2", is a model's."""
    last_word = names.normalize(stem).rpartition("_")[2]
    if column[-1].isdigit():
        is_marked = last_word in _PROBABILITY_WORD
    else:
        is_marked = not stem or last_word in _PROBABILITY_WORD or last_word in names.SCORE_WORD
    numbered = re.compile(re.escape(stem) + r"\d+")
    siblings = [other for other in columns if numbered.fullmatch(_simplified(other))]
    return is_marked and set(siblings) <= {column}
