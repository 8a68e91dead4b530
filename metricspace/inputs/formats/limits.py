"""How large a file may be, and the refusal past each limit."""

from dataclasses import dataclass

from metricspace.errors import TooLargeError

MEGABYTE = 2**20
LONG_CELL = 32_768  # bytes


@dataclass(frozen=True)
class Limits:
    """The limits on a file, chosen so that a small one is read or refused within 1.5 GB."""

    file_mb: float = 512  # the most scores, as 64-bit floats in Parquet
    # What a reader may take, before the allowance for the file's own size.
    memory_mb: float = 900
    cpu_seconds: float = 60
    text_mb: float = 300  # in all columns that are not numbers, repeats included
    # A column is judged by a sample of its rows, which is copied several times over.
    long_cells_mb: float = 50
    rows: int = 5_000_000
    models: int = 5_000
    scores: int = 50_000_000
    # A table holds ids, labels and features beside its scores.
    columns: int = 20_000
    cells: int = 120_000_000

    def check_file(self, source: str, size: int) -> None:
        if size > self.file_mb * MEGABYTE:
            raise TooLargeError(
                f"{source} is larger than the limit of {self.file_mb:g} MB per file. "
                "Leave out the columns that are not needed, or split it."
            )

    def check_text(self, source: str, size: int) -> None:
        if size > self.text_mb * MEGABYTE:
            raise TooLargeError(
                f"{source} has more than the limit of {self.text_mb:,g} MB of text. "
                "Leave out the columns of text that are not needed, or split it."
            )

    def check_long_cells(self, source: str, size: int) -> None:
        if size > self.long_cells_mb * MEGABYTE:
            raise TooLargeError(
                f"{source} has more than the limit of {self.long_cells_mb:g} MB in cells longer "
                f"than {LONG_CELL:,} bytes. Leave out the columns of long text."
            )

    def check_shape(self, source: str, rows: int, columns: int) -> None:
        _check(source, rows, self.rows, "rows", "Use a sample of them.")
        _check(source, columns, self.columns, "columns", self._split_it)
        self.check_cells(source, rows * columns)

    def check_cells(self, source: str, cells: int) -> None:
        _check(source, cells, self.cells, "cells", self._split_it)

    def check_models(self, source: str, models: int, scores: int) -> None:
        advice = "Split the models over several files."
        _check(source, models, self.models, "models", advice)
        _check(source, scores, self.scores, "scores", advice)

    @property
    def _split_it(self) -> str:
        return f"A file may hold {self.models:,} models and {self.scores:,} scores: split it."


DEFAULT_LIMITS = Limits()


def _check(source: str, count: int, limit: int, unit: str, advice: str) -> None:
    if count > limit:
        raise TooLargeError(f"{source} has more than the limit of {limit:,} {unit}. {advice}")
