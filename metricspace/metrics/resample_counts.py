"""The ten default metrics of unweighted resamples, read from how often each row was drawn.

A `Ranking` gives the same values, but must sort every resample and find its ties anew.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.ordering import reciprocal_ranks
from metricspace.metrics.probability import SMALLEST_PROBABILITY, mean_window_gap
from metricspace.metrics.ranking import Counts, Floats, Labels, Rules, running_sum
from metricspace.metrics.scoring import ModelScores


def count_draws(drawn: Counts, rows: int) -> Counts:
    """Turn resamples × row numbers into resamples × the times that each row was drawn."""
    return np.stack([np.bincount(each, minlength=rows) for each in drawn])


@dataclass(frozen=True)
class CountingModel:
    """A model's rows, sorted once. Its runs are those of equal scores that hold a positive."""

    rules: Rules
    order: Counts
    labels: Labels
    errors: Floats  # label minus score
    losses: Floats  # squared error and bits, × rows
    called: int  # the rows at or above the threshold
    positive_places: Counts
    run_bounds: Counts  # the first place of each run, and the place after its last
    run_bounds_in_positives: Counts
    mixed_places: Counts  # of the rows whose run holds both classes
    mixed_runs: Counts  # the run of each

    @classmethod
    def of(cls, labels: Labels, reading: ModelScores) -> "CountingModel":
        order = np.argsort(-reading.scores)
        scores, labels = reading.scores[order].astype(np.float64), labels[order]
        probabilities = scores.clip(0, 1)
        errors = labels - probabilities
        bits = -np.log2(np.abs(probabilities - ~labels).clip(min=SMALLEST_PROBABILITY))

        edges = np.flatnonzero(np.r_[True, scores[1:] != scores[:-1], True])
        sizes, positives = np.diff(edges), np.add.reduceat(labels, edges[:-1], dtype=np.intp)
        bounds = np.array([edges[:-1], edges[1:]])[:, positives > 0]
        mixed = np.flatnonzero(np.repeat((positives > 0) & (positives < sizes), sizes))
        return cls(
            reading.rules,
            order,
            labels,
            errors,
            np.array([errors**2, bits]),
            int(np.count_nonzero(scores >= reading.rules.cut)),
            np.flatnonzero(labels),
            bounds,
            np.append(0, labels.cumsum())[bounds],
            mixed,
            np.searchsorted(bounds[1], mixed, side="right"),
        )

    @np.errstate(divide="ignore", invalid="ignore")
    def score(self, counts: Counts, with_calibration: bool) -> dict[str, Floats]:
        """Score resamples of equal size, by metric id. An undefined value is not finite."""
        counts = _take(counts, self.order)
        depth, hits = running_sum(counts), running_sum(_take(counts, self.positive_places))
        rows, positives = int(depth[0, -1]), hits[:, -1]
        called = depth[:, self.called]
        tp = hits[:, np.searchsorted(self.positive_places, self.called)]
        squares, bits = np.einsum("sr,lr->ls", counts.astype(np.float64), self.losses)
        runs = _Runs.of(depth, self.run_bounds, hits, self.run_bounds_in_positives)
        top = self.rules.top_rows(rows)
        values = {
            "ACC": (rows - positives - called + 2 * tp) / rows,
            "FSC": 2 * tp / np.maximum(called + positives, 1),
            "LFT": runs.hits_at(np.full(len(counts), top)) / top / (positives / rows),
            "AUC": 1 - runs.pairs_lost() / (positives * (rows - positives)),
            "APR": runs.precision_sum() / positives,
            "BEP": runs.hits_at(positives) / positives,
            "RMS": np.sqrt(squares / rows),
            "MXE": bits / rows,
            "CAL": np.full(len(counts), np.nan),
        }
        values["SAR"] = (values["ACC"] + values["AUC"] + 1 - values["RMS"]) / 3
        if with_calibration and rows >= self.rules.window:
            values["CAL"] = self._calibration_error(depth, runs.share)
        return values

    def _calibration_error(self, depth: Counts, share: Floats) -> Floats:
        # Running sums of integers are several times faster than those of floats, so errors are
        # in fixed point. A sum may wrap round, which the difference over a window undoes.
        unit = 2.0**62 / self.rules.window
        errors, mixed = (self.errors * unit).astype(np.int64), self.mixed_places
        mixed_scores = self.labels[mixed] - self.errors[mixed]
        drawn = np.empty((len(depth), depth[0, -1]), np.int64)
        for into, ends, own_share in zip(drawn, depth[:, 1:], share, strict=True):
            errors[mixed] = (_take(own_share, self.mixed_runs) - mixed_scores) * unit
            places = np.bincount(ends)[:-1].cumsum()  # np.repeat, but faster
            errors.take(places, out=into, mode="wrap")
        return mean_window_gap(running_sum(drawn), self.rules.window) / unit


@dataclass(frozen=True)
class _Runs:
    """Resamples × runs: the draws above each run and within it, and the positives among them."""

    start: Floats
    size: Floats
    hits_above: Floats
    hits: Floats
    share: Floats
    reciprocal_ranks: Floats  # summed over the run

    @classmethod
    def of(cls, depth: Counts, bounds: Counts, hits: Counts, hit_bounds: Counts) -> "_Runs":
        start, end = (_take(depth, each) for each in bounds)
        harmonic = reciprocal_ranks(int(depth[0, -1]))[1]
        reciprocals = _take(harmonic, end) - _take(harmonic, start)
        above, down_to_end = (_take(hits, each).astype(np.float64) for each in hit_bounds)
        size, within = (end - start).astype(np.float64), down_to_end - above
        share = within / np.maximum(size, 1)
        return cls(start.astype(np.float64), size, above, within, share, reciprocals)

    def hits_at(self, top: Counts) -> Floats:
        """The positives among each resample's own number of top rows."""
        if not self.start.size:
            return np.zeros(len(top))
        cuts = [np.searchsorted(*each) for each in zip(self.start, top, strict=True)]
        run = np.arange(len(top)), np.maximum(np.subtract(cuts, 1), 0)
        inside = (top - self.start[run]).clip(0, self.size[run])
        return self.hits_above[run] + self.share[run] * inside

    def pairs_lost(self) -> Floats:
        """The pairs in which the negative outranks the positive. A tie counts a half."""
        above, tied = self.start - self.hits_above, self.size - self.hits
        return _dot(self.hits, above) + _dot(self.hits, tied) / 2

    def precision_sum(self) -> Floats:
        """Sum the positives' precisions, each expected over all orders of its run."""
        # Given that a row of a run is positive: the chance that another of its rows is.
        others = 1 - (self.size - self.hits) / np.maximum(self.size - 1, 1)
        shortfall = self.hits_above + 1 - others * (self.start + 1)
        return _dot(self.hits, others) + _dot(self.share, shortfall * self.reciprocal_ranks)


def _take(values: NDArray, places: Counts) -> NDArray:
    return values.take(places, axis=-1, mode="wrap")  # the fastest mode; no place is out of range


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("sr,sr->s", first, second)
