"""A models × metrics table, as the terminal shows it."""

import math

import pandas as pd

from metricspace.wording import printable


def print_scores(scores: pd.DataFrame) -> None:
    """Plain text that stays aligned in a pipe. A few models read best as columns."""
    cells = scores.map(lambda value: "-" if math.isnan(value) else f"{value:.4f}")
    cells.index = cells.index.map(printable)
    print((cells.T if len(cells) <= 3 else cells).to_string())
