"""Compute the binary metrics on bootstrap resamples, with the same formulas as on the rows."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics import ordering, probability
from metricspace.metrics.custom import PerModel
from metricspace.metrics.ranking import Confusion, Counts, Floats, Ranking
from metricspace.metrics.registry import Compute, Metric
from metricspace.metrics.scoring import ModelScores
from metricspace.tasks.base import Resampled, Resampler
from metricspace.tasks.binary.influence import INFLUENCES, SortedModel, with_bias

# These are not sums and have no smooth influence, so each resample is ranked and scored.
_RESCORED = (ordering.kolmogorov_smirnov, ordering.partial_roc_auc, probability.miscalibration)
ENOUGH_ROWS = 10_000
ENOUGH_ROWS_IF_CUSTOM = 50_000  # a user's metric may depend on the number of rows in any way
# A row that is scored at random loses half of its pairs, and so moves these by half its share.
OF_PAIRS = ("AUC", "AUO", "PAUC", "SAR")


class ResampledRanking:
    """A stand-in for `Ranking` whose results have shape (1 + resamples) × models."""

    def __init__(self, resamples: Resampler, models: Sequence[ModelScores]) -> None:
        self._resamples, self._rows, self._kind = resamples, resamples.rows, models[0]
        self._raw = np.stack([each.scores for each in models])
        self.scores, self.labels = self._raw.astype(np.float64), self._rows.labels[None]
        self.rules, self.rows = self._kind.rules, len(self._rows)
        self.weights, self.epsilon = self._rows.counted.weights, self._observed.epsilon
        self.total, self.sums = resamples.total, resamples.sums
        self.batch = (len(self.positives), len(models))
        self._applied: dict[Compute, Floats] = {}

    @cached_property
    def positives(self) -> Floats:
        return self.total(self.labels)

    @cached_property
    def negatives(self) -> Floats:
        return self.total(~self.labels)

    @cached_property
    def confusion(self) -> Confusion:
        predicted, labels = self.scores >= self.rules.cut, self.labels
        cells = predicted & labels, predicted & ~labels, ~predicted & labels, ~predicted & ~labels
        return Confusion(*self.total(np.stack(cells)).swapaxes(0, 1))

    @cached_property
    def squared_error(self) -> Floats:
        return self.total(np.square(self.scores - self.labels))

    def total_log2(self, values: Floats) -> Floats:
        return self.total(np.log2(values))

    def apply(self, formula: Compute) -> Floats:
        """Evaluate a metric's formula: on the resampled sums, unless it needs the rows' order."""
        if formula not in self._applied:
            if formula in INFLUENCES:
                shifts = self._resamples.shifts(
                    np.array([each.influence(formula) for each in self._sorted])
                )
                biases = np.array([each.bias(formula, self._rows) for each in self._sorted])
                values = formula(self._observed) + with_bias(shifts, biases)
            elif formula in _RESCORED or isinstance(formula, PerModel):
                shifts = np.transpose([self._rescored(formula, each) for each in self._sorted])
                values = formula(self._observed) + shifts
            else:
                values = formula(self)
            self._applied[formula] = values
        return self._applied[formula]

    def score(self, metric: Metric) -> Resampled:
        if self._kind.lacks(metric):
            return Resampled.undefined(*self.batch)
        value, samples, rows = metric(self._observed), metric(self), self._rows
        if metric.reads_confusion:
            return self._of_confusion(metric, value, samples)
        if metric.ideal is not None:  # the rarer class limits what is known of calibration
            step = 1 / max(rows.size.effective_minority, 1)
            return Resampled(value, samples, rows.minority_units, step)
        if metric.family == "probability":
            return Resampled(value, samples, rows.effective_units(), 1 / rows.effective_size)
        step = 1 / max(rows.size.effective_minority, 1)
        if metric.base_id == "LFT":
            best = self.rows / max(rows.size.positive_weight, self.rules.top_rows(self.rows), 1)
            return Resampled(value, samples, rows.minority_units, step * best, True, (0, best))
        step *= 0.5 if metric.base_id in OF_PAIRS else np.nan_to_num(np.ptp(metric.range), posinf=0)
        return Resampled(value, samples, rows.minority_units, step, metric.base_id == "BEP")

    def _of_confusion(self, metric: Metric, value: Floats, samples: Floats) -> Resampled:
        rows, labels, counts = self._rows, self._rows.labels, self._observed.confusion
        # Moving one typical row of a class between right and wrong, in either direction.
        positive, negative = rows.typical_weight(labels), rows.typical_weight(~labels)
        none = np.zeros_like(counts.tp)
        missed = np.stack(
            [np.minimum(positive, counts.tp), -np.minimum(positive, counts.fn), none, none]
        )
        false_alarms = np.stack(
            [none, none, np.minimum(negative, counts.tn), -np.minimum(negative, counts.fp)]
        )
        moved = Confusion(
            counts.tp - missed,
            counts.fp + false_alarms,
            counts.fn + missed,
            counts.tn - false_alarms,
        )
        step = np.nan_to_num(np.abs(metric(moved) - value)).max(axis=0)

        bases: dict[str, list] = {"ACC": [None], "REC": [labels], "SPC": [~labels]}
        bases["FPR"] = bases["SPC"]
        bases["PRE"] = list(self.scores >= self.rules.cut)
        bases["npv"] = list(self.scores < self.rules.cut)
        units = [rows.effective_units(each) for each in bases.get(metric.base_id, ())]
        size = counts.proportion_sizes().get(metric.base_id)
        return Resampled(value, samples, units or rows.minority_units, step, True, size=size)

    @cached_property
    def _observed(self) -> Ranking:
        return self._rows.rank(self._raw, self.rules)

    @cached_property
    def _sorted(self) -> list[SortedModel]:
        labels, weights = self._rows.labels, self._rows.relative_weights
        return [SortedModel(each, labels, weights, self.rules) for each in self._raw]

    def _rescored(self, formula: Compute, model: SortedModel) -> Floats:
        place = np.empty(self.rows, dtype=np.intp)
        place[model.order] = np.arange(self.rows)

        def score(drawn: Counts) -> float:
            positions: NDArray = place[drawn][None]
            weights = (
                None
                if self.weights is None
                else model.weights[positions] / model.weights[positions].mean()
            )
            return formula(
                Ranking(model.scores[positions], model.labels[positions], self.rules, weights)
            )[0]

        enough = ENOUGH_ROWS_IF_CUSTOM if isinstance(formula, PerModel) else ENOUGH_ROWS
        return self._resamples.rescored(score, model.order, enough)
