"""Whether a model is better off calibrated, and by which method."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metricspace.metrics.calibration import Calibrator, cross_fit, fit_isotonic, fit_platt
from metricspace.metrics.probability import SMALLEST_PROBABILITY
from metricspace.metrics.ranking import Floats, Labels
from metricspace.metrics.rounds import fold_rounds
from metricspace.metrics.rows import Rows

# A fall in loss counts if it is large enough to matter, and too large to be luck: the rows must be
# at least 20 times likelier under the better model.
LEAST_RELATIVE_GAIN = 0.01
LEAST_TOTAL_GAIN_BITS = math.log2(20)
FOLDS = 5


def is_clearly_lower(loss: float, than: float, rows: float) -> bool:
    """Whether one mean loss in bits is lower than another by more than is trivial or luck."""
    return than - loss > max(LEAST_RELATIVE_GAIN * than, LEAST_TOTAL_GAIN_BITS / rows)


class CalibratorChooser:
    """Decides on some rows alone how each model is best calibrated, by the Model report's rule."""

    def __init__(self, rows: Rows, is_fair: bool = True) -> None:
        """Rows that may not be a fair sample would ruin good probabilities, so they keep them."""
        self.rows, self._is_fair = replace(rows, positions=None), is_fair
        folds = self.rows.stratified_folds(FOLDS)
        self._rounds = fold_rounds(self.rows, folds) if rows.minority_units > 1 else []

    def choose(self, scores: Floats, is_probability: bool) -> tuple[Calibrator | None, Floats]:
        """Give the calibrator, if any is worth it, and fair probabilities for these same rows."""
        if is_probability and not self._is_fair:
            return None, scores
        rows = self.rows
        platt = fit_platt(rows, scores)
        if platt.slope < 0:  # a rule flags high scores, so one that ranks backwards knows nothing
            platt = fit_platt(rows, np.zeros(len(rows)))
        options: list[tuple[Calibrator | None, Floats]] = [(platt, platt(scores))]
        if is_probability:
            options.insert(0, (None, scores))
        isotonic, losses = fit_isotonic(rows, scores), [self._loss(each) for _, each in options]
        # Its loss on the rows that it was fitted to flatters it, and is far quicker to get.
        if self._rounds and self._beats(self._loss(isotonic(scores)), losses):
            cross_fitted = cross_fit(fit_isotonic, self._rounds, scores)
            if self._beats(self._loss(cross_fitted), losses):
                return isotonic, cross_fitted
        return options[-1 if self._beats(losses[-1], losses[:-1]) else 0]

    def _beats(self, loss: float, simpler: Sequence[float]) -> bool:
        return all(is_clearly_lower(loss, each, self.rows.effective_size) for each in simpler)

    def _loss(self, probabilities: Floats) -> float:
        return float(
            np.average(row_bits(self.rows.labels, probabilities), weights=self.rows.weights)
        )


def row_bits(labels: Labels, probabilities: Floats) -> Floats:
    """Give each row's cross-entropy, whose mean is MXE."""
    return -np.log2(np.maximum(np.abs(probabilities - ~labels), SMALLEST_PROBABILITY))
