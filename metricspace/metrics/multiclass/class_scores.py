"""One multiclass model's scores, and the sums that every metric is computed from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics import ordering, probability, threshold
from metricspace.metrics.multiclass.hierarchy import shared_depths
from metricspace.metrics.multiclass.predicted_labels import PredictedLabels
from metricspace.metrics.ranking import Counts, Floats, Ranking, Rules, rank

BinaryFormula = Callable[[Ranking], Floats]

CELLS_PER_SORT = 400_000
TOP_CLASSES = 3
# Nearly always wanted together, so they share one sort.
_USUAL: tuple[BinaryFormula, ...] = (
    threshold.lift,
    ordering.roc_auc,
    ordering.expected_average_precision,
    ordering.break_even_point,
    probability.windowed_calibration_error,
)


@dataclass(frozen=True, eq=False)
class ClassScores:
    """A classes × rows array of scores, with the number of each row's true class.

    As in a `Ranking`, weights are above 0 and average 1.
    """

    scores: NDArray[np.floating]
    targets: Counts
    rules: Rules
    weights: Floats | None = None

    @property
    def classes(self) -> int:
        return len(self.scores)

    @property
    def rows(self) -> int:
        return len(self.targets)

    @cached_property
    def present(self) -> Counts:
        """The classes that have rows."""
        return np.flatnonzero(np.bincount(self.targets))

    @cached_property
    def predicted_labels(self) -> PredictedLabels:
        return PredictedLabels.of(self.scores)

    @cached_property
    def credit(self) -> Floats:
        return self.predicted_labels.credit(self.targets)

    @cached_property
    def of_true_class(self) -> Floats:
        return self.scores[self.targets, np.arange(self.rows)].astype(np.float64)

    @cached_property
    def squared_errors(self) -> Floats:
        """Each row's squared error, summed over the classes."""
        squares = np.einsum("kr,kr->r", self.scores, self.scores, dtype=np.float64)
        return np.maximum(squares - 2 * self.of_true_class + 1, 0)

    @cached_property
    def bits(self) -> Floats:
        """Each row's cross-entropy, in bits."""
        return np.abs(np.log2(self.of_true_class.clip(probability.SMALLEST_PROBABILITY, 1)))

    @cached_property
    def top_credit(self) -> Floats:
        """1 for each row whose true class has a top-3 score, 0 if not, or a fraction for a tie."""
        true_score = self.of_true_class.astype(self.scores.dtype)
        above, equal = (
            compare(self.scores, true_score).sum(axis=0) for compare in (np.greater, np.equal)
        )
        return ((TOP_CLASSES - above) / equal).clip(0, 1)

    @cached_property
    def path_lengths(self) -> tuple[Floats, Floats]:
        """For each row, the nodes that the predicted and the true class's paths share, and the two
        paths' total length."""
        shared, labels = shared_depths(self.rules.hierarchy), self.predicted_labels
        depths, of_ties = shared.diagonal(), labels.shares[self.classes :] @ shared
        in_common = np.vstack([shared, of_ties])[labels.of_row, self.targets]
        return in_common, (labels.shares @ depths)[labels.of_row] + depths[self.targets]

    def by_class(self, metric: BinaryFormula) -> Floats:
        """Score each class that has rows against the rest."""
        if metric not in self._by_class:
            wanted = _USUAL if metric in _USUAL else (metric,)
            if self.rows < self.rules.window:
                wanted = tuple(set(wanted) - {probability.windowed_calibration_error})
            values = [[each(ranking) for each in wanted] for ranking in self._rankings()]
            self._by_class.update(zip(wanted, np.hstack(values), strict=True))
        return self._by_class[metric]

    @cached_property
    def _by_class(self) -> dict[BinaryFormula, Floats]:
        return {}

    def _rankings(self) -> Iterator[Ranking]:
        step, rules = max(1, CELLS_PER_SORT // self.rows), self.rules.for_one_class()
        for first in range(0, len(self.present), step):
            classes = self.present[first : first + step]
            yield rank(classes[:, None] == self.targets, self.scores[classes], rules, self.weights)


@dataclass(frozen=True, eq=False)
class ClassTally:
    """The sums that the multiclass metrics are read from, as the binary ones are from a `Ranking`.

    Their first axis has one entry here, and one for each resample in `ResampledTally`.
    """

    model: ClassScores

    @property
    def rows(self) -> int:
        return self.model.rows

    @property
    def batch(self) -> int:
        return 1

    @property
    def weights(self) -> Floats | None:
        return self.model.weights

    @property
    def rules(self) -> Rules:
        return self.model.rules

    @cached_property
    def actual(self) -> Floats:
        """The weight of each class's rows."""
        return self.sums(self.model.targets, self.model.classes)

    @cached_property
    def predicted(self) -> Floats:
        labels, classes = self.model.predicted_labels, self.model.classes
        by_label = self.sums(labels.of_row, len(labels.shares))
        return by_label[:, :classes] + by_label[:, classes:] @ labels.shares[classes:]

    @cached_property
    def tp(self) -> Floats:
        return self.sums(self.model.targets, self.model.classes, self.model.credit)

    def apply(self, formula: Callable[["ClassTally"], Floats]) -> Floats:
        return formula(self)

    def mean(self, values: Floats) -> Floats:
        """Average a value per row."""
        return np.average(values, weights=self.weights, keepdims=True)

    def sums(self, bins: Counts, count: int, values: Floats | None = None) -> Floats:
        """Sum the rows' weighted values in each bin, or their weights."""
        weights = np.ones(self.rows) if self.weights is None else self.weights
        sums = np.bincount(bins, weights if values is None else weights * values, count)
        return np.array([sums], dtype=np.float64)

    def over_classes(self, values: Floats) -> Floats:
        """Macro-average per-class values over the classes that have rows."""
        present = self.actual > 0
        return np.where(present, values, 0).sum(axis=1) / present.sum(axis=1)

    def macro_average(self, metric: BinaryFormula) -> Floats:
        """Macro-average a binary metric, with each class against the rest."""
        return self.model.by_class(metric).mean(keepdims=True)

    def pairwise_auc(self) -> Floats:
        return np.array([pairwise_auc(self.model)[0]])


def pairwise_auc(model: ClassScores) -> tuple[float, Floats]:
    """Compute Hand and Till's one-vs-one ROC AUC, and its derivative by each row's weight."""
    targets, pairs = model.targets, len(model.present) * (len(model.present) - 1)
    weights = np.ones(model.rows) if model.weights is None else model.weights
    totals = np.bincount(targets, weights)[targets]
    shares, area, slopes = weights / totals, 0.0, np.zeros(model.rows)
    for label in model.present:
        scores, members = model.scores[label], np.flatnonzero(targets == label)
        members = members[np.argsort(scores[members])]
        below, upto = (scores[members].searchsorted(scores, side) for side in ("left", "right"))
        reached = np.append(0, shares[members].cumsum())
        outranked = 1 - (reached[below] + reached[upto]) / 2  # by that share of this class
        outranked[members] = 0
        by_rival = np.bincount(targets, shares * outranked)
        area += by_rival.sum()
        others = np.where(targets == label, 0, shares)
        wins = sum(
            np.bincount(end, others, len(members) + 1).cumsum()[:-1] for end in (below, upto)
        )
        slopes += outranked - by_rival[targets]
        slopes[members] += wins / 2 - by_rival.sum()
    return np.divide(area, pairs), slopes / totals / pairs
