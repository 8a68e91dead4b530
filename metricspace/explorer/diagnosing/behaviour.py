"""How one model behaves on the test rows: its top rows, its probabilities and its margins.

Each view is exact where predictions and labels are at hand, and else read from the curve summary.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.catalog.records import Model, Problem
from metricspace.errors import UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.lineups import Lineup, line_up
from metricspace.metrics.curves import CurveSummary
from metricspace.metrics.margins import margin_histogram, summary_margins
from metricspace.metrics.reliability import (
    BrierParts,
    brier_parts,
    calibration_slope,
    isotonic_reliability,
    reliability_band,
)
from metricspace.study.datasets import has_rows

RARE = 0.05
NOT_PROBABILITIES = "This needs probabilities, and the scores are not. Add a calibrated version."


@dataclass(frozen=True)
class Facts:
    """NaN where the model's scores, or what is stored of them, cannot tell."""

    rows: int
    positives: int
    top: float
    top_precision: float
    top_recall: float
    expected_positives: float
    slope: float
    why_no_slope: str

    @property
    def observed_over_expected(self) -> float:
        return self.positives / self.expected_positives if self.expected_positives else math.inf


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
    return size is not None and size.positives / size.rows < RARE


def summary_of(explorer: Explorer, model_id: str) -> CurveSummary:
    summary = explorer.catalog.curves(model_id)
    if summary is None:
        raise UnavailableError(
            "This model came as a row of scores. Add its predictions on the Upload page for more."
        )
    return summary


def has_labels(explorer: Explorer, problem_id: str) -> bool:
    origin = explorer.catalog.problem(problem_id).origin
    if origin == "bundled":
        return has_rows(problem_id, explorer.catalog.downloads)
    return origin != "table"


def is_downloadable(explorer: Explorer, model: Model) -> bool:
    visible = explorer.catalog.may_see_rows(model.problem)
    return visible and model.has_predictions and has_labels(explorer, model.problem)


def at_hand(explorer: Explorer, model_id: str) -> Lineup | None:
    """The model's predictions with their labels, if both are there."""
    try:
        return line_up(explorer, [model_id])
    except UnavailableError:
        return None


@cached
def facts(explorer: Explorer, model_id: str) -> Facts:
    model, summary = explorer.catalog.model(model_id), summary_of(explorer, model_id)
    problem, scores = explorer.catalog.problem(model.problem), model.scores["test"]
    size, rate = problem.sizes["test"], summary.positive_rate

    expected, slope, why_no_slope = math.nan, math.nan, "needs probabilities"
    if summary.is_probability and (lineup := at_hand(explorer, model_id)):
        expected = float(lineup.test.scores.sum(dtype=np.float64))
        slope = calibration_slope(lineup.test.labels, lineup.test.scores[0])
        why_no_slope = "the classes' scores do not overlap"
    elif summary.is_probability:
        expected = float(summary.bin_rows @ summary.bin_means)
        why_no_slope = "needs predictions and labels"
    return Facts(
        size.rows,
        size.positives,
        problem.rules.top,
        top_precision=scores["LFT"] * rate,
        top_recall=scores["LFT"] * problem.rules.top_rows(size.rows) / size.rows,
        expected_positives=expected,
        slope=slope,
        why_no_slope=why_no_slope if math.isnan(slope) else "",
    )


def brier_split(explorer: Explorer, model_id: str) -> BrierParts:
    summary, scores = (
        summary_of(explorer, model_id),
        explorer.catalog.model(model_id).scores["test"],
    )
    if not summary.is_probability:
        raise UnavailableError(NOT_PROBABILITIES)
    return brier_parts(scores["BRI"], scores["MCB"], summary.positive_rate)


@cached
def reliability(explorer: Explorer, model_id: str) -> Reliability:
    summary = summary_of(explorer, model_id)
    if not summary.is_probability:
        raise UnavailableError(NOT_PROBABILITIES)
    if (lineup := at_hand(explorer, model_id)) is None:
        return Reliability(summary.reliability()[["predicted", "observed"]], None)
    labels, scores = lineup.test.labels, lineup.test.scores[0]
    band = reliability_band(labels, scores, lineup.test.groups)
    return Reliability(isotonic_reliability(labels, scores), band)


@cached
def margins(explorer: Explorer, model_id: str) -> tuple[pd.DataFrame, float]:
    """The rows of each class by margin, and the threshold that the margins are measured from."""
    summary = summary_of(explorer, model_id)
    if (lineup := at_hand(explorer, model_id)) is None:
        return summary_margins(summary), 0.5
    (rules,) = lineup.rules
    if rules.threshold is None and not summary.is_probability:
        raise UnavailableError(
            "Margins are measured from a threshold, and these scores have none. "
            "Add a calibrated version."
        )
    return margin_histogram(lineup.test.labels, lineup.test.scores[0], rules.cut), rules.cut
