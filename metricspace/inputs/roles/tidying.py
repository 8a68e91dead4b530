"""Remove summary rows and join one-hot labels, before the columns' roles are inferred."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa

from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.roles.unsupported import multi_label
from metricspace.wording import listed, quoted

_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|mean|average|avg|median|std|min|max|count|all|overall|gesamt|summe):?",
    re.IGNORECASE,
)
_MOST_ROWS = 6
_MOST_COLUMNS = 10


def with_one_hot_as_label(table: Table, options: ReadingOptions) -> Table:
    """Join columns such as "true_cat" and "true_dog" into one, and refuse multi-label ones."""
    if options.label or any(column in names.LABEL for column in table.names):
        return table
    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.names:
        match = re.fullmatch(r"(?i)((?:y_)?[a-z]+)[\W_]+(.+)", column)
        is_named = match and match[1] in names.LABEL and not names.says_output(column)
        if match and is_named and kind_of(table, column) is Kind.BINARY:
            by_prefix[match[1]][match[2]] = column
    for prefix, columns in by_prefix.items():
        ones = np.array([table.parse(column)[0] == 1 for column in columns.values()])
        if len(columns) > 1 and (ones.sum(axis=0) == 1).all():
            labels = pa.chunked_array([pa.array(list(columns)).take(ones.argmax(axis=0))])
            others = {c: cells for c, cells in table.columns.items() if c not in columns.values()}
            return replace(table, columns={prefix: labels, **others})
        if len(columns) > 2:
            raise multi_label(table.source, f"a row may have several of {listed(columns.values())}")
    return table


def without_totals(table: Table) -> Table:
    """Leave out the last rows if a word such as "Total" marks them and their numbers agree."""
    words: list[str] = []
    texts = [name for name, cells in table.columns.items() if pa.types.is_string(cells.type)]
    while len(words) < min(_MOST_ROWS, len(table) - 2):
        cells = (table.cell(len(table) - len(words) - 1, name) for name in texts)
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
    """Whether a row below the first `cases` holds the sum or the mean of a column."""
    for name in table.names[:_MOST_COLUMNS]:
        values = table.parse(name)[0].clip(-1e100, 1e100)
        above = values[:cases][~np.isnan(values[:cases])]
        if len(above) and np.ptp(above):
            summaries = np.array([[above.sum()], [above.mean()]])
            if np.isclose(values[cases:], summaries, rtol=0.002, atol=0.005).any():
                return True
    return False
