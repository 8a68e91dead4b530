"""For every two metrics, the pairs of models that they order alike and oppositely."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.stats import kendalltau

from metricspace.metrics.ranking import Counts, Floats


@dataclass(frozen=True)
class PairCounts:
    """Metrics × metrics, each cell over the models on which both are defined."""

    total: Floats
    untied: Floats  # on the row's metric
    agreed: Floats
    opposed: Floats


def count_pairs(scores: Floats) -> PairCounts:
    """From a models × metrics array, with NaN for undefined."""
    count = scores.shape[1]
    pairs = PairCounts(*(np.zeros((count, count)) for _ in range(4)))
    defined = ~np.isnan(scores.T)
    levels = [np.unique(column, return_inverse=True)[1] for column in scores.T]
    for a, b in combinations_with_replacement(range(count), 2):
        both = defined[a] & defined[b]
        first, second = levels[a][both], levels[b][both]
        total = len(first) * (len(first) - 1) / 2
        untied_a, untied_b = total - _tied(np.bincount(first)), total - _tied(np.bincount(second))
        pairs.total[a, b] = pairs.total[b, a] = total
        pairs.untied[a, b], pairs.untied[b, a] = untied_a, untied_b
        if not (untied_a and untied_b):
            continue
        # Tau-b gives agreed − opposed, and the ties give agreed + opposed.
        tau = 1 if a == b else kendalltau(first, second).statistic
        lead = round(tau * np.sqrt(untied_a * untied_b))
        tied_on_both = _tied(np.unique(first * len(scores) + second, return_counts=True)[1])
        ordered = untied_a + untied_b - total + tied_on_both
        pairs.agreed[a, b] = pairs.agreed[b, a] = (ordered + lead) / 2
        pairs.opposed[a, b] = pairs.opposed[b, a] = (ordered - lead) / 2
    return pairs


def _tied(run_sizes: Counts) -> float:
    return float((run_sizes * (run_sizes - 1)).sum() / 2)
