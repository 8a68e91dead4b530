"""A file that says how the classes are grouped."""

from collections.abc import Sequence
from pathlib import Path

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.formats.table import Table
from metricspace.metrics.multiclass.hierarchy import from_table, require_many
from metricspace.metrics.ranking import Hierarchy

_MOST_CELLS = 1_000_000
_GAPS = ("NA", "NaN", "nan", "null", "None")


def load_hierarchy(path: Path | None, name: str | None, limits: Limits) -> Table | None:
    """Load the file, if there is one. It is read once the classes are known."""
    return load_table(path, name=name, limits=limits) if path else None


def read_hierarchy(table: Table, classes: Sequence[str]) -> Hierarchy:
    """Read a row a class and a column a level, or the two columns child and parent."""
    require_many(classes)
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
