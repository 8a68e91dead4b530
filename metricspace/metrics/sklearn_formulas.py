"""scikit-learn's versions of the metrics, where they differ from the standard ones.

It predicts negative at a score of exactly 0.5 and the first of several tied classes, averages over
the predicted classes too, and clips log loss at the precision of the probabilities.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from metricspace.metrics.multiclass.class_scores import ClassScores, ClassTally
from metricspace.metrics.multiclass.predicted_labels import PredictedLabels
from metricspace.metrics.ranking import Confusion, Floats
from metricspace.metrics.threshold import ratio_or_zero

# Each rate's numerator and denominator, from a class's true positives, rows and predictions.
RATES: dict[str, Callable[[Floats, Floats, Floats], tuple[Floats, Floats]]] = {
    "f1": lambda tp, actual, predicted: (2 * tp, actual + predicted),
    "precision": lambda tp, actual, predicted: (tp, predicted),
    "recall": lambda tp, actual, predicted: (tp, actual),
    "jaccard": lambda tp, actual, predicted: (tp, actual + predicted - tp),
}


@dataclass(frozen=True)
class OfPredictedLabels:
    """A metric of the labels that an estimator's `predict` would give."""

    formula: Callable[[Any], Floats]

    def __call__(self, ranking: Any) -> Floats:
        if isinstance(ranking, Confusion):
            return self.formula(ranking)
        if isinstance(ranking, ClassTally):
            model = ranking.model
            if model.predicted_labels.tied_rows:
                first = _FirstOfTies(model.scores, model.targets, model.rules, model.weights)
                ranking = replace(ranking, model=first)
            return self.formula(ranking)
        scores, labels, rules = ranking.scores, ranking.labels, ranking.rules
        # A threshold that the user gave is inclusive, as FixedThresholdClassifier's is.
        is_default = rules.threshold is None or (rules.threshold == 0 and scores.min() < 0)
        predicted = scores > rules.cut if is_default else scores >= rules.cut
        cells = predicted & labels, predicted & ~labels, ~predicted & labels, ~predicted & ~labels
        return self.formula(Confusion(*map(ranking.total, cells)))


@dataclass(frozen=True)
class Averaged:
    """One of `RATES`, with scikit-learn's `average=`."""

    rate: str
    average: str

    def __call__(self, counts: Confusion | ClassTally) -> Floats:
        if isinstance(counts, ClassTally):
            tp, actual, predicted = counts.tp, counts.actual, counts.predicted
        else:
            tp = np.stack([counts.tn, counts.tp], axis=-1)
            actual = tp + np.stack([counts.fp, counts.fn], axis=-1)
            predicted = tp + np.stack([counts.fn, counts.fp], axis=-1)
        part, whole = RATES[self.rate](tp, actual, predicted)
        if self.average == "micro":
            return part.sum(axis=-1) / whole.sum(axis=-1)
        rates = ratio_or_zero(part, whole)
        if self.average == "weighted":
            return (rates * actual).sum(axis=-1) / actual.sum(axis=-1)
        seen = (actual + predicted > 0).sum(axis=-1)
        if isinstance(counts, ClassTally):  # a class that has no rows counts as 0
            return counts.over_classes(rates) * (actual > 0).sum(axis=-1) / seen
        return rates[..., 1] if self.average == "binary" else rates.sum(axis=-1) / seen


@dataclass(frozen=True)
class TopK:
    """The share of rows whose true class has a top-k score. In a tie, the last class leads."""

    k: int

    def __call__(self, tally: ClassTally) -> Floats:
        model = tally.model
        true_score, is_later = (
            model.of_true_class,
            np.arange(model.classes)[:, None] > model.targets,
        )
        ahead = (model.scores > true_score) | ((model.scores == true_score) & is_later)
        return tally.mean(ahead.sum(axis=0) < self.k)


def cross_entropy(ranking: Any) -> Floats:
    """Compute cross-entropy in bits, clipped at the epsilon of the scores' dtype."""
    if isinstance(ranking, ClassTally):
        least = float(np.finfo(ranking.model.scores.dtype).eps)
        return ranking.mean(-np.log2(ranking.model.of_true_class.clip(least, 1 - least)))
    of_true_class = np.abs(ranking.scores - ~ranking.labels).clip(
        ranking.epsilon, 1 - ranking.epsilon
    )
    return -ranking.total(np.log2(of_true_class)) / ranking.rows


class _FirstOfTies(ClassScores):
    @cached_property
    def predicted_labels(self) -> PredictedLabels:
        return PredictedLabels.of(self.scores, split_ties=False)
