"""Which models would win if the validation set were smaller."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from metricspace.metrics.ranking import Labels, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import interpret, score_rows
from metricspace.space.trials import winners

SIZES = (100, 250, 500)
DRAWS = 20


def drawn_winners(
    labels: Labels,
    predictions: NDArray[np.floating],
    model_ids: Sequence[str],
    metrics: Sequence[Metric],
    rules: Rules,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """Every tied winner of each seeded draw of validation rows: rows, draw, metric and model."""
    readings = [interpret(scores, rules) for scores in predictions]
    found = []
    for size in (size for size in SIZES if size < len(labels)):
        for draw in range(DRAWS):
            rows = draw_rows(labels, size, np.random.default_rng([size, draw]), groups)
            scores = score_rows(labels, readings, rows, metrics)
            won = np.argwhere(winners(scores * [metric.sign for metric in metrics]).T)
            found += [(size, draw, metrics[metric].id, model_ids[model]) for metric, model in won]
    return pd.DataFrame(found, columns=["rows", "draw", "metric", "model"])


def draw_rows(
    labels: Labels, size: int, random: np.random.Generator, groups: ArrayLike | None = None
) -> NDArray[np.intp]:
    """About `size` rows with each class's share, and at least one of each. Groups stay whole."""
    unit_of_row = np.arange(len(labels)) if groups is None else pd.factorize(np.asarray(groups))[0]
    has_positive = np.bincount(unit_of_row, labels) > 0
    drawn = []
    for kind in (True, False):
        units = np.flatnonzero(has_positive == kind)
        count = max(1, round(len(units) * size / len(labels)))
        drawn.append(random.permutation(units)[:count])
    return np.flatnonzero(np.isin(unit_of_row, np.concatenate(drawn)))
