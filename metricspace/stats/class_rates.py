"""Each class's precision, recall and F1, with intervals, from a confusion matrix."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from metricspace.metrics.ranking import Floats
from metricspace.metrics.rows import Rows
from metricspace.stats.verdicts import LEVEL


def unit_weights(rows: Rows) -> Floats:
    """Give, for each class, the weight of the row or group that a typical row of it lies in.

    A class's total weight over this is its effective size (Kish). It counts a group as one row,
    which errs on the safe side.
    """
    classes = len(rows.classes) or 2
    cells, cell_of_row = np.unique(rows.units * classes + rows.targets, return_inverse=True)
    totals = np.bincount(cell_of_row, rows.relative_weights)
    squares, sums = (np.bincount(cells % classes, each, classes) for each in (totals**2, totals))
    return np.divide(squares, sums, out=np.ones(classes), where=sums > 0)


@np.errstate(divide="ignore", invalid="ignore")
def class_rates(confusion: Floats, lumps: Floats, level: float = LEVEL) -> pd.DataFrame:
    """Tabulate the classes of a true × called matrix, with Wilson's intervals.

    `lumps` are true × called too: each cell's weight times its `unit_weights`.
    """
    tp, right = confusion.diagonal(), lumps.diagonal()
    actual, called = confusion.sum(axis=1), confusion.sum(axis=0)
    of_actual, of_called = lumps.sum(axis=1), lumps.sum(axis=0)
    bases = {
        "precision": (called, of_called),
        "recall": (actual, of_actual),
        "f1": (actual + called - tp, of_actual + of_called - right),
    }
    table = pd.DataFrame()
    for name, (total, lump) in bases.items():
        found = np.array([tp / total, *wilson(tp / total, np.maximum(total**2 / lump, 1), level)])
        # F1 is a function of the share that is right among the rows either true or called.
        table[[name, f"{name}_low", f"{name}_high"]] = (
            2 * found / (1 + found) if name == "f1" else found
        ).T
    return table


def wilson(share: Floats, rows: Floats, level: float = LEVEL) -> tuple[Floats, Floats]:
    """Give the two-sided score interval of a share of so many rows."""
    pseudo = ndtri(level / 2) ** 2 / rows
    reach = np.sqrt(pseudo * (share * (1 - share)).clip(min=0) + pseudo**2 / 4)
    low, high = ((share + pseudo / 2 + side * reach) / (1 + pseudo) for side in (-1, 1))
    return np.minimum(low, share).clip(min=0), np.maximum(high, share).clip(max=1)
