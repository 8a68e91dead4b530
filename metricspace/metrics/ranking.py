"""Sort each model's scores once, and keep the cumulative counts that the metrics need."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import floor, isfinite

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError

Floats = NDArray[np.float64]
Labels = NDArray[np.bool_]
Counts = NDArray[np.intp]
Hierarchy = tuple[tuple[str, ...], ...]  # each class's ancestors, from the top down

SMALLEST_SHARE = 1e-9  # the least prevalence or top fraction; smaller ones would overflow


@dataclass(frozen=True)
class Rules:
    """The metrics' parameters. Without a threshold, probabilities are thresholded at 0.5."""

    threshold: float | None = None
    top: float = 0.25
    window: int = 100
    slq_bins: int = 100
    ece_bins: int = 10
    threshold_is_raw: bool = False  # it was given for scores that are not probabilities
    hierarchy: Hierarchy = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "hierarchy", tuple(map(tuple, self.hierarchy)))  # JSON has lists
        if self.threshold is not None and not isfinite(self.threshold):
            raise InputError(f"The threshold must be a finite number, not {self.threshold}.")
        if not SMALLEST_SHARE <= self.top <= 1:
            raise InputError(f"The top fraction must be above 0 and at most 1, not {self.top}.")

    @property
    def cut(self) -> float:
        return 0.5 if self.threshold is None else self.threshold

    def for_probabilities(self) -> "Rules":
        """Drop a threshold given for raw scores, which does not apply to probabilities."""
        return replace(self, threshold=None) if self.threshold_is_raw else self

    def for_one_class(self) -> "Rules":
        """Return the rules for scoring one class against the rest."""
        return replace(self, hierarchy=())

    def top_rows(self, rows: int) -> int:
        # 0.29 × 100 falls just short of 29 in binary.
        return floor(rows * self.top + 1e-9)


@dataclass(frozen=True)
class MixedTies:
    """The runs of equal scores that hold both classes. Only there could row order matter."""

    model: Counts
    start: Counts  # the number of rows ranked above the run
    size: Counts
    positives: Counts


@dataclass(frozen=True)
class TiedRows:
    """The rows that share their score with another, as places in the flattened batch."""

    places: Counts
    run: Counts  # of each, numbered from 0
    first: Counts  # each run's first place

    def sums(self, values: NDArray) -> NDArray:
        """Sum a models × rows array over each run."""
        return np.bincount(self.run, values.ravel()[self.places])


@dataclass(frozen=True)
class Confusion:
    """Binary confusion matrices. A metric of the predicted labels accepts one as its `Ranking`."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @property
    def confusion(self) -> "Confusion":
        return self

    @property
    def positives(self) -> Floats:
        return self.tp + self.fn

    @property
    def negatives(self) -> Floats:
        return self.fp + self.tn

    @property
    def rows(self) -> Floats:
        return self.positives + self.negatives

    def proportion_sizes(self) -> dict[str, Floats]:
        """Return, by metric id, the denominator of each metric that is a proportion.

        For F1, it is the size of a proportion that has the same variance.
        """
        either = self.tp + self.fp + self.fn
        return {
            "ACC": self.rows,
            "PRE": self.tp + self.fp,
            "npv": self.tn + self.fn,
            "REC": self.positives,
            "SPC": self.negatives,
            "FPR": self.negatives,
            "FSC": (either + self.tp) ** 2 / np.where(either > 0, 2 * either, 1),
        }


@dataclass(frozen=True)
class Ranking:
    """A batch of models × rows, each model's rows sorted from its highest score down.

    Any weights are above 0 and average 1, so that `rows` is also the total weight. Positives,
    hits and the like are then sums of weight.
    """

    scores: Floats
    labels: Labels
    rules: Rules
    weights: Floats | None = None
    epsilon: float = 2.0**-52  # of the type that the scores came in

    @property
    def rows(self) -> int:
        return self.scores.shape[1]

    @property
    def batch(self) -> int:
        return len(self.scores)

    @cached_property
    def positives(self) -> Floats:
        return self.total(self.labels)

    @cached_property
    def negatives(self) -> Floats:
        return self.rows - self.positives if self.weights is None else self.total(~self.labels)

    @cached_property
    def starts_run(self) -> Labels:
        """Whether a row's score differs from the one above it."""
        starts = np.ones(self.scores.shape, dtype=bool)
        np.not_equal(self.scores[:, 1:], self.scores[:, :-1], out=starts[:, 1:])
        return starts

    @cached_property
    def ties(self) -> MixedTies:
        starts_run, labels = self.starts_run.ravel(), self.labels.ravel()
        flips = np.flatnonzero((labels[1:] != labels[:-1]) > starts_run[1:])
        if not flips.size:
            return MixedTies(flips, flips, flips, flips)
        edges = np.flatnonzero(np.append(starts_run, True))
        runs = np.searchsorted(edges, flips, side="right")
        runs = runs[np.diff(runs, prepend=0) > 0]
        first, end = edges[runs - 1], edges[runs]
        bounds = np.column_stack([first, end]).ravel()
        positives = np.add.reduceat(np.append(labels, False), bounds, dtype=np.intp)[::2]
        model, start = np.divmod(first, self.rows)
        return MixedTies(model, start, end - first, positives)

    @cached_property
    def tied_rows(self) -> TiedRows:
        starts = self.starts_run.ravel()
        places = np.flatnonzero(~(starts & np.append(starts[1:], True)))
        is_first = starts[places]
        return TiedRows(places, is_first.cumsum() - 1, places[is_first])

    @cached_property
    def shared(self) -> Floats:
        """Each row's shared label: the share of positives among the rows with its score."""
        shared = self.labels.astype(np.float64, order="C")
        if self.weights is not None:
            tied = self.tied_rows
            shares = tied.sums(self.weigh(shared)) / tied.sums(self.weights)
            shared.ravel()[tied.places] = shares[tied.run]
        elif (ties := self.ties).size.size:
            first = ties.model * self.rows + ties.start
            bounds = np.column_stack([first, first + ties.size]).ravel()
            # The stretches between the bounds are, in turn, untied and tied.
            lengths = np.diff(bounds, prepend=0, append=shared.size)
            is_tied = np.repeat(np.arange(lengths.size) % 2 == 1, lengths)
            shared.ravel()[is_tied] = np.repeat(ties.positives / ties.size, ties.size)
        return shared

    @cached_property
    def hits(self) -> Floats:
        """Column k holds the positives among the top k rows, for k from 0 to all rows."""
        if self.weights is None and not self.ties.size.size:  # integers add up faster
            return running_sum(self.labels.astype(np.int32)).astype(np.float64)
        return running_sum(self.weigh(self.shared))

    @cached_property
    def depth(self) -> Floats:
        """Column k holds the weight of the top k rows."""
        if self.weights is None:
            return np.broadcast_to(np.arange(self.rows + 1.0), (len(self.scores), self.rows + 1))
        return running_sum(self.weights)

    @cached_property
    def squared_error(self) -> Floats:
        """Each model's sum of squared errors, which several metrics share."""
        errors = self.scores - self.labels
        return np.einsum("mr,mr->m", self.weigh(errors), errors)

    @cached_property
    def confusion(self) -> Confusion:
        predicted = self.scores >= self.rules.cut
        tp = self.total(predicted & self.labels)
        if self.weights is not None:  # by subtraction, an empty cell would not be exactly 0
            cells = predicted & ~self.labels, ~predicted & self.labels, ~predicted & ~self.labels
            return Confusion(tp, *map(self.total, cells))
        fp = _count(predicted) - tp
        return Confusion(tp, fp, self.positives - tp, self.negatives - fp)

    def hits_at(self, top: Floats) -> Floats:
        """Count the positives in each model's `top` weight, splitting the row at the cut."""
        if self.weights is None:
            return self.hits[np.arange(len(top)), top.astype(np.intp)]
        return np.array([np.interp(*each) for each in zip(top, self.depth, self.hits, strict=True)])

    def weigh(self, values: NDArray) -> NDArray:
        """Multiply each row's value by its weight."""
        return values if self.weights is None else values * self.weights

    def total(self, values: NDArray) -> Floats:
        """Sum each model's weighted values."""
        if self.weights is not None:
            return np.einsum("mr,mr->m", self.weights, values)
        return _count(values) if values.dtype == bool else values.sum(axis=1)

    def total_log2(self, values: Floats) -> Floats:
        """Sum the logarithms of values from 2**-52 to 1."""
        if self.weights is not None:
            return self.total(np.log2(values))
        # A product of sixteen cannot underflow, and takes one logarithm in place of sixteen.
        whole = self.rows // 16 * 16
        products = values[:, :whole].reshape(len(values), 16, -1).prod(axis=1)
        return np.log2(products).sum(axis=1) + np.log2(values[:, whole:]).sum(axis=1)

    def sums(self, bins: Counts, count: int, values: NDArray | None = None) -> Floats:
        """Sum the weighted values in each of models × bins, or the weights."""
        weighted = self.weights if values is None else self.weigh(values)
        cells = (bins + count * np.arange(self.batch)[:, None]).ravel()
        sums = np.bincount(
            cells, weighted if weighted is None else weighted.ravel(), self.batch * count
        )
        return sums.reshape(self.batch, count).astype(np.float64)

    def apply(self, formula: Callable[["Ranking"], Floats]) -> Floats:
        """Evaluate a metric's formula.

        Formulas call each other through this method, so that `ResampledRanking` can intercept those
        that depend on the order of the rows.
        """
        return formula(self)


def rank(
    labels: Labels, scores: NDArray[np.floating], rules: Rules, weights: Floats | None = None
) -> Ranking:
    """Sort a models × rows array of finite scores. The labels are shared, or models × rows too."""
    width = np.float32 if scores.dtype == np.float32 else np.float64
    scores = np.ascontiguousarray(scores, dtype=width)
    labels, epsilon = np.asarray(labels, dtype=bool), float(np.finfo(width).eps)
    if weights is not None:
        order = np.argsort(-scores, axis=1)
        ranked = np.stack([row.take(own) for row, own in zip(scores, order, strict=True)])
        labels = labels.take(order) if labels.ndim == 1 else np.take_along_axis(labels, order, 1)
        return Ranking(ranked.astype(np.float64), labels, rules, weights.take(order), epsilon)
    if scores.min() >= 0:
        return Ranking(*_sort_by_magnitude(labels, scores), rules, epsilon=epsilon)
    models = map(_sort_signed, np.broadcast_to(labels, scores.shape), scores)
    ranked_scores, ranked_labels = zip(*models, strict=True)
    return Ranking(np.stack(ranked_scores), np.stack(ranked_labels), rules, epsilon=epsilon)


def running_sum(values: NDArray) -> NDArray:
    """Compute cumulative sums along each model's rows, starting with 0."""
    sums = np.empty((values.shape[0], values.shape[1] + 1), values.dtype)
    sums[:, 0] = 0
    np.cumsum(values, axis=1, dtype=values.dtype, out=sums[:, 1:])
    return sums


def _count(mask: Labels) -> Floats:
    # Without an axis, count_nonzero is vectorised and many times faster.
    return np.array([np.count_nonzero(row) for row in mask], dtype=np.float64)


def _sort_by_magnitude(labels: Labels, scores: NDArray[np.floating]) -> tuple[Floats, Labels]:
    """Sort scores and labels by the scores' absolute value, largest first.

    A float's bits order as its magnitude does. Shifting the sign out, which also makes -0.0 equal
    0.0, leaves room for the label: one integer sort then does the work of a far slower argsort.
    """
    keys = scores.view(f"u{scores.itemsize}") << 1
    keys |= labels
    np.invert(keys, out=keys)
    keys.sort(axis=-1)
    np.invert(keys, out=keys)
    ranked_labels = (keys.astype(np.uint8) & 1).view(bool)
    keys >>= 1
    return keys.view(scores.dtype).astype(np.float64, copy=False), ranked_labels


def _sort_signed(labels: Labels, scores: NDArray[np.floating]) -> tuple[Floats, Labels]:
    below = scores < 0
    high, high_labels = _sort_by_magnitude(labels[~below], scores[~below])
    low, low_labels = _sort_by_magnitude(labels[below], scores[below])
    return np.concatenate([high, -low[::-1]]), np.concatenate([high_labels, low_labels[::-1]])
