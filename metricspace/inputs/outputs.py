"""Read the models' columns, and convert each model's output to scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles import names
from metricspace.inputs.roles.labels import spellings_of
from metricspace.inputs.roles.predicted_labels import match_labels
from metricspace.inputs.roles.reading import Output, Reading
from metricspace.inputs.roles.scales import scale_of_sum
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.rows import in_rows
from metricspace.tasks.conversion import Conversion, Mask, Scale
from metricspace.wording import quoted

Positions = NDArray[np.intp]


class OutputValues:
    """Each model's numbers and predicted labels, on every row of the table.

    `runs` has the positions of each of a long table's models, or one row for all the table's.
    """

    def __init__(self, reading: Reading) -> None:
        self.reading, self.table = reading, reading.table
        forms = [form for each in reading.outputs for form in (each, each.fallback) if form]
        self.numbers = {c: _numbers(self.table, c) for form in forms for c in form.scores}
        self.labels = {form.label: self._labels(form) for form in forms if form.label}

    def form(self, output: Output, rows: Positions) -> Output:
        """Choose the columns that one model fills. In a long table, some give only a label."""
        if not self.reading.roles.model_names:
            return output
        if output.fallback and np.isnan(self.numbers[output.scores[0]][rows]).all():
            output = output.fallback
        if output.label and output.scores and np.isnan(self.numbers[output.scores[0]][rows]).all():
            return replace(output, scores=())
        return output

    def gaps(self, output: Output, rows: Positions) -> Iterator[tuple[str, Positions]]:
        """List each column that lacks a score on some of these rows, with those rows."""
        for column in output.scores:
            values = in_rows(self.numbers[column], rows)
            # The logarithm of a probability of 0 is the one number that need not be finite.
            may_be_log = len(output.scores) > 1 or names.says_log(column)
            lacking = ~(values < np.inf) if may_be_log else ~np.isfinite(values)
            if output.label:  # a failed answer needs no confidence
                lacking &= self.labels[output.label][0].codes[rows] >= 0
            if lacking.any():
                yield column, rows[lacking]

    def convert(self, output: Output, rows: Positions) -> tuple[Conversion, Scores, Mask]:
        """Return one model's conversion, scores and failed rows. A row of -1 is missing."""
        reading = self.reading
        columns: list = [in_rows(self.numbers[column], rows) for column in output.scores]
        conversion = Conversion(
            columns=output.columns,
            column_classes=output.classes,
            classes=reading.classes,
            positive=reading.positive,
            is_guessed=output.is_guessed,
        )
        if output.label:
            labels, aliases = self.labels[output.label]
            labels = labels.take(rows, allow_fill=True)
            conversion = replace(conversion, form="label", aliases=aliases)
            if reading.positive and len(reading.classes) > 2:
                # The confidence in another class does not give the positive class's probability.
                conversion, columns = replace(conversion, columns=(output.label,)), []
            elif columns:
                scale = self._confidence_scale(output.scores[0], columns[0], rows, labels.codes < 0)
                conversion = replace(conversion, form="label_with_confidence", scale=scale)
            columns.insert(0, labels)
        else:
            conversion = replace(conversion, scale=self._scale(output, columns))
        scores, failed = conversion.convert(columns)
        if not output.label and not np.isfinite(scores).all():
            row = rows[np.isfinite(np.atleast_2d(scores)).all(axis=0).argmin()]
            raise InputError(
                f"{self.table.where(row)}: a score of {quoted(output.name)} is infinite. "
                "Correct it or remove the row."
            )
        return conversion, scores, failed

    def release(self, output: Output) -> None:
        """Free a model's numbers, so that a large file's are never held twice."""
        for column in output.scores:
            del self.numbers[column]

    def _labels(self, output: Output) -> tuple[pd.Categorical, tuple[tuple[str, str], ...]]:
        """Read the predicted classes, and the spellings that differ from the classes' own."""
        cells, classes = spellings_of(self.table.columns[output.label]), self.reading.classes
        assert cells is not None
        places = match_labels(cells.names, classes, output.aliases)
        aliases = {n: classes[at] for n, at in zip(cells.names, places, strict=True) if at >= 0}
        aliases = {**output.aliases, **aliases}
        codes = np.array([*places, -1])[cells.codes]
        differing = tuple(pair for pair in aliases.items() if pair[0] != pair[1] in classes)
        return pd.Categorical.from_codes(codes, pd.Index(classes, dtype=object)), differing

    def _scale(self, output: Output, columns: list[Scores]) -> Scale:
        if len(columns) == 1:
            is_log = names.says_log(output.scores[0]) and columns[0].min() < 0 >= columns[0].max()
            return "log_probability" if is_log else "probability" if output.classes else "raw"
        is_binary = bool(self.reading.positive)
        step = 1 + len(columns[0]) // 2_000 if is_binary else 1
        values = np.array([column[::step] for column in columns])
        if scale := scale_of_sum(values, is_strict=not is_binary):
            return scale
        is_outside = values.min() < 0 or values.max() > 1
        is_log = values.max() <= 0 and values.min() == -np.inf
        is_pair = len(columns) == 2 and values.min() < 0
        return "logit" if (output.are_logits and is_outside) or is_log or is_pair else "raw"

    def _confidence_scale(
        self, column: str, values: Scores, rows: Positions, failed: Mask
    ) -> Scale:
        if names.says_log(column) and np.nanmin(values) < 0:
            return "log_probability"
        is_percent = (values > 1.001).sum() > (values <= 1.001).sum()
        is_outside = (values < 0) | (values > (100.1 if is_percent else 1.001))
        for row in rows[is_outside & ~failed][:1]:
            raise InputError(
                f"{self.table.where(row, column)}: the confidence is "
                f"{quoted(self.table.cell(row, column))}, which is no probability. Correct it or "
                "remove the row."
            )
        return "percent" if is_percent else "probability"


def _numbers(table: Table, column: str) -> Scores:
    """Read a column's numbers. Single precision is kept, without a copy."""
    cells = table.columns[column]
    return cells.to_numpy() if pa.types.is_float32(cells.type) else table.numbers(column)
