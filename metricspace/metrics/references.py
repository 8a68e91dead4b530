"""The scores of the trivial models that anchor a metric's scale."""

from functools import lru_cache
from typing import Literal

import numpy as np

from metricspace.metrics.ranking import Ranking, Rules
from metricspace.metrics.registry import Metric

Reference = Literal["constant", "all-positive", "perfect"]


@lru_cache(maxsize=4096)
def reference_score(
    metric: Metric, model: Reference, rows: int, positives: int, rules: Rules
) -> float:
    """These models depend on the labels only through their counts, so no labels are needed."""
    labels = (np.arange(rows) < positives)[None]
    if model == "perfect":
        scores = labels.astype(np.float64)
    else:
        scores = np.full(labels.shape, positives / rows if model == "constant" else 1.0)
    return float(metric(Ranking(scores, labels, rules.for_probabilities()))[0])
