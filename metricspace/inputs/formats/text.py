"""Decode text to UTF-8 with plain line ends, and find the separator of its cells."""

import codecs
import csv
import io
import re
from contextlib import suppress
from itertools import islice

from metricspace.errors import InputError
from metricspace.inputs.formats.header import SAMPLE_ROWS, is_comment
from metricspace.inputs.formats.limits import MEGABYTE

# The encodings to choose from, by what the bytes hold. A table has too few words to choose among
# them all: "0.8 ± 0.1" would be taken for Japanese.
_ENCODINGS = {
    rb"\x00": ["utf_16", "utf_16_le", "utf_16_be", "utf_32"],
    rb"[\x80-\xff]{3}": ["cp1252", "cp1251", "cp932", "gb18030", "cp949"],
    rb"": ["cp1252"],
}
_SEPARATORS = "\t;|, "  # if the sniffer cannot decide, the earliest
_NO_SEPARATOR = "\x1f"
_SNIFFED_LINES, _SNIFFED_BYTES = 20, 20_000


def as_utf8(data: bytes, source: str) -> bytes:
    if not _is_utf8(data):
        from charset_normalizer import from_bytes  # slow to import, and seldom needed

        likely = next(names for sign, names in _ENCODINGS.items() if re.search(sign, data))
        text = from_bytes(data, cp_isolation=likely, threshold=1).best()
        data = str(text).encode() if text else b"\x00"
    if b"\x00" in data:
        raise InputError(
            f"{source} is not a table that can be read: it holds bytes that are not text. "
            "Save it as CSV in UTF-8, or as Parquet, xlsx or JSON Lines."
        )
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")


def _is_utf8(data: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        return b"\x00" not in data and (data.isascii() or bool(data.decode()))
    return False


def find_separator(data: bytes) -> str:
    """Find the cells' separator. For a single column, return a character that does not occur."""
    if declared := re.match(rb'"?sep=([\t;|, ])', data):  # Excel's first line
        return declared.group(1).decode()
    sample = "".join(_first_lines(data))
    if re.fullmatch(r"[^\d,][^,;\t\n]*\n(-?\d+(,\d+)?%?\n|\n)+", sample + "\n"):
        return _NO_SEPARATOR  # one named column, with decimal commas
    # What is quoted, and spaces that only pad, say nothing about the separator.
    sample = re.sub(r'(?<![^\n\t;|, ])"[^"]*(?:""[^"]*)*"', "text", sample)
    sample = re.sub(r" ?([\t;|,]) ?", r"\1", re.sub(" +", " ", sample))
    lines = [line.strip(" ") for line in sample.split("\n") if line.strip(_SEPARATORS)]
    lines = [line for line in lines if not is_comment(line)] or lines
    lines = [line.removesuffix("\t") for line in lines] if _ends_in_tabs(lines) else lines
    body = lines[len(lines) // 2 :] if len(lines) > 4 else lines  # below any title
    candidates = [
        each for each in _SEPARATORS if 2 * sum(each in line for line in body) > len(body)
    ]
    if len(candidates) < 2:
        return candidates[0] if candidates else _NO_SEPARATOR
    regular = [each for each in candidates if len({line.count(each) for line in lines}) == 1]
    if len(regular) == 1 and regular != [" "]:
        return regular[0]

    import clevercsv  # slow to import, and seldom needed

    rows = [line for line in lines if any(each in line for each in candidates)][:_SNIFFED_LINES]
    rows = rows[: max(3, _SNIFFED_BYTES // max(map(len, rows)))]
    dialect = clevercsv.Sniffer().sniff("\n".join(rows), delimiters=candidates)
    return dialect.delimiter if dialect and dialect.delimiter in candidates else candidates[0]


def _ends_in_tabs(lines: list[str]) -> bool:
    return not any("\t" in line.removesuffix("\t") for line in lines)


def without_padding(data: bytes, separator: str) -> bytes:
    """Remove the spaces that a CSV parser would take for cells, or for part of one."""
    if separator == " ":
        data = data.replace(b"\t", b" ")
        while b"  " in data:
            data = data.replace(b"  ", b" ")
        return data.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")
    padded = separator.encode() + b' "'
    if re.search(re.escape(padded) + rb'[^",\n]', data[:2000]):
        return data.replace(padded, separator.encode() + b'"')
    return data


def sample_rows(data: bytes, separator: str) -> tuple[list[list[str]], list[int]]:
    """Read the first rows, and the line on which each starts, with one more for the next row."""
    reader = csv.reader(_first_lines(data), delimiter=separator)
    rows, starts = [], [1]
    with suppress(csv.Error):  # a cell too long for the csv module ends the sample
        for row in reader:
            rows.append([cell.strip() for cell in row])
            starts.append(reader.line_num + 1)
    return rows, starts


def _first_lines(data: bytes) -> list[str]:
    head = data[: 2 * MEGABYTE]
    if len(head) < len(data):
        head = head[: head.rfind(b"\n") + 1] or head
    return [line.decode(errors="replace") for line in islice(io.BytesIO(head), SAMPLE_ROWS)]
