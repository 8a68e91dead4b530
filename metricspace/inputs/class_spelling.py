"""Find classes by name: in cells, and in the names of columns such as "P(cat)" or "rf_cat"."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from metricspace.metrics.labels import are_conventional, class_key, polarity

_PIECE = re.compile(r"\d+(?:\.0(?!\d))?|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![^\W\d_A-Z])|.")
_MOST_PIECES = 40
_NUMBERED = re.compile(r"(?i)(?:label|class)[ _]?(\d+)")  # as Hugging Face names classes by default


class ClassIndex:
    """Finds a class as it is spelled, or else as a tool may respell it: "New.York", "new_york".

    A looser spelling counts only while it tells the classes apart, so "A" and "a" may be two.
    """

    def __init__(self, classes: Iterable[str]) -> None:
        self.classes = tuple(classes)
        self._places = []
        for spell in _SPELLINGS:
            keys = list(map(spell, self.classes))
            counts = Counter(keys)
            self._places.append({k: n for n, k in enumerate(keys) if k and counts[k] == 1})

    def find(self, name: str) -> int | None:
        for spell, places in zip(_SPELLINGS, self._places, strict=True):
            if (place := places.get(spell(name))) is not None:
                return place
        return None

    def match(self, names: Sequence[str]) -> list[int]:
        """Find the class of each predicted label, or -1.

        "LABEL_1" is class 1, and "yes" is too unless another of `names` already is.
        """
        plain = [self.find(name) for name in names]
        places = [
            self.find(number[1]) if at is None and (number := _NUMBERED.fullmatch(name)) else at
            for name, at in zip(names, plain, strict=True)
        ]
        if len(self.classes) == 2 and are_conventional(self.classes):
            sides = {polarity(name): n for n, name in enumerate(self.classes) if n not in places}
            places = [
                sides.get(polarity(_NUMBERED.sub(r"\1", name))) if at is None else at
                for name, at in zip(names, places, strict=True)
            ]
        return [-1 if place is None else place for place in places]

    def lacking(self, names: Iterable[str]) -> list[str]:
        """List the names that are not among these classes."""
        return [name for name in names if self.find(name) is None]


@dataclass(frozen=True)
class Family:
    """Columns whose names differ only in a class."""

    prefix: str
    suffix: str
    columns: dict[str, str]  # by the class, as their names spell it

    @property
    def stem(self) -> str:
        """What the names share, as a model's name: "rf prob" of "rf prob(cat)"."""
        parts = re.sub(r"(?<=.)[(\[][^)\]]*$", "", self.prefix), self.suffix
        return "_".join(filter(None, (part.strip("_.,([)]=:-'\" ") for part in parts)))

    @property
    def is_numbered(self) -> bool:
        """Whether the columns count up from 0 or from 1."""
        count, keys = len(self.columns), set(map(class_key, self.columns))
        return any(keys == set(map(str, range(first, first + count))) for first in (0, 1))


def named_families(headers: Sequence[str], classes: Iterable[str]) -> list[Family]:
    """Group columns by the class in their names, in every way. A column may be in several."""
    known = {_loose(name) or name for name in classes}
    groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for header in headers:
        for prefix, name, suffix in _cuts(header):
            is_negative_number = prefix.endswith("-") and f"-{name}" in known
            if (_loose(name) or name) in known and not is_negative_number:
                groups[prefix, suffix][name] = header
    return [Family(*around, columns) for around, columns in groups.items()]


def numbered_families(headers: Sequence[str]) -> list[Family]:
    """Group the columns that count up, each group in the order of its numbers."""
    groups: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for header in headers:
        for number in re.finditer(r"(?<![0-9])[0-9]{1,4}(?![0-9])", header):
            groups[header[: number.start()], header[number.end() :]][number[0]] = header
    families = [
        Family(*around, {key: columns[key] for key in sorted(columns, key=int)})
        for around, columns in groups.items()
    ]
    return [each for each in families if len(each.columns) > 1 and each.is_numbered]


def with_siblings(family: Family, headers: Iterable[str]) -> Family:
    """Add the columns that are named alike, after something that is not among the labels."""
    prefix, suffix = family.prefix, family.suffix
    alike = {
        header[len(prefix) : len(header) - len(suffix)]: header
        for header in headers
        if header.startswith(prefix) and header[len(prefix) :].endswith(suffix)
    }
    return Family(prefix, suffix, family.columns | {k: v for k, v in alike.items() if k})


def in_order(classes: Iterable[str]) -> list[str]:
    """Sort classes as scikit-learn would: by value if all are numbers, or else as text."""
    names = list(classes)
    try:
        return sorted(names, key=float)
    except ValueError:
        return sorted(names)


def are_shifted(labels: Iterable[str], predicted: Iterable[str]) -> bool:
    """Whether numbered classes seem to be counted from 0 on one side and from 1 on the other."""
    ours, theirs = (set(map(class_key, each)) for each in (labels, predicted))
    if not all(key.isdecimal() for key in ours | theirs):
        return False
    first, second = ({int(key) for key in each} for each in (ours, theirs))
    return not second <= first and any({n + step for n in second} <= first for step in (-1, 1))


@lru_cache(maxsize=65_536)
def _loose(name: str) -> str:
    key = class_key(name)
    return key if re.fullmatch(r"-?\d+(\.\d+)?", key) else re.sub(r"[\W_]+", "_", key).strip("_")


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, class_key, _loose)


def name_parts(header: str) -> set[str]:
    """Every part of a column's name that could be a class."""
    return {name for _, name, _ in _cuts(header)}


def _cuts(header: str) -> Iterator[tuple[str, str, str]]:
    """Cut a name in three at the edges of its words and numbers, in every way."""
    edges = [0, *(piece.end() for piece in _PIECE.finditer(header))]
    edges = edges if len(edges) <= _MOST_PIECES else [*edges[:12], *edges[-12:]]
    for place, start in enumerate(edges):
        for end in edges[place + 1 :]:
            yield header[:start], header[start:end], header[end:]
