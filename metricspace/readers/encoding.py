"""Text in any encoding and with any line ends, as UTF-8 with "\\n"."""

import codecs
import re
from itertools import islice

from charset_normalizer import from_bytes

from metricspace.errors import InputError

# UTF-32's mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE_BYTES = 4096


def to_utf8(data: bytes, source: str) -> bytes:
    if wide := _wide_encoding(data):
        try:
            data = data.decode(wide).encode()
        except UnicodeError:
            raise InputError(f"{source} is cut short or damaged. Save it again.") from None
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if b"\x00" in data:
        raise InputError(
            f"{source} is not a table that can be read. "
            "Save it as CSV, TSV, Parquet, xlsx or JSON Lines."
        )
    if not data.isascii():
        try:
            data.decode()
        except UnicodeDecodeError:
            data = data.decode(_legacy_encoding(data), errors="replace").encode()
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each digit.
    sample = data[:_SAMPLE_BYTES]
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
