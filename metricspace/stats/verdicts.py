"""Test many differences at once, with a family-wise error rate of 5%."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from metricspace.metrics.ranking import Floats, Labels
from metricspace.stats.draws import LEVEL, Draws, student, student_tail

POWER = 0.8


@dataclass(frozen=True)
class Verdicts:
    """One entry per difference; NaN where too many resamples leave it undefined."""

    value: Floats
    margin: Floats  # of error: all the true differences lie this near, 95% of the time
    p: Floats  # corrected for all the differences
    growth: Floats  # how many times the rows would detect a true difference of this size
    tied: Labels  # it is 0 in every resample

    @property
    def significant(self) -> Labels:
        return self.p < LEVEL


@np.errstate(divide="ignore", invalid="ignore")
def judge(differences: Draws, least_error: ArrayLike = 0.0) -> Verdicts:
    """Test a vector of differences against 0, by the largest standardized one in each resample
    (max-t). A significant difference has an interval that excludes 0."""
    spread, errors = differences.spread, np.maximum(differences.error, least_error)
    standardised = differences.centred / np.where(spread > 0, differences.error, np.inf)[:, None]
    largest = np.abs(standardised).max(axis=0, initial=0)
    critical = student(
        max(np.quantile(largest, 1 - LEVEL), ndtri(1 - LEVEL / 2)), differences.units
    )

    ratios = standard_errors_from_zero(differences, errors)
    alone = student_tail(np.abs(ratios), differences.units)
    beyond = (largest >= -ndtri(alone)[:, None]).mean(axis=1)
    return Verdicts(
        differences.value,
        critical * errors + np.abs(differences.bias),
        np.maximum(beyond, 2 * alone),
        ((critical + ndtri(POWER)) * errors / differences.value) ** 2,
        (differences.value == 0) & (spread == 0),
    )


@np.errstate(divide="ignore", invalid="ignore")
def standard_errors_from_zero(differences: Draws, errors: Floats) -> Floats:
    """Standardise differences, counting only what their bias cannot explain."""
    side = np.sign(differences.value)
    beyond = side * (side * differences.value - (side * differences.bias).clip(min=0)).clip(min=0)
    return np.where(beyond == 0, 0 * errors, beyond / errors)


def lower_bounds(draws: Draws) -> Floats:
    """Compute each estimate's one-sided 95% lower bound, with no correction for their number."""
    return draws.interval(2 * LEVEL).low


def ranks_taken(scores: Draws) -> Floats:
    """Compute scores × ranks: the share of resamples in which each score takes each rank.

    The resamples are made as normal and as wide as `judge` takes them to be, so that a lead which
    it calls significant holds in about 97.5% of them or more, and no other does.
    """
    random, critical = np.random.default_rng(0), ndtri(1 - LEVEL / 2)
    unseen = scores.unseen_error[:, None] * random.normal(size=scores.noise.shape)
    count = scores.noise.shape[1]
    normal = scores.centred @ random.normal(size=(count, count)) / np.sqrt(count)
    widening = student(critical, scores.units) / critical
    drawn = scores.value[:, None] + widening[:, None] * (normal + unseen)
    order = np.lexsort((random.random(drawn.shape), -drawn.round(12)), axis=0)  # ties at random
    return np.transpose([np.bincount(each, minlength=len(order)) for each in order]) / count
