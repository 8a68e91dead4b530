"""What a Parquet file's pages will unpack to, told from their headers alone.

Arrow sets memory aside as each page's header says, whatever the footer says, and gives no way to
look at those headers first. They and the footer are structs in Thrift's compact protocol, whose
fields are numbered as in the format's parquet.thrift.
"""

import os
from dataclasses import dataclass
from typing import IO, Any

from metricspace.inputs.formats.limits import Limits

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_DATA_PAGE, _DICTIONARY_PAGE, _DATA_PAGE_V2 = 0, 2, 3
_DELTA_BYTE_ARRAY = 7  # the encoding in which a value repeats the start of the one before
_DEEPEST = 20
# What Arrow keeps in memory for a field, and for a struct in a list, such as a column's chunk.
_FIELD_BYTES, _ITEM_BYTES = 30, 600


@dataclass
class Pages:
    """The pages of one leaf column, summed over the row groups."""

    values: int = 0
    size: int = 0  # unpacked
    largest: int = 0
    dictionary_values: int = 0
    shares_prefixes: bool = False


def read_layout(file: IO[bytes], source: str, limits: Limits) -> tuple[list[Pages], int]:
    """Each leaf column's pages, and the memory that the footer takes. ValueError if damaged."""
    file.seek(-8, os.SEEK_END)
    length = int.from_bytes(file.read(4), "little")
    if file.read(4) != b"PAR1":
        raise ValueError("no footer")
    file.seek(-8 - length, os.SEEK_END)
    limits.check_text(source, 2 * length)
    thrift = _Thrift(file, source, limits)
    leaves: dict[int, Pages] = {}
    try:
        groups = thrift.struct()[4]
        footer_bytes = thrift.memory + 2 * length
        thrift.memory = 0  # page headers are not kept: counting them only bounds the time
        for row_group in groups:
            for leaf, chunk in enumerate(row_group[1]):
                _add_pages(leaves.setdefault(leaf, Pages()), thrift, chunk[3])
    except (LookupError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError("a field is missing, or of the wrong type") from error
    return list(leaves.values()), footer_bytes


def _add_pages(pages: Pages, thrift: "_Thrift", chunk: dict[int, Any]) -> None:
    expected, start, dictionary_start = chunk[5], chunk[9], chunk.get(11, 0)
    thrift.file.seek(dictionary_start if 0 < dictionary_start < start else start)
    values = 0
    while values < expected:
        header = thrift.struct()
        kind, size, packed_size = header[1], header[2], header[3]
        details = header.get({_DATA_PAGE: 5, _DICTIONARY_PAGE: 7, _DATA_PAGE_V2: 8}.get(kind, 0))
        count = details[1] if details else 0
        if min(size, packed_size, count) < 0:
            raise ValueError("a negative size")
        pages.size += max(size, packed_size)
        pages.largest = max(pages.largest, size, packed_size)
        if kind == _DICTIONARY_PAGE:
            pages.dictionary_values += count
        else:
            values += count
            if details and details[2 if kind == _DATA_PAGE else 4] == _DELTA_BYTE_ARRAY:
                pages.shares_prefixes = True
        thrift.file.seek(packed_size, os.SEEK_CUR)
    pages.values += values


class _Thrift:
    """Reads structs as dicts by field number. Only whole numbers, lists and structs are kept."""

    def __init__(self, file: IO[bytes], source: str, limits: Limits) -> None:
        self.file, self._source, self._limits = file, source, limits
        self.memory = 0

    def struct(self, depth: int = 0) -> dict[int, Any]:
        fields, number = {}, 0
        while mark := self.file.read(1)[0]:
            number = number + (mark >> 4) if mark >> 4 else self._signed()
            self._count(_FIELD_BYTES)
            if mark & 15 > _FALSE:  # a flag is its type, and has no value after it
                fields[number] = self._value(mark & 15, depth + 1)
        return fields

    def _value(self, kind: int, depth: int) -> Any:
        if _I16 <= kind <= _I64:
            return self._signed()
        if depth > _DEEPEST or kind == _MAP or not _TRUE <= kind <= _STRUCT:
            raise ValueError("not a value of Parquet's")
        if kind == _STRUCT:
            return self.struct(depth)
        if kind in (_LIST, _SET):
            length, item = divmod(self.file.read(1)[0], 16)
            length = self._unsigned() if length == 15 else length
            self._count(length * (_ITEM_BYTES if item == _STRUCT else _FIELD_BYTES))
            return [self._value(item, depth + 1) for _ in range(length)]
        length = self._unsigned() if kind == _BINARY else 8 if kind == _DOUBLE else 1
        self.file.seek(length, os.SEEK_CUR)
        return None

    def _count(self, size: int) -> None:
        self.memory += size
        self._limits.check_unpacked(self._source, self.memory)

    def _signed(self) -> int:
        zigzag = self._unsigned()
        return (zigzag >> 1) ^ -(zigzag & 1)

    def _unsigned(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self.file.read(1)[0]
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise ValueError("a number without an end")
