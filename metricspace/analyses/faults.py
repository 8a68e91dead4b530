"""What the test rows show to be wrong with a model, beyond luck."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from metricspace.analyses.behaviour import facts, summary_of
from metricspace.analyses.confusion import Confusions
from metricspace.analyses.predictions import predictions_if_any
from metricspace.analyses.recalibration import independent_rows
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.metrics.ranking import Floats, Ranking, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import STANDARD
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model
from metricspace.stats.class_rates import wilson
from metricspace.stats.verdicts import LEVEL, Verdicts, deviations_of, judge
from metricspace.tasks.calibration import logit, sigmoid

# How far a calibration slope, or observed over expected positives, may be from 1 and pass unnamed.
TOLERATED_RATIO = 1.15
# Likewise for the gap between the observed and the predicted rate, in a band of the scores.
TOLERATED_GAP = 0.05
TOLERATED_GAP_IN_CALLS = 0.02  # over all the calls of many classes
BANDS = 5


@dataclass(frozen=True)
class Faults:
    named: list[str]  # as predicates, such as "is overconfident"
    possible_gap: float  # the largest in any band that the rows leave possible; NaN with too few


def auc_luck(data: ProblemData, model: Model) -> float:
    """Measure how far from 0.5 luck takes the AUC of scores that know nothing, 95% of the time."""
    size = data.problem.sizes["test"]
    # Resamples of a perfect order do not vary, however few its rows.
    least = size.chance_auc_error
    if (found := predictions_if_any(data, model.id)) is None:
        return ndtri(1 - LEVEL / 2) * least * math.sqrt(rows_a_group(data))
    draws = deviations_of(found.test, found.scores["test"], [STANDARD["AUC"]], data.problem.rules)
    (reach,) = judge(np.zeros(1), draws[:, 0], found.test.minority_units, least).reach
    return math.inf if math.isnan(reach) else float(reach)


def rows_a_group(data: ProblemData) -> float:
    """At worst, so many test rows say no more than one."""
    if not data.has_labels or not data.rows["test"].group_count:
        return 1.0
    sizes = np.bincount(data.rows["test"].units)
    return float(sizes @ sizes / sizes.sum())


def calibration_faults(data: ProblemData, model: Model, is_reversed: bool) -> Faults:
    """Name the faults of a model's probabilities that are both large and shown."""
    if isinstance(summary := data.curves[model.id], ClassSummary):
        return _faults_of_calls(summary, independent_rows(data, model))
    found = facts(data, model)
    slope = _binned_slope(data, model) if math.isnan(found.slope) else found.slope
    ratio = found.observed_over_expected
    rows, scores, widening = _test_rows(data, model)
    grouping = data.problem.sizes["test"].effective_size / independent_rows(data, model)
    verdicts, shares = _surpluses(rows, scores, widening, grouping)
    total, tilt, *in_bands = np.sign(verdicts.value) * verdicts.shown
    signs = {
        "points the wrong way": is_reversed,
        "is overconfident": tilt < 0 and slope < 1 / TOLERATED_RATIO and not is_reversed,
        "is underconfident": tilt > 0 and slope > TOLERATED_RATIO,
        "expects too many positives": total < 0 and ratio < 1 / TOLERATED_RATIO,
        "expects too few positives": total > 0 and ratio > TOLERATED_RATIO,
    }
    named = [fault for fault, shows in signs.items() if shows]
    gaps = np.abs(verdicts.value[2:]) / shares
    if not named and (largest := (gaps * np.abs(in_bands)).max()) > TOLERATED_GAP:
        named.append(f"is off by {largest:.2f} in part of its range")
    return Faults(named, float((gaps + verdicts.reach[2:] / shares).max()))


def beats_chance(found: Confusions, rows: float) -> bool:
    """Whether the calls are right more often than the same calls would be, dealt out at random."""
    shares = found.matrix.to_numpy() / found.matrix.to_numpy().sum()
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return bool(wilson(np.array(found.accuracy), np.array(rows))[0] > chance)


def _faults_of_calls(summary: ClassSummary, rows: float) -> Faults:
    """Set the mean probability of a model's calls against the share of them that is right."""
    right, sure = (
        each.sum() / summary.bin_rows.sum() for each in (summary.bin_right, summary.bin_confidence)
    )
    low, high = wilson(right, np.array(rows))
    if low <= sure <= high or abs(sure - right) <= TOLERATED_GAP_IN_CALLS:
        return Faults([], math.nan)
    fault = f"is {'over' if sure > right else 'under'}confident ({sure:.1%} sure on average)"
    return Faults([fault], math.nan)


def _test_rows(data: ProblemData, model: Model) -> tuple[Rows, Floats, float]:
    """Give the rows and probabilities, or those of the stored bins with how much to widen for
    the groups that the bins have lost."""
    if found := predictions_if_any(data, model.id):
        rows = found.test.counted
        return replace(rows, positions=None), found.on(rows)[0].astype(np.float64), 1.0
    summary = summary_of(data, model)
    counts = np.rint([summary.bin_positives, summary.bin_rows - summary.bin_positives]).astype(int)
    labels = np.repeat([True, False], counts.sum(axis=1))
    scores = np.repeat(np.tile(summary.bin_means, 2), counts.ravel())
    return Rows(labels), scores, math.sqrt(rows_a_group(data))


def _surpluses(
    rows: Rows, scores: Floats, widening: float, grouping: float
) -> tuple[Verdicts, Floats]:
    """Test the observed less the expected positives: in all, along the log-odds, and in each band.

    Also gives each band's share of the rows. `grouping` is the groups' design effect.
    """
    weights, half_row = rows.relative_weights, 0.5 / len(rows)
    edges = np.unique(np.quantile(scores, np.arange(1, BANDS) / BANDS))
    bands = np.unique(np.searchsorted(edges, scores))

    def log_odds(probabilities: Floats) -> Floats:
        return logit(probabilities.clip(half_row, 1 - half_row))

    # The tilt is taken about the right mean, so that a mere shift does not pass for one.
    shift = _shift(rows, log_odds(scores))

    def shifted(probabilities: Floats) -> Floats:
        return sigmoid(log_odds(probabilities) + shift)

    centre = np.average(log_odds(scores), weights=weights * shifted(scores) * (1 - shifted(scores)))
    terms: list[tuple[Callable[..., Floats], Callable[..., Floats]]] = [
        (np.asarray, np.ones_like),
        (shifted, lambda each: log_odds(each) - centre),
        *(
            (np.asarray, lambda each, band=band: np.searchsorted(edges, each) == band)
            for band in bands
        ),
    ]
    values, least = [], []
    for expected, factor in terms:
        rates, factors = expected(scores), weights * factor(scores)
        values.append(np.mean((rows.labels - rates) * factors))
        # Resamples of a band without positives do not vary, though true probabilities would.
        least.append(math.sqrt(grouping * rates * (1 - rates) @ factors**2) / len(rows))
    metrics = [_surplus(*term) for term in terms]
    draws = widening * deviations_of(rows, scores[None], metrics, Rules())[:, 0]
    shares = np.array([np.mean(weights * factor(scores)) for _, factor in terms[2:]])
    return judge(np.array(values), draws, rows.minority_units, least), shares


def _surplus(expected: Callable[..., Floats], factor: Callable[..., Floats]) -> Metric:
    def compute(ranking: Ranking) -> Floats:
        surplus = ranking.weigh(ranking.labels - expected(ranking.scores))
        return (surplus * factor(ranking.scores)).mean(axis=1)

    return Metric("surplus", "Surplus of positives", "custom", compute=compute)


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
