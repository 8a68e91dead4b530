"""Search single columns and pairs for the slices on which a model scores worst."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.ranking import Counts, Floats, Labels
from metricspace.metrics.rows import Rows
from metricspace.stats.slice_scores import FEWEST_UNITS, Measure

MOST_FOUND = 5
MOST_PAIRED = 30  # columns; of more, those with the weakest slices of their own
MOST_EXAMINED = 500
LARGEST_OVERLAP = 0.5

Terms = tuple[tuple[int, int], ...]  # of a slice: the place of a column, and a code in it


@dataclass(frozen=True, order=True)
class _Candidate:
    shortfall: float
    terms: Terms


def weakest_slices(
    rows: Rows, measures: Sequence[Measure], codes: Sequence[NDArray]
) -> list[Terms]:
    """Find a few slices that overlap little, the most clearly weak first.

    The measures are one quick metric of several models, and `codes` has a code a row for each
    column. Finding a slice proves nothing of it: that takes other rows.
    """
    weighers = [_Weigher(rows, each) for each in measures]

    def candidates(*columns: int) -> Iterator[_Candidate]:
        shape = [int(codes[column].max()) + 1 for column in columns]
        cells = np.ravel_multi_index([codes[column] for column in columns], shape)
        shortfalls = np.max([weigher.shortfalls(cells) for weigher in weighers], axis=0)
        for cell in np.flatnonzero(shortfalls > 0):
            own = map(int, np.unravel_index(cell, shape))
            yield _Candidate(shortfalls[cell], tuple(zip(columns, own, strict=True)))

    singles = sorted((each for c in range(len(codes)) for each in candidates(c)), reverse=True)
    by_weakness = dict.fromkeys([*(each.terms[0][0] for each in singles), *range(len(codes))])
    pairs = combinations(sorted(islice(by_weakness, MOST_PAIRED)), 2)
    everyone = [*singles, *(each for pair in pairs for each in candidates(*pair))]

    found: dict[Terms, Labels] = {}
    # The sort is stable, so a single column goes before a pair with the same rows.
    for each in sorted(everyone, key=lambda each: -each.shortfall)[:MOST_EXAMINED]:
        flags = flags_of(each.terms, codes)
        if len(found) < MOST_FOUND and not any(_overlap(flags, own) for own in found.values()):
            found[each.terms] = flags
    return list(found)


def flags_of(terms: Terms, codes: Sequence[NDArray]) -> Labels:
    return np.all([codes[column] == code for column, code in terms], axis=0)


class _Weigher:
    """Scores all the cells of a table of slices at once."""

    def __init__(self, rows: Rows, measure: Measure) -> None:
        self.measure, self.labels, self.weights = measure, rows.targets, rows.relative_weights
        if not measure.terms:
            self.runs = np.unique(measure.model.scores, return_inverse=True)[1]
        everything = np.zeros(len(rows), np.intp)
        self.overall, self.units = self._scores(everything)[0], self._units(everything)

    @np.errstate(divide="ignore", invalid="ignore")
    def shortfalls(self, cells: Counts) -> Floats:
        """Give how far each cell falls short of all the rows, in proportion to its error."""
        units = self._units(cells)
        error = np.sqrt((1 / units - 1 / self.units).sum(axis=0))
        shortfalls = self.measure.metric.sign * (self.overall - self._scores(cells)) / error
        return np.where(np.isfinite(shortfalls) & (units >= FEWEST_UNITS).all(0), shortfalls, 0)

    @np.errstate(divide="ignore", invalid="ignore")
    def _units(self, cells: Counts) -> Floats:
        weights = [self.weights * basis for basis in self.measure.bases.values()]
        return np.array([np.bincount(cells, w) ** 2 / np.bincount(cells, w * w) for w in weights])

    @np.errstate(divide="ignore", invalid="ignore")
    def _scores(self, cells: Counts) -> Floats:
        if terms := self.measure.terms:
            return self.measure.of_sums([np.bincount(cells, self.weights * t) for t in terms])
        keys, tie = np.unique(cells * len(cells) + self.runs, return_inverse=True)
        cell = keys // len(cells)
        hits, misses = (np.bincount(tie, self.weights * y) for y in (self.labels, ~self.labels))
        positives, negatives = np.bincount(cell, hits), np.bincount(cell, misses)
        beaten = misses.cumsum() - misses / 2 - (negatives.cumsum() - negatives)[cell]
        return np.bincount(cell, hits * beaten) / (positives * negatives)


def _overlap(first: Labels, second: Labels) -> bool:
    return bool((first & second).sum() > LARGEST_OVERLAP * min(first.sum(), second.sum()))
