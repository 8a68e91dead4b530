"""The binary task."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from metricspace.metrics.decisions import RATES, confusion
from metricspace.metrics.folds import hold_out_folds
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.ordering import roc_auc
from metricspace.metrics.probability import of_true_class
from metricspace.metrics.ranking import Confusion, Counts, Floats, Rules
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores
from metricspace.metrics.standard import STANDARD
from metricspace.tasks.base import Resampled, Resampler, Task
from metricspace.tasks.binary.influence import SortedModel
from metricspace.tasks.binary.resampled import ResampledRanking
from metricspace.tasks.calibration import Calibrator, Isotonic, cross_fit, fit_isotonic, fit_platt
from metricspace.tasks.calibration_choice import clearly_beats

FOLDS = 5


class Binary(Task):
    name = "binary"
    standard = STANDARD
    calibrators = ("platt", "isotonic")
    label_type = bool
    combined_type = np.float64
    has_threshold = True
    main_metric = "AUC"
    slice_metrics = ("AUC", "REC", "MXE")  # one of each family
    reported_metrics = ("AUC", "AP", "log_loss", "BRI", "ACC", "PRE", "REC", "FSC")

    def metrics(self, known: Registry) -> Registry:
        return known

    def scores_per_row(self, classes: Sequence[str]) -> int:
        return 1

    def resample(
        self, resamples: Resampler, models: Sequence[ModelScores], metrics: Sequence[Metric]
    ) -> list[Resampled]:
        return list(map(ResampledRanking(resamples, models).score, metrics))

    def predict(self, model: ModelScores) -> tuple[Counts, Floats]:
        scores = model.scores.astype(np.float64)
        return (scores >= model.rules.cut).astype(np.intp), scores

    def decide(self, scores: Scores, threshold: float | None) -> NDArray:
        assert threshold is not None
        return scores.astype(np.float64) >= threshold

    def as_decided(self, scores: Scores, threshold: float | None, rules: Rules) -> ModelScores:
        return as_labels(self.decide(scores, threshold))

    def rule_measures(self, registry: Registry, gives_only_labels: bool) -> list[Metric]:
        return [*RATES.values(), *registry.select(["AUC", "log_loss"])]

    def as_table(self, scores: Scores, classes: Sequence[str]) -> pd.DataFrame:
        # With all 17 digits, a 32-bit score reads back on the same side of any threshold.
        return pd.DataFrame({"score": scores.astype(np.float64)})

    def shortfall(self, rows: Rows, model: ModelScores) -> Floats:
        scores = model.scores.astype(np.float64)
        # A threshold far outside the scores would round all their distances to one number.
        above = scores - np.clip(model.rules.cut, scores.min(), scores.max())
        return np.maximum(np.where(rows.labels, -above, above), 0)

    def is_correct(self, rows: Rows, model: ModelScores) -> Floats:
        predicted = model.scores.astype(np.float64) >= model.rules.cut
        return (predicted == rows.labels).astype(np.float64)

    def confidence(self, rows: Rows, model: ModelScores) -> tuple[Floats, Floats]:
        return rows.labels.astype(np.float64), model.scores.astype(np.float64)

    def row_bits(self, rows: Rows, probabilities: Scores) -> Floats:
        return -np.log2(of_true_class(probabilities, rows.labels))

    def row_losses(self, rows: Rows, model: ModelScores, metric: Metric) -> Floats:
        if metric.reads_confusion and not model.lacks(metric):
            counts = confusion(rows, model.scores, model.rules.cut)
            cells = np.array([[counts.tp], [counts.fp], [counts.fn], [counts.tn]])
            gains = metric(Confusion(*(cells + np.eye(4)))) - metric(counts)  # of one more in each
            cell = 2 * (model.scores.astype(np.float64) < model.rules.cut) + ~rows.labels
            return np.where(gains == 0, np.nan, -metric.sign * gains)[cell]
        if metric.family == "probability" and model.is_probability:
            return self.row_bits(rows, model.scores)
        counted = rows.counted
        ranked = SortedModel(
            counted.gather(model.scores), counted.labels, counted.relative_weights, model.rules
        )
        losses = np.full(len(rows), np.nan)
        losses[rows.relative_weights > 0] = -ranked.influence(roc_auc)
        return losses

    def constant_model(self, rows: Rows) -> Scores:
        return np.full(len(rows), rows.positive_rate)

    def simplest_calibrator(self, rows: Rows, scores: Scores) -> Calibrator:
        return fit_platt(rows, scores)

    def choose_calibrator(
        self, rows: Rows, scores: Scores, is_probability: bool
    ) -> tuple[Calibrator | None, Scores]:
        rows, scores = replace(rows, positions=None, columns=None), scores.astype(np.float64)
        platt = fit_platt(rows, scores)
        if platt.slope < 0:  # a rule takes high scores for positive, so these are uninformative
            platt = fit_platt(rows, np.zeros(len(rows)))
        options: list[tuple[Calibrator | None, Scores]] = [(platt, platt(scores))]
        if is_probability:
            options.insert(0, (None, scores))
        losses = [self.row_bits(rows, each) for _, each in options]
        isotonic = _cautious_isotonic(rows, scores)
        # Its loss on the rows that it was fitted to is optimistic, and far quicker to get.
        in_sample = self.row_bits(rows, isotonic(scores))
        if clearly_beats(rows, in_sample, losses) and rows.minority_units > 1:
            folds = hold_out_folds(rows, rows.stratified_folds(FOLDS))
            cross_fitted = cross_fit(_cautious_isotonic, folds, scores)
            if clearly_beats(rows, self.row_bits(rows, cross_fitted), losses):
                return isotonic, cross_fitted
        return options[-1 if clearly_beats(rows, losses[-1], losses[:-1]) else 0]


def as_labels(predicted: NDArray) -> ModelScores:
    """View predicted binary labels as a model's scores."""
    return ModelScores(predicted.astype(np.float32), Rules(threshold=0.5), is_probability=False)


def _cautious_isotonic(rows: Rows, scores: ArrayLike) -> Isotonic:
    """Fit an isotonic calibrator that stays one row's share away from 0 and 1.

    Among many candidates, one that happens to be right whenever it predicts 0 or 1 would win, and
    then lose 52 bits on every such new row that it gets wrong.
    """
    fitted, rate, labels = fit_isotonic(rows, scores), rows.positive_rate, rows.counted.labels
    ends = rate / max(labels.sum(), 1), 1 - (1 - rate) / max((~labels).sum(), 1)
    return replace(fitted, probabilities=tuple(np.clip(fitted.probabilities, *ends).tolist()))
