"""Margins: each score's distance from the threshold, positive if the prediction is correct."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.curves import BINS, CurveSummary
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rows import Rows

BINS_A_SIDE = 20


def margin_histogram(rows: Rows, scores: NDArray[np.floating], threshold: float) -> pd.DataFrame:
    """Count each class's rows in bins of margin. The bins below 0 hold exactly the errors."""
    rows = rows.counted
    distances = rows.gather(scores).astype(np.float64) - threshold
    width = (np.abs(distances).max() or 1.0) / BINS_A_SIDE
    # A score at the threshold is predicted positive, which is correct for one class only.
    steps = np.floor(distances / width).astype(np.intp).clip(-BINS_A_SIDE, BINS_A_SIDE - 1)
    positives, negatives = (
        np.bincount(steps[of_class] + BINS_A_SIDE, rows.take(of_class).weights, 2 * BINS_A_SIDE)
        for of_class in (rows.labels, ~rows.labels)
    )
    centres = (np.arange(-BINS_A_SIDE, BINS_A_SIDE) + 0.5) * width
    return _histogram(centres, positives, negatives)


def summary_margins(summary: CurveSummary) -> pd.DataFrame:
    """Count the margins around a threshold of 0.5, from a curve summary's coarser bins."""
    centres = (np.arange(BINS) + 0.5) / BINS - 0.5
    return _histogram(centres, summary.bin_positives, summary.bin_rows - summary.bin_positives)


def _histogram(centres: Floats, positives: NDArray, negatives: NDArray) -> pd.DataFrame:
    return pd.DataFrame({"margin": centres, "positives": positives, "negatives": negatives[::-1]})
