"""A file that says how the classes are grouped."""

from collections.abc import Sequence

from metricspace.errors import InputError
from metricspace.metrics.multiclass.hierarchy import from_table, require_many
from metricspace.metrics.ranking import Hierarchy
from metricspace.readers.table import Table

_GAPS = ("NA", "NaN", "nan", "null", "None")


def read_hierarchy(table: Table, classes: Sequence[str]) -> Hierarchy:
    """Read a row a class and a column a level, or the two columns child and parent."""
    require_many(classes)
    gaps = set(_GAPS) - set(classes)
    columns = [table.cells(name).to_pylist() for name in table.names]
    rows = [["" if cell in gaps else cell for cell in row] for row in zip(*columns, strict=True)]
    try:
        return from_table(table.names, rows, classes)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None
