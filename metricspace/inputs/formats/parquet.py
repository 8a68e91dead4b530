"""Parquet, read a column at a time once it is known what each will expand to."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ColumnSchema, ParquetFile

from metricspace.errors import InputError, MetricSpaceError
from metricspace.inputs.formats import arrow_columns
from metricspace.inputs.formats.limits import MEGABYTE, Limits
from metricspace.inputs.formats.parquet_layout import Pages, read_layout
from metricspace.inputs.formats.table import Table
from metricspace.inputs.formats.tally import TextTally

_BATCH_VALUES = 2**18
_BATCH_TEXT = 128 * MEGABYTE
_VALUE_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 4, "INT96": 12}  # else 8
_WRITTEN_VALUE_BYTES = 30  # a number in a record, with its marks


@dataclass(frozen=True)
class _Leaf:
    """One stored column. A struct has one for each of its fields."""

    index: int
    schema: ColumnSchema
    pages: Pages
    is_coded: bool  # whether Arrow can read it as a dictionary: four bytes a value, however long

    @property
    def is_text(self) -> bool:
        return bool(self.schema.physical_type == "BYTE_ARRAY")

    @property
    def longest_unknown(self) -> int:
        """How long a value may be, if text is repeated in a way that cannot be counted first."""
        is_unknown = self.pages.shares_prefixes or (
            self.pages.dictionary_values and not self.is_coded
        )
        return self.pages.largest if self.is_text and is_unknown else 0


def read_parquet(stream: IO[bytes], source: str, limits: Limits) -> Table:
    try:
        return _read(stream, source, limits)
    except MetricSpaceError:
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise InputError(f"{source} is a Parquet file, but cut short or damaged.") from None


def _read(stream: IO[bytes], source: str, limits: Limits) -> Table:
    layout, footer_bytes = read_layout(stream, source, limits)
    file = ParquetFile(stream, buffer_size=MEGABYTE, pre_buffer=False)
    rows, fields = file.metadata.num_rows, list(file.schema_arrow)
    limits.check_shape(source, rows, file.metadata.num_columns)
    if rows <= 0:
        return arrow_columns.typed_table(source, [], [])
    if len(layout) != file.metadata.num_columns:
        raise ValueError("the footer disagrees with itself")
    coded = ParquetFile(
        stream, metadata=file.metadata, read_dictionary=range(len(layout)), pre_buffer=False
    )
    kinds = [kind for field in coded.schema_arrow for kind in _leaf_types(field.type)]
    every = (
        _Leaf(index, file.schema.column(index), pages, pa.types.is_dictionary(kind))
        for index, (pages, kind) in enumerate(zip(layout, kinds, strict=True))
    )
    leaves = [list(islice(every, len(_leaf_types(field.type)))) for field in fields]
    used = [
        (field.type, own)
        for field, own in zip(fields, leaves, strict=True)
        if arrow_columns.is_used(field.type)
    ]
    _check_numbers(used, rows, footer_bytes, source, limits)
    _check_text(coded, used, source, limits)

    columns, tally = [], TextTally(source, limits)
    for field, own in zip(fields, leaves, strict=True):
        pieces = []
        for piece in _pieces(file, field.type, own):
            pieces.append(piece)
            tally.add([piece])
        columns.append(pa.chunked_array(pieces))
        if len(columns[-1]) != rows:
            raise ValueError("a column of another length")
    return arrow_columns.typed_table(source, [field.name for field in fields], columns)


def _pieces(file: ParquetFile, kind: pa.DataType, leaves: list[_Leaf]) -> Iterator[pa.Array]:
    rows = file.metadata.num_rows
    if not arrow_columns.is_used(kind):
        yield pa.repeat(arrow_columns.stand_in(kind), rows)
        return
    size = _BATCH_VALUES * rows // max(rows, sum(leaf.pages.values for leaf in leaves))
    if longest := max(leaf.longest_unknown for leaf in leaves):
        size = min(size, _BATCH_TEXT // longest)
    # The file's own `iter_batches` takes names, which two columns may share.
    for batch in file.reader.iter_batches(
        max(size, 1), range(file.num_row_groups), [leaf.index for leaf in leaves], use_threads=False
    ):
        batch.validate(full=True)
        yield arrow_columns.numbers_or_text(batch.column(0))


def _check_numbers(
    used: list[tuple[pa.DataType, list[_Leaf]]], rows: int, size: int, source: str, limits: Limits
) -> None:
    """Refuses too many values, and more bytes than `limits` leave beside `size`."""
    cells = unpacked = largest = 0
    for kind, leaves in used:
        least = rows * _fixed_length(kind)  # a null in a column of vectors takes a vector's room
        for leaf in leaves:
            pages, width = leaf.pages, _VALUE_BYTES.get(leaf.schema.physical_type, 8)
            values = max(pages.values, pages.dictionary_values, least)
            cells += values
            size += values * width
            unpacked += pages.size
            largest = max(largest, pages.largest)
    limits.check_cells(source, cells)
    limits.check_unpacked(source, max(size + largest, unpacked))


def _check_text(
    coded: ParquetFile, used: list[tuple[pa.DataType, list[_Leaf]]], source: str, limits: Limits
) -> None:
    """Refuses text that is stored once, and would pass the limit when written out in every row."""
    size, repeated = 0, []
    for kind, leaves in used:
        for leaf in leaves:
            pages, schema = leaf.pages, leaf.schema
            if arrow_columns.holds_records(kind):
                size += pages.values * (len(schema.name) + _WRITTEN_VALUE_BYTES)
            if schema.physical_type == "FIXED_LEN_BYTE_ARRAY" and schema.length > 8:
                size += max(pages.values, pages.dictionary_values) * schema.length
            if leaf.is_text:
                size += pages.size + 4 * pages.dictionary_values
                if leaf.longest_unknown and schema.max_repetition_level:  # one row may hold all
                    size += pages.values * leaf.longest_unknown
                if pages.dictionary_values and not leaf.longest_unknown:
                    repeated.append(leaf)
    limits.check_text(source, size)
    for leaf in repeated:
        size -= leaf.pages.size
        for group in range(coded.num_row_groups):
            column = coded.reader.read_row_group(group, [leaf.index], use_threads=False).column(0)
            size += sum(map(_written_out_size, column.chunks))
            limits.check_text(source, size)


def _written_out_size(values: pa.Array) -> int:
    while not pa.types.is_dictionary(values.type):
        if isinstance(values, pa.ExtensionArray):
            values = values.storage
        else:
            values = values.field(0) if pa.types.is_struct(values.type) else values.values
    lengths = pc.binary_length(values.dictionary).take(values.indices)
    return pc.sum(lengths, min_count=0).as_py()


def _children(kind: pa.DataType) -> list[pa.DataType]:
    if isinstance(kind, pa.BaseExtensionType):
        return [kind.storage_type]
    return [kind.field(place).type for place in range(kind.num_fields)]


def _leaf_types(kind: pa.DataType) -> list[pa.DataType]:
    return [leaf for child in _children(kind) for leaf in _leaf_types(child)] or [kind]


def _fixed_length(kind: pa.DataType) -> int:
    return getattr(kind, "list_size", 1) * max(map(_fixed_length, _children(kind)), default=1)
