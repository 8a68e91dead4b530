"""Each class's precision, recall and F1, with intervals, from a confusion matrix."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from metricspace.metrics.ranking import Confusion, Floats
from metricspace.metrics.standard import STANDARD
from metricspace.stats.draws import LEVEL, wilson


def against_rest(cells: Floats) -> Confusion:
    """Turn a true × predicted matrix into each class's binary one."""
    tp, actual, predicted = cells.diagonal(), cells.sum(axis=1), cells.sum(axis=0)
    return Confusion(tp, predicted - tp, actual - tp, cells.sum() - actual - predicted + tp)


@np.errstate(divide="ignore", invalid="ignore")
def class_rates(cells: Floats, squares: Floats) -> pd.DataFrame:
    """Tabulate the classes of a true × predicted matrix, with Wilson's intervals.

    `squares` has the same shape: each cell's weight times that of a typical row or group in it.
    """
    counts, table = against_rest(cells), pd.DataFrame()
    sizes, square_sizes = counts.proportion_sizes(), against_rest(squares).proportion_sizes()
    for name, metric in {"precision": "PRE", "recall": "REC", "f1": "FSC"}.items():
        value = np.where(sizes[metric] > 0, STANDARD[metric](counts), np.nan)
        size = np.maximum(sizes[metric] ** 2 / square_sizes[metric], np.minimum(sizes[metric], 1))
        table[name] = value
        table[f"{name}_low"], table[f"{name}_high"] = wilson(value, size, -ndtri(LEVEL / 2))
    return table
