"""The multiclass metrics that are not just a macro average of a binary metric."""

import numpy as np

from metricspace.metrics import ordering
from metricspace.metrics.multiclass.class_scores import TOP_CLASSES, ClassTally
from metricspace.metrics.probability import bin_of
from metricspace.metrics.ranking import Floats
from metricspace.metrics.threshold import ratio_or_zero


def accuracy(tally: ClassTally) -> Floats:
    return tally.mean(tally.model.credit)


def class_f1_scores(tally: ClassTally) -> Floats:
    return ratio_or_zero(2 * tally.tp, tally.actual + tally.predicted)


def f1_score(tally: ClassTally) -> Floats:
    return tally.over_classes(class_f1_scores(tally))


def weighted_f1_score(tally: ClassTally) -> Floats:
    return (class_f1_scores(tally) * tally.actual).sum(axis=1) / tally.rows


def precision(tally: ClassTally) -> Floats:
    return tally.over_classes(ratio_or_zero(tally.tp, tally.predicted))


def balanced_accuracy(tally: ClassTally) -> Floats:
    return tally.over_classes(tally.tp / tally.actual)


def matthews(tally: ClassTally) -> Floats:
    spreads = [1 - _by_chance(each, each, tally.rows) for each in (tally.actual, tally.predicted)]
    beyond_chance = accuracy(tally) - _by_chance(tally.actual, tally.predicted, tally.rows)
    # If one class is always predicted, the spread is only rounding error.
    return np.where(np.minimum(*spreads) > 1e-12, beyond_chance / np.sqrt(np.prod(spreads, 0)), 0)


def kappa(tally: ClassTally) -> Floats:
    by_chance = _by_chance(tally.actual, tally.predicted, tally.rows)
    return (accuracy(tally) - by_chance) / (1 - by_chance)


def top_accuracy(tally: ClassTally) -> Floats:
    return tally.mean(tally.model.top_credit) * (1 if tally.model.classes > TOP_CLASSES else np.nan)


def pairwise_roc_auc(tally: ClassTally) -> Floats:
    return tally.pairwise_auc()


def brier(tally: ClassTally) -> Floats:
    return tally.mean(tally.model.squared_errors)


def root_mean_squared_error(tally: ClassTally) -> Floats:
    return np.sqrt(brier(tally) / 2)


def cross_entropy(tally: ClassTally) -> Floats:
    return tally.mean(tally.model.bits)


def expected_calibration_error(tally: ClassTally) -> Floats:
    confidence, bins = tally.model.predicted_labels.confidence, tally.rules.ece_bins
    surplus = tally.sums(bin_of(confidence, bins), bins, tally.model.credit - confidence)
    return np.abs(surplus).sum(axis=1) / tally.rows


def sar(tally: ClassTally) -> Floats:
    area = tally.macro_average(ordering.roc_auc)
    return (accuracy(tally) + area + 1 - root_mean_squared_error(tally)) / 3


def hierarchical_f1_score(tally: ClassTally) -> Floats:
    shared, lengths = tally.model.path_lengths
    return 2 * tally.mean(shared) / tally.mean(lengths)


def tree_distance(tally: ClassTally) -> Floats:
    shared, lengths = tally.model.path_lengths
    return tally.mean(lengths - 2 * shared)


def severity(tally: ClassTally) -> Floats:
    return tree_distance(tally) / tally.mean(1 - tally.model.credit)


def _by_chance(first: Floats, second: Floats, rows: int) -> Floats:
    """Compute the chance that two labels agree, if drawn independently from these class totals."""
    return (first * second).sum(axis=1) / rows**2
