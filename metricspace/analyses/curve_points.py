"""The curves that read a model's probabilities: calibration, net benefit and coverage.

Each is exact where the predictions are at hand, and is otherwise drawn from the stored bins.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.analyses.coarsened import CoarseCurves, class_scores, for_curves
from metricspace.analyses.predictions import predictions_if_any
from metricspace.metrics.curves import BINS, CurveSummary, Summary
from metricspace.metrics.decision_curves import coverage_curve, decision_curve, threshold_grid
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rows import Rows
from metricspace.problems.problem_data import ProblemData
from metricspace.stats.reliability import binned_reliability, with_wilson_band

KINDS = ("reliability", "decision", "coverage")


@dataclass(frozen=True)
class Forecasts:
    """One model's probabilities of an event: the positive class, or that its label is right."""

    rows: Rows
    outcomes: Floats  # 1 where the event happened
    probabilities: Floats
    threshold: float | None  # None if the event is that the predicted label is right
    is_binned: bool = False


def forecasts(data: ProblemData, model: str, summary: Summary, positive: int | None) -> Forecasts:
    """Gather a model's probabilities, of the class numbered `positive` if there are several."""
    task = data.problem.task
    threshold = None if positive is None and not task.has_threshold else _threshold(data)
    # Multiclass predictions are never pooled, so a view-only token gets their bins.
    is_withheld = threshold is None and isinstance(data.curves, CoarseCurves)
    if is_withheld or (predictions := predictions_if_any(for_curves(data), model)) is None:
        return _from_bins(summary, threshold)
    rows = predictions.test
    scores = predictions.model(0, rows)
    if positive is None:
        return Forecasts(rows, *task.confidence(rows, scores), threshold)
    probabilities = class_scores(data, model, rows, scores.scores[positive]).astype(np.float64)
    rows = rows.against_rest(positive)
    return Forecasts(rows, rows.labels.astype(np.float64), probabilities, threshold)


def points(kind: str, given: Forecasts, summary: Summary) -> pd.DataFrame:
    """Compute one of KINDS."""
    rows, probabilities = given.rows, given.probabilities
    if kind == "reliability":
        if given.is_binned:
            return with_wilson_band(summary.reliability())
        return binned_reliability(rows, given.outcomes, probabilities)
    if kind == "decision":
        thresholds = threshold_grid(rows.positive_rate)
        if given.is_binned:  # the counts are known only at the bins' edges
            thresholds = np.arange(np.floor(BINS * thresholds[-1]) + 1) / BINS
        return decision_curve(rows, probabilities, thresholds)
    if given.threshold is None:
        return coverage_curve(probabilities, given.outcomes, rows.relative_weights)
    is_positive = probabilities >= given.threshold
    confidence = np.where(is_positive, probabilities, 1 - probabilities).round(12)
    return coverage_curve(confidence, is_positive == rows.labels, rows.relative_weights)


def _threshold(data: ProblemData) -> float:
    return data.problem.rules.for_probabilities().cut


def _from_bins(summary: Summary, threshold: float | None) -> Forecasts:
    """Let two weighted rows stand for each bin: its events, and the rest."""
    sizes = summary.bin_rows
    events = summary.bin_positives if isinstance(summary, CurveSummary) else summary.bin_right
    centres = summary.histogram()["score"].to_numpy()
    labels = np.repeat([True, False], len(sizes))
    rows = Rows(labels, weights=np.append(events, sizes - events).clip(min=0).astype(np.float64))
    return Forecasts(
        rows, labels.astype(np.float64), np.tile(centres, 2), threshold, is_binned=True
    )
