"""Search single columns and pairs for the slices on which a model scores worst."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.ranking import Counts, Floats, Labels
from metricspace.stats.slice_scores import FEWEST_UNITS

MOST_FOUND = 5
MOST_PAIRED = 30  # columns; of more, those with the weakest slices of their own
MOST_EXAMINED = 500
LARGEST_OVERLAP = 0.5

Terms = tuple[tuple[int, int], ...]  # of a slice: the place of a column, and a code in it


@dataclass(frozen=True, order=True)
class _Candidate:
    shortfall: float
    terms: Terms


def weakest_slices(losses: Floats, weights: Floats, codes: Sequence[NDArray]) -> list[Terms]:
    """Find a few slices that overlap little, the most clearly weak first.

    `losses` is models × rows, NaN for a row that the metric ignores, and `codes` has a code per
    row for each column. Finding a slice proves nothing of it: that takes other rows.
    """
    counted = np.where(np.isnan(losses), 0, weights)
    losses = np.nan_to_num(losses)
    totals = np.maximum(counted.sum(axis=1, keepdims=True), 1e-300)
    excess = counted * (losses - (counted * losses).sum(axis=1, keepdims=True) / totals)
    excess /= np.sqrt((excess**2).sum(axis=1, keepdims=True) / totals).clip(min=1e-300)
    # Models mostly count the same rows, whose sizes then need summing only once.
    distinct = {each.tobytes(): each for each in counted}
    bases = np.array(list(distinct.values()))
    base_of_model = [list(distinct).index(each.tobytes()) for each in counted]

    @np.errstate(divide="ignore", invalid="ignore")
    def shortfalls(cells: Counts) -> Floats:
        """Give how far each cell's mean loss lies above that of all rows, in standard errors."""
        sizes, squares = (np.array([np.bincount(cells, x) for x in y]) for y in (bases, bases**2))
        share = sizes / sizes.sum(axis=1, keepdims=True)
        errors = np.where(
            sizes**2 >= FEWEST_UNITS * squares, np.sqrt(squares * (1 - share)), np.nan
        )
        ratios = np.array([np.bincount(cells, each) for each in excess]) / errors[base_of_model]
        return np.where(np.isfinite(ratios), ratios, 0).max(axis=0)

    def candidates(*columns: int) -> Iterator[_Candidate]:
        shape = [int(codes[column].max()) + 1 for column in columns]
        by_cell = shortfalls(np.ravel_multi_index([codes[column] for column in columns], shape))
        for cell in np.argsort(-by_cell)[: min(np.count_nonzero(by_cell > 0), MOST_EXAMINED)]:
            own = map(int, np.unravel_index(cell, shape))
            yield _Candidate(by_cell[cell], tuple(zip(columns, own, strict=True)))

    singles = sorted((each for c in range(len(codes)) for each in candidates(c)), reverse=True)
    by_weakness = dict.fromkeys([*(each.terms[0][0] for each in singles), *range(len(codes))])
    pairs = combinations(sorted(islice(by_weakness, MOST_PAIRED)), 2)
    everyone = [*singles, *(each for pair in pairs for each in candidates(*pair))]

    found: dict[Terms, Labels] = {}
    # The sort is stable, so a single column goes before a pair with the same rows.
    for each in sorted(everyone, key=lambda each: -round(each.shortfall, 9))[:MOST_EXAMINED]:
        flags = flags_of(each.terms, codes)
        if len(found) < MOST_FOUND and not any(overlap(flags, own) for own in found.values()):
            found[each.terms] = flags
    return list(found)


def flags_of(terms: Terms, codes: Sequence[NDArray]) -> Labels:
    return np.all([codes[column] == code for column, code in terms], axis=0)


def overlap(first: Labels, second: Labels) -> bool:
    return bool((first & second).sum() > LARGEST_OVERLAP * min(first.sum(), second.sum()))
