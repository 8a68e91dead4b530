"""Seeded folds that keep each class's share, and keep groups whole."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metricspace.metrics.ranking import Labels


def stratified_folds(
    labels: Labels, count: int, groups: ArrayLike | None = None, seed: int = 0
) -> NDArray[np.intp]:
    """Each row's fold, from 0 to count − 1."""
    if groups is None:
        unit_of_row = np.arange(len(labels))
    else:
        unit_of_row = np.unique(np.asarray(groups), return_inverse=True)[1]
    sizes, positives = np.bincount(unit_of_row), np.bincount(unit_of_row, labels)

    # Deal the units out like cards, sorted so that each fold gets its share of every kind.
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = np.lexsort((shuffled, sizes, positives))
    fold_of_unit = np.empty(len(sizes), dtype=np.intp)
    fold_of_unit[order] = np.arange(len(sizes)) % count
    return fold_of_unit[unit_of_row]
