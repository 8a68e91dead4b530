"""Print a table of models × metrics in the terminal."""

import math
from collections.abc import Sequence

import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.wording import printable


def print_scores(scores: pd.DataFrame, metrics: Sequence[Metric]) -> None:
    """Print plain text that stays aligned in a pipe. A few models read best as columns."""
    cells = scores.map(lambda value: "-" if math.isnan(value) else f"{value:.4f}")
    cells.index = cells.index.map(printable)
    cells.columns = [printable(metric.name) for metric in metrics]
    print((cells.T if len(cells) <= 3 else cells).to_string())
