"""Whether a model is better off calibrated, and by which method."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from metricspace.metrics.multiclass.class_scores import ClassScores
from metricspace.metrics.multiclass.kinds import Scores, kind_of
from metricspace.metrics.probability import SMALLEST_PROBABILITY
from metricspace.metrics.ranking import Floats, Labels, Rules
from metricspace.metrics.rounds import fold_rounds
from metricspace.metrics.rows import Rows
from metricspace.tasks.calibration import Calibrator, Isotonic, cross_fit, fit_isotonic, fit_platt
from metricspace.tasks.temperature import fit_temperature

# A fall in loss counts if it is large enough to matter, and too large to be luck: the rows must be
# at least 20 times likelier under the better model.
LEAST_RELATIVE_GAIN = 0.01
LEAST_TOTAL_GAIN_BITS = math.log2(20)
FOLDS = 5
# Of classes × rows. A temperature is one number, which more rows would hardly change.
ENOUGH_CELLS = 4_000_000
CELLS_AT_ONCE = 400_000
# A call keeps this many times an even share, however unsure it is, so that it stays the highest.
LEAST_CONFIDENCE = 1.001


def is_clearly_lower(loss: float, than: float, rows: float) -> bool:
    """Whether one mean loss in bits is lower than another by more than is trivial or luck."""
    return than - loss > max(LEAST_RELATIVE_GAIN * than, LEAST_TOTAL_GAIN_BITS / rows)


class CalibratorChooser:
    """Decides on some rows alone how each model is best calibrated, by the Model report's rule."""

    def __init__(self, rows: Rows) -> None:
        self.rows = replace(rows, positions=None)
        folds = self.rows.stratified_folds(FOLDS)
        self._rounds = fold_rounds(self.rows, folds) if rows.minority_units > 1 else []

    def choose(self, scores: Scores, is_probability: bool) -> tuple[Calibrator | None, Scores]:
        """Give the calibrator, if any is worth it, and fair probabilities for these same rows."""
        rows = self.rows
        if rows.classes:
            return self._choose_temperature(scores, is_probability)
        platt = fit_platt(rows, scores)
        if platt.slope < 0:  # a rule flags high scores, so one that ranks backwards knows nothing
            platt = fit_platt(rows, np.zeros(len(rows)))
        options: list[tuple[Calibrator | None, Scores]] = [(platt, platt(scores))]
        if is_probability:
            options.insert(0, (None, scores))
        isotonic, losses = _unsure_isotonic(rows, scores), [self._loss(each) for _, each in options]
        # Its loss on the rows that it was fitted to flatters it, and is far quicker to get.
        if self._rounds and self._beats(self._loss(isotonic(scores)), losses):
            cross_fitted = cross_fit(_unsure_isotonic, self._rounds, scores)
            if self._beats(self._loss(cross_fitted), losses):
                return isotonic, cross_fitted
        return options[-1 if self._beats(losses[-1], losses[:-1]) else 0]

    def _choose_temperature(
        self, scores: Scores, is_probability: bool
    ) -> tuple[Calibrator | None, Scores]:
        if temperature := simplest_calibrator(self.rows, scores):
            scaled = as_probabilities(scores, temperature)
            if not is_probability or self._beats(self._loss(scaled), [self._loss(scores)]):
                return temperature, scaled
        return None, scores

    def _beats(self, loss: float, simpler: Sequence[float]) -> bool:
        return all(is_clearly_lower(loss, each, self.rows.effective_size) for each in simpler)

    def _loss(self, probabilities: Scores) -> float:
        rows = self.rows
        if rows.classes:
            bits = ClassScores(probabilities, rows.targets, Rules()).bits
        else:
            bits = row_bits(rows.labels, probabilities)
        return float(np.average(bits, weights=rows.weights))


def _unsure_isotonic(rows: Rows, scores: ArrayLike) -> Isotonic:
    """Fit an isotonic calibrator that stays one row's share away from 0 and 1.

    Among many candidates, one whose certainty went unpunished here would win, and then lose 52
    bits on every new row that it is wrong about.
    """
    found, rate, labels = fit_isotonic(rows, scores), rows.positive_rate, rows.counted.labels
    ends = rate / max(labels.sum(), 1), 1 - (1 - rate) / max((~labels).sum(), 1)
    return replace(found, probabilities=tuple(np.clip(found.probabilities, *ends).tolist()))


def simplest_calibrator(rows: Rows, scores: Scores) -> Calibrator | None:
    """Fit Platt's sigmoid, or for many classes a temperature. Calls alone have nothing to fit."""
    if not rows.classes:
        return fit_platt(rows, scores)
    if gives_calls(scores):
        return None
    rows = replace(rows, positions=None)
    if scores.size > ENOUGH_CELLS:
        rows = rows.sample(rows.enough(ENOUGH_CELLS // len(scores), 0))
    return fit_temperature(rows, rows.pick(scores))


def as_probabilities(scores: Scores, calibrator: Calibrator | None) -> Scores:
    """Apply any calibrator. A call gets its confidence, and the other classes share the rest."""
    if gives_calls(scores):
        confidence = np.fmax.reduce(scores).clip(LEAST_CONFIDENCE / len(scores), 1)
        return np.where(np.isnan(scores), (1 - confidence) / (len(scores) - 1), confidence)
    if calibrator is None or scores.ndim == 1:
        return calibrator(scores) if calibrator else scores
    scaled, step = np.empty(scores.shape, scores.dtype), CELLS_AT_ONCE // len(scores)
    for first in range(0, scores.shape[1], step):
        scaled[:, first : first + step] = calibrator(scores[:, first : first + step])
    return scaled


def gives_calls(scores: Scores) -> bool:
    """Whether a model of many classes gives a call a row, and no score for each class."""
    return scores.ndim == 2 and kind_of(scores[:, :1]) in ("calls", "confidence")


def row_bits(labels: Labels, probabilities: Scores) -> Floats:
    """Give each row's cross-entropy, whose mean is MXE."""
    return -np.log2(np.maximum(np.abs(probabilities - ~labels), SMALLEST_PROBABILITY))
