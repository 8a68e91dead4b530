"""Summarize a model's predictions in a few hundred bytes, from which its curves are drawn."""

import struct
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.multiclass.summary import MARK, ClassSummary
from metricspace.metrics.probability import bin_of
from metricspace.metrics.ranking import Counts, Floats, Rules, rank
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret

BINS = 20
FIRST_KNOTS = 40
AREA_TOLERANCE = 0.001

# The header has the bytes per count (0 for float32 sums of weights), the number of knots and the
# number of bins. The counts and the bins' mean scores follow it.
_HEADER = struct.Struct("<BHB")
_COUNT_TYPES = {0: "<f4", 2: "<u2", 4: "<u4"}
_MEAN_STEPS = 2**16 - 1


@dataclass(frozen=True)
class CurveSummary:
    """Knots on the exact ROC curve, as counts, and equal-width bins of the probabilities.

    For weighted rows each count is a sum of weights that average 1.
    """

    hits: NDArray  # positives at or above each knot, from 0 up to all of them
    misses: NDArray  # negatives, likewise
    bin_rows: NDArray  # the bins are empty unless the scores are probabilities
    bin_positives: NDArray
    bin_means: Floats

    @property
    def is_probability(self) -> bool:
        return len(self.bin_rows) > 0

    @property
    def is_weighted(self) -> bool:
        return self.hits.dtype.kind == "f"

    @property
    def positive_rate(self) -> float:
        return float(self.hits[-1] / (self.hits[-1] + self.misses[-1]))

    def roc(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "false_positive_rate": self.misses / self.misses[-1],
                "true_positive_rate": self.hits / self.hits[-1],
            }
        )

    def precision_recall(self) -> pd.DataFrame:
        predicted, hits = self._between_knots()
        return pd.DataFrame({"recall": hits / self.hits[-1], "precision": hits / predicted})

    def lift(self) -> pd.DataFrame:
        predicted, hits = self._between_knots()
        lift = hits / predicted / self.positive_rate
        return pd.DataFrame({"fraction": predicted / predicted[-1], "lift": lift})

    def reliability(self) -> pd.DataFrame:
        """Tabulate the mean prediction and the observed rate in up to ten bins."""
        rows, positives, score_sums = (
            column.reshape(-1, 2).sum(axis=1)
            for column in (self.bin_rows, self.bin_positives, self.bin_rows * self.bin_means)
        )
        is_filled = rows > 0
        return pd.DataFrame(
            {
                "predicted": score_sums[is_filled] / rows[is_filled],
                "observed": positives[is_filled] / rows[is_filled],
                "rows": rows[is_filled],
            }
        )

    def histogram(self) -> pd.DataFrame:
        centres = (np.arange(len(self.bin_rows)) + 0.5) / BINS
        return pd.DataFrame({"score": centres, "rows": self.bin_rows})

    def to_bytes(self) -> bytes:
        steps = [np.diff(self.hits), np.diff(self.misses)]
        counts = np.concatenate([*steps, self.bin_rows, self.bin_positives])
        width = 0 if self.is_weighted else 2 if counts.max() < 2**16 else 4
        header = _HEADER.pack(width, len(steps[0]), len(self.bin_rows))
        means = np.round(self.bin_means * _MEAN_STEPS).astype("<u2")
        return header + counts.astype(_COUNT_TYPES[width]).tobytes() + means.tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "CurveSummary":
        width, steps, bins = _HEADER.unpack_from(stored)
        counts = np.frombuffer(stored, _COUNT_TYPES[width], 2 * (steps + bins), _HEADER.size)
        means = np.frombuffer(stored, "<u2", bins, _HEADER.size + counts.nbytes) / _MEAN_STEPS
        hits, misses, rows, positives = np.split(
            counts.astype(np.intp if width else np.float64), [steps, 2 * steps, 2 * steps + bins]
        )
        return cls(_from_zero(hits), _from_zero(misses), rows, positives, means)

    def _between_knots(self) -> tuple[Floats, Floats]:
        """Interpolate the predicted and true positives between the knots.

        A segment that is straight on the ROC curve is bent on the other curves.
        """
        predicted = self.hits + self.misses
        places = np.linspace(0, len(predicted) - 1, 6 * len(predicted) - 5)
        finer = np.interp(places, np.arange(len(predicted)), predicted)
        finer = finer.clip(min=finer[1] if self.is_weighted else 1)
        return finer, np.interp(finer, predicted, self.hits)


Summary = CurveSummary | ClassSummary


def summary_from_bytes(stored: bytes) -> Summary:
    return (ClassSummary if stored[0] == MARK else CurveSummary).from_bytes(stored)


def summarize(rows: Rows, scores: NDArray[np.floating]) -> Summary:
    """Summarize a model's predictions as its curves or, if multiclass, its confusion matrix."""
    return ClassSummary.of(rows, scores) if rows.classes else summarize_curves(rows, scores)


def summarize_curves(
    rows: Rows, scores: NDArray[np.floating], may_be_probability: bool = True
) -> CurveSummary:
    """Summarize the curves of a binary model. The rows must have both classes."""
    counted = rows.counted
    reading = interpret(counted.gather(scores), Rules())
    ranking = rank(counted.labels, reading.scores[None], reading.rules, counted.weights)
    ranked_scores, labels = ranking.scores[0], ranking.labels[0]
    weights = None if ranking.weights is None else ranking.weights[0]
    cuts = np.flatnonzero(np.append(ranking.starts_run[0], True))
    hits, misses = (
        _from_zero(ranking.weigh(of_class))[cuts] for of_class in (ranking.labels, ~ranking.labels)
    )
    knots = _knots(misses / misses[-1], hits / hits[-1])

    if reading.is_probability and may_be_probability:
        in_bin = bin_of(ranked_scores, BINS)
        sizes = np.bincount(in_bin, weights, BINS)
        positives = np.bincount(in_bin[labels], None if weights is None else weights[labels], BINS)
        score_sums = np.bincount(in_bin, ranking.weigh(ranking.scores)[0], BINS)
        means = score_sums / np.where(sizes > 0, sizes, 1)
    else:
        sizes = positives = np.empty(0, dtype=np.intp)
        means = np.empty(0)
    return CurveSummary(hits[knots], misses[knots], sizes, positives, means)


def _knots(false_rate: Floats, true_rate: Floats) -> Counts:
    """Select few points of the ROC curve, but enough to keep its area within AREA_TOLERANCE."""
    # The roots crowd the knots into the top left corner, where precision changes fastest.
    progress = (np.sqrt(false_rate) + (true_rate + 1 - np.sqrt(1 - true_rate)) / 2) / 2
    area = np.trapezoid(true_rate, false_rate)
    count = FIRST_KNOTS
    while count < len(progress):
        knots = np.searchsorted(progress, np.linspace(0, 1, count))
        # A large tie is a straight stretch, which needs a knot at its start too.
        before = np.maximum(knots - 1, 0)
        knots = np.union1d(knots, before[progress[knots] - progress[before] > 0.5 / count])
        if np.abs(np.trapezoid(true_rate[knots], false_rate[knots]) - area) <= AREA_TOLERANCE:
            return knots
        count *= 2
    return np.arange(len(progress))


def _from_zero(steps: NDArray) -> NDArray:
    return np.append(0, np.cumsum(steps))
