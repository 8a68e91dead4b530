"""Read the cells of models of many classes."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.class_outputs import CallOutput, Output, ScoreOutput, assemble
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import codes_of, combined
from metricspace.inputs.roles.multiclass.layout import ClassLayout
from metricspace.inputs.roles.multiclass.model import ClassModel
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.ranking import Counts, Floats
from metricspace.metrics.rows import in_rows
from metricspace.wording import quoted

Mask = NDArray[np.bool_]


class ClassValues:
    """Each model's numbers and calls, on every row of the table."""

    def __init__(self, table: Table, layout: ClassLayout) -> None:
        self.source, self.layout = table.source, layout
        # In a long table, the number of each row's model.
        self.stacks = np.zeros(len(table), dtype=np.intp)
        for column in layout.roles.model_names:
            self.stacks = combined(self.stacks, codes_of(table, column))
        self.numbers: dict[str, Scores] = {}
        for model in (form for each in layout.models for form in each.forms):
            self.numbers |= {column: _numbers(table, column) for column in model.by_class.values()}
            if model.confidence:
                self.numbers[model.confidence] = _confidence(table, model.confidence)

    def gaps(self) -> Iterator[tuple[str, Mask]]:
        """Give each column that lacks a value, with the rows that do. The log of 0 is a value."""
        for model in self.layout.models:
            is_scored = self._has_any(model.columns[0]) if model.otherwise else np.True_
            for form, is_due in zip(model.forms, (is_scored, ~is_scored), strict=False):
                for column in form.columns:
                    if (lacking := self._lacking(form, column) & is_due).any():
                        yield column, lacking

    def by_model(self, names: list[str], kept: Counts) -> tuple[Scores, list[str]]:
        """Make the models × classes × cases array. `kept` is a long table's models × cases."""
        pairs = zip(names, product(self.layout.models, kept), strict=True)
        outputs = [self._output(name, model, rows) for name, (model, rows) in pairs]
        try:
            return assemble(outputs, self.layout.classes)
        except InputError as error:
            raise InputError(f"{self.source}, {error}") from None

    def _lacking(self, model: ClassModel, column: str) -> Mask:
        if model.calls and column == model.called:
            return model.calls.codes < 0
        lacking = ~(self.numbers[column] < np.inf)
        return lacking & self._has_any(column) if column == model.confidence else lacking

    def _has_any(self, column: str) -> Mask:
        """Flag the rows of the models that have a value anywhere in the column."""
        return np.bincount(self.stacks, ~np.isnan(self.numbers[column]))[self.stacks] > 0

    def _output(self, name: str, model: ClassModel, rows: Counts) -> Output:
        if model.otherwise and np.isnan(self.numbers[model.columns[0]][rows[0]]):
            model = model.otherwise
        if model.calls is None:
            columns = [in_rows(self.numbers[column], rows) for column in model.columns]
            return ScoreOutput(name, model.classes, columns, model.are_logits)
        confidence = (
            self.numbers[model.confidence][rows].astype(float) if model.confidence else None
        )
        is_given = confidence is not None and not np.isnan(confidence[0])
        calls = model.calls.codes[rows]
        return CallOutput(name, model.classes, calls, confidence if is_given else None)


def _numbers(table: Table, column: str) -> Scores:
    """Single precision stays so, and is not copied."""
    cells = table.columns[column]
    return cells.to_numpy() if pa.types.is_float32(cells.type) else table.numbers(column)


def _confidence(table: Table, column: str) -> Floats:
    values = table.numbers(column)
    values = values / 100 if (values > 1.001).sum() > (values <= 1.001).sum() else values
    for row in np.flatnonzero((values < 0) | (values > 1.001))[:1]:
        raise InputError(
            f"{table.where(row, column)}: the confidence is {quoted(table.cell(row, column))}, "
            "which is no probability. Correct it or remove the row."
        )
    return values.clip(max=1)
