"""A running count of the text that a table holds, kept as the table is built."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from metricspace.inputs.formats.limits import LONG_CELL, MEGABYTE, Limits

_NUMBER = r"^ ?[-+.,\d%eE]{1,26}$"
_CELL_BYTES = 4  # where a cell starts
_ARRAY_BYTES = 600  # what Arrow keeps about each piece of a column


class TextTally:
    """Refuses a table once its text passes the limit. Numbers written as text do not count."""

    def __init__(self, source: str, limits: Limits) -> None:
        self._source, self._limits = source, limits
        self._size = self._long_size = 0
        self._unsorted: list[pa.Array] = []

    def add(self, pieces: Iterable[pa.Array]) -> None:
        for piece in pieces:
            self._size += _ARRAY_BYTES
            if pa.types.is_string(piece.type):
                self._size += piece.nbytes
                self._unsorted.append(piece)
                if piece.nbytes > LONG_CELL:
                    self._add_long_cells(piece)
        # Telling numbers from text takes time, which only a table this large need spend.
        while self._unsorted and self._size > self._limits.text_mb * MEGABYTE:
            cells = pa.chunked_array(self._unsorted[-100:])
            del self._unsorted[-100:]
            lengths = pc.binary_length(cells).filter(pc.match_substring_regex(cells, _NUMBER))
            self._size -= pc.sum(lengths, min_count=0).as_py() + _CELL_BYTES * len(lengths)
        self._limits.check_text(self._source, self._size)

    def _add_long_cells(self, piece: pa.Array) -> None:
        lengths = pc.binary_length(piece).fill_null(0).to_numpy()
        self._long_size += int(lengths[lengths > LONG_CELL].sum())
        self._limits.check_long_cells(self._source, self._long_size)
