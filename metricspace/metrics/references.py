"""The scores of the trivial models that anchor a metric's scale."""

from functools import lru_cache
from typing import Literal

import numpy as np

from metricspace.metrics.ranking import Ranking, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows, Size

Reference = Literal["constant", "all-positive", "perfect"]


@lru_cache(maxsize=4096)
def reference_score(metric: Metric, model: Reference, size: Size, rules: Rules) -> float:
    """These models depend on the rows only through each class's count and total weight."""
    rows = Rows(np.arange(size.rows) < size.positives)
    if 0 < size.positives < size.rows:
        rows = rows.at_prevalence(size.weighted_rate)
    labels, weights = rows.labels[None], rows.counted.weights
    if model == "perfect":
        scores = labels.astype(np.float64)
    else:
        scores = np.full(labels.shape, size.positive_rate if model == "constant" else 1.0)
    rules = rules.for_probabilities()
    ranking = Ranking(scores, labels, rules, None if weights is None else weights[None])
    return float(metric(ranking)[0])
