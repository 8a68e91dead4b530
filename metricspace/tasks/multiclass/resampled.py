"""Compute the multiclass metrics on bootstrap resamples, with the same formulas as on the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from metricspace.metrics.multiclass.class_scores import (
    BinaryFormula,
    ClassScores,
    ClassTally,
    pairwise_auc,
)
from metricspace.metrics.multiclass.standard import MacroAverage
from metricspace.metrics.ranking import Counts, Floats
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.tasks.base import Resampled, Resampler
from metricspace.tasks.binary.influence import INFLUENCES, SortedModel, with_bias
from metricspace.tasks.binary.resampled import ENOUGH_ROWS_IF_CUSTOM, OF_PAIRS

MOST_WIDENING = 3.0  # classes of one row each show no spread at all
_MACRO_AVERAGES = ("FSC", "BAC", "PRE", "LFT", "AUC", "AUO", "APR", "AP", "BEP")


@dataclass(frozen=True, eq=False)
class ResampledTally(ClassTally):
    """A `ClassTally` with one weighting for the rows as they are, and one for each resample."""

    resamples: Resampler
    metrics: Sequence[Metric]  # those that will be read; each class is sorted once for them all

    @property
    def batch(self) -> int:
        return len(self.actual)

    def mean(self, values: Floats) -> Floats:
        return self.resamples.total(values) / self.rows

    def sums(self, bins: Counts, count: int, values: Floats | None = None) -> Floats:
        return self.resamples.sums(bins, count, values)

    def macro_average(self, metric: BinaryFormula) -> Floats:
        value = self.model.by_class(metric).mean()
        if metric not in INFLUENCES:
            return value + self.resamples.rescored(
                lambda drawn: self._drawn(drawn).by_class(metric).mean(),
                np.arange(self.rows),
                ENOUGH_ROWS_IF_CUSTOM,
            )
        if metric not in self._shifts:
            formulas = [
                m.compute.metric for m in self.metrics if isinstance(m.compute, MacroAverage)
            ]
            wanted = {metric, *formulas} - self._shifts.keys()
            self._shifts.update(self._class_shifts([each for each in INFLUENCES if each in wanted]))
        return value + self._shifts[metric]

    def pairwise_auc(self) -> Floats:
        area, influence = pairwise_auc(self.model)
        return area + self._widening * self.resamples.shifts(influence)

    def over_classes(self, values: Floats) -> Floats:
        means = super().over_classes(values)
        noise, bias = means - means[0], np.nanmean(means) - means[0]
        return means[0] + np.append(0, bias + self._widening * (noise[1:] - bias))

    def score(self, metric: Metric) -> Resampled:
        value, samples, rows = metric(self._observed), metric(self)[:, None], self.resamples.rows
        if metric.base_id in _MACRO_AVERAGES:
            inverse_sizes = _inverse_class_sizes(rows)
            best = self.rows / max(self.rules.top_rows(self.rows), 1) if metric.id == "LFT" else 1
            step = best * inverse_sizes.mean() / len(inverse_sizes)
            step *= 0.5 if metric.base_id in OF_PAIRS else 1
            return Resampled(value, samples, rows.minority_units, step, True, (0, best))
        size = self.rows if metric.base_id in ("ACC", "TOP") else None
        is_count = metric.family in ("threshold", "hierarchical")
        step = 0 if metric.family == "custom" else 1 / rows.effective_size
        return Resampled(value, samples, rows.effective_units(), step, is_count, size=size)

    @cached_property
    def _observed(self) -> ClassTally:
        return ClassTally(self.model)

    @cached_property
    def _shifts(self) -> dict[BinaryFormula, Floats]:
        return {}

    def _class_shifts(self, metrics: list[BinaryFormula]) -> dict[BinaryFormula, Floats]:
        model, weights = self.model, self.resamples.rows.relative_weights
        # The two kinds of average precision share one influence.
        distinct = list({INFLUENCES[metric]: metric for metric in metrics}.values())
        influences, biases = np.zeros((len(distinct), self.rows)), np.zeros(len(distinct))
        for each in model.present:
            ranked = SortedModel(model.scores[each], model.targets == each, weights, self.rules)
            influences += [ranked.influence(metric) for metric in distinct]
            biases += [ranked.bias(metric, self.resamples.rows) for metric in distinct]
        shifts = with_bias(self._widening * self.resamples.shifts(influences), biases)
        by_function = dict(zip(map(INFLUENCES.get, distinct), shifts.T, strict=True))
        return {each: by_function[INFLUENCES[each]] / len(model.present) for each in metrics}

    @cached_property
    def _widening(self) -> float:
        """The factor that corrects the spread of a macro average. A class of n rows adds 1 / n to
        its variance, and resamples show only (n − 1) / n of that."""
        variances = _inverse_class_sizes(self.resamples.rows)
        shown = variances @ (1 - variances) / variances.sum()
        return float(max(shown, MOST_WIDENING**-2) ** -0.5)

    def _drawn(self, drawn: Counts) -> ClassScores:
        model = self.model
        weights = (
            None if model.weights is None else model.weights[drawn] / model.weights[drawn].mean()
        )
        return replace(
            model, scores=model.scores[:, drawn], targets=model.targets[drawn], weights=weights
        )


def _inverse_class_sizes(rows: Rows) -> Floats:
    """Compute 1 / the effective number of rows or groups, for each class that has any."""
    totals = np.bincount(rows.targets, rows.relative_weights, len(rows.classes))
    return rows.class_unit_weights[totals > 0] / totals[totals > 0]
