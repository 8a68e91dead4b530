"""Tests of whether two models differ on the same rows. They assume that rows are independent."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr

from metricspace.metrics.ordering import roc_auc
from metricspace.metrics.ranking import Floats, Labels, Rules, rank
from metricspace.tasks.binary.influence import SortedModel


def delong(labels: Labels, first: NDArray, second: NDArray) -> float:
    """Compute DeLong's two-sided p-value for equal ROC AUC; NaN without two rows of each class."""
    if min(labels.sum(), (~labels).sum()) < 2:
        return math.nan
    models = [SortedModel(each, labels, np.ones(len(labels)), Rules()) for each in (first, second)]
    influence = models[0].influence(roc_auc) - models[1].influence(roc_auc)
    difference = np.subtract(*roc_auc(rank(labels, np.stack([first, second]), Rules())))
    variance = sum(len(part) * part.var(ddof=1) for part in (influence[labels], influence[~labels]))
    if variance < 1e-24:
        return 1.0 if abs(difference) < 1e-12 else 0.0
    return math.erfc(abs(difference) / math.sqrt(2 * variance))


def mcnemar(first_right: NDArray[np.bool_], second_right: NDArray[np.bool_]) -> float:
    """Compute the two-sided p-value of McNemar's exact test for equal accuracy."""
    only_first = int((first_right & ~second_right).sum())
    only_second = int((second_right & ~first_right).sum())
    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def holm(p_values: ArrayLike) -> Floats:
    """Adjust p-values for multiple testing by Holm's method. A NaN is not counted."""
    adjusted = np.array(p_values, dtype=np.float64)
    count = int(np.isfinite(adjusted).sum())
    order = np.argsort(adjusted)[:count]
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(count, 0, -1))
    return np.minimum(adjusted, 1.0)
