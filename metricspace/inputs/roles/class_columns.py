"""One model's columns for each class, such as "P(no)" and "P(yes)", or "logit_0" and "logit_1"."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from metricspace.inputs.roles import names
from metricspace.inputs.roles.evidence import Evidence, Separation
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.labels import Classes
from metricspace.metrics.labels import class_key, polarity

Scale = Literal["probability", "percent", "log", "logit"]

_SYNONYMS = {
    True: ("1", "1_0", "+1", "true", "yes", "pos", "positive"),
    False: ("0", "0_0", "-1", "false", "no", "neg", "negative"),
}
_PROBABILITY_WORD = names.Names("p pr class " + " ".join(names.PROBABILITY_WORD.words))
_MODEL_WORD = names.Names("model seed run fold epoch")


@dataclass(frozen=True)
class ClassColumns:
    stem: str  # what their names share
    by_class: dict[int, str]
    scale: Scale = "probability"

    @property
    def columns(self) -> list[str]:
        return list(self.by_class.values())


@dataclass(frozen=True)
class Target:
    """The classes that the scores are about."""

    classes: Classes
    positive: int  # a position in `classes.names`
    class_columns: Sequence[ClassColumns]

    @property
    def name(self) -> str:
        return self.classes.names[self.positive]

    def own_column(self, columns: ClassColumns) -> str | None:
        """The positive class's column, or else the one that it follows from."""
        other = columns.by_class.get(1 - self.positive) if len(self.classes.names) == 2 else None
        return columns.by_class.get(self.positive, other)


def find_class_columns(
    evidence: Evidence, columns: Sequence[str], classes: Classes
) -> list[ClassColumns]:
    """The sets of columns whose names end in the classes, and whose values agree."""
    fractional = [column for column in columns if evidence.kind(column).is_fractional]
    found = []
    for stem, by_class in _by_stem(fractional, _endings(classes)).items():
        first = min(by_class.values())
        if len(by_class) == 1:
            is_probability = evidence.kind(first) is Kind.PROBABILITY
            if is_probability and _stands_alone(stem, first, columns):
                scale: Scale = "log" if evidence.is_log(first) else "probability"
                found.append(ClassColumns(stem, by_class, scale))
        elif each := _checked(evidence, stem, by_class, classes, fractional):
            found.append(each)
    taken = {column for each in found for column in each.columns}
    # scikit-learn orders its columns as the classes sort. Other tools do not, so check.
    order = sorted(range(len(classes.names)), key=lambda code: _sort_key(classes.names[code]))
    for stem, numbered in numbered_columns([c for c in fractional if c not in taken], len(order)):
        each = _checked(
            evidence, stem, dict(zip(order, numbered, strict=True)), classes, fractional
        )
        if each and all(_fit(evidence, each, code).is_above_chance for code in order):
            found.append(each)
    return [replace(each, stem=_trimmed(each.stem)) for each in found]


def numbered_columns(columns: Sequence[str], count: int) -> list[tuple[str, list[str]]]:
    """The stems that are followed by exactly the numbers 0 to `count` − 1, with their columns."""
    stems: dict[str, dict[int, str]] = defaultdict(dict)
    for column in columns:
        if match := re.fullmatch(r"(.*?)([0-9]{1,4})", _simplified(column)):
            stems[match[1]][int(match[2])] = column
    return [
        (stem, [numbered[number] for number in range(count)])
        for stem, numbered in stems.items()
        if sorted(numbered) == list(range(count))
    ]


def scale_of_sum(evidence: Evidence, columns: Sequence[str]) -> Scale | None:
    """The scale on which the columns add up to 1, if there is one."""
    if len(columns) < 2:
        return None
    values = np.array([evidence.raw(column) for column in columns])
    values = values[:, ~np.isnan(values).any(axis=0)]
    if not values.size or not np.ptp(values[0]):
        return None
    scales: dict[Scale, NDArray[np.float64]] = {
        "probability": values,
        "percent": values / 100,
        "log": np.exp(values.clip(max=1)),
    }
    for scale, shares in scales.items():
        # Each may be rounded to two decimals.
        close = np.abs(shares.sum(axis=0) - 1) <= 0.0051 * min(len(columns), 10)
        if (close & (shares.min(axis=0) > -0.001)).mean() > 0.95:
            return scale
    return None


def class_score(values: NDArray[np.float64], own: int, scale: Scale) -> NDArray[np.float64]:
    """The probability of class `own`, from classes × rows of values."""
    if scale == "logit":
        margins = (values - values[own]).clip(-700, 700)
        return 1 / np.exp(margins).sum(axis=0)
    if scale == "log":
        return np.exp(values[own].clip(max=1))
    return values[own] / 100 if scale == "percent" else values[own]


def _checked(
    evidence: Evidence,
    stem: str,
    by_class: dict[int, str],
    classes: Classes,
    fractional: Sequence[str],
) -> ClassColumns | None:
    """Columns that do not add up to 1 may be logits, or may be models or features of their own."""
    columns = list(by_class.values())
    if scale := scale_of_sum(evidence, columns):
        return ClassColumns(stem, by_class, scale)
    is_numbered = all(column[-1].isdigit() for column in columns)
    if len(by_class) < len(classes.names) or (is_numbered and _MODEL_WORD.occur_in(stem)):
        return None
    if is_numbered and _siblings(stem, fractional) - set(columns):
        return None
    are_shares = all(evidence.kind(column) is Kind.PROBABILITY for column in columns)
    each = ClassColumns(stem, by_class, "probability" if are_shares else "logit")
    alone = [evidence.ranks_class(code, evidence.raw(c)) for code, c in by_class.items()]
    is_confirmed = all(fit.is_above_chance for fit in alone)
    # Two models rank the same class on top, and two logits opposite ones.
    is_refuted = len(alone) == 2 and any(fit.is_below_chance for fit in alone)
    if names.LOGIT_WORD.occur_in(stem) and not are_shares:
        together = _fit(evidence, each, min(by_class))
        is_refuted &= not together.is_beyond_chance or together.strength < max(
            fit.strength for fit in alone
        )
        return None if is_refuted else each
    is_marked = names.has_score_word(stem) or len(fractional) == len(columns)
    if not is_marked or any(map(names.is_numbered_feature, columns)):
        return None
    if not is_numbered:
        return None if is_refuted and stem else each
    if is_confirmed or (not are_shares and _is_better_together(evidence, each, alone)):
        return each
    return None


def _is_better_together(evidence: Evidence, each: ClassColumns, alone: list[Separation]) -> bool:
    """Logits may share an offset that hides the class in each alone. Their softmax removes it."""
    together = [_fit(evidence, each, code) for code in each.by_class]
    gain = min(both.auc - one.auc for both, one in zip(together, alone, strict=True))
    return gain > 0.02 and all(fit.is_above_chance for fit in together)


def _fit(evidence: Evidence, each: ClassColumns, code: int) -> Separation:
    values = np.array([evidence.raw(column) for column in each.columns])
    own = list(each.by_class).index(code)
    return evidence.ranks_class(code, class_score(values, own, each.scale))


def _by_stem(columns: Sequence[str], endings: list[tuple[str, int]]) -> dict[str, dict[int, str]]:
    stems: dict[str, dict[int, str]] = defaultdict(dict)
    for column in columns:
        if found := _split_name(column, endings):
            stems[found[0]].setdefault(found[1], column)
    return stems


def _endings(classes: Classes) -> list[tuple[str, int]]:
    """How a name may end for each class; the longest first, so "not spam" is not "spam"."""
    endings = {_simplified(class_key(name)): code for code, name in enumerate(classes.names)}
    if classes.are_conventional:
        for code, name in enumerate(classes.names):
            endings |= dict.fromkeys(_SYNONYMS[bool(polarity(name))], code)
    return sorted(endings.items(), key=lambda item: -len(item[0]))


def _sort_key(name: str) -> tuple[int, str]:
    return (int(name), "") if re.fullmatch(r"-?[0-9]{1,15}", name) else (0, name)


@lru_cache(maxsize=32_768)
def _simplified(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", name)).casefold()
    return re.sub(r"[\s_.]+", "_", spaced).rstrip(")]'\"")


def _trimmed(stem: str) -> str:
    """A model's name. Of "P (churn=" it keeps "p"."""
    return re.sub(r"[(\[][^)\]]*$", "", stem).strip("_([=:- ")


def _split_name(column: str, endings: list[tuple[str, int]]) -> tuple[str, int] | None:
    """The stem and the class. The class ends the name, or starts it as in "spam_prob"."""
    name = _simplified(column)
    for ending, code in endings:
        if ending and name.endswith(ending):
            stem = name.removesuffix(ending)
            if not stem[-1:].isalnum() or (stem[-1].isalpha() and ending[0].isdigit()):
                return stem, code
    start, _, last = name.rpartition("_")
    if last in names.SCORE_WORD and not start.isdigit():
        for ending, code in endings:
            if ending and start.removeprefix("class_") == ending:
                return f"{last}_", code
    return None


def _stands_alone(stem: str, column: str, columns: Sequence[str]) -> bool:
    """ "prob_spam" is a class's probability; "model_1", or "p1" beside "p2", is a model's."""
    last_word = names.normalize(stem).rpartition("_")[2]
    if column[-1].isdigit():
        is_marked = last_word in _PROBABILITY_WORD
    else:
        is_marked = not stem or last_word in _PROBABILITY_WORD or last_word in names.SCORE_WORD
    return is_marked and _siblings(stem, columns) <= {column}


def _siblings(stem: str, columns: Sequence[str]) -> set[str]:
    """The columns that are called `stem` and a number."""
    numbered = re.compile(re.escape(stem) + r"\d+")
    return {column for column in columns if numbered.fullmatch(_simplified(column))}
