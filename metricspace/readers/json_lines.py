"""JSON Lines, and a JSON array of the same objects."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from metricspace.errors import InputError
from metricspace.readers.header import is_comment
from metricspace.readers.limits import Limits
from metricspace.readers.table import Table, build_table

Record = dict[str, Any]
Batch = tuple[Sequence[int], list[Any]]  # what was parsed, after the line or place of each

_BATCH_BYTES = 2**17
# Numbers stay as they were written, so that long ids keep every digit.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def is_json(data: bytes) -> bool:
    return re.match(rb'\s*((#|//|```).*\n\s*)?(\[\s*)?\{\s*"', data[:4096]) is not None


def read_json(data: bytes, source: str, limits: Limits) -> Table:
    if re.match(rb"\s*\[", data):
        records = _parse(data, source, 1)
        return _tabulate([(range(1, len(records) + 1), records)], source, "record", limits)
    limits.check_shape(source, data.count(b"}\n"), 1)
    return _tabulate(_batches(data, source), source, "line", limits)


def _parse(text: bytes, source: str, line: int) -> Any:
    try:
        return _decode(text.decode().rstrip().removesuffix(","))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line + error.lineno - 1}: this is not valid JSON ({error.msg}). "
            'Each line must be one object, such as {"label": 1, "score": 0.8}.'
        ) from None
    except RecursionError:
        raise InputError(f"{source}, line {line}: the JSON is nested too deeply.") from None


def _batches(data: bytes, source: str) -> Iterator[Batch]:
    stream, first = io.BytesIO(data), 1
    while lines := stream.readlines(_BATCH_BYTES):
        numbers: Sequence[int] = range(first, first + len(lines))
        first += len(lines)
        try:
            # One call for the batch is several times faster than one a line.
            records = _decode(f"[{b','.join(lines).decode()}]")
        except (ValueError, RecursionError):
            records = []
        if len(records) != len(lines):
            parsed = {
                number: _parse(line, source, number)
                for number, line in zip(numbers, lines, strict=True)
                if line.strip() and not is_comment(line.decode())
            }
            numbers, records = list(parsed), list(parsed.values())
        yield numbers, records


def _tabulate(batches: Iterable[Batch], source: str, unit: str, limits: Limits) -> Table:
    tables = []
    lines: list[int] = []
    keys: set[str] = set()
    for numbers, records in batches:
        if set(map(type, records)) - {dict}:
            number = numbers[[isinstance(record, dict) for record in records].index(False)]
            raise InputError(f"{source}, {unit} {number}: this is not a JSON object.")
        lines += numbers
        keys.update(*records)
        limits.check_shape(source, len(lines), len(keys))
        try:
            tables.append(_text_table(records))
        except UnicodeError:
            raise InputError(f"{source} holds text that is not valid Unicode.") from None
    whole = pa.concat_tables(tables, promote_options="default").drop_columns("\0")
    columns = [column.fill_null("") for column in whole.columns]
    return build_table(source, whole.column_names, columns, np.array(lines, dtype=np.int64), unit)


def _text_table(records: list[Record]) -> pa.Table:
    # A column of nulls keeps the rows of a batch whose objects are all empty.
    columns = {"\0": pa.nulls(len(records))}
    for key in dict.fromkeys(chain.from_iterable(records)):
        values = [record.get(key) for record in records]
        try:
            columns[key] = pa.array(values, pa.string())
        except (pa.ArrowTypeError, pa.ArrowInvalid):
            columns[key] = pa.array(map(_as_text, values), pa.string())
    return pa.table(columns)


def _as_text(value: Any) -> str | None:
    return (
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )
