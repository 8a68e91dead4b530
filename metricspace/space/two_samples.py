"""Test whether the distances between metrics differ between two sets of problems."""

from itertools import combinations

import numpy as np

from metricspace.metrics.ranking import Floats


def permutation_p(first: Floats, second: Floats) -> Floats:
    """Test each column of two small problems × measures tables for a difference in the mean.

    Every split of the problems into two sets of these sizes is tried. Each column is compared with
    the largest Welch's t of any column (max-t), which corrects for multiple testing.
    """
    values, count = np.vstack([first, second]), len(first)
    splits = np.array(list(combinations(range(len(values)), count)))  # the first is the real one
    is_first = (splits[:, :, None] == np.arange(len(values))).any(axis=1)
    parts = [
        np.broadcast_to(values, (len(splits), *values.shape))[mask].reshape(len(splits), size, -1)
        for mask, size in ((is_first, count), (~is_first, len(second)))
    ]
    errors = np.sqrt(sum(each.var(axis=1, ddof=1) / each.shape[1] for each in parts))
    ratios = np.abs(parts[0].mean(axis=1) - parts[1].mean(axis=1)) / np.maximum(errors, 1e-12)
    return (ratios.max(axis=1)[:, None] >= ratios[0] - 1e-9).mean(axis=0)
