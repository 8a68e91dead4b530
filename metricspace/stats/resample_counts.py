"""The ten default metrics of unweighted resamples, read from how often each row was drawn.

A `Ranking` gives the same values, but must sort every resample and find its ties anew.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.ordering import reciprocal_ranks
from metricspace.metrics.probability import SMALLEST_PROBABILITY, mean_window_gap
from metricspace.metrics.ranking import Counts, Floats, Labels, running_sum
from metricspace.metrics.scoring import ModelScores


def count_draws(drawn: Counts, rows: int) -> Counts:
    """Turn resamples × row numbers into resamples × the times that each row was drawn."""
    return np.stack([np.bincount(each, minlength=rows) for each in drawn])


class CountingModel:
    """A model's rows, sorted once, with the positives first among equal scores.

    AUC and APR are summed in that order, and then corrected for the ties that hold both classes.
    """

    def __init__(self, labels: Labels, reading: ModelScores) -> None:
        self.rules = reading.rules
        self.order = np.lexsort((~labels, -reading.scores))
        scores, labels = reading.scores[self.order].astype(np.float64), labels[self.order]
        self.called = np.count_nonzero(scores >= self.rules.cut)
        self.positive_places = np.flatnonzero(labels)
        self.positives_above = np.append(0, labels.cumsum())

        probabilities = scores.clip(0, 1)
        self.squares = (labels - probabilities) ** 2
        self.bits = -np.log2(np.abs(probabilities - ~labels).clip(min=SMALLEST_PROBABILITY))
        # Running sums of integers are several times faster than those of floats, so CAL's errors
        # are in fixed point. A sum may wrap round, which the difference over a window undoes.
        self.unit = 2.0**62 / self.rules.window
        self.errors = ((labels - probabilities) * self.unit).astype(np.int64)

        self.edges = np.flatnonzero(np.r_[True, scores[1:] != scores[:-1], True])  # of the ties
        is_mixed = labels[self.edges[:-1]] != labels[self.edges[1:] - 1]
        self.mixed = np.array([self.edges[:-1][is_mixed], self.edges[1:][is_mixed]])
        self.mixed_scores = probabilities[self.mixed[0]]
        self.mixed_places = np.flatnonzero(np.repeat(is_mixed, np.diff(self.edges)))
        self.mixed_tie_of_place = np.searchsorted(self.mixed[1], self.mixed_places, side="right")

    @np.errstate(divide="ignore", invalid="ignore")
    def score(self, counts: Counts, with_calibration: bool) -> dict[str, Floats]:
        """Score resamples of equal size, by metric id. An undefined value is not finite."""
        counts = _take(counts, self.order)
        of_positives = _take(counts, self.positive_places)
        depth, hits = running_sum(counts), running_sum(of_positives)
        rows, positives = int(depth[0, -1]), hits[:, -1]
        called, tp = depth[:, self.called], hits[:, self.positives_above[self.called]]
        top = self.rules.top_rows(rows)

        start = _take(depth, self.positive_places)
        negatives_above = start - hits[:, :-1]
        ties = _Ties.of(_take(depth, self.mixed), _take(hits, self.positives_above[self.mixed]))
        pairs_lost = (
            _dot(of_positives, negatives_above) + _dot(ties.hits, ties.size - ties.hits) / 2
        )
        imprecision = _dot(negatives_above.astype(float), _reciprocals(start, of_positives, rows))
        times = counts.astype(np.float64)
        values = {
            "ACC": (rows - positives - called + 2 * tp) / rows,
            "FSC": 2 * tp / np.maximum(called + positives, 1),
            "LFT": self._hits_at(np.full(len(counts), top), depth, hits) / top / (positives / rows),
            "AUC": 1 - pairs_lost / (positives * (rows - positives)),
            "APR": 1 - (imprecision + ties.precision_lost(rows)) / positives,
            "BEP": self._hits_at(positives, depth, hits) / positives,
            "RMS": np.sqrt(np.einsum("sr,r->s", times, self.squares) / rows),
            "MXE": np.einsum("sr,r->s", times, self.bits) / rows,
            "CAL": np.full(len(counts), np.nan),
        }
        values["SAR"] = (values["ACC"] + values["AUC"] + 1 - values["RMS"]) / 3
        if with_calibration and rows >= self.rules.window:
            values["CAL"] = self._calibration_error(depth, ties.share)
        return values

    def _hits_at(self, top: Counts, depth: Counts, hits: Counts) -> Floats:
        """The positives among each resample's own number of top rows."""
        places = [own[1:].searchsorted(cut) for own, cut in zip(depth, top, strict=True)]
        tie = self.edges.searchsorted(places, side="right")
        resample, bounds = np.arange(len(top)), self.edges[[tie - 1, tie]]
        start, end = depth[resample, bounds]
        above, to_end = hits[resample, self.positives_above[bounds]]
        return above + (to_end - above) * (top - start) / np.maximum(end - start, 1)

    def _calibration_error(self, depth: Counts, tie_shares: Floats) -> Floats:
        errors = self.errors.copy()
        tie_errors = ((tie_shares - self.mixed_scores) * self.unit).astype(np.int64)
        drawn = np.empty((len(depth), depth[0, -1]), np.int64)
        for into, ends, of_ties in zip(drawn, depth[:, 1:], tie_errors, strict=True):
            errors[self.mixed_places] = _take(of_ties, self.mixed_tie_of_place)
            places = np.bincount(ends)[:-1].cumsum()  # as np.repeat would give, but faster
            errors.take(places, out=into, mode="wrap")
        return mean_window_gap(running_sum(drawn), self.rules.window) / self.unit


@dataclass(frozen=True)
class _Ties:
    """Resamples × ties: the draws above each and within it, and the positives among them."""

    start: Counts
    size: Counts
    hits_above: Counts
    hits: Counts

    @classmethod
    def of(cls, depth: Counts, hits: Counts) -> "_Ties":
        """Both are resamples × (start, end) × ties."""
        return cls(depth[:, 0], depth[:, 1] - depth[:, 0], hits[:, 0], hits[:, 1] - hits[:, 0])

    @property
    def share(self) -> Floats:
        return self.hits / np.maximum(self.size, 1)

    def precision_lost(self, rows: int) -> Floats:
        """What the sum of precisions loses when the ties are in any order, not positives first."""
        start, size, above, hits = self.start, self.size, self.hits_above, self.hits
        first = hits - (start - above) * _reciprocals(start, hits, rows)
        # Given that a row of a tie is positive: the chance that another of its rows is.
        others = 1 - (size - hits) / np.maximum(size - 1, 1)
        shortfall = (above + 1 - others * (start + 1)) * _reciprocals(start, size, rows)
        return (first - hits * others - self.share * shortfall).sum(axis=1)


def _reciprocals(start: Counts, size: Counts, rows: int) -> Floats:
    """Sum 1 / rank over the `size` ranks that follow `start`."""
    harmonic = reciprocal_ranks(rows)[1]
    return _take(harmonic, start + size) - _take(harmonic, start)


def _take(values: NDArray, places: Counts) -> NDArray:
    return values.take(places, axis=-1, mode="wrap")  # the fastest mode; no place is out of range


def _dot(first: NDArray, second: NDArray) -> NDArray:
    return np.einsum("sr,sr->s", first, second)
