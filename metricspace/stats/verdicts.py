"""Verdicts on many differences at once, wrong at most 5% of the time over all of them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from metricspace.metrics.ranking import Floats, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.stats.intervals import LEAST_DEFINED_SHARE, Bootstrap, bootstrap

LEVEL = 0.05
POWER = 0.8
# Scores are stored as float32, so a gap below this share of them says nothing of the models.
ROUNDING = 1e-6
QUICK_RESAMPLES = 300
QUICK_ROWS = 4_000
QUICK_RARE_ROWS = 200


@dataclass(frozen=True)
class Verdicts:
    """An entry a difference. NaN where too many resamples leave it undefined."""

    value: Floats
    reach: Floats  # all the true differences lie this near their values, 95% of the time
    p: Floats  # corrected for all the differences
    growth: Floats  # how many times the rows would show a true difference of this size

    @property
    def shown(self) -> NDArray[np.bool_]:
        return self.p < LEVEL

    @property
    def tied(self) -> NDArray[np.bool_]:
        """Flag the differences that are 0 in every resample."""
        return (self.value == 0) & (self.reach == 0)


def judge(values: Floats, draws: Floats, units: int, least_errors: ArrayLike = 0.0) -> Verdicts:
    """Test differences against 0, by the largest standardised one in each resample (max-t).

    `draws` are resamples × differences. `units` counts the independent units that the errors rest
    on: with few, resamples vary too little, and Student's t makes up for it.
    """
    errors, deviations = _standardised(values, draws)
    errors = np.maximum(errors, least_errors)
    # A difference that hardly ever moves has huge standardised values when it does, and would
    # drown all the others.
    moves = np.ptp(np.quantile(deviations, [LEVEL / 2, 1 - LEVEL / 2], axis=0), axis=0) > 0
    largest = np.abs(deviations[:, moves]).max(axis=1, initial=0)
    critical = _to_student(max(np.quantile(largest, 1 - LEVEL), ndtri(1 - LEVEL / 2)), units)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(values == 0, 0 * errors, np.abs(values) / errors)
        growth = ((critical + ndtri(POWER)) / ratios) ** 2
    alone = student_tail(ratios, units)
    beyond = (largest[:, None] >= -ndtri(alone)).mean(axis=0)
    return Verdicts(values, critical * errors, np.maximum(beyond, 2 * alone), growth)


def lower_bounds(values: Floats, draws: Floats, units: int) -> Floats:
    """Give each difference a one-sided 95% bound of its own: by Student's t, or lower where the
    resamples are skewed."""
    errors, deviations = _standardised(values, draws)
    reach = np.maximum(_to_student(ndtri(1 - LEVEL), units), -np.quantile(deviations, LEVEL, 0))
    return values - reach * errors


def paired(found: Bootstrap, first: int, second: int) -> tuple[Floats, Floats]:
    """Give two models' difference on each metric, and its draws, without rounding errors."""
    scores = found.scored.values[[first, second]]
    least = ROUNDING * np.abs(scores).max(axis=0)
    values, draws = scores[0] - scores[1], found.draws[:, first] - found.draws[:, second]
    return np.where(np.abs(values) <= least, 0, values), np.where(np.abs(draws) <= least, 0, draws)


def deviations_of(
    rows: Rows,
    scores: NDArray[np.floating],
    metrics: Iterable[Metric],
    rules: Rules,
    seed: int = 0,
) -> Floats:
    """Estimate quickly how far luck moves scores: resamples × models × metrics, around 0.

    `scores` cover the whole split. Of many rows a sample is resampled, and its spread scaled.
    """
    sample = rows.sample(rows.enough(QUICK_ROWS, QUICK_RARE_ROWS), seed)
    if sample.minority_units < QUICK_RARE_ROWS / 2:  # it holds too few groups
        sample = rows
    own = sample.pick(scores)
    found = bootstrap(sample, own, metrics, rules, resamples=QUICK_RESAMPLES, seed=seed)
    return (found.draws - found.scored.values) * math.sqrt(len(sample) / len(rows))


def _standardised(values: Floats, draws: Floats) -> tuple[Floats, Floats]:
    """Give the standard errors, and the draws in those units.

    They are centred on their own mean, since resamples overstate CAL, ECE and MCB.
    """
    defined = np.isfinite(draws)
    counts = np.maximum(defined.sum(axis=0), 1)
    centred = np.where(defined, draws - np.where(defined, draws, 0).sum(axis=0) / counts, 0)
    errors = np.sqrt((centred**2).sum(axis=0) / counts)
    usable = (counts >= LEAST_DEFINED_SHARE * len(draws)) & np.isfinite(values)
    varies = usable & (errors > 1e-12 * np.abs(values))
    return np.where(usable, errors, np.nan), centred / np.where(varies, errors, np.inf)


def _to_student(normal: float, units: int) -> float:
    units = max(units, 2)
    return float(-stdtrit(units - 1, ndtr(-normal)) * math.sqrt(units / (units - 1)))


def student_tail(ratios: Floats, units: int) -> Floats:
    """Give the one-sided p-value of differences over their resampled errors."""
    units = max(units, 2)
    return stdtr(units - 1, -ratios * math.sqrt((units - 1) / units))
