"""What a user hands to `Client`, as the table that is sent. The server's reader reads it."""

import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from metricspace.errors import InputError
from metricspace.inputs.arrays import Columns, is_named_table, model_columns, with_roles
from metricspace.inputs.containers import as_cells, named_columns, require_same_order, to_pandas
from metricspace.inputs.hierarchy_file import edges_of
from metricspace.wording import quoted


def prediction_table(
    predictions: Any, roles: Mapping[str, object], slice_by: object, classes: object
) -> tuple[Columns, dict[str, object]]:
    """Join predictions, arrays by role and slices by position, and give the reading options.

    A table's columns may be of any role, as a file's are. Anything else holds only models.
    """
    predictions, slices = to_pandas(predictions), named_columns(slice_by)
    require_same_order([predictions, roles, slices])
    if isinstance(predictions, pd.Series) and predictions.index.name is not None:
        predictions = predictions.to_frame("score")  # its index may hold the ids
    told: dict[str, object] = {}
    if is_named_table(predictions):
        columns = table_columns(predictions)
        columns = {name: each for name, each in columns.items() if roles.get(name) is None}
    else:
        if isinstance(predictions, Mapping) and (taken := {"label", "id"} & set(predictions)):
            name = min(taken)
            raise InputError(f'A dict holds only models. Pass "{name}" as {name}s=...')
        is_series = isinstance(predictions, pd.Series)  # often named after the target
        columns = model_columns(predictions.rename(None) if is_series else predictions, classes)
        told["score"] = list(columns)
    columns, names = with_roles(columns, roles, slices)
    rows = len(next(iter(columns.values())))
    for name, values in slices.items():
        if name in columns:
            raise InputError(f"Both the predictions and columns have {quoted(name)}. Rename one.")
        columns[name] = as_cells(values)
        if len(columns[name]) != rows:
            raise InputError(
                f"There are {rows:,} rows of predictions, but {len(values):,} of {quoted(name)}."
            )
    return columns, told | names | ({"slice": list(slices)} if slices else {})


def table_columns(table: pd.DataFrame) -> Columns:
    """A table's columns, and its index if that has a name."""
    table = table.reset_index(drop=table.index.name in (None, *table))
    return {name: as_cells(each) for name, each in named_columns(table).items()}


def hierarchy_table(given: object) -> pd.DataFrame:
    """Make a table of any hierarchy in memory."""
    given = to_pandas(given)
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, list):
        # Empty steps are passed over, so the classes can share the last column.
        depth = max(map(len, given), default=0)
        rows = [[*path[:-1], *[""] * (depth - len(path)), *path[-1:]] for path in given]
        return pd.DataFrame(rows).add_prefix("level ")
    return pd.DataFrame(edges_of(given), columns=["child", "parent"])


def as_parquet(columns: Columns) -> io.BytesIO:
    """Parquet keeps every bit of a score."""
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content)
    content.seek(0)
    return content
