"""Cells that hold a number for each class, such as "[0.9, 0.1]", as one column per class."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metricspace.errors import InputError
from metricspace.inputs.formats.cells import MISSING_NUMBER
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import kind_of
from metricspace.inputs.roles.unsupported import multi_label
from metricspace.metrics.multiclass.kinds import MOST_CLASSES
from metricspace.wording import quoted

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# What Python wraps a number in when it prints one.
_WRAPPERS = r"(?:np\.)?float\d+\(|,\s*(?:dtype|device|grad_fn)=[^,)]*"
# The numbers inside the last brackets, as in "tensor([0.9, 0.1])" and {"values": [0.9, 0.1]}.
_LIST = r"^(?:[A-Za-z]*[\[(]+|\{.*\[)\s*(?P<items>[^\[({\]]*?)[\])}\s,]*$"
_KEY = r"""['"]?([^'"{}:,]+)['"]?"""
_ENTRY = re.compile(rf'[{{,]\s*{_KEY}:\s*(?:np\.float\d+\()?"?({_NUMBER})')
_RECORD = re.compile(r"\{[^{}]*\}")
_CLASS_ENTRY = re.compile(rf"""['"](?:label|class|name)['"]:\s*{_KEY}""")
_FIRST_NAME = r"""^\[\s*['"](?P<name>.+?)['"][,\s]+['"]"""

_SAMPLE_ROWS = 200

Parts = dict[str, pa.ChunkedArray]


def unpack_vectors(
    table: Table, options: ReadingOptions, limits: Limits
) -> tuple[Table, ReadingOptions, dict[str, list[str]]]:
    """Spread vectors over columns. Return the table, the updated options and the new names.

    Other vectors, such as embeddings, stay as they are.
    """
    first_rows = {
        name: values[:_SAMPLE_ROWS]
        for name, values in table.columns.items()
        if pa.types.is_string(values.type) or pa.types.is_nested(values.type)
    }
    head = Table(table.source, first_rows, table.lines[:_SAMPLE_ROWS])
    labels = (
        [options.label] if options.label else list(filter(names.LABEL.__contains__, first_rows))
    )
    samples = {
        column: parts
        for column in first_rows
        if _starts_with_vector(head, column)
        and (parts := _parts(head, column, limits))
        and not any(name in table.columns for name in {*parts} - {column})
    }
    for column in labels:
        if _has_varying_lengths(table.columns.get(column)):
            raise multi_label(table.source, f"{quoted(column)} holds several labels per row")
    if not samples:
        return table, options, {}
    named = {names.normalize(name) for name in (*options.score, *labels)}
    wanted = [
        column
        for column, parts in samples.items()
        if not named.isdisjoint(map(names.normalize, [column, *parts]))
        or _is_about_classes(column, parts)
    ]
    if not wanted and not any(kind_of(table, column).is_fractional for column in table.names):
        wanted = list(samples)  # the scores can be nowhere else
    unpacked = {column: _parts(table, column, limits, strict=True) for column in wanted}
    for column in set(labels) & set(unpacked):
        unpacked[column] = _as_label(table.source, column, unpacked[column])
    if not options.positive and any(len(parts) > 2 for parts in unpacked.values()):
        unpacked |= _first_of_ranked_labels(table)
    columns: Parts = {}
    for column, values in table.columns.items():
        columns |= unpacked.get(column, {column: values})
    new_names = {names.normalize(column): list(parts) for column, parts in unpacked.items()}
    score, ignore = (
        tuple(new for name in given for new in new_names.get(names.normalize(name), [name]))
        for given in (options.score, options.ignore)
    )
    vectors = {column: list(parts) for column, parts in unpacked.items() if len(parts) > 1}
    return replace(table, columns=columns), replace(options, score=score, ignore=ignore), vectors


def _has_varying_lengths(cells: pa.ChunkedArray | None) -> bool:
    is_list = cells is not None and pa.types.is_nested(cells.type)
    return is_list and len(pc.unique(pc.list_value_length(cells).drop_null())) > 1


def _first_of_ranked_labels(table: Table) -> dict[str, Parts]:
    """Take the predicted label from a zero-shot pipeline's "labels", sorted by score."""
    if "labels" not in table.columns or "labels_0" in table.columns:
        return {}
    first = pc.struct_field(pc.extract_regex(table.cells("labels"), _FIRST_NAME), "name")
    return {} if first.null_count else {"labels": {"labels_0": first}}


def _starts_with_vector(table: Table, column: str) -> bool:
    values = table.columns[column]
    if pa.types.is_string(values.type):
        cells = filter(None, (cell.strip() for cell in values[:20].to_pylist()))
        return any(re.match(r"[A-Za-z]*[\[({].*\d.*[\])}]$", c, re.S) for c in cells)
    return bool(pa.types.is_nested(values.type))


def _is_about_classes(column: str, sample: Parts) -> bool:
    if len(sample) == 1 or names.has_score_word(column) or names.is_recognised(column):
        return True
    return bool(np.allclose(_as_matrix(sample).sum(axis=0), 1, atol=0.02))


def _as_matrix(parts: Parts) -> np.ndarray:
    numbers = Table("", parts, np.empty(0, dtype=np.int64))
    return np.array([numbers.parse(name)[0] for name in parts]).clip(-1e9, 1e9)


def _parts(table: Table, column: str, limits: Limits, strict: bool = False) -> Parts:
    """Split a column of vectors. Unequal lengths give nothing, or an error if `strict`."""
    values = table.columns[column]
    if pa.types.is_string(values.type):
        cells = table.cells(column)
        if by_key := _by_key(cells, column):
            return by_key
        plain = pc.replace_substring_regex(cells, _WRAPPERS + r'|"|\n', "")
        items = pc.struct_field(pc.extract_regex(plain, _LIST), "items")
        values = pc.split_pattern_regex(items, r"\)?[,;\s]+")
    lengths = pc.list_value_length(values).fill_null(0).to_numpy()
    width = int(np.bincount(lengths, minlength=2)[1:].argmax()) + 1
    if width > MOST_CLASSES or (not strict and (lengths == width).mean() < 0.5):
        return {}
    limits.check_shape(table.source, len(table), len(table.columns) + width - 1)
    for row in np.flatnonzero(lengths != width).tolist() if strict else ():
        if (cell := table.cell(row, column)).lower() not in MISSING_NUMBER:
            raise InputError(
                f"{table.where(row, column)}: {quoted(column)} is {quoted(cell)}, where other rows "
                f"have {width} numbers. Correct it or remove the row."
            )
    values = pc.if_else(lengths == width, values, None)
    parts = {
        f"{column}_{place}" if width > 1 else column: pc.list_element(values, place)
        for place in range(width)
    }
    parts = {n: p.fill_null("") if pa.types.is_string(p.type) else p for n, p in parts.items()}
    return parts if strict or np.isfinite(_as_matrix(parts)).mean() > 0.5 else {}


def _by_key(cells: pa.ChunkedArray, column: str) -> Parts:
    """Split cells such as {"no": 0.9, "yes": 0.1} or [{"label": "no", "score": 0.9}, …]."""
    first = next(filter(None, cells[:20].to_pylist()), "")
    if re.search(r"\[\s*[\"\d-]", first) or not _entries(first):
        return {}
    rows = list(map(_entries, cells.to_pylist()))
    keys = dict.fromkeys(key for row in rows for key in row)
    if len(keys) > MOST_CLASSES:
        return {}
    parts = {
        f"{column}_{key.strip()}": pa.chunked_array([[row.get(key, "") for row in rows]])
        for key in keys
    }
    if max(map(len, rows)) == 1 and len(keys) > 1:  # only the predicted class and its confidence
        pairs = [next(iter(row.items()), ("", "")) for row in rows]
        predicted, confidence = (
            pa.chunked_array([list(each)]) for each in zip(*pairs, strict=True)
        )
        return {f"{column}_predicted": predicted, f"{column}_score": confidence}
    return parts


def _entries(cell: str) -> dict[str, str]:
    records = _RECORD.findall(cell)
    if len(records) == 1 and not _CLASS_ENTRY.search(cell):
        return dict(_ENTRY.findall(cell))
    entries = {}
    for record in records:
        name = _CLASS_ENTRY.search(record)
        numbers = _ENTRY.findall(_CLASS_ENTRY.sub("", record))
        if name is None or len(numbers) != 1:
            return {}
        entries[name[1]] = numbers[0][1]
    return entries


def _as_label(source: str, column: str, parts: Parts) -> Parts:
    """Make one-hot vectors a column of class numbers, and refuse multi-hot ones."""
    matrix = _as_matrix(parts)
    if len(parts) == 1 or not np.isin(matrix, (0, 1)).all():
        return parts
    if (matrix.sum(axis=0) != 1).any():
        raise multi_label(source, f"{quoted(column)} marks several labels per row, or none")
    return {column: pa.chunked_array([matrix.argmax(axis=0)])}
