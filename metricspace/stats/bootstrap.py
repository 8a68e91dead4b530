"""Score models on bootstrap resamples of a test set. Every interval and verdict starts at `draw`.

It applies each correction itself, for weights, groups, folds, small classes and bias, so that no
caller can forget one.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby, islice

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.ranking import Floats, Labels
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import CELLS_PER_BATCH, ModelScores
from metricspace.stats.draws import Draws, mean_of_defined
from metricspace.stats.resamples import RESAMPLES, Resamples, resample_counts
from metricspace.tasks.base import Resampled
from metricspace.tasks.task import task_of

# Out-of-fold predictions also vary with training, which resampling their rows cannot see.
OUT_OF_FOLD_VARIANCE = 2.0
# These sum absolute gaps, so sampling noise biases them upwards. A resample has twice the variance
# of the rows, and so reveals only √2 − 1 of that bias.
_BIASED_BY_NOISE = ("ECE", "MCB", "KS", "SLQ")


def draw(
    rows: Rows,
    models: Iterable[ModelScores],
    metrics: Sequence[Metric],
    among: Labels | None = None,
    on_model: Callable[[int], None] = lambda done: None,
) -> Draws:
    """Score models × metrics on the rows, or on a part `among` them, and on its resamples.

    The resamples depend on the rows alone, so separate calls are paired. The models are taken a
    few at a time, and may come from a generator.
    """
    resamples, task, parts, done = Resamples.of(rows, among), task_of(rows.classes), [], 0
    sampled, models = resamples.rows, iter(models)
    step = max(1, CELLS_PER_BATCH // (len(sampled) * task.scores_per_row(rows.classes)))
    while batch := [
        replace(each, scores=sampled.gather(each.scores)) for each in islice(models, step)
    ]:
        for _, alike in groupby(batch, lambda each: (each.rules, each.is_probability)):
            scored = task.resample(resamples, list(alike), metrics)
            pairs = zip(metrics, scored, strict=True)
            parts.append(Draws.stack([_corrected(sampled, *pair) for pair in pairs], axis=1))
        on_model(done := done + len(batch))
    return for_folds(rows, Draws.concatenate(parts))


def draw_means(rows: Rows, values: NDArray, among: Labels | None = None) -> Draws:
    """Average each of series × rows over the rows, or a part `among` them, and its resamples."""
    resamples = Resamples.of(rows, among)
    means = resamples.total(resamples.rows.gather(values)).T / len(resamples.rows)
    noise = means[..., 1:] - means[..., :1]
    return for_folds(rows, Draws(means[..., 0], noise, resamples.rows.effective_units()))


def draw_problems(scores: Floats) -> Draws:
    """Average scores over their first axis, the problems, and over resamples of the problems."""
    counts, defined = resample_counts(len(scores)), np.isfinite(scores)
    sums, sizes = (np.tensordot(x, counts, (0, 0)) for x in (np.where(defined, scores, 0), defined))
    means = sums / np.where(sizes > 0, sizes, np.nan)
    return Draws(means[..., 0], means[..., 1:] - means[..., :1], sizes[..., 0])


def describe_resampling(rows: Rows) -> str:
    """Describe in a sentence how the intervals on these rows are computed."""
    units = f"{rows.group_count:,} whole groups" if rows.group_count else "the rows"
    folds = ", with the variance doubled to cover retraining" * rows.is_out_of_fold
    return f"Intervals from {RESAMPLES:,} bootstrap resamples of {units}{folds}."


def _corrected(rows: Rows, metric: Metric, scored: Resampled) -> Draws:
    """Turn one metric's resamples into `Draws`, with the corrections for bias and groups."""
    noise = (scored.samples[1:] - scored.samples[0]).T
    bias, (lowest, highest) = mean_of_defined(noise), scored.range or metric.range
    draws = Draws(
        scored.value, noise, scored.units, scored.step, scored.is_count, bias, lowest, highest
    )
    if metric.base_id in _BIASED_BY_NOISE:
        # The bias is anywhere from 0 to this limit, so it does not cancel in a difference.
        most = np.abs(bias) / (math.sqrt(2) - 1)
        draws = replace(draws, bias=most, step=np.hypot(draws.step, most / 2), is_count=True)
    elif metric.base_id == "CAL":  # its bias is known too roughly to cancel
        draws = replace(draws, step=np.hypot(draws.step, bias / 2), is_count=True)
    if rows.groups is not None:
        return replace(draws, step=draws.step * _rows_per_error(rows, draws))
    if rows.counted.weights is None and scored.size is not None:
        return replace(draws, size=scored.size, bias=0)
    return draws


@np.errstate(divide="ignore", invalid="ignore")
def _rows_per_error(rows: Rows, draws: Draws) -> Floats:
    """Estimate how many rows one more error would take with it: a whole group if none has been
    seen, and fewer with each one that the resamples already account for."""
    room = np.minimum(draws.value - draws.lowest, draws.highest - draws.value)
    seen = np.where(draws.spread > 0, (room / draws.spread) ** 2, 0)
    return 1 + (rows.effective_size / rows.effective_units() - 1) / (1 + seen)


def for_folds(rows: Rows, draws: Draws) -> Draws:
    """Widen the draws of out-of-fold predictions, for the variation of training."""
    return draws.with_variance_times(OUT_OF_FOLD_VARIANCE) if rows.is_out_of_fold else draws
