"""Parquet. Numbers and lists of numbers keep their type; every other column becomes text."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from metricspace.errors import InputError, MetricSpaceError
from metricspace.readers.limits import Limits
from metricspace.readers.table import Table, build_table

_BATCH_ROWS = 32_768


def read_parquet(data: bytes, source: str, limits: Limits) -> Table:
    try:
        return from_arrow(_read_within(limits, data, source), source)
    except MetricSpaceError:
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(f"{source} is a Parquet file, but cut short or damaged.") from None


def from_arrow(table: pa.Table, source: str) -> Table:
    header = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.column_names]
    # pandas stores its index last. It goes first, where a CSV has it.
    order = sorted(range(len(header)), key=lambda place: header[place] != "")
    header = [header[place] for place in order]
    columns = [_numbers_or_text(table.column(place)) for place in order]
    return build_table(source, header, columns, np.arange(1, len(table) + 1), "row")


def _read_within(limits: Limits, data: bytes, source: str) -> pa.Table:
    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
    metadata = file.metadata
    limits.check_shape(source, metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_unpacked(source, sum(group.total_byte_size for group in groups))
    # Repeated text is stored once, so its true size shows only as it is read.
    batches, size = [], 0
    for batch in file.iter_batches(_BATCH_ROWS):
        batch.validate(full=True)
        size += batch.nbytes
        limits.check_unpacked(source, size)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _numbers_or_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_struct(kind) and "values" in kind.names:  # a vector, as Spark stores it
        return _numbers_or_text(pc.struct_field(column, "values"))
    is_list = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    item = kind.value_type if is_list else kind
    if _is_number(item):
        return column
    parts = [field.type for field in item] if pa.types.is_struct(item) else []
    is_plain = all(_is_number(part) or str(part).endswith("string") for part in parts)
    if is_plain and any(map(pa.types.is_floating, parts)):  # such as a probability by class
        return pa.chunked_array([[str(cell or "") for cell in column.to_pylist()]], pa.string())
    try:
        return pc.cast(column, pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.chunked_array([pa.repeat(f"({column.type})", len(column))])


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))
