"""The metrics of many classes on resamples of the rows.

Sorting every class anew for each resample would take minutes. So the class means of LFT, AUC, APR,
AP, BEP and CAL, and AUO, move by their influence function: the derivative by each row's weight
(the infinitesimal jackknife). Every other metric is computed exactly. CAL has a kink at perfect
calibration, near which its spread comes out up to half too wide.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from metricspace.metrics import ordering, probability, threshold
from metricspace.metrics.multiclass.class_scores import (
    ClassScores,
    ClassTally,
    TwoClass,
    pairwise_area,
)
from metricspace.metrics.ranking import Counts, Floats, Rules


@dataclass(frozen=True, eq=False)
class ResamplingModel:
    """A model, and what all its resamples share."""

    model: ClassScores

    def resample(self, counts: Counts) -> "Resampled":
        """Weigh the rows by resamples × the times that each was drawn."""
        weights = counts * self.weights
        return Resampled(self.model, weights / weights.mean(axis=1, keepdims=True), counts, self)

    @cached_property
    def weights(self) -> Floats:
        return ClassTally.of(self.model).weights[0]

    @cached_property
    def influences(self) -> dict[TwoClass, Floats]:
        model = self.model
        found = {influence: np.zeros(model.rows) for influence in _INFLUENCES.values()}
        for each in model.present:
            order = np.argsort(-model.scores[each])
            scores = model.scores[each, order].astype(np.float64)
            ranked = _Ranked(scores, model.targets[order] == each, self.weights[order], model.rules)
            for influence, total in found.items():
                total[order] += influence(ranked) / len(model.present)
        return {metric: found[influence] for metric, influence in _INFLUENCES.items()}

    @cached_property
    def pairwise_area(self) -> tuple[float, Floats]:
        return pairwise_area(self.model)


@dataclass(frozen=True, eq=False)
class Resampled(ClassTally):
    counts: Counts
    whole: ResamplingModel

    def class_mean(self, metric: TwoClass) -> Floats:
        if metric not in _INFLUENCES:  # a user's own
            return np.array([self._drawn(each).by_class(metric).mean() for each in self.counts])
        return self._moved(self.model.by_class(metric).mean(), self.whole.influences[metric])

    def pairwise_area(self) -> Floats:
        return self._moved(*self.whole.pairwise_area)

    def _moved(self, value: float, influence: Floats) -> Floats:
        return value + self.weights @ influence - self.whole.weights @ influence

    def _drawn(self, counts: Counts) -> ClassScores:
        model, drawn = self.model, np.repeat(np.arange(self.rows), counts)
        own = None if model.weights is None else model.weights[drawn] / model.weights[drawn].mean()
        return replace(
            model, scores=model.scores[:, drawn], targets=model.targets[drawn], weights=own
        )


class _Ranked:
    """One class against the rest, from its highest score down."""

    def __init__(self, scores: Floats, labels: np.ndarray, weights: Floats, rules: Rules) -> None:
        self.scores, self.labels, self.weights, self.rules = scores, labels, weights, rules
        self._tie = np.append(0, scores[1:] != scores[:-1]).cumsum()
        self._tie_weights = np.bincount(self._tie, weights)
        self.gains = weights * self.over_ties(labels)
        self.hits, self.depth = np.append(0, self.gains.cumsum()), np.append(0, weights.cumsum())
        self.positives, self.rows = self.hits[-1], len(scores)

    def over_ties(self, values: np.ndarray) -> Floats:
        """Give the rows of a tie their mean value, so that their order does not matter."""
        if len(self._tie_weights) == len(values):
            return values
        return (np.bincount(self._tie, self.weights * values) / self._tie_weights)[self._tie]

    def cut(self, top: float) -> tuple[float, Floats, float]:
        """Give the hits in the top weight, each row's share in it, and precision at its edge."""
        hits = float(np.interp(top, self.depth, self.hits))
        inside = self.over_ties(((top - self.depth[:-1]) / self.weights).clip(0, 1))
        # About as many rows as a resample moves across the cut.
        reach = max(1.0, 2 * np.sqrt(abs(top - hits)))
        ends = np.clip([top - reach, top + reach], 0, self.rows)
        return hits, inside, float(np.ptp(np.interp(ends, self.depth, self.hits)) / np.ptp(ends))


def _roc_area(ranked: _Ranked) -> Floats:
    positives, negatives = ranked.positives, ranked.rows - ranked.positives
    above = ranked.over_ties(ranked.hits[:-1] + ranked.hits[1:]) / 2
    below = negatives + above - ranked.over_ties(ranked.depth[:-1] + ranked.depth[1:]) / 2
    area = (ranked.gains @ below) / (positives * negatives)
    return np.where(
        ranked.labels,
        (below / negatives - area) / positives,
        (above / positives - area) / negatives,
    )


def _average_precision(ranked: _Ranked) -> Floats:
    precision, pull = ranked.hits[1:] / ranked.depth[1:], ranked.gains / ranked.depth[1:]
    raises, lowers = (each[::-1].cumsum()[::-1] for each in (pull, pull * precision))
    as_positive = ranked.over_ties(precision + raises) - ranked.gains @ precision / ranked.positives
    return (ranked.labels * as_positive - ranked.over_ties(lowers)) / ranked.positives


def _break_even_point(ranked: _Ranked) -> Floats:
    hits, inside, edge = ranked.cut(ranked.positives)
    moves_cut = ranked.labels * (edge - hits / ranked.positives)
    return (inside * (ranked.labels - edge) + moves_cut) / ranked.positives


def _lift(ranked: _Ranked) -> Floats:
    top = max(ranked.rules.top_rows(ranked.rows), 1)
    hits, inside, edge = ranked.cut(top)
    change = inside * (ranked.labels - edge) - ranked.labels * hits / ranked.positives
    return change * ranked.rows / (top * ranked.positives)


def _calibration_error(ranked: _Ranked) -> Floats:
    """A row's error counts with the mean sign of the gaps in the windows that hold it."""
    window, steps = ranked.rules.window, np.arange(ranked.rows + 1.0)
    if ranked.rows < window:
        return np.zeros(ranked.rows)
    surplus = ranked.hits - np.append(0, (ranked.weights * ranked.scores).cumsum())
    surplus = np.interp(steps, ranked.depth, surplus)
    signs = np.append(0, np.sign(surplus[window:] - surplus[:-window]).cumsum())
    ends, starts = ranked.depth[1:], steps[: len(signs)]
    held = np.interp(ends, starts, signs) - np.interp(ends - window, starts, signs)
    return (ranked.labels - ranked.scores) * ranked.over_ties(held) / (window * starts[-1])


_INFLUENCES: Mapping[TwoClass, Callable[[_Ranked], Floats]] = {
    threshold.lift: _lift,
    ordering.roc_area: _roc_area,
    ordering.expected_average_precision: _average_precision,
    ordering.average_precision: _average_precision,  # the two differ only within ties
    ordering.break_even_point: _break_even_point,
    probability.windowed_calibration_error: _calibration_error,
}
