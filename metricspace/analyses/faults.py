"""A model's significant faults on the test set: no better than chance, or miscalibrated."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from metricspace.analyses.behaviour import facts, summary_of
from metricspace.analyses.confusion import Confusions
from metricspace.analyses.predictions import predictions_if_any
from metricspace.analyses.recalibration import independent_rows
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.metrics.ranking import Floats, Labels
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import STANDARD
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model
from metricspace.stats.bootstrap import draw, draw_means
from metricspace.stats.draws import LEVEL, Draws, Interval, wilson
from metricspace.stats.verdicts import Verdicts, judge
from metricspace.tasks.calibration import logit, sigmoid

CRITICAL = ndtri(1 - LEVEL / 2)
# How far a calibration slope, or observed over expected positives, may be from 1 and pass unnamed.
TOLERATED_RATIO = 1.15
# Likewise for the gap between the observed and the predicted rate, in a band of the scores.
TOLERATED_GAP = 0.05
TOLERATED_CONFIDENCE_GAP = 0.02  # between a multiclass model's confidence and its accuracy
BANDS = 5
# Decisions are made in the tails, where a fifth of the rows would hide a fault.
TAILS = (0.05, 0.01, 0.002)
FEWEST_TAIL_ROWS = 100


@dataclass(frozen=True)
class Faults:
    named: list[str]  # as predicates, such as "is overconfident"
    possible_gap: float  # the largest in any band that the rows leave possible; NaN with too few


def auc_interval(data: ProblemData, model: Model) -> Interval:
    """Give a model's ROC AUC with its interval; without predictions, one as wide as chance's."""
    if predictions := predictions_if_any(data, model.id):
        return draw(predictions.test, predictions.each(predictions.test), [STANDARD["AUC"]])[
            0, 0
        ].interval()
    auc = model.scores["test"]["AUC"]
    margin = (
        CRITICAL * data.problem.sizes["test"].chance_auc_error * math.sqrt(rows_per_group(data))
    )
    return Interval(auc, max(auc - margin, 0), min(auc + margin, 1))


def slope_interval(data: ProblemData, model: Model) -> Interval:
    """Give a model's calibration slope with its interval, or NaN without predictions."""
    if predictions := predictions_if_any(data, model.id):
        slope = STANDARD["calibration_slope"]
        return draw(predictions.test, predictions.each(predictions.test), [slope])[0, 0].interval()
    return Interval(math.nan, math.nan, math.nan)


def rows_per_group(data: ProblemData) -> float:
    """Give the largest design effect that the groups could have."""
    if not data.has_labels or not data.rows["test"].group_count:
        return 1.0
    sizes = np.bincount(data.rows["test"].units)
    return float(sizes @ sizes / sizes.sum())


def calibration_faults(data: ProblemData, model: Model, is_reversed: bool) -> Faults:
    """Name the faults of a model's probabilities that are both large and significant.

    The bands are the fifths of the scores, and the highest and lowest 5%, 1% and 0.2% where these
    hold 100 rows.
    """
    if isinstance(summary := data.curves[model.id], ClassSummary):
        return _confidence_faults(summary, independent_rows(data, model))
    measured = facts(data, model)
    slope = _binned_slope(data, model) if math.isnan(measured.slope) else measured.slope
    ratio = measured.observed_over_expected
    rows, scores, widening = _test_rows(data, model)
    grouping = data.problem.sizes["test"].effective_size / independent_rows(data, model)
    bands = _bands(rows, scores)
    verdicts = _surpluses(rows, scores, list(bands.values()), widening, grouping)
    total, tilt, *in_bands = np.sign(verdicts.value) * verdicts.significant
    signs = {
        "ranks the classes the wrong way round": is_reversed,
        "is overconfident": tilt < 0 and slope < 1 / TOLERATED_RATIO and not is_reversed,
        "is underconfident": tilt > 0 and slope > TOLERATED_RATIO,
        "expects too many positives": total < 0 and ratio < 1 / TOLERATED_RATIO,
        "expects too few positives": total > 0 and ratio > TOLERATED_RATIO,
    }
    named = [fault for fault, shows in signs.items() if shows]
    gaps = np.abs(verdicts.value[2:])
    shown = gaps * np.abs(in_bands)
    if not named and shown.max() > TOLERATED_GAP:
        where, flags = list(bands.items())[shown.argmax()]
        predicted, observed = (
            np.average(each[flags], weights=rows.relative_weights[flags])
            for each in (scores, rows.labels)
        )
        named.append(
            f"is miscalibrated in {where} (predicted {predicted:.2f}, observed {observed:.2f})"
        )
    return Faults(named, float((gaps + verdicts.margin[2:]).max()))


def beats_chance(counts: Confusions, rows: float) -> bool:
    """Whether the accuracy is significantly above that of the same predictions, shuffled."""
    shares = counts.matrix.to_numpy() / counts.matrix.to_numpy().sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return bool(wilson(counts.accuracy, rows, CRITICAL)[0] > chance)


def _confidence_faults(summary: ClassSummary, rows: float) -> Faults:
    """Compare the mean probability of the predicted class with the accuracy."""
    right, sure = (
        each.sum() / summary.bin_rows.sum() for each in (summary.bin_right, summary.bin_confidence)
    )
    low, high = wilson(right, rows, CRITICAL)
    if low <= sure <= high or abs(sure - right) <= TOLERATED_CONFIDENCE_GAP:
        return Faults([], math.nan)
    fault = f"is {'over' if sure > right else 'under'}confident (mean confidence {sure:.1%})"
    return Faults([fault], math.nan)


def _test_rows(data: ProblemData, model: Model) -> tuple[Rows, Floats, float]:
    """Give the rows and probabilities, or those of the stored bins with a factor on the
    variance, for the groups that the bins have lost."""
    if predictions := predictions_if_any(data, model.id):
        rows = predictions.test.counted
        return (
            replace(rows, positions=None),
            predictions.model(0, rows).scores.astype(np.float64),
            1.0,
        )
    summary = summary_of(data, model)
    counts = np.rint([summary.bin_positives, summary.bin_rows - summary.bin_positives]).astype(int)
    labels = np.repeat([True, False], counts.sum(axis=1))
    scores = np.repeat(np.tile(summary.bin_means, 2), counts.ravel())
    return Rows(labels), scores, rows_per_group(data)


def _bands(rows: Rows, scores: Floats) -> dict[str, Labels]:
    """Name and flag the fifths of the scores, and both their tails."""
    edges = np.unique(np.quantile(scores, np.arange(1, BANDS) / BANDS))
    fifth, bands = np.searchsorted(edges, scores), {}
    for each in np.unique(fifth):
        own = scores[fifth == each]
        bands[f"its scores from {own.min():.3g} to {own.max():.3g}"] = fifth == each
    for share in (each for each in TAILS if each * len(rows) >= FEWEST_TAIL_ROWS):
        low, high = np.quantile(scores, [share, 1 - share])
        bands[f"the lowest {100 * share:g}% of its scores"] = scores <= low
        bands[f"the highest {100 * share:g}% of its scores"] = scores >= high
    return bands


def _surpluses(
    rows: Rows, scores: Floats, bands: list[Labels], widening: float, grouping: float
) -> Verdicts:
    """Test the observed less the predicted rate: in all, along the log-odds, and in each band.

    `grouping` is the groups' design effect.
    """
    weights, half_row = rows.relative_weights, 0.5 / len(rows)
    log_odds = logit(scores.clip(half_row, 1 - half_row))
    # The tilt is taken about the right mean, so that a mere shift does not pass for one.
    shifted = sigmoid(log_odds + _shift(rows, log_odds))
    centre = np.average(log_odds, weights=weights * shifted * (1 - shifted))
    terms = [(scores, np.ones(len(rows))), (shifted, log_odds - centre)]
    terms += [(scores, flags / np.mean(weights * flags)) for flags in bands]

    parts, least = [], []
    for expected, factor in terms:
        draws, shares = draw_means(rows, (rows.labels - expected) * factor), weights * factor
        # Resamples of a band without positives do not vary, though true probabilities would.
        least.append(math.sqrt(grouping * expected * (1 - expected) @ shares**2) / len(rows))
        one_row = shares @ shares / np.abs(shares).sum() / len(rows) if shares.any() else 0
        parts.append(replace(draws, step=one_row, units=rows.minority_units))
    return judge(Draws.stack(parts).with_variance_times(widening), least)


def _shift(rows: Rows, log_odds: Floats) -> float:
    """Find what to add to the log-odds, so that they expect as many positives as there are."""
    from scipy.optimize import brentq  # slow to import

    def excess(shift: float) -> float:
        return (
            np.average(sigmoid(log_odds + shift), weights=rows.relative_weights)
            - rows.positive_rate
        )

    return float(brentq(excess, -60, 60, xtol=1e-6))


def _binned_slope(data: ProblemData, model: Model) -> float:
    """Without predictions, the slope of the stored reliability bins points the same way."""
    bins = summary_of(data, model).reliability()
    if len(bins) < 2:
        return math.nan
    spread = np.cov(bins["predicted"], bins["observed"], aweights=bins["rows"], ddof=0)
    return float(spread[0, 1] / spread[0, 0])
