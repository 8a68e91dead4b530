"""Metrics of the predicted labels, at a threshold or for the top fraction of the scores."""

import numpy as np

from metricspace.metrics.ranking import Floats, Ranking


def accuracy(ranking: Ranking) -> Floats:
    counts = ranking.confusion
    return (counts.tp + counts.tn) / ranking.rows


def f1_score(ranking: Ranking) -> Floats:
    counts = ranking.confusion
    return ratio_or_zero(2 * counts.tp, 2 * counts.tp + counts.fp + counts.fn)


def lift(ranking: Ranking) -> Floats:
    """Compute the lift in the top ⌊n / 4⌋ rows, or in that many mean weights."""
    top = ranking.rules.top_rows(ranking.rows)
    return (
        ranking.hits_at(np.full(len(ranking.scores), top))
        / top
        / (ranking.positives / ranking.rows)
    )


def precision(ranking: Ranking) -> Floats:
    counts = ranking.confusion
    return ratio_or_zero(counts.tp, counts.tp + counts.fp)


def negative_predictive_value(ranking: Ranking) -> Floats:
    counts = ranking.confusion
    return ratio_or_zero(counts.tn, counts.tn + counts.fn)


def recall(ranking: Ranking) -> Floats:
    return ranking.confusion.tp / ranking.positives


def specificity(ranking: Ranking) -> Floats:
    return ranking.confusion.tn / ranking.negatives


def balanced_accuracy(ranking: Ranking) -> Floats:
    return (recall(ranking) + specificity(ranking)) / 2


def matthews(ranking: Ranking) -> Floats:
    counts = ranking.confusion
    margins = (counts.tp + counts.fp) * (counts.tn + counts.fn)
    margins *= ranking.positives * ranking.negatives
    return ratio_or_zero(counts.tp * counts.tn - counts.fp * counts.fn, np.sqrt(margins))


def kappa(ranking: Ranking) -> Floats:
    counts = ranking.confusion
    by_chance = (counts.tp + counts.fp) * ranking.negatives
    by_chance += (counts.tn + counts.fn) * ranking.positives
    return 2 * (counts.tp * counts.tn - counts.fp * counts.fn) / by_chance


def ratio_or_zero(part: Floats, whole: Floats) -> Floats:
    return np.where(whole > 0, part / whole, 0.0)[()]
