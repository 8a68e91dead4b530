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
from metricspace.inputs.formats.header import is_comment
from metricspace.inputs.formats.limits import MEGABYTE, Limits
from metricspace.inputs.formats.table import Table, build_table

Batch = tuple[Sequence[int], list[Any]]  # the line or place of each record, and the records

_BATCH_BYTES = MEGABYTE
# Numbers stay as they were written, so that long ids keep every digit.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def is_json(data: bytes) -> bool:
    return re.match(rb'\s*((#|//|```).*\n\s*)?(\[\s*)?\{\s*"', data[:4096]) is not None


def read_json(data: bytes, source: str, limits: Limits) -> Table:
    """Read JSON Lines or a JSON array that has been through `as_utf8`."""
    try:
        if re.match(rb"\s*\[", data):
            records = _parse(data, source, 1)
            return _tabulate([(range(1, len(records) + 1), records)], source, "record", limits)
        limits.check_shape(source, data.count(b"\n") // 2, 1)  # a blank line may follow each
        return _tabulate(_line_batches(data, source), source, "line", limits)
    except RecursionError:
        raise InputError(f"{source}: the JSON is nested too deeply.") from None
    except UnicodeError:
        raise InputError(f"{source} holds text that is not valid Unicode.") from None


def _parse(text: bytes, source: str, line: int) -> Any:
    try:
        return _decode(text.decode().rstrip().removesuffix(","))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line + error.lineno - 1}: this is not valid JSON ({error.msg}). "
            'Each line must be one object, such as {"label": 1, "score": 0.8}.'
        ) from None


def _line_batches(data: bytes, source: str) -> Iterator[Batch]:
    stream, first = io.BytesIO(data), 1
    while lines := stream.readlines(_BATCH_BYTES):
        numbers: Sequence[int] = range(first, first := first + len(lines))
        try:
            # One call for the batch is several times faster than one for each line.
            records = _decode((b"[%b]" % b",".join(lines)).decode())
        except ValueError:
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
    pieces: dict[str, list[pa.Array]] = {}
    lines, count = [np.empty(0, dtype=np.int64)], 0
    for numbers, records in batches:
        if set(map(type, records)) - {dict}:
            number = numbers[[isinstance(record, dict) for record in records].index(False)]
            raise InputError(f"{source}, {unit} {number}: this is not a JSON object.")
        keys = dict.fromkeys(chain(pieces, chain.from_iterable(records)))
        limits.check_shape(source, count + len(records), len(keys))
        for key in keys if records else ():
            if key not in pieces:  # a key that comes late is blank in the rows above
                pieces[key] = [pa.repeat("", count)]
            pieces[key].append(_column([record.get(key) for record in records]))
        lines.append(np.array(numbers, dtype=np.int64))
        count += len(records)
    header = [key.encode().decode() for key in pieces]  # JSON can spell half a character
    columns = [pa.chunked_array(pieces.pop(key)) for key in header]
    return build_table(source, header, columns, np.concatenate(lines), unit)


def _column(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values, pa.string()).fill_null("")
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.array(list(map(_as_text, values)), pa.string()).fill_null("")


def _as_text(value: Any) -> str | None:
    return (
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )
