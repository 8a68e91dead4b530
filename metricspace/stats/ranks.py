"""A rank test for a few problems whose losses are skewed and share no scale."""

from functools import cache

import numpy as np
from scipy.stats import rankdata, studentized_range

from metricspace.metrics.ranking import Floats, Labels
from metricspace.stats.draws import LEVEL


def ranks_behind(losses: Floats) -> Labels:
    """Mark the columns of problems × choices whose mean rank is significantly worse than the best.

    This is Nemenyi's test, which covers all pairs, with a continuity correction. One huge loss
    cannot hide a choice's other losses, as it does in a test of means. Incomplete rows are ignored.
    """
    complete = losses[np.isfinite(losses).all(axis=1)]
    problems, choices = complete.shape
    if not problems or choices < 2:
        return np.zeros(choices, dtype=bool)
    ranks = rankdata(complete.round(12), axis=1).mean(axis=0)
    error = np.sqrt(choices * (choices + 1) / (12 * problems))
    return ranks - ranks.min() - 1 / problems > error * _critical_range(choices)


@cache
def _critical_range(choices: int) -> float:
    return float(studentized_range.isf(LEVEL, choices, np.inf))
