"""Read the cells of models of many classes."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.multiclass.outputs import CallOutput, Output, ScoreOutput, assemble
from metricspace.metrics.ranking import Counts, Floats
from metricspace.metrics.rows import in_rows
from metricspace.readers.multiclass.layout import ClassLayout
from metricspace.readers.multiclass.model import ClassModel
from metricspace.readers.table import Table
from metricspace.wording import quoted


class ClassValues:
    """Each model's numbers and calls, on every row of the table."""

    def __init__(self, table: Table, layout: ClassLayout) -> None:
        self.source, self.layout = table.source, layout
        self.numbers: dict[str, Scores] = {}
        for model in layout.models:
            self.numbers |= {column: _numbers(table, column) for column in model.by_class.values()}
            if model.confidence:
                self.numbers[model.confidence] = _confidence(table, model.confidence)

    def gaps(self) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        """Give each column that lacks a value, with the rows that do. The log of 0 is a value."""
        yield from ((m.called, m.calls.codes < 0) for m in self.layout.models if m.calls)
        for column, values in self.numbers.items():
            if not (is_given := values < np.inf).all():
                yield column, ~is_given

    def by_model(self, names: list[str], kept: Counts) -> tuple[Scores, list[str]]:
        """Make the models × classes × cases array. `kept` is a long table's models × cases."""
        pairs = zip(names, product(self.layout.models, kept), strict=True)
        outputs = [self._output(name, model, rows) for name, (model, rows) in pairs]
        try:
            return assemble(outputs, self.layout.classes)
        except InputError as error:
            raise InputError(f"{self.source}, {error}") from None

    def _output(self, name: str, model: ClassModel, rows: Counts) -> Output:
        if model.calls is None:
            columns = [in_rows(self.numbers[column], rows) for column in model.columns]
            return ScoreOutput(name, model.classes, columns, model.are_logits)
        confidence = self.numbers[model.confidence][rows] if model.confidence else None
        return CallOutput(name, model.classes, model.calls.codes[rows], confidence)


def _numbers(table: Table, column: str) -> Scores:
    """Single precision stays so, and is not copied."""
    cells = table.columns[column]
    return cells.to_numpy() if pa.types.is_float32(cells.type) else table.numbers(column)


def _confidence(table: Table, column: str) -> Floats:
    values = table.numbers(column)
    values = values / 100 if (values > 1.001).mean() > 0.5 else values
    for row in np.flatnonzero((values < 0) | (values > 1.001))[:1]:
        raise InputError(
            f"{table.where(row, column)}: the confidence is {quoted(table.cell(row, column))}, "
            "which is no probability. Correct it or remove the row."
        )
    return values.clip(max=1)
