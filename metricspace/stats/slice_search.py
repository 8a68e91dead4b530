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
CLEAR_EXCESS = 2  # standard errors

Terms = tuple[tuple[int, int], ...]  # a slice's conditions: (column index, code) pairs


@dataclass(frozen=True, order=True)
class _Candidate:
    shortfall: float
    terms: Terms


def weakest_slices(
    losses: Floats, weights: Floats, codes: Sequence[NDArray], paired: int
) -> list[Terms]:
    """Find a few slices that overlap little, the most clearly weak first.

    `losses` is models × rows, NaN for a row that the metric ignores, and `codes` has a code per
    row for each column. Pairs are made of the first `paired` columns. The slices must be tested
    on other rows.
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
        """Compute how far each cell's mean loss lies above that of all rows, in standard errors."""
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
            cell_codes = map(int, np.unravel_index(cell, shape))
            yield _Candidate(by_cell[cell], tuple(zip(columns, cell_codes, strict=True)))

    singles = sorted((each for c in range(len(codes)) for each in candidates(c)), reverse=True)
    by_weakness = dict.fromkeys([*(each.terms[0][0] for each in singles), *range(len(codes))])
    pairs = combinations(sorted(islice((c for c in by_weakness if c < paired), MOST_PAIRED)), 2)
    everyone = [*singles, *(each for pair in pairs for each in candidates(*pair))]

    selected: dict[Terms, Labels] = {}
    # The sort is stable, so a single column goes before a pair with the same rows.
    for each in sorted(everyone, key=lambda each: -round(each.shortfall, 9))[:MOST_EXAMINED]:
        mask = mask_of(each.terms, codes)
        if len(selected) < MOST_FOUND and not any(
            overlap(mask, other) for other in selected.values()
        ):
            selected[each.terms] = mask
    return list(selected)


def mask_of(terms: Terms, codes: Sequence[NDArray]) -> Labels:
    return np.all([codes[column] == code for column, code in terms], axis=0)


def overlap(first: Labels, second: Labels) -> bool:
    return bool((first & second).sum() > LARGEST_OVERLAP * min(first.sum(), second.sum()))


def explaining_slices(
    members: Sequence[Counts], losses: Floats, failed: Labels, weights: Floats
) -> list[int]:
    """Find, for each weak slice, the index of the slice that explains it, which may be itself.

    The clearest slice's rows are removed first. It explains each slice that thereby loses half of
    its excess loss, or nearly all of its rows. Then the clearest of the others is removed.

    `members` has each slice's row numbers, `losses` is metrics × rows, and `failed` is a mask of
    slices × metrics.
    """
    is_left = np.ones(len(weights), bool)
    gaps, ratios = _excesses(members, losses, weights)
    # A metric's row losses need not show its weakness within a slice, and then they are not used.
    informative = failed & (ratios > CLEAR_EXCESS)
    causes: dict[int, int] = {}
    while pending := [each for each in range(len(members)) if each not in causes]:
        clearest = max(pending, key=lambda each: ratios[each, failed[each]].max())
        before = [np.count_nonzero(is_left[members[each]]) for each in pending]
        is_left[members[clearest]] = False
        gaps_left, ratios = _excesses(members, losses, weights * is_left)
        for each, rows in zip(pending, before, strict=True):
            left, used = np.count_nonzero(is_left[members[each]]), informative[each]
            is_halved = used.any() and (gaps_left[each, used] < gaps[each, used] / 2).all()
            if left <= len(members[each]) / 5 or (left < rows and is_halved):
                causes[each] = clearest
    return [causes[each] for each in range(len(members))]


@np.errstate(divide="ignore", invalid="ignore")
def _excesses(members: Sequence[Counts], losses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Compute each slice's excess mean loss over the other rows, and its z-score."""
    counted, losses = np.where(np.isnan(losses), 0, weights), np.nan_to_num(losses)
    total = counted.sum(axis=1)
    excess = counted * (losses - ((counted * losses).sum(axis=1) / total)[:, None])
    sums, sizes = (np.array([x[:, own].sum(axis=1) for own in members]) for x in (excess, counted))
    scarcity = 1 / sizes + 1 / (total - sizes)
    ratios = sums * np.sqrt(scarcity * total / np.square(excess).sum(axis=1))
    return np.nan_to_num(sums * scarcity, posinf=0, neginf=0), np.nan_to_num(ratios, posinf=0)
