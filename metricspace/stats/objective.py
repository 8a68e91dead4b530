"""A goal as arithmetic: its value for a model's calls or scores, and how that varies by luck."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.decisions import NO_ROW, confusion, distinct_thresholds, rates
from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.class_scores import ClassScores
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.ranking import Confusion, Floats, Labels, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, score_models
from metricspace.metrics.standard import STANDARD
from metricspace.stats.intervals import RESAMPLES, bootstrap
from metricspace.stats.small_classes import allow_for_small_classes
from metricspace.stats.tie_set import resampled_sums
from metricspace.tasks.calibration_choice import row_bits

# A metric with no quick way to resample it gets fewer resamples once the work would pass this.
MOST_RESAMPLED_SCORES = 150_000_000
FEWEST_RESAMPLES = 200
# Flagging every row, or none, is perfect on these, so no threshold is tuned for them.
ONE_SIDED = ("PRE", "REC", "SPC")
_OF_CALLS = (("threshold", ("threshold",)), ("hierarchical", ("hierarchy",)))

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Outputs:
    """What some deployed models make of the same rows, each as models × rows."""

    scores: NDArray[np.floating]
    probabilities: Floats
    calls: Labels


@dataclass(frozen=True)
class Objective:
    goal: Goal
    rules: Rules
    metric: Metric | None = None  # for a goal that is one
    many_classes: bool = False

    @property
    def name(self) -> str:
        if self.metric:
            return self.metric.id
        return self.goal.bound.maximized if self.goal.bound else "cost"

    @property
    def sign(self) -> int:
        return self.metric.sign if self.metric else -1 if self.goal.kind == "cost" else 1

    @property
    def standard_id(self) -> str:
        return self.metric.source or self.metric.id if self.metric else ""

    @property
    def judges_calls(self) -> bool:
        """Whether the confusion matrix is all that counts."""
        metric = self.metric
        return metric is None or (metric.family, metric.needs) in _OF_CALLS

    @property
    def judges_order(self) -> bool:
        """Whether calibration could only harm, by making ties."""
        if self.many_classes:  # a temperature keeps the order within a row, but not between rows
            return self.judges_calls or self.standard_id == "TOP"
        return self.metric is not None and self.metric.family != "custom" and not self.metric.needs

    @property
    def tunes_threshold(self) -> bool:
        return self.judges_calls and not self.many_classes and not self.is_one_sided

    @property
    def is_one_sided(self) -> bool:
        return self.standard_id in ONE_SIDED and not self.many_classes

    def of_counts(self, counts: Confusion) -> Floats:
        if self.metric:
            positives, negatives = counts.tp + counts.fn, counts.fp + counts.tn
            # All that a threshold metric reads of a ranking.
            ranking = SimpleNamespace(
                confusion=counts,
                positives=positives,
                negatives=negatives,
                rows=positives + negatives,
            )
            with np.errstate(divide="ignore", invalid="ignore"):
                return STANDARD[self.standard_id].compute(ranking)  # type: ignore[misc]
        if self.goal.bound:
            return rates(counts)[self.goal.bound.maximized]
        return self.goal.costs.a_row(counts)

    def tune(self, rows: Rows, scores: NDArray) -> tuple[float, float]:
        """Find the best threshold on these rows, and its merit. Of equals, it is the middle one.

        Where no threshold keeps the bound, no row is flagged.
        """
        thresholds = distinct_thresholds(scores)
        counts = confusion(rows, scores, thresholds)
        merits = np.where(self.goal.slack(counts) >= 0, self.sign * self.of_counts(counts), -np.inf)
        if (best := np.nan_to_num(merits, nan=-np.inf, neginf=-np.inf).max()) == -np.inf:
            return NO_ROW, 0.0
        equals = thresholds[np.isclose(merits, best, rtol=1e-12, atol=0)]
        return float(equals[len(equals) // 2]), float(best)

    def measure(self, rows: Rows, outputs: Outputs) -> Floats:
        """Score each model on the rows."""
        if self.metric is None or self.judges_calls:
            return np.array([self.of_counts(confusion(rows, calls, 1)) for calls in outputs.calls])
        scores = outputs.scores if self.judges_order else outputs.probabilities
        return score_models(rows, scores, [self.metric], self.rules).values[:, 0]

    def resample(self, rows: Rows, outputs: Outputs, progress: Progress) -> Floats:
        """Score models on the rows, and then on each resample: (1 + resamples) × models."""
        if self.metric is None or self.judges_calls:
            return self.of_counts(resampled_confusion(rows, outputs.calls))
        scores = outputs.scores if self.judges_order else outputs.probabilities
        if loss := ROW_LOSSES.get(self.standard_id):
            return self._resample_means(rows, loss(rows.labels, outputs.probabilities))
        if self.standard_id == "AUC":
            shifts = resampled_sums(rows, [roc_influence(rows, each) for each in scores])
            return (self.measure(rows, outputs) + shifts - shifts[0]).clip(0, 1)
        return self.resample_each(rows, scores, len(scores), progress)

    def resample_each(
        self, rows: Rows, scores: Iterable[Scores], count: int, progress: Progress
    ) -> Floats:
        """Do so for a metric one model at a time, since those of many classes are large."""
        assert self.metric
        resamples = np.clip(
            MOST_RESAMPLED_SCORES // count // len(rows), FEWEST_RESAMPLES, RESAMPLES
        )
        by_row = CLASS_ROW_VALUES.get(self.standard_id) if rows.classes else None
        columns = []
        for place, each in enumerate(scores):
            progress(place / count)
            if by_row is None:
                found = bootstrap(rows, each[None], [self.metric], self.rules, resamples=resamples)
                found = allow_for_small_classes(found, rows)
                columns.append(np.append(found.scored.values, found.draws))
            elif interpret(each, self.rules).lacks(self.metric):
                columns.append(np.full(len(rows), np.nan))
            else:
                columns.append(by_row(ClassScores(each, rows.targets, self.rules)))
        return self._resample_means(rows, columns) if by_row else np.transpose(columns)

    def _resample_means(self, rows: Rows, values: Iterable[Floats]) -> Floats:
        assert self.metric
        sums = resampled_sums(rows, [np.ones(len(rows)), *values])
        means = sums[:, 1:] / sums[:, :1]
        return self.metric.factor * (np.sqrt(means) if self.standard_id == "RMS" else means)


def resampled_confusion(rows: Rows, calls: Labels) -> Confusion:
    """Count each model's calls on the rows, and then on each resample."""
    labels = rows.labels
    sums = resampled_sums(rows, [labels, ~labels, *(calls & labels), *(calls & ~labels)])
    (tp, fp), positives, negatives = np.split(sums[:, 2:], 2, axis=1), sums[:, :1], sums[:, 1:2]
    return Confusion(tp, fp, positives - tp, negatives - fp)


def roc_influence(rows: Rows, scores: NDArray) -> Floats:
    """Give what one more copy of each row would add to the ROC area, as in DeLong's test."""
    weights = rows.relative_weights
    run = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (
        np.bincount(run, weights * each) for each in (rows.labels, ~rows.labels)
    )
    beaten = (negatives.cumsum() - negatives / 2) / negatives.sum()
    beaten_by = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    area = positives @ beaten / positives.sum()
    return np.where(
        rows.labels,
        (beaten[run] - area) / positives.sum(),
        (beaten_by[run] - area) / negatives.sum(),
    )


def _squared_errors(labels: Labels, probabilities: Floats) -> Floats:
    return (probabilities - labels) ** 2


ROW_LOSSES = {"MXE": row_bits, "BRI": _squared_errors, "RMS": _squared_errors}
CLASS_ROW_VALUES: dict[str, Callable[[ClassScores], Floats]] = {
    "ACC": lambda model: model.credit,
    "MXE": lambda model: model.bits,
    "BRI": lambda model: model.squared_errors,
    "RMS": lambda model: model.squared_errors / 2,
}
