"""Text in any encoding and with any line ends, as a stream of UTF-8 with "\\n"."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from charset_normalizer import from_bytes

from metricspace.errors import InputError
from metricspace.inputs.formats.limits import MEGABYTE, Limits

HEAD_BYTES = 2 * MEGABYTE

# UTF-32's mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 4096
_CHUNK_BYTES = MEGABYTE


@dataclass(frozen=True)
class Text:
    """A text file that has been measured, and is never held whole."""

    file: IO[bytes]
    encoding: str
    errors: str
    head: bytes  # the start: more than HEAD_BYTES, or else all of it
    line_ends: int

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Joined(_chunks(self.file, self.encoding, self.errors)))


def measure_text(file: IO[bytes], source: str, limits: Limits) -> Text:
    file.seek(0)
    wide = _wide_encoding(file.read(_SAMPLE_BYTES))
    try:
        return _measured(file, wide or "utf-8", "strict", source, limits)
    except UnicodeDecodeError as error:
        if wide:
            raise InputError(f"{source} is cut short or damaged. Save it again.") from None
        encoding = _legacy_encoding(error.object)
    return _measured(file, encoding, "replace", source, limits)


def _measured(file: IO[bytes], encoding: str, errors: str, source: str, limits: Limits) -> Text:
    head, size, line_ends = b"", 0, 0
    for chunk in _chunks(file, encoding, errors):
        if b"\x00" in chunk:
            raise InputError(
                f"{source} is not a table that can be read. "
                "Save it as CSV, TSV, Parquet, xlsx or JSON Lines."
            )
        if len(head) <= HEAD_BYTES:
            head += chunk
        size += len(chunk)
        line_ends += chunk.count(b"\n")
        limits.check_unpacked(source, max(size, file.tell()))
    return Text(file, encoding, errors, head, line_ends)


def _chunks(file: IO[bytes], encoding: str, errors: str) -> Iterator[bytes]:
    file.seek(0)
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    held = b""
    while raw := file.read(_CHUNK_BYTES):
        if (encoding, errors) != ("utf-8", "strict"):
            raw = decoder.decode(raw).encode(errors="replace")
        elif not raw.isascii() or decoder.getstate()[0]:
            decoder.decode(raw)  # only to check it
        chunk = held + raw
        # What these last bytes mean depends on what follows them.
        cut = max(len(chunk.rstrip(b"\r\x1a")), len(chunk) - 2)
        held = chunk[cut:]
        yield _with_plain_line_ends(chunk[:cut])
    last = held + decoder.decode(b"", final=True).encode(errors="replace")
    yield _with_plain_line_ends(last.removesuffix(b"\x1a"))


def _with_plain_line_ends(chunk: bytes) -> bytes:
    if b"\r" not in chunk:
        return chunk
    return chunk.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


class _Joined(io.RawIOBase):
    """Chunks, read as one file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._current = filter(None, chunks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._current.readinto(buffer):
            return count
        self._current = io.BytesIO(next(self._chunks, b""))
        return self._current.readinto(buffer)


def _wide_encoding(sample: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if sample.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each digit.
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if abs(even - odd) > len(sample) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _legacy_encoding(data: bytes) -> str:
    """Digits say nothing about an encoding, so only the words with other bytes are judged."""
    found = re.finditer(rb"[A-Za-z]{0,20}[\x80-\xff][\x40-\xff ]{0,200}", data)
    words = [match.group() for match in islice(found, 500)]
    # Western text has an accent here and there, which is too little for a detector to go on.
    if not any(re.search(rb"[\x80-\xff]{3}", word) for word in words):
        return "cp1252"
    best = from_bytes(b" ".join(words)).best()
    return best.encoding if best else "cp1252"
