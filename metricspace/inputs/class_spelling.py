"""Find classes by name: in cells, and in the names of columns such as "P(cat)" or "rf_cat"."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from metricspace.metrics.labels import class_key

_PIECE = re.compile(r"\d+(?:\.0(?!\d))?|[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![^\W\d_A-Z])|.")
_MOST_PIECES = 40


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
    def says_logits(self) -> bool:
        return "logit" in f"{self.prefix} {self.suffix}".casefold()

    @property
    def is_numbered(self) -> bool:
        """Whether the columns count up from 0 or from 1."""
        count, keys = len(self.columns), set(map(class_key, self.columns))
        return any(keys == set(map(str, range(first, first + count))) for first in (0, 1))


def named_families(headers: Sequence[str], classes: Iterable[str]) -> list[Family]:
    """Group the columns that are named after two or more of the classes."""
    classes = list(classes)
    known = {_loose(name) or name for name in classes}
    found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for header in headers:
        for prefix, name, suffix in _cuts(header):
            if (_loose(name) or name) in known:
                found[prefix, suffix][name] = header
    families = [Family(*around, columns) for around, columns in found.items() if len(columns) > 1]
    # Of "P(cat)", "(cat)" is the class too, loosely. The reading that shares most is the right one.
    families.sort(key=lambda each: (-len(each.columns), -len(each.prefix + each.suffix)))
    return _apart(families, headers)


def numbered_families(headers: Sequence[str]) -> list[Family]:
    """Group the columns that count up, each group in the order of its numbers."""
    found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for header in headers:
        for number in re.finditer(r"(?<![0-9])[0-9]{1,4}(?![0-9])", header):
            found[header[: number.start()], header[number.end() :]][number[0]] = header
    families = [
        Family(*around, {key: columns[key] for key in sorted(columns, key=int)})
        for around, columns in found.items()
    ]
    return [each for each in families if len(each.columns) > 2 and each.is_numbered]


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


def are_shifted(labels: Iterable[str], called: Iterable[str]) -> bool:
    """Whether numbered classes seem to be counted from 0 on one side and from 1 on the other."""
    ours, theirs = (set(map(class_key, each)) for each in (labels, called))
    if not all(key.isdecimal() for key in ours | theirs):
        return False
    first, second = ({int(key) for key in each} for each in (ours, theirs))
    return not second <= first and any({n + step for n in second} <= first for step in (-1, 1))


@lru_cache(maxsize=65_536)
def _loose(name: str) -> str:
    key = class_key(name)
    return key if re.fullmatch(r"-?\d+(\.\d+)?", key) else re.sub(r"[\W_]+", "_", key).strip("_")


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, class_key, _loose)


def _cuts(header: str) -> Iterator[tuple[str, str, str]]:
    """Cut a name in three at the edges of its words and numbers, in every way."""
    edges = [0, *(piece.end() for piece in _PIECE.finditer(header))]
    edges = edges if len(edges) <= _MOST_PIECES else [*edges[:12], *edges[-12:]]
    for place, start in enumerate(edges):
        for end in edges[place + 1 :]:
            yield header[:start], header[start:end], header[end:]


def _apart(families: Iterable[Family], headers: Sequence[str]) -> list[Family]:
    """Give each column to the first family that claims it, and keep the order of the headers."""
    kept, taken = [], set[str]()
    for family in families:
        if taken.isdisjoint(family.columns.values()):
            kept.append(family)
            taken.update(family.columns.values())
    place = {header: number for number, header in enumerate(headers)}
    return sorted(kept, key=lambda each: min(map(place.__getitem__, each.columns.values())))
