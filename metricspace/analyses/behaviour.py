"""How one model behaves on the test rows: its top rows, its probabilities and its margins.

Each view is exact where predictions and labels are at hand, and else read from the curve summary.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.predictions import predictions_if_any
from metricspace.errors import UnavailableError
from metricspace.metrics.clinical import calibration_slope
from metricspace.metrics.curves import CurveSummary
from metricspace.metrics.decisions import NO_ROW
from metricspace.metrics.margins import margin_histogram, summary_margins
from metricspace.metrics.rows import Size
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model, Problem
from metricspace.stats.reliability import (
    BrierParts,
    brier_parts,
    isotonic_reliability,
    reliability_band,
)

RARE = 0.05
NOT_PROBABILITIES = "This needs probabilities, and the scores are not."


@dataclass(frozen=True)
class Facts:
    """NaN where the model's scores, or what is stored of them, cannot tell."""

    size: Size
    top: float
    top_precision: float
    top_recall: float
    expected_rate: float  # the mean probability
    slope: float
    why_no_slope: str

    @property
    def observed_over_expected(self) -> float:
        return self.size.positive_rate / self.expected_rate if self.expected_rate else math.inf


@dataclass(frozen=True)
class Reliability:
    curve: pd.DataFrame  # predicted, observed
    band: pd.DataFrame | None  # predicted, low, high; None for a curve from the summary's bins

    @property
    def table(self) -> pd.DataFrame:
        if self.band is None:
            return self.curve
        observed = np.interp(self.band["predicted"], *self.curve.to_numpy().T)
        return self.band.assign(observed=observed)[["predicted", "observed", "low", "high"]]


def is_rare(problem: Problem) -> bool:
    size = problem.sizes.get("test")
    return size is not None and problem.task.has_threshold and size.positive_rate < RARE


def gives_labels(model: Model) -> bool:
    """Whether every score is 0 or 1: only then is each absolute error also a squared one."""
    scores = model.scores["test"]
    return math.isclose(scores.get("MAE", math.nan), scores.get("BRI", math.nan), rel_tol=1e-7)


def summary_of(data: ProblemData, model: Model) -> CurveSummary:
    data.require_rows()
    return data.binary_curves(model.id)


def facts(data: ProblemData, model: Model) -> Facts:
    problem, summary, scores = data.problem, summary_of(data, model), model.scores["test"]
    size, rate = problem.sizes["test"], summary.positive_rate

    expected, slope, why_no_slope = math.nan, math.nan, "needs probabilities"
    if summary.is_probability and (predictions := predictions_if_any(data, model.id)):
        probabilities = predictions.model(0, predictions.test).scores
        expected = float(np.average(probabilities, weights=predictions.test.relative_weights))
        slope = float(
            calibration_slope(predictions.test.rank(probabilities[None], problem.rules))[0]
        )
        why_no_slope = "the classes' scores do not overlap"
    elif summary.is_probability:
        expected = float(np.average(summary.bin_means, weights=summary.bin_rows))
        why_no_slope = "needs predictions and labels"
    if gives_labels(model):
        slope, why_no_slope = math.nan, "the scores are only 0 and 1"
    return Facts(
        size,
        problem.rules.top,
        top_precision=scores["LFT"] * rate,
        top_recall=scores["LFT"] * problem.rules.top_rows(size.rows) / size.rows,
        expected_rate=expected,
        slope=slope,
        why_no_slope=why_no_slope if math.isnan(slope) else "",
    )


def brier_split(data: ProblemData, model: Model) -> BrierParts:
    summary, scores = (summary_of(data, model), model.scores["test"])
    if not summary.is_probability:
        raise UnavailableError(NOT_PROBABILITIES, needs="probabilities")
    return brier_parts(scores["BRI"], scores["MCB"], summary.positive_rate)


def reliability(data: ProblemData, model: Model) -> Reliability:
    """Compare probabilities with observed rates: in multiclass, those of the predicted class."""
    data.require_rows()
    summary = data.curves[model.id]
    if not summary.is_probability:
        raise UnavailableError(NOT_PROBABILITIES, needs="probabilities")
    has_curve = isinstance(summary, CurveSummary)
    if not has_curve or (predictions := predictions_if_any(for_curves(data), model.id)) is None:
        return Reliability(summary.reliability()[["predicted", "observed"]], None)
    test, scores = predictions.test, predictions.model(0, predictions.test).scores
    return Reliability(isotonic_reliability(test, scores), reliability_band(test, scores))


def margins(
    data: ProblemData, model: Model, threshold: float = math.nan
) -> tuple[pd.DataFrame, float]:
    """Count each class's rows by margin, and give the threshold: by default the problem's."""
    summary = summary_of(data, model)
    if (predictions := predictions_if_any(for_curves(data), model.id)) is None:
        return summary_margins(summary), 0.5
    own = predictions.model(0, predictions.test)
    rules = own.rules if math.isnan(threshold) else replace(own.rules, threshold=threshold)
    if abs(rules.cut) == NO_ROW:
        raise UnavailableError("This rule predicts one class for every row, so it has no margins.")
    if rules.threshold is None and not summary.is_probability:
        raise UnavailableError(
            "Margins are measured from a threshold, and these scores have none.",
            needs="probabilities",
        )
    return margin_histogram(predictions.test, own.scores, rules.cut), rules.cut
