"""A row's margin is its score's distance from the threshold: above 0 on its own class's side."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.curves import BINS, CurveSummary
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rows import Rows

BINS_A_SIDE = 20


def margin_histogram(rows: Rows, scores: NDArray[np.floating], threshold: float) -> pd.DataFrame:
    """The rows of each class in bins of margin. Every row below 0 is an error, and no other."""
    rows = rows.counted
    distances = rows.pick(scores).astype(np.float64) - threshold
    width = (np.abs(distances).max() or 1.0) / BINS_A_SIDE
    # A score at the threshold is called positive, which is right for one class only.
    steps = np.floor(distances / width).astype(np.intp).clip(-BINS_A_SIDE, BINS_A_SIDE - 1)
    positives, negatives = (
        np.bincount(steps[own] + BINS_A_SIDE, rows.take(own).weights, 2 * BINS_A_SIDE)
        for own in (rows.labels, ~rows.labels)
    )
    centres = (np.arange(-BINS_A_SIDE, BINS_A_SIDE) + 0.5) * width
    return _histogram(centres, positives, negatives)


def summary_margins(summary: CurveSummary) -> pd.DataFrame:
    """The same about a threshold of 0.5, from a curve summary's coarser bins."""
    centres = (np.arange(BINS) + 0.5) / BINS - 0.5
    return _histogram(centres, summary.bin_positives, summary.bin_rows - summary.bin_positives)


def _histogram(centres: Floats, positives: NDArray, negatives: NDArray) -> pd.DataFrame:
    return pd.DataFrame({"margin": centres, "positives": positives, "negatives": negatives[::-1]})
