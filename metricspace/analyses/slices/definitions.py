"""The slices of a problem: those of each column, and the weak ones that a search finds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metricspace.analyses.memo import per_problem
from metricspace.analyses.predictions import PredictionSet
from metricspace.errors import InputError, NotFoundError, UnavailableError
from metricspace.metrics.folds import make_folds
from metricspace.metrics.ranking import Labels
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.problems.problem_data import ProblemData
from metricspace.stats.slice_search import weakest_slices
from metricspace.stats.slicing import MOST_VALUES, Cut, cut_column, is_free_text
from metricspace.wording import listed, quoted

MOST_SEARCHED_ROWS = 30_000


@dataclass(frozen=True)
class Slice:
    """The rows that meet every term. A term is a cut, and the codes in it that qualify."""

    terms: tuple[tuple[Cut, tuple[int, ...]], ...]

    @classmethod
    def of(cls, *terms: tuple[Cut, int]) -> "Slice":
        return cls(tuple((cut, (code,)) for cut, code in terms))

    @property
    def description(self) -> dict[str, Any]:
        """Its column, value and name, and the `where` that lists its rows."""
        cut, codes = self.terms[0]
        if len(codes) > 1:
            value = f"{len(codes):,} other values"
            return {"column": cut.column, "value": value, "name": value, "where": ()}
        words = [(cut.column, cut.values[code], cut.name(code)) for cut, (code,) in self.terms]
        column, value, name = (" & ".join(each) for each in zip(*words, strict=True))
        where = tuple(each[:2] for each in words)
        return {"column": column, "value": value, "name": name, "where": where}

    def flags(self, rows: Rows) -> Labels:
        flags = [np.isin(rows.gather(cut.codes[rows.split]), codes) for cut, codes in self.terms]
        return np.all(flags, axis=0)


def slice_columns(data: ProblemData) -> list[str]:
    """List the columns to slice by. Free text is only shown beside the rows."""
    data.require_rows()
    columns = data.rows["test"].columns
    return [] if columns is None else [name for name in columns if not is_free_text(columns[name])]


def require_columns(data: ProblemData, names: Sequence[str]) -> None:
    kept, known = data.rows["test"].columns, slice_columns(data)
    for name in (each for each in names if each not in known):
        if kept is not None and name in kept:
            raise InputError(f"{quoted(name)} is free text, so it is shown but not sliced.")
        if known:
            raise NotFoundError(
                f"There is no column {quoted(name)}. Choose from {listed(known, most=20)}."
            )
    if not known:
        raise UnavailableError(f"“{data.problem.name}” has no columns to slice by.", "columns")


@per_problem
def cut_of(data: ProblemData, column: str, every_value: bool = False) -> Cut:
    """Cut a column by its test rows. Rows of weight 0 are not counted."""
    splits = [data.rows[split] for split in ("test", "validation") if split in data.rows]
    by_split = {rows.split: rows.columns[column] for rows in splits if rows.columns is not None}
    return cut_column(column, by_split, splits[0].relative_weights > 0, every_value)


def find_slice(data: ProblemData, where: Sequence[tuple[str, str]]) -> Slice:
    """Find the slice that these columns and values name."""
    require_columns(data, [column for column, _ in where])

    def term(column: str, value: str) -> tuple[Cut, int]:
        cut = cut_of(data, column)
        for each in _with_finer(data, cut):
            with suppress(ValueError):
                return each, each.values.index(value)
        raise NotFoundError(
            f"{quoted(column)} has no slice {quoted(value)}. Choose from {listed(cut.values)}."
        )

    return Slice.of(*(term(*each) for each in where))


def _with_finer(data: ProblemData, cut: Cut) -> Iterator[Cut]:
    """Yield a cut, then one by value if it merges values that may be codes, such as sites'."""
    yield cut
    columns = data.rows["test"].columns
    assert columns is not None
    column = columns[cut.column]
    are_whole = column.dtype.kind in "iuf" and (column.dropna() % 1 == 0).all()
    if (cut.ranges and are_whole) or len(cut.values) > MOST_VALUES:
        yield cut_of(data, cut.column, True)


def counted_rows(rows: Rows) -> Rows:
    """Drop the rows of weight 0, and the columns, which make every `take` slow."""
    return replace(rows, columns=None).take(rows.relative_weights > 0)


def search(
    data: ProblemData, predictions: PredictionSet, metric: Metric, cuts: Sequence[Cut]
) -> tuple[Rows, list[Slice], str]:
    """Search for weak slices. Gives other rows to test them on, the slices, and a description.

    It covers pairs of the 30 weakest columns, single whole numbers such as site codes, and values
    beyond a column's 200 most common. It uses each row's effect on the metric, or on log loss or
    ROC AUC where the metric has no such form.
    """
    validation = None if predictions.validation is None else counted_rows(predictions.validation)
    # One fold of many would be too few rows to test on, so halves are used in their place.
    first = make_folds(replace(counted_rows(predictions.test), folds=None), validation)[0][0]
    finer = [each for cut in cuts for each in _with_finer(data, cut) if each is not cut]
    rows = first.validation if finer else first.validation.sample(MOST_SEARCHED_ROWS)
    task, everything = predictions.problem.task, [*cuts, *finer]
    losses = np.array([task.row_losses(rows, each, metric) for each in predictions.each(rows)])
    codes = [rows.gather(cut.codes[rows.split]) for cut in everything]
    slices = [
        Slice.of(*((everything[column], code) for column, code in terms))
        for terms in weakest_slices(losses, rows.relative_weights, codes, paired=len(cuts))
        # The "other" of a finer cut is not the one that the column's own slices show.
        if all(c < len(cuts) or code < len(everything[c].values) - 2 for c, code in terms)
    ]
    where = (
        "one half of the test set, and scored on the other"
        if validation is None
        else "the validation set, and scored on the test set"
    )
    folds = None if predictions.test.folds is None else first.test.gather(predictions.test.folds)
    note = f"Columns and pairs of columns were searched by {metric.in_sentence} on {where}."
    return replace(first.test, folds=folds), slices, note
