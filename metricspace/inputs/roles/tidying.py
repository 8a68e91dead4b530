"""Make a prediction table a row a case and a value a cell, before its columns are judged."""

import re

import numpy as np

from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.roles.vectors import unpack_vectors
from metricspace.wording import quoted

_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|mean|average|avg|median|std|min|max|count|all|overall|gesamt|summe):?",
    re.IGNORECASE,
)
_MOST_ROWS = 6
_MOST_COLUMNS = 10


def tidied(table: Table, options: ReadingOptions, limits: Limits) -> tuple[Table, ReadingOptions]:
    """Drop a "Total" row and unpack vectors. The options follow the columns' new names."""
    return unpack_vectors(_without_totals(table), options, limits)


def _without_totals(table: Table) -> Table:
    """Leaves out the last rows if a word marks each as a summary, and one's numbers bear it out."""
    words: list[str] = []
    while len(words) < min(_MOST_ROWS, len(table) - 2):
        cells = (table.cell(len(table) - len(words) - 1, name) for name in table.names)
        word = next(filter(_SUMMARY.fullmatch, cells), None)
        if word is None or word in words:
            break
        words.append(word)
    cases = len(table) - len(words)
    if not words or not _sums_up(table, cases):
        return table
    return table.take(np.arange(cases)).noting(
        f"Left out the summary from {table.unit} {table.lines[cases]} on: {quoted(words[-1])}."
    )


def _sums_up(table: Table, cases: int) -> bool:
    for name in table.names[:_MOST_COLUMNS]:
        values = table.parse(name)[0].clip(-1e100, 1e100)
        above = values[:cases][~np.isnan(values[:cases])]
        if len(above) and np.ptp(above):
            summaries = np.array([[above.sum()], [above.mean()]])
            if np.isclose(values[cases:], summaries, rtol=0.002, atol=0.005).any():
                return True
    return False
