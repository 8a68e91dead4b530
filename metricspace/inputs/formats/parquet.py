"""Parquet: one file, or the parts that Spark, Dask and Arrow write to a folder."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from metricspace.errors import InputError
from metricspace.inputs.formats.arrow_columns import is_used, numbers_or_text, stand_in, typed_table
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.wording import listed, quoted

_BATCH_VALUES = 2**20


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1") and b"\x00" in data[:4096]


def read_parquet(parts: Mapping[str, bytes], source: str, limits: Limits) -> Table:
    """Read `parts`, which are files by path, as one. A folder such as "fold=3" gives a column."""
    paths = sorted(parts, key=_natural_order)
    tables, rows = [], 0
    for path in paths:
        table = _read_part(parts[path], source, limits, rows)
        for name, value in re.findall(r"([^/=]+)=([^/]*)/", path):
            if name not in table.column_names:
                cell = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                table = table.append_column(name, pa.repeat(cell, len(table)))
        tables.append(table)
        rows += len(table)
        if odd := sorted(set(table.column_names) ^ set(tables[0].column_names)):
            raise InputError(
                f"{source} holds different tables: only one of {quoted(paths[0])} and "
                f"{quoted(path)} has {listed(odd)}. Use one file of it."
            )
    tables = [table for table in tables if len(table)] or tables[:1]
    whole = (
        tables[0] if len(tables) == 1 else pa.concat_tables(tables, promote_options="permissive")
    )
    table = typed_table(source, whole.column_names, whole.columns)
    return table.noting(f"Read {len(parts):,} Parquet files as one.") if len(parts) > 1 else table


def _natural_order(path: str) -> str:
    """Make a sort key by which "part.2" comes before "part.10"."""
    return re.sub(r"\d+", lambda number: number.group().zfill(20), path)


def _read_part(data: bytes, source: str, limits: Limits, rows_above: int) -> pa.Table:
    file, has_int128 = _open(data)
    rows = file.metadata.num_rows
    limits.check_shape(source, rows_above + rows, file.metadata.num_columns)
    columns, first_leaf = [], 0
    for field in file.schema_arrow:
        leaves = range(first_leaf, first_leaf := first_leaf + _leaf_count(field.type))
        if not is_used(field.type):
            columns.append(pa.repeat(stand_in(field.type), rows))
            continue
        is_int128 = has_int128 and field.type == pa.binary(16)
        is_int128 = is_int128 and file.schema.column(leaves[0]).logical_type.type != "UUID"
        convert = _int128_as_text if is_int128 else numbers_or_text
        groups = range(file.num_row_groups)
        values = sum(file.metadata.row_group(each).column(leaves[0]).num_values for each in groups)
        size = max(1, _BATCH_VALUES * rows // max(values, 1))
        # The file's own `iter_batches` takes names, which two columns may share.
        batches = file.reader.iter_batches(size, groups, leaves, use_threads=False)
        pieces = [convert(_validated(batch.column(0))) for batch in batches]
        columns.append(pa.chunked_array(pieces or [pa.array([], pa.string())]))
    return pa.table(columns, file.schema_arrow.names)


def _open(data: bytes) -> tuple[ParquetFile, bool]:
    """Open the file, and say whether it has 128-bit integers."""
    try:
        return ParquetFile(pa.BufferReader(data), pre_buffer=False), False
    except pa.ArrowNotImplementedError:
        # Polars notes a type that Arrow lacks. Without that note, the values are read as bytes.
        without_note = b"ARROW:unused".join(data.rsplit(b"ARROW:schema", 1))
        return ParquetFile(pa.BufferReader(without_note), pre_buffer=False), True


def _int128_as_text(values: pa.Array) -> pa.Array:
    numbers = (x and int.from_bytes(x, "little", signed=True) for x in values.to_pylist())
    return pa.array(["" if x is None else str(x) for x in numbers], pa.string())


def _validated(values: pa.Array) -> pa.Array:
    values.validate(full=True)
    return values


def _leaf_count(kind: pa.DataType) -> int:
    """How many stored columns hold this type. A struct has one for each of its fields."""
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(place).type) for place in range(kind.num_fields)) or 1
