"""The multiclass task."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.blends import blend
from metricspace.metrics.custom import PerModel
from metricspace.metrics.multiclass.class_scores import ClassScores
from metricspace.metrics.multiclass.columns import as_columns
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.multiclass.predicted_labels import PredictedLabels
from metricspace.metrics.multiclass.standard import MULTICLASS_METRICS, macro_average
from metricspace.metrics.ranking import Counts, Floats, Rules
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, interpret
from metricspace.tasks.base import Resampled, Resampler, Task
from metricspace.tasks.calibration import Calibrator
from metricspace.tasks.calibration_choice import as_probabilities, clearly_beats, gives_only_labels
from metricspace.tasks.multiclass.resampled import ResampledTally
from metricspace.tasks.temperature import fit_temperature

# Of classes × rows. A temperature is one number, which more rows would hardly change.
ENOUGH_CELLS = 500_000
ENOUGH_ROWS = 2_000


class Multiclass(Task):
    name = "multiclass"
    standard = MULTICLASS_METRICS
    calibrators = ("temperature",)
    label_type = np.intp
    combined_type = np.float32  # a thousand classes would not fit in double precision
    has_threshold = False
    main_metric = "ACC"
    # A macro average would say more about a slice's class distribution than about the model.
    slice_metrics = ("ACC", "MXE")
    # Balanced accuracy is the mean recall of the classes.
    reported_metrics = ("AUC", "AP", "log_loss", "BRI", "ACC", "PRE", "BAC", "FSC")

    def metrics(self, known: Registry) -> Registry:
        """Return the standard metrics and the custom ones. A binary metric is macro-averaged."""
        return _with_custom(tuple(m for m in known.values() if m.id not in self.standard))

    def scores_per_row(self, classes: Sequence[str]) -> int:
        return len(classes)

    def resample(
        self, resamples: Resampler, models: Sequence[ModelScores], metrics: Sequence[Metric]
    ) -> list[Resampled]:
        rows, by_model = resamples.rows, []
        for model in models:
            scores = ClassScores(model.scores, rows.targets, model.rules, rows.counted.weights)
            tally = ResampledTally(scores, resamples, metrics)
            undefined = Resampled.undefined(tally.batch, 1)
            by_model.append([undefined if model.lacks(m) else tally.score(m) for m in metrics])
        return list(map(Resampled.side_by_side, zip(*by_model, strict=True)))

    def predict(self, model: ModelScores) -> tuple[Counts, Floats]:
        highest = np.fmax.reduce(model.scores, axis=0)
        # The first class of any that tie. `argmax` along this axis takes several times as long.
        count = len(model.scores)
        countdown = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))[:, None]
        classes = count - ((model.scores == highest) * countdown).max(axis=0).astype(np.intp)
        return classes, np.where(np.isinf(highest), np.nan, np.abs(highest)).astype(np.float64)

    def decide(self, scores: Scores, threshold: float | None) -> NDArray:
        return np.nanargmax(scores, axis=0)

    def as_decided(self, scores: Scores, threshold: float | None, rules: Rules) -> ModelScores:
        return interpret(scores, rules)

    def rule_measures(self, registry: Registry, gives_only_labels: bool) -> list[Metric]:
        return registry.select(["ACC", "FSC"] if gives_only_labels else ["ACC", "FSC", "log_loss"])

    def as_table(self, scores: Scores, classes: Sequence[str]) -> pd.DataFrame:
        return as_columns(scores, classes)

    def shortfall(self, rows: Rows, model: ModelScores) -> Floats:
        classes, highest = self.predict(model)
        # A predicted label without a confidence counts as certain, and the other classes as 0.
        true_score = np.nan_to_num(model.scores[rows.targets, np.arange(len(rows))])
        return np.where(classes == rows.targets, 0, np.nan_to_num(highest, nan=1) - true_score)

    def is_correct(self, rows: Rows, model: ModelScores) -> Floats:
        return PredictedLabels.of(model.scores).credit(rows.targets)

    def confidence(self, rows: Rows, model: ModelScores) -> tuple[Floats, Floats]:
        labels = PredictedLabels.of(model.scores)
        return labels.credit(rows.targets), labels.confidence

    def row_bits(self, rows: Rows, probabilities: Scores) -> Floats:
        return ClassScores(probabilities, rows.targets, Rules()).bits

    def row_losses(self, rows: Rows, model: ModelScores, metric: Metric) -> Floats:
        if metric.family == "probability" and model.is_probability:
            return self.row_bits(rows, model.scores)
        return 1 - self.is_correct(rows, model)

    def constant_model(self, rows: Rows) -> Scores:
        shares = np.array(rows.size.class_shares, np.float32)
        return np.broadcast_to(shares[:, None], (len(shares), len(rows)))

    def simplest_calibrator(self, rows: Rows, scores: Scores) -> Calibrator | None:
        if gives_only_labels(scores):
            return None
        rows = replace(rows, positions=None, columns=None)
        if scores.size > ENOUGH_CELLS:
            rows = rows.sample(rows.enough(max(ENOUGH_CELLS // len(scores), ENOUGH_ROWS), 0))
        return fit_temperature(rows, rows.gather(scores))

    def choose_calibrator(
        self, rows: Rows, scores: Scores, is_probability: bool
    ) -> tuple[Calibrator | None, Scores]:
        if temperature := self.simplest_calibrator(rows, scores):
            scaled = as_probabilities(scores, temperature)
            if not is_probability:
                return temperature, scaled
            if clearly_beats(rows, self.row_bits(rows, scaled), [self.row_bits(rows, scores)]):
                return temperature, scaled
        return None, scores


@lru_cache(maxsize=8)
def _with_custom(others: tuple[Metric, ...]) -> Registry:
    single = MULTICLASS_METRICS.extend(
        macro_average(m) for m in others if isinstance(m.compute, PerModel)
    )
    recipes = {each: {part.id: w for part, w in each.parts} for each in others if each.parts}
    return single.extend(
        blend(each.id, each.name, weights, single)
        for each, weights in recipes.items()
        if all(part in single for part in weights)
    )
