"""Read a hierarchy of classes from a file, a table or a dict."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.containers import to_pandas
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles.labels import class_name
from metricspace.metrics.multiclass.hierarchy import (
    from_levels,
    from_parents,
    from_table,
    require_multiclass,
)
from metricspace.metrics.ranking import Hierarchy
from metricspace.tasks.conversion import NO_CLASS

_MOST_CELLS = 1_000_000
_GAPS = ("NA", "NaN", "nan", "null", "None")


def load_hierarchy(path: Path | None, name: str | None, limits: Limits) -> Table | None:
    """Load the file, if there is one. It is read once the classes are known."""
    return load_table(path, name=name, limits=limits) if path else None


def read_hierarchy(table: Table, classes: Sequence[str]) -> Hierarchy:
    """Read one row per class and one column per level, or the two columns child and parent."""
    require_multiclass(classes)
    if len(table) * len(table.columns) > _MOST_CELLS:
        raise TooLargeError(
            f"{table.source} is too large for a hierarchy: give each class one row."
        )
    gaps = set(_GAPS) - set(classes)
    columns = [table.cells(name).to_pylist() for name in table.names]
    rows = [["" if cell in gaps else cell for cell in row] for row in zip(*columns, strict=True)]
    try:
        return from_table(table.names, rows, classes)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None


def hierarchy_from(source: Any, classes: Sequence[str]) -> Hierarchy:
    """Read a file, a table, a dict of parents or of lists of children, or a list of paths."""
    if source is None:
        return ()
    if NO_CLASS in classes:  # the last class, which hangs from the root
        return (*hierarchy_from(source, classes[:-1]), ())
    if isinstance(source, str | PathLike):
        source = load_table(Path(source))
    if isinstance(source, Table):
        return read_hierarchy(source, classes)
    require_multiclass(classes)
    source = to_pandas(source)
    if isinstance(source, pd.DataFrame):
        cells = [list(map(_node, row)) for row in source.to_numpy(object)]
        return from_table(list(map(str, source.columns)), cells, classes)
    if isinstance(source, list) and all(isinstance(path, list | tuple) for path in source):
        return from_levels([list(map(_node, path)) for path in source], classes)
    return from_parents(edges_of(source), classes)


def edges_of(given: Any) -> list[tuple[str, str]]:
    """Pair each child with its parent, from a dict of parents or of lists of children."""
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(
            'hierarchy must be a dict such as {"cat": "animal", "oak": "plant"}, or a table with '
            f"one column per level, not this {type(given).__name__}."
        )
    edges = [
        edge
        for key, value in given.items()
        for edge in (
            [(each, key) for each in value] if pd.api.types.is_list_like(value) else [(key, value)]
        )
    ]
    return [(_node(child), _node(parent)) for child, parent in edges]


def _node(value: Any) -> str:
    return "" if pd.isna(value) else class_name(value).strip()
