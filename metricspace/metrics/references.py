"""The scores of the constant, all-positive and perfect models, which anchor a metric's scale."""

from functools import lru_cache
from typing import Literal

import numpy as np

from metricspace.metrics.multiclass.class_scores import ClassScores, ClassTally
from metricspace.metrics.ranking import Ranking, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows, Size

Reference = Literal["constant", "all-positive", "perfect"]

MOST_CELLS = 1_000_000


@lru_cache(maxsize=4096)
def reference_score(metric: Metric, model: Reference, size: Size, rules: Rules) -> float:
    """Score a reference model, which needs only each class's count and total weight."""
    if size.class_rows:
        return float(metric(_multiclass_reference(model, size, rules))[0])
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


@lru_cache(maxsize=4)
def _multiclass_reference(model: Reference, size: Size, rules: Rules) -> ClassTally:
    """Build a multiclass reference model. For a huge table, fewer rows with weights are used."""
    counts, shares = np.array(size.class_rows), np.array(size.class_shares)
    counts = np.ceil(counts * min(1, MOST_CELLS / (size.rows * len(counts)))).astype(np.intp)
    targets = np.repeat(np.arange(len(counts)), counts)
    weights = Rows(targets, weights=shares[targets] / counts[targets]).counted.weights
    if model == "perfect":
        scores = (np.arange(len(counts))[:, None] == targets).astype(np.float64)
    else:
        scores = np.repeat(shares[:, None], len(targets), axis=1)
    return ClassTally(ClassScores(scores, targets, rules, weights))
