"""Class hierarchies: trees whose leaves are the classes, stored as each class's ancestors."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from metricspace.errors import InputError
from metricspace.metrics.labels import class_key
from metricspace.metrics.ranking import Counts, Hierarchy
from metricspace.wording import listed, quoted

Key = Callable[[str], str]


def from_parents(edges: Iterable[tuple[str, str]], classes: Sequence[str]) -> Hierarchy:
    """Build a hierarchy from (child, parent) pairs. An empty parent stands for the root."""
    key = _key_for(classes)
    parent_of: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for child, written in edges:
        parent = spelling.setdefault(key(written), written)
        known = parent_of.setdefault(key(child), parent)
        if known != parent:
            both = listed([known or "the root", parent or "the root"])
            raise InputError(f"In the hierarchy, {quoted(child)} has two parents: {both}.")
    lineages = [_ancestors(name, parent_of, key) for name in classes]
    if named := [name for name in classes if name and key(name) in spelling]:
        raise InputError(f"In the hierarchy, classes must be leaves, and {listed(named)} is not.")
    _require_every_class(classes, parent_of)
    return _without_root(lineages)


def from_levels(paths: Iterable[Sequence[str]], classes: Sequence[str]) -> Hierarchy:
    """Build a hierarchy from one path per class, from the top down. Empty steps are skipped.

    A name may recur on another level, as when the only member of a group is named after it.
    """
    above: dict[tuple[int, str], tuple[str, ...]] = {}
    key, spelling = _key_for(classes), dict[str, str]()
    for written in paths:
        path = tuple(spelling.setdefault(key(name), name) for name in written if name)
        for level, name in enumerate(path):
            place = -1 if level == len(path) - 1 else level, key(name)
            if (known := above.setdefault(place, path[:level])) != path[:level]:
                both = listed([" > ".join(each) or "the root" for each in (known, path[:level])])
                raise InputError(f"In the hierarchy, {quoted(name)} has two parents: {both}.")
    _require_every_class(classes, {name for level, name in above if level == -1})
    return _without_root([above[-1, key(name)] for name in classes])


def from_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], classes: Sequence[str]
) -> Hierarchy:
    """Build a hierarchy from a table with one column per level, in either direction, or with the
    columns child and parent."""
    key = _key_for(classes)
    keys = set(map(key, classes))
    if (keys - {key(cell) for row in rows for cell in row}) & set(map(key, header)):
        rows = [header, *rows]  # the file has no header
    columns = [list(map(key, column)) for column in zip(*rows, strict=True)]
    if len(columns) < 2:
        raise InputError(
            "A hierarchy needs one column per level, or the two columns child and parent."
        )
    titles = list(map(key, header))
    if {"child", "parent"} <= set(titles):
        child, parent = titles.index("child"), titles.index("parent")
        return from_parents([(row[child], row[parent]) for row in rows], classes)

    # The ends of uneven paths lie in several columns; otherwise one column has all the classes.
    whole = [place for place, column in enumerate(columns) if keys <= set(column)]
    class_column = whole[-1] if whole else len(columns) - 1
    if len(columns) == 2 and (set(columns[class_column]) - keys - {""}) & set(
        columns[1 - class_column]
    ):
        return from_parents([(row[class_column], row[1 - class_column]) for row in rows], classes)
    # A column that repeats nothing, such as an id or a description, groups nothing.
    levels = [
        n for n, each in enumerate(columns) if n != class_column and len(set(each)) < len(each)
    ]
    if class_column < len(columns) - 1:
        levels.sort(key=lambda place: (columns[place].count(""), len(set(columns[place]))))
    elif levels:
        levels = list(range(levels[0], class_column))
    return from_levels([[row[place] for place in (*levels, class_column)] for row in rows], classes)


def as_paths(hierarchy: Hierarchy, classes: Sequence[str]) -> list[list[str]]:
    """List each class's path from the top down to itself, as `from_levels` takes them."""
    return [[*above, classes[place]] for place, above in enumerate(hierarchy)]


def count_levels(hierarchy: Hierarchy) -> int:
    """Count the levels, that of the classes included; 0 without a hierarchy."""
    return max(map(len, hierarchy), default=-1) + 1


def require_multiclass(classes: Sequence[str]) -> None:
    if not classes:
        raise InputError(
            "A hierarchy needs three or more classes, with none of them as the positive one."
        )


def fold(hierarchy: Hierarchy, classes: Sequence[str], level: int) -> tuple[list[str], Counts]:
    """Merge the classes into their ancestors at a level, counted from 1 at the top.

    Returns the ancestors' names, and each class's index among them. A class above that level stands
    for itself.
    """
    paths = [(*above, name)[:level] for above, name in zip(hierarchy, classes, strict=True)]
    nodes = {path: number for number, path in enumerate(sorted(set(paths)))}
    is_shared = pd.Index([path[-1] for path in nodes]).duplicated(keep=False)
    names = [" > ".join(path) if is_shared[n] else path[-1] for path, n in nodes.items()]
    return names, np.array([nodes[path] for path in paths])


@lru_cache(maxsize=4)
def shared_depths(hierarchy: Hierarchy) -> Counts:
    """Count the nodes that each two classes' paths share. The diagonal is a class's own depth."""
    shared = np.eye(len(hierarchy), dtype=np.intp)
    for level in range(1, max(map(len, hierarchy)) + 1):
        numbers: dict[tuple[str, ...], int] = {}
        node = np.array([numbers.setdefault(each[:level], len(numbers)) for each in hierarchy])
        reaches = np.array([len(each) >= level for each in hierarchy])
        shared += (node[:, None] == node) & reaches
    return shared


def _key_for(classes: Sequence[str]) -> Key:
    """Return a normalizer that equates "Animal" and "animal.", but not two different classes."""

    def loose(name: str) -> str:
        return class_key(name).rstrip(".") or name

    counts = Counter(map(loose, classes))
    return lambda name: name if counts[loose(name)] > 1 else loose(name)


def _ancestors(name: str, parent_of: dict[str, str], key: Key) -> tuple[str, ...]:
    path = [name]
    while parent := parent_of.get(key(path[-1])):
        if key(parent) in map(key, path):
            cycle = " > ".join(map(quoted, [parent, *reversed(path)]))
            raise InputError(f"The hierarchy has a cycle: {cycle}.")
        path.append(parent)
    return tuple(reversed(path[1:]))


def _without_root(lineages: list[tuple[str, ...]]) -> Hierarchy:
    """Drop any node above every class: that is the root, whatever it is called."""
    while all(lineages) and len({each[0] for each in lineages}) == 1:
        lineages = [each[1:] for each in lineages]
    return tuple(lineages)


def _require_every_class(classes: Sequence[str], keys: Iterable[str]) -> None:
    key, placed = _key_for(classes), set(keys)
    if absent := [name for name in classes if key(name) not in placed]:
        raise InputError(f"The hierarchy leaves out {listed(absent)}. It must list every class.")
