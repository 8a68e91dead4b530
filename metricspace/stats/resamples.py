"""The bootstrap resamples of a test set, which every model, metric and slice of it shares."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from metricspace.metrics.ranking import Counts, Floats, Labels
from metricspace.metrics.rows import Rows

RESAMPLES = 1000
# More rows or groups than this are drawn in random bundles, whose sums vary as much and cost less.
MOST_BUNDLES = 1000
# A subsample that stands in for a huge table keeps at least these bundles and minority rows.
FEWEST_BUNDLES = 100
FEWEST_RARE_ROWS = 250


@lru_cache(maxsize=4)
def resample_counts(units: int) -> Floats:
    """Count how often each resample draws each unit: units × (1 + resamples).

    The first column is all ones, for the data as they are. The bootstrap is balanced: every unit
    is drawn equally often over all resamples, so a mean's resamples have no bias.
    """
    drawn = np.random.default_rng(0).permutation(units * RESAMPLES).reshape(RESAMPLES, -1) % units
    counts = np.column_stack([np.ones(units), *(np.bincount(x, minlength=units) for x in drawn)])
    counts.flags.writeable = False
    return counts


@lru_cache(maxsize=4)
def _bundle_of_unit(units: int) -> Counts:
    return np.random.default_rng(0).permutation(units) % MOST_BUNDLES


@dataclass(frozen=True, eq=False)
class Resamples:
    """Weighted sums over some rows, as they are and then in each resample.

    Every result's first axis has 1 + RESAMPLES entries. Each resample's weights are scaled to
    average 1, as a `Ranking`'s are.
    """

    rows: Rows  # none has a weight of 0
    bundles: Counts  # of each row; a group is never split
    counts: Floats

    @classmethod
    def of(cls, rows: Rows, among: Labels | None = None) -> "Resamples":
        """Resample rows or their groups. Subsets `among` the same rows get paired resamples."""
        counted = rows.counted
        units = int(counted.units.max()) + 1
        bundles, counts = _bundle_of_unit(units)[counted.units], min(units, MOST_BUNDLES)
        if among is not None:
            among = counted.gather(among)
            counted, bundles = replace(counted, columns=None).take(among), bundles[among]
        return cls(counted, bundles, resample_counts(counts))

    def total(self, values: NDArray) -> Floats:
        """Sum values whose last axis is the rows."""
        weighted = values if self.rows.weights is None else values * self.rows.relative_weights
        series = weighted.reshape(-1, len(self.rows))
        sums = np.array([np.bincount(self.bundles, each, len(self.counts)) for each in series])
        return (sums @ self.counts * self._scale).T.reshape(-1, *values.shape[:-1])

    def sums(self, bins: Counts, count: int, values: NDArray | None = None) -> Floats:
        """Sum the values in each of `count` bins, or the weights. The bins are the last axis."""
        if bins.ndim == 2:
            by_model = [None] * len(bins) if values is None else np.broadcast_to(values, bins.shape)
            return np.stack(
                [self.sums(b, count, v) for b, v in zip(bins, by_model, strict=True)], 1
            )
        weighted = self.rows.relative_weights * (1 if values is None else values)
        sums = csr_array((weighted, (bins, self.bundles)), (count, len(self.counts)))
        return (sums @ self.counts * self._scale).T

    def shifts(self, influence: Floats) -> Floats:
        """Approximate a statistic's change in each resample, from each row's influence."""
        totals = self.total(influence)
        return totals - totals[0]

    def rescored(self, score: Callable[[Counts], float], order: Counts, enough: int) -> Floats:
        """Compute a statistic's change in each resample exactly, by scoring its rows in this order.

        If there are many more than `enough` rows, a subsample is resampled and its spread is
        scaled.
        """
        bundles = len(self.counts)
        share = self.rows.enough(enough, FEWEST_RARE_ROWS) / len(self.rows)
        kept = min(max(math.ceil(share * bundles), FEWEST_BUNDLES), bundles)
        order, share = order[self.bundles[order] < kept], kept / bundles
        drawn = (order.repeat(x[self.bundles[order]].astype(np.intp)) for x in self.counts.T)
        values, sizes = np.transpose([(score(x), len(x)) if len(x) else (np.nan, 1) for x in drawn])
        if share < 1 and np.isclose(score(order.repeat(2)), 2 * values[0], atol=0):
            values *= len(self.rows) / sizes  # it is a sum over the rows, such as a profit
        return (values - values[0]) * math.sqrt(share)

    @cached_property
    def _scale(self) -> Floats:
        weights = np.bincount(self.bundles, self.rows.relative_weights, len(self.counts))
        totals = weights @ self.counts
        return len(self.rows) / np.where(totals > 0, totals, np.nan)
