"""Which models would win if the validation set were smaller."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.ranking import Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, score_rows
from metricspace.space.trials import winners

SIZES = (100, 250, 500)
DRAWS = 20


def drawn_winners(
    rows: Rows,
    predictions: Iterable[NDArray[np.floating]],
    model_ids: Sequence[str],
    metrics: Sequence[Metric],
    rules: Rules,
) -> pd.DataFrame:
    """List the best models, with ties, on seeded samples of the validation set.

    The columns are rows, draw, metric and model.
    """
    models = [interpret(scores, rules) for scores in predictions]
    records = []
    # A sample has every class, so it cannot have fewer rows than there are classes.
    for size in (size for size in SIZES if len(rows.classes) <= size < rows.size.rows):
        for draw in range(DRAWS):
            scores = score_rows(rows.sample(size, [size, draw]), models, metrics)
            won = np.argwhere(winners(scores * [metric.sign for metric in metrics]).T)
            records += [(size, draw, metrics[metric].id, model_ids[model]) for metric, model in won]
    return pd.DataFrame(records, columns=["rows", "draw", "metric", "model"])
