"""What a workbook will take in memory, counted in its XML before any of it is loaded.

Calamine holds a sheet as one full rectangle, with its own copy of a shared string in each cell. So
a stray value in a far corner, or one long string used in every row, would fill the memory.
"""

import io
import re
import zipfile
from array import array
from functools import lru_cache
from operator import itemgetter
from xml.parsers import expat

import numpy as np

from metricspace.errors import TooLargeError
from metricspace.inputs.formats.header import SAMPLE_ROWS
from metricspace.inputs.formats.limits import MEGABYTE, Limits

_NEVER_READ = re.compile(r"calcChain|/pivot|/drawings/|/charts/|/theme/|/externalLinks/|customXml/")
_REFERENCE = re.compile(r"([A-Za-z]{1,3})(\d{1,9})")
# Rows of numbers and shared strings, as programs write them.
_PLAIN_ROWS = re.compile(
    rb'(?:<row r="(\d{1,7})"(?: [\w:]{2,30}="[\w:.]{0,30}")*>'
    rb'(?:<c r="[A-Z]{1,3}[1-9]\d{0,6}"(?: s="\d{1,9}")?'
    rb'(?: t="s"><v>\d{1,9}</v></c>|(?: t="n")?(?:><v>[-+.\deE]{1,26}</v></c>|/>)))*</row>)+'
)
_PLAIN_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*><v>([^<]+)')
_PLAIN_STRING = re.compile(rb't="s"><v>(\d+)')
_LONGEST_TAG, _DEEPEST, _MOST_NAMES = 8 * MEGABYTE, 100, 10_000
# Measured: the bytes that loading takes for an element and for a place in the rectangle, and how
# many copies of a cell's text exist at once.
_ELEMENT_BYTES, _PLACE_BYTES, _TEXT_COPIES = 32, 36, 4


def measured_copy(archive: zipfile.ZipFile, source: str, limits: Limits) -> io.BytesIO:
    """A workbook of the parts that were measured, so that nothing else can be loaded."""
    names = [name for name in archive.namelist() if name.lower().endswith((".xml", ".rels"))]
    copy, parts = io.BytesIO(), []
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in dict.fromkeys(name for name in names if not _NEVER_READ.search(name)):
            parts.append(part := _Part())
            with archive.open(name) as original, target.open(name, "w") as written:
                while chunk := original.read(MEGABYTE):
                    part.feed(chunk)
                    written.write(chunk)
                    limits.check_shape(source, part.rows - SAMPLE_ROWS, part.columns)
                    _check(part.memory + 2 * copy.tell(), source, limits)
            part.finish()
    # Sheets are loaded one at a time, and all else is kept throughout.
    tables = [np.array(part.string_sizes) for part in parts if part.string_sizes]
    strings = np.zeros(max(map(len, tables), default=0) + 1, dtype=np.int64)
    for sizes in tables:
        strings[: len(sizes)] = np.maximum(strings[: len(sizes)], sizes)
    strings[-1] = strings.max()  # for a reference that is no place in the table
    sheets = [0]
    for part in (part for part in parts if part.rows):
        text = int(strings.take(part.string_uses, mode="clip").sum()) if part.string_uses else 0
        sheets.append(part.memory + _TEXT_COPIES * text)
    kept = sum(part.memory for part in parts if not part.rows or part.string_sizes)
    _check(max(sheets) + kept + 2 * copy.tell(), source, limits)
    copy.seek(0)
    return copy


def _check(memory: int, source: str, limits: Limits) -> None:
    if memory > limits.unpacked_mb * MEGABYTE:
        raise TooLargeError(
            f"{source} unpacks to more than the limit of {limits.unpacked_mb:,g} MB, with its "
            "cells and their text. Leave out the columns that are not needed, or save it as CSV."
        )


class _Part:
    """Counts one XML file of a workbook as it is fed. ExpatError if it is damaged."""

    def __init__(self) -> None:
        self.rows = self.columns = 0  # the last that hold a value
        self.string_sizes = array("q")  # of the shared strings that it defines
        self.string_uses = array("q")  # the shared string of each cell that has one
        self._bytes = self._fed = self._depth = self._row = self._column = 0
        self._cell_row, self._cell_type, self._value = 0, "", ""
        self._names: dict[str, str] = {}
        self._parser = parser = expat.ParserCreate(intern=self._names)
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.StartDoctypeDeclHandler = self._refuse

    @property
    def memory(self) -> int:
        return self._bytes + _PLACE_BYTES * self.rows * self.columns

    def feed(self, chunk: bytes) -> None:
        """Plain rows are counted in bulk, which is several times faster than parsing them."""
        done = 0
        for plain in _PLAIN_ROWS.finditer(chunk):
            self._parse(chunk[done : plain.start()])
            done = plain.start()
            is_between_rows = self._depth == 2 and not (self._cell_type or self.string_sizes)
            if is_between_rows and self._parser.CurrentByteIndex == self._fed:
                self._count_plain(plain[0], int(plain[1]))
                done = plain.end()
        self._parse(chunk[done:])

    def _count_plain(self, rows: bytes, last_row: int) -> None:
        self._bytes += _ELEMENT_BYTES * (rows.count(b"<") - rows.count(b"</"))
        self._row = max(self._row, last_row)
        self.string_uses.extend(map(int, _PLAIN_STRING.findall(rows)))
        if cells := _PLAIN_CELL.findall(rows):
            self._bytes += sum(map(len, map(itemgetter(2), cells)))
            self.rows = max(self.rows, *map(int, set(map(itemgetter(1), cells))))
            letters = map(bytes.decode, set(map(itemgetter(0), cells)))
            self.columns = max(self.columns, *map(_column_number, letters))

    def _parse(self, chunk: bytes) -> None:
        self._parser.Parse(chunk)
        self._fed += len(chunk)
        if (
            self._fed - self._parser.CurrentByteIndex > _LONGEST_TAG
            or len(self._names) > _MOST_NAMES
        ):
            self._refuse()

    def finish(self) -> None:
        if self._fed:
            self._parser.Parse(b"", True)
        del self._parser, self._names

    def _refuse(self, *_: object) -> None:
        raise expat.ExpatError("not the XML of a workbook")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._bytes += _ELEMENT_BYTES
        self._depth += 1
        name = name.rpartition(":")[2]
        if name == "c":
            self._cell_type, self._value = attributes.get("t", "n"), ""
            if "r" not in attributes:
                self._cell_row, self._column = self._row, self._column + 1
            elif reference := _REFERENCE.fullmatch(attributes["r"]):
                self._cell_row, self._column = int(reference[2]), _column_number(reference[1])
            else:
                self._refuse()
        elif name == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif self._cell_type:  # a cell that holds only a style is not loaded
            self.rows = max(self.rows, self._cell_row, 1)
            self.columns = max(self.columns, self._column)
        elif name == "si":
            self.string_sizes.append(0)
        else:
            self._bytes += sum(map(len, attributes.values()))
            # Room for this many strings is set aside at once.
            self._bytes += _ELEMENT_BYTES * abs(int(attributes.get("uniqueCount", 0)))
        if self._depth > _DEEPEST:
            self._refuse()

    def _text(self, text: str) -> None:
        # One letter outside ASCII can make Python spend four bytes on each.
        size = len(text) if text.isascii() else 2 * len(text.encode())
        if self._cell_type in ("n", "s") and len(self._value) + size < 32:
            self._value += text
            self._bytes += size
        else:
            self._bytes += size * (_TEXT_COPIES if self._cell_type else 2)
            if self._cell_type:
                self._value = "too long for a number" * 2
            elif self.string_sizes:
                self.string_sizes[-1] += size

    def _end(self, name: str) -> None:
        self._depth -= 1
        if name.rpartition(":")[2] == "c":
            if self._cell_type == "s":
                is_place = self._value.isascii() and self._value.isdigit() and len(self._value) < 10
                self.string_uses.append(int(self._value) if is_place else 10**10)
            self._cell_type = ""


@lru_cache(maxsize=2**15)
def _column_number(letters: str) -> int:
    places = enumerate(reversed(letters.upper()))
    return sum((ord(letter) - 64) * 26**place for place, letter in places)
