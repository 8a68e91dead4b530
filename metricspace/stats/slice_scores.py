"""Score a slice of the rows beside the other rows, and test the gap between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from metricspace.metrics.ranking import Floats, Labels
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, score_rows
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import Draws, mean_of_defined, student_tail
from metricspace.stats.verdicts import standard_errors_from_zero

# With fewer rows or groups of the kind that a metric counts, its resamples mean little.
FEWEST_UNITS = 10
RANDOM_SLICES = 30
LARGEST_SHARE = 0.6  # if a slice explains more of a score's variance, the rest is resampled


@dataclass(frozen=True)
class Gap:
    """Differences, with the standard errors that they are tested by; NaN if there is no test."""

    draws: Draws
    error: Floats

    @property
    def ratio(self) -> Floats:
        return standard_errors_from_zero(self.draws, self.error)

    def p(self, side: Floats) -> Floats:
        """Compute the one-sided p-value of each difference lying on this side of 0."""
        return student_tail(side * self.ratio, self.draws.units)


def draw_slice(
    rows: Rows, models: Sequence[ModelScores], metrics: Sequence[Metric], in_slice: Labels
) -> Draws:
    """Score models × metrics on a slice. Too few rows give a score, but no interval or test."""
    if not in_slice.any():
        shape = (len(models), len(metrics))
        return Draws(np.full(shape, np.nan), np.full((*shape, 1), np.nan), units=0)
    return _if_enough(draw(rows, models, metrics, in_slice))


def draw_rest(
    rows: Rows,
    models: Sequence[ModelScores],
    metrics: Sequence[Metric],
    in_slice: Labels,
    inside: Draws,
    whole: Draws,
) -> Draws:
    """Score the rows outside a slice.

    They are mostly the same rows for every slice, so where that is safe their resamples are not
    computed again: they are those of all rows, minus the part that the slice explains.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (whole.centred * inside.centred).mean(axis=-1) / inside.spread**2
    share, units = np.nan_to_num(share, posinf=0, neginf=0).clip(0), whole.units - inside.units
    if rows.groups is not None or share.max() > LARGEST_SHARE or (units < inside.units / 2).any():
        return draw_slice(rows, models, metrics, ~in_slice)
    noise = (whole.centred - share[..., None] * inside.centred) / (1 - share[..., None])
    value = score_rows(rows.take(~in_slice), models, metrics)
    step = whole.step / (1 - share)
    return _if_enough(replace(whole, value=value, noise=noise, units=units, step=step))


def _if_enough(draws: Draws) -> Draws:
    too_few = draws.units < FEWEST_UNITS
    return replace(draws, noise=np.where(too_few[..., None], np.nan, draws.noise))


def size_effect(
    rows: Rows, models: Sequence[ModelScores], metrics: Sequence[Metric], size: int
) -> Floats:
    """Measure how far random slices of this size score above all the rows, by models × metrics.

    Calibration errors and average precision are biased on small samples. Means over rows are not.
    """
    effects = np.zeros((len(models), len(metrics)))
    affected = [place for place, metric in enumerate(metrics) if not is_sum_or_area(metric)]
    if affected and size:
        biased, rows = [metrics[place] for place in affected], replace(rows, positions=None)
        samples = [
            score_rows(rows.sample(size, seed), models, biased) for seed in range(RANDOM_SLICES)
        ]
        gaps = np.stack(samples, axis=-1) - score_rows(rows, models, biased)[..., None]
        effects[:, affected] = mean_of_defined(gaps)
    return effects


def is_sum_or_area(metric: Metric) -> bool:
    return metric.reads_confusion or metric.base_id in ("AUC", "MXE", "BRI", "RMS", "MAE")


def gap(inside: Draws, outside: Draws, whole: Draws, bias: Floats) -> Gap:
    """Subtract the other rows' scores from a slice's.

    A few rows can all be right, or all wrong, and then their resamples do not vary. So the error
    is at least that of so many rows drawn from all.
    """
    difference = replace(inside - outside, bias=bias)
    least = whole.spread * np.sqrt(_scarcity(inside, whole) + _scarcity(outside, whole))
    return Gap(difference, np.maximum(difference.error, least))


def pairwise(draws: Draws) -> Draws:
    """Subtract the later model's scores from the earlier's, for each pair of `np.triu_indices`."""
    first, second = np.triu_indices(len(draws.value), 1)
    return draws[first] - draws[second]


def lead(difference: Draws, overall: Draws) -> Gap:
    """Test differences of models on a slice, whose error is at least that of a random slice."""
    least = overall.spread * np.sqrt(_scarcity(difference, overall))
    return Gap(difference, np.maximum(difference.error, least))


def _scarcity(part: Draws, whole: Draws) -> Floats:
    return whole.units / np.maximum(part.units, 1)
