"""The ten default metrics of unweighted resamples, read from how often each row was drawn.

A `Ranking` gives the same values, but must sort every resample and find its ties anew.
"""

from dataclasses import dataclass

import numpy as np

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
    scores: Floats
    row_terms: Floats  # called positive, true positive, squared error, bits; × rows
    positive_places: Counts
    run_bounds: Counts  # the first place of each run, and the place after its last
    run_bounds_in_positives: Counts
    run_of_place: Counts  # from 1; 0 outside the runs

    @classmethod
    def of(cls, labels: Labels, reading: ModelScores) -> "CountingModel":
        order = np.argsort(-reading.scores)
        scores, labels = reading.scores[order].astype(np.float64), labels[order]
        called = scores >= reading.rules.cut
        probabilities = scores.clip(0, 1)
        bits = -np.log2(np.abs(probabilities - ~labels).clip(min=SMALLEST_PROBABILITY))
        terms = np.array([called, called & labels, (probabilities - labels) ** 2, bits])

        edges = np.flatnonzero(np.r_[True, scores[1:] != scores[:-1], True])
        has_positive = np.logical_or.reduceat(labels, edges[:-1])
        bounds = np.array([edges[:-1][has_positive], edges[1:][has_positive]])
        runs = np.repeat(has_positive.cumsum() * has_positive, np.diff(edges))
        places = np.flatnonzero(labels)
        in_positives = np.searchsorted(places, bounds)
        return cls(reading.rules, order, probabilities, terms, places, bounds, in_positives, runs)

    @np.errstate(divide="ignore", invalid="ignore")
    def score(self, counts: Counts, with_calibration: bool) -> dict[str, Floats]:
        """Score resamples of equal size, by metric id. An undefined value is not finite."""
        counts = counts.take(self.order, axis=1)
        start, size = _in_runs(counts, self.run_bounds)
        above, hits = _in_runs(
            counts.take(self.positive_places, axis=1), self.run_bounds_in_positives
        )
        rows, positives = int(counts[0].sum()), hits.sum(axis=1)
        share = hits / np.maximum(size, 1)

        def hits_at(top: int | Counts) -> Floats:
            return np.einsum("sr,sr->s", share, np.minimum(np.maximum(top - start, 0), size))

        called, tp, squares, bits = np.einsum("sr,tr->ts", counts.astype(float), self.row_terms)
        pairs_lost = np.einsum("sr,sr->s", hits, 2 * (start - above) + size - hits) / 2
        # As in `expected_average_precision`: the chance that another row of the run is positive.
        others = 1 - (size - hits) / np.maximum(size - 1, 1)
        harmonic = reciprocal_ranks(rows)[1]
        reciprocals = harmonic.take(start + size) - harmonic.take(start)
        precisions = others * size + (above + 1 - others * (start + 1)) * reciprocals
        top = self.rules.top_rows(rows)
        values = {
            "ACC": (rows - positives - called + 2 * tp) / rows,
            "FSC": 2 * tp / np.maximum(called + positives, 1),
            "LFT": hits_at(top) / top / (positives / rows),
            "AUC": 1 - pairs_lost / (positives * (rows - positives)),
            "APR": np.einsum("sr,sr->s", share, precisions) / positives,
            "BEP": hits_at(positives[:, None]) / positives,
            "RMS": np.sqrt(squares / rows),
            "MXE": bits / rows,
            "CAL": np.full(len(counts), np.nan),
        }
        values["SAR"] = (values["ACC"] + values["AUC"] + 1 - values["RMS"]) / 3
        if with_calibration and rows >= self.rules.window:
            errors = np.hstack([np.zeros((len(share), 1)), share]).take(self.run_of_place, axis=1)
            errors -= self.scores
            drawn = np.repeat(errors.ravel(), counts.ravel()).reshape(len(counts), rows)
            values["CAL"] = mean_window_gap(running_sum(drawn), self.rules.window)
        return values


def _in_runs(counts: Counts, bounds: Counts) -> tuple[Counts, Counts]:
    """Count the draws above each run, and those within it."""
    totals = running_sum(counts)
    above = totals.take(bounds[0], axis=1)
    return above, totals.take(bounds[1], axis=1) - above
