"""Typed columns as a `Table`'s. Numbers and lists of numbers stay so; all else becomes text."""

import re
import uuid
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metricspace.inputs.formats.table import Table, build_table

_LONGEST_TYPE = 60


def typed_table(source: str, names: Sequence[str], columns: list[pa.ChunkedArray]) -> Table:
    """Build a table from columns that have been through `numbers_or_text`."""
    header = [re.sub(r"^__index_level_\d+__$", "", name) for name in names]
    # pandas stores its index last. It goes first, where a CSV has it.
    order = sorted(range(len(header)), key=lambda place: header[place] != "")
    columns[:] = [columns[place] for place in order]
    lines = np.arange(1, len(columns[0]) + 1 if columns else 0)
    return build_table(source, [header[place] for place in order], columns, lines, "row")


def numbers_or_text(values: pa.Array) -> pa.Array:
    # pandas' periods and intervals are extensions too, and their storage is not their value.
    if isinstance(values, pa.ExtensionArray) and values.type.extension_name.startswith("arrow."):
        return numbers_or_text(values.storage)
    if values.type == pa.binary(16):
        cells = [str(uuid.UUID(bytes=cell)) if cell else "" for cell in values.to_pylist()]
        return pa.array(cells, pa.string())
    if _is_spark_vector(values.type):
        return numbers_or_text(pc.struct_field(values, "values"))
    if is_number(_item(values.type)):
        return values
    if holds_records(values.type):
        return pa.array([str(cell or "") for cell in values.to_pylist()], pa.string())
    try:
        return pc.cast(values, pa.string()).fill_null("")
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return pa.repeat(stand_in(values.type), len(values))


def is_used(kind: pa.DataType) -> bool:
    """Whether the values matter. Those of other nested columns, such as images, never do."""
    if _is_spark_vector(kind):
        return is_used(kind.field("values").type)
    return not pa.types.is_nested(kind) or is_number(_item(kind)) or holds_records(kind)


def stand_in(kind: pa.DataType) -> str:
    """Write the placeholder for the cells of a column whose values are not used."""
    return f"({str(kind)[:_LONGEST_TYPE]})"


def holds_records(kind: pa.DataType) -> bool:
    """Whether the cells are records, such as a probability by class, to be read as text."""
    item = _item(kind)
    parts = [field.type for field in item] if pa.types.is_struct(item) else []
    is_plain = all(is_number(part) or str(part).endswith("string") for part in parts)
    return is_plain and any(map(pa.types.is_floating, parts))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _item(kind: pa.DataType) -> pa.DataType:
    is_list = isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return kind.value_type if is_list else kind


def _is_spark_vector(kind: pa.DataType) -> bool:
    return bool(pa.types.is_struct(kind) and kind.names.count("values") == 1)
