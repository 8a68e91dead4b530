"""JSON Lines, and a JSON array of the same objects. Either is parsed a batch at a time."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats.encoding import Text
from metricspace.inputs.formats.header import is_comment
from metricspace.inputs.formats.json_depth import DEEPEST, is_too_deep, last_item_end
from metricspace.inputs.formats.limits import MEGABYTE, Limits
from metricspace.inputs.formats.table import Table, build_table
from metricspace.inputs.formats.tally import TextTally

Record = dict[str, Any]
Batch = tuple[Sequence[int], list[Any]]  # what was parsed, after the line or place of each

_BATCH_BYTES, _BATCH_RECORDS = 2**17, 256
# Parsed, JSON can take thirty times its size.
_LONGEST_RECORD_MB = 8
_LONGEST_RECORD = _LONGEST_RECORD_MB * MEGABYTE
# Numbers stay as they were written, so that long ids keep every digit.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def is_json(head: bytes) -> bool:
    return re.match(rb'\s*((#|//|```).*\n\s*)?(\[\s*)?\{\s*"', head[:4096]) is not None


def read_json(text: Text, source: str, limits: Limits) -> Table:
    # Each batch adds a piece to every column, so wide records need longer batches.
    record_bytes = len(text.head) // (text.head.count(b"}") + 1)
    size = min(max(_BATCH_BYTES, _BATCH_RECORDS * record_bytes), _LONGEST_RECORD)
    if re.match(rb"\s*\[", text.head):
        return _tabulate(_array_batches(text.open(), size, source), source, "record", limits)
    limits.check_shape(source, text.line_ends // 2, 1)  # a blank line may follow each
    return _tabulate(_line_batches(text.open(), size, source), source, "line", limits)


def _parse(text: bytes, source: str, line: int) -> Any:
    if is_too_deep(text):
        raise InputError(
            f"{source}, from line {line}: the JSON is nested too deeply, past {DEEPEST} levels."
        )
    try:
        return _decode(text.decode().rstrip().removesuffix(","))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {line + error.lineno - 1}: this is not valid JSON ({error.msg}). "
            'Each line must be one object, such as {"label": 1, "score": 0.8}.'
        ) from None


def _too_long(source: str, place: str) -> TooLargeError:
    return TooLargeError(
        f"{source}, {place} is longer than the limit of {_LONGEST_RECORD_MB} MB, or never ends. "
        'Write one object a row, such as {"label": 1, "score": 0.8}.'
    )


def _array_batches(stream: IO[bytes], size: int, source: str) -> Iterator[Batch]:
    """Cuts the array between two records, and parses each part as an array of its own."""
    rest, line, first = b"", 1, 1
    while True:
        more = stream.read(max(size, len(rest)))
        part = rest = rest + more
        if more and (end := last_item_end(rest)) is None:
            if len(rest) > _LONGEST_RECORD:
                raise _too_long(source, f"record {first}")
            continue
        if more:
            part, rest = rest[:end] + b"]", b"[" + rest[end:][1:]
        records = _parse(part, source, line)
        yield range(first, first + len(records)), records
        if not more:
            return
        line, first = line + part.count(b"\n"), first + len(records)


def _line_batches(stream: IO[bytes], size: int, source: str) -> Iterator[Batch]:
    first = 1
    while block := stream.read(size):
        end = stream.readline(_LONGEST_RECORD)
        lines = (block + end).removesuffix(b"\n").split(b"\n")
        numbers: Sequence[int] = range(first, first + len(lines))
        first += len(lines)
        if len(end) == _LONGEST_RECORD:
            raise _too_long(source, f"line {numbers[-1]}")
        array = b"[%b]" % b"\n,".join(lines)
        try:
            # One call for the batch is several times faster than one a line.
            records = [] if is_too_deep(array) else _decode(array.decode())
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
    tally = TextTally(source, limits)
    for numbers, records in batches:
        if set(map(type, records)) - {dict}:
            number = numbers[[isinstance(record, dict) for record in records].index(False)]
            raise InputError(f"{source}, {unit} {number}: this is not a JSON object.")
        keys = dict.fromkeys(chain(pieces, chain.from_iterable(records)))
        limits.check_shape(source, count + len(records), len(keys))
        for key in keys if records else ():
            # A key that comes late is blank in the rows above.
            added = [] if key in pieces or not count else [pa.repeat("", count)]
            added.append(_column(key, records, source))
            tally.add(added)
            pieces.setdefault(key, []).extend(added)
        lines.append(np.array(numbers, dtype=np.int64))
        count += len(records)
    del tally
    header = list(pieces)
    columns = [pa.chunked_array(pieces.pop(key)) for key in header]
    return build_table(source, header, columns, np.concatenate(lines), unit)


def _column(key: str, records: list[Record], source: str) -> pa.Array:
    values = [record.get(key) for record in records]
    try:
        key.encode()
        try:
            return pa.array(values, pa.string()).fill_null("")
        except (pa.ArrowTypeError, pa.ArrowInvalid):
            return pa.array(list(map(_as_text, values)), pa.string()).fill_null("")
    except UnicodeError:
        raise InputError(f"{source} holds text that is not valid Unicode.") from None


def _as_text(value: Any) -> str | None:
    return (
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )
