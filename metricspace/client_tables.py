"""Convert the arrays and tables given to `Client` into the Parquet table that it uploads."""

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
    """Join the predictions, the other arrays and the slice columns by position.

    Returns the columns, and the reading options that tell the server their roles. A DataFrame's
    columns may have any role, as a file's do. Any other container holds only models.
    """
    predictions, slices = to_pandas(predictions), named_columns(slice_by)
    require_same_order([predictions, roles, slices])
    if isinstance(predictions, pd.Series) and predictions.index.name is not None:
        predictions = predictions.to_frame("score")  # its index may hold the ids
    options: dict[str, object] = {}
    if is_named_table(predictions):
        columns = table_columns(predictions)
        columns = {name: each for name, each in columns.items() if roles.get(name) is None}
    else:
        if isinstance(predictions, Mapping) and (taken := {"label", "id"} & set(predictions)):
            name = min(taken)
            raise InputError(f'A dict holds only models. Pass "{name}" as {name}s=...')
        is_series = isinstance(predictions, pd.Series)  # often named after the target
        columns = model_columns(predictions.rename(None) if is_series else predictions, classes)
        options["score"] = list(columns)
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
    return columns, options | names | ({"slice": list(slices)} if slices else {})


def table_columns(table: pd.DataFrame) -> Columns:
    """Give a table's columns, including its index if that has a name."""
    table = table.reset_index(drop=table.index.name in (None, *table))
    return {name: as_cells(each) for name, each in named_columns(table).items()}


def hierarchy_table(given: object) -> pd.DataFrame:
    """Convert a hierarchy, given as a table, a dict or a list of paths, to a table."""
    given = to_pandas(given)
    if isinstance(given, pd.DataFrame):
        return given
    if isinstance(given, list):
        # The reader skips empty levels, so the classes can share the last column.
        depth = max(map(len, given), default=0)
        rows = [[*path[:-1], *[""] * (depth - len(path)), *path[-1:]] for path in given]
        return pd.DataFrame(rows).add_prefix("level ")
    return pd.DataFrame(edges_of(given), columns=["child", "parent"])


def as_parquet(columns: Columns) -> io.BytesIO:
    """Write the columns as Parquet, which keeps the full precision of the scores."""
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content)
    content.seek(0)
    return content
