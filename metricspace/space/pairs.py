"""Count the concordant and discordant pairs of models for every two metrics."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray
from scipy.stats import kendalltau

from metricspace.metrics.ranking import Counts, Floats

# Comparing all pairs, 64 at a time, beats SciPy's sorting up to about this many models.
MOST_FOR_BITS = 3000


@dataclass(frozen=True)
class PairCounts:
    """Counts of pairs of models as metrics × metrics, over the models that have both metrics."""

    total: Floats
    untied: Floats  # on the row's metric
    agreed: Floats
    opposed: Floats


def count_pairs(scores: Floats) -> PairCounts:
    """Count the pairs in a models × metrics array, which has NaN for an undefined score."""
    count = scores.shape[1]
    pairs = PairCounts(*(np.zeros((count, count)) for _ in range(4)))
    defined = ~np.isnan(scores.T)
    levels = [np.unique(column, return_inverse=True)[1] for column in scores.T]
    bits = [_below_and_above(column) for column in scores.T if len(scores) <= MOST_FOR_BITS]
    for a, b in combinations_with_replacement(range(count), 2):
        both = defined[a] & defined[b]
        first, second = levels[a][both], levels[b][both]
        pairs.total[a, b] = pairs.total[b, a] = len(first) * (len(first) - 1) / 2
        pairs.untied[a, b], pairs.untied[b, a] = _untied(first), _untied(second)
        if bits:
            agreed, opposed = np.bitwise_count(bits[a][0] & bits[b]).sum(axis=1, dtype=np.uint32)
        else:
            agreed, opposed = _by_sorting(first, second)
        pairs.agreed[a, b] = pairs.agreed[b, a] = agreed
        pairs.opposed[a, b] = pairs.opposed[b, a] = opposed
    return pairs


def _below_and_above(scores: Floats) -> NDArray[np.uint64]:
    """Build two bit sets over (model, other): whether the other scores lower, and higher."""
    order = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))]
    lowest = np.zeros((len(order) + 1, -(-len(scores) // 64)), dtype=np.uint64)
    lowest[np.arange(1, len(order) + 1), order // 64] = 1 << (order % 64).astype(np.uint64)
    np.bitwise_or.accumulate(lowest, out=lowest)  # row k now marks the k lowest models
    below, up_to = (np.searchsorted(scores[order], scores, side) for side in ("left", "right"))
    below[np.isnan(scores)] = 0
    return np.stack([lowest[below].ravel(), (lowest[-1] ^ lowest[up_to]).ravel()])


def _by_sorting(first: Counts, second: Counts) -> tuple[float, float]:
    """Count agreed and opposed pairs, from Kendall's tau-b and the numbers of ties."""
    one, other = _untied(first), _untied(second)
    if not (one and other):
        return 0, 0
    lead = round(kendalltau(first, second).statistic * np.sqrt(one * other))
    jointly = np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]
    ordered = one + other - _untied(jointly)
    return (ordered + lead) / 2, (ordered - lead) / 2


def _untied(levels: Counts) -> float:
    sizes = np.bincount(levels)
    return float(len(levels) ** 2 - sizes @ sizes) / 2
