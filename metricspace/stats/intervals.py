"""Percentile bootstrap intervals, for one model's metrics and for the differences of two."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import compress, groupby

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.multiclass.class_scores import ClassScores
from metricspace.metrics.ranking import Counts, Floats, Labels, Ranking, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, Scored, interpret, score_models
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.stats.resample_counts import CountingModel, count_draws
from metricspace.stats.resampled import ResamplingModel

RESAMPLES = 1000
TAILS = (0.025, 0.975)
# Efron and Tibshirani's rule of thumb: a bias below a quarter of a standard error can be ignored.
NEGLIGIBLE_BIAS = 0.25
LEAST_DEFINED_SHARE = 0.9
# A resample of a huge table need be no larger than this, so long as it holds enough of the rest.
ROWS_PER_SEED = 80_000  # each batch of resamples has its own seed, so intervals depend on this
ENOUGH_ROWS = 50_000
ENOUGH_RARE_ROWS = 100
ENOUGH_GROUPS = 1000
LEAST_COUNTED_SHARE = 0.5  # counting passes over every row, drawn or not


@dataclass(frozen=True)
class Interval:
    """An entry a metric. The ends are NaN where too many resamples leave it undefined."""

    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Bootstrap:
    metrics: list[Metric]
    scored: Scored  # on the rows as they are
    draws: Floats  # resamples × models × metrics; every model sees the same resamples

    def interval(self, model: int = 0) -> Interval:
        found = percentile_interval(self.scored.values[model], self.draws[:, model])
        lowest, highest = np.transpose([metric.range for metric in self.metrics])
        return Interval(found.value, np.maximum(found.low, lowest), np.minimum(found.high, highest))

    def difference(self, first: int, second: int) -> Interval:
        """The first model's raw scores minus the second's, paired."""
        values, draws = self.scored.values, self.draws
        return percentile_interval(
            values[first] - values[second], draws[:, first] - draws[:, second]
        )


def percentile_interval(values: Floats, draws: Floats) -> Interval:
    """The middle 95% of resamples × metrics, moved back by their bias wherever it matters.

    Repeated rows look like miscalibration, so resamples overstate CAL, ECE and MCB. The bias is
    measured, not listed by metric, since blends and users' metrics can have it too.
    """
    ends = np.full((len(values), 2), np.nan)
    for column, resampled in enumerate(draws.T):
        defined = resampled[np.isfinite(resampled)]
        if len(defined) < LEAST_DEFINED_SHARE * len(draws) or np.isnan(values[column]):
            continue
        bias = defined.mean() - values[column]
        ends[column] = np.quantile(defined, TAILS)
        if abs(bias) > NEGLIGIBLE_BIAS * defined.std():
            ends[column] -= bias
    # Rounding error must not move an end that lies at zero to one side of it.
    return Interval(values, *np.where(np.abs(ends) < 1e-12, 0.0, ends).T)


def bootstrap(
    rows: Rows,
    scores: NDArray[np.floating],
    metrics: Iterable[Metric],
    rules: Rules,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
    threads: int = 2,
    progress: Callable[[float], None] = lambda part: None,
) -> Bootstrap:
    """Score models on resamples of their rows, or of whole groups, each drawn with its weight.

    The resamples depend on the seed and the rows alone, not on the models or the threads.
    """
    chosen = list(metrics)
    scored = score_models(rows, scores, chosen, rules)
    rows = rows.counted
    readings = [interpret(rows.pick(row), rules) for row in scores]
    sampler = _Sampler.of(rows)
    can_count = rows.weights is None and sampler.share >= LEAST_COUNTED_SHARE
    score_resamples = (
        _many_class_scorer(rows, readings, chosen)
        if rows.classes
        else _Scorer.of(rows, readings, chosen, can_count)
    )
    step = max(1, int(ROWS_PER_SEED / (len(rows) * sampler.share)))

    def score_batch(first: int) -> Floats:
        random = np.random.default_rng([seed, first])
        batches = sampler.draw(random, min(step, resamples - first))
        return np.concatenate([score_resamples(drawn) for drawn in batches])

    # The resamples of many classes share sorts, which a second thread would only repeat.
    with ThreadPoolExecutor(1 if rows.classes else threads) as pool:
        firsts, done = range(0, resamples, step), []
        for batch in pool.map(score_batch, firsts):
            done.append(batch)
            progress(len(done) / len(firsts))
    draws = np.concatenate(done)
    if sampler.share < 1:  # smaller resamples vary more
        draws = scored.values + math.sqrt(sampler.share) * (draws - scored.values)
    return Bootstrap(chosen, scored, draws)


def _many_class_scorer(
    rows: Rows, readings: list[ModelScores], metrics: list[Metric]
) -> Callable[[Counts], Floats]:
    models = [
        ResamplingModel(ClassScores(each.scores, rows.targets, each.rules, rows.weights))
        for each in readings
    ]
    defined = [[not each.lacks(metric) for metric in metrics] for each in readings]

    def score(drawn: Counts) -> Floats:
        counts = count_draws(drawn, len(rows))
        values = np.full((len(drawn), len(models), len(metrics)), np.nan)
        for place, model in enumerate(models):
            tally = model.resample(counts)
            for column in np.flatnonzero(defined[place]):
                values[:, place, column] = metrics[column](tally)
        return values

    return score


@dataclass(frozen=True)
class _Scorer:
    """Scores resamples from their counts where that is possible, and else by sorting them."""

    metrics: list[Metric]
    is_counted: NDArray[np.bool_]  # by metric
    lacking: NDArray[np.bool_]  # models × metrics
    counting: list[CountingModel]
    sorting: list["_SortedModel"]

    @classmethod
    def of(
        cls, rows: Rows, readings: list[ModelScores], metrics: list[Metric], can_count: bool
    ) -> "_Scorer":
        countable = STANDARD.select(TEN) if can_count else []
        is_counted = np.array([metric in countable for metric in metrics], dtype=bool)
        lacking = np.array([[bool(r.lacks(metric)) for metric in metrics] for r in readings], bool)
        counting = [CountingModel(rows.labels, each) for each in readings if is_counted.any()]
        sorting = [_SortedModel.of(rows, each) for each in readings if not is_counted.all()]
        return cls(metrics, is_counted, lacking, counting, sorting)

    def __call__(self, drawn: Counts) -> Floats:
        """Resamples × models × metrics, from resamples × row numbers."""
        values = np.empty((len(drawn), *self.lacking.shape))
        if self.counting:
            ids = [metric.id for metric in compress(self.metrics, self.is_counted)]
            counts = count_draws(drawn, len(self.counting[0].order))
            for place, model in enumerate(self.counting):
                by_id = model.score(counts, with_calibration="CAL" in ids)
                values[:, place, self.is_counted] = np.transpose([by_id[each] for each in ids])
        others = list(compress(self.metrics, ~self.is_counted))
        for place, sorted_model in enumerate(self.sorting):
            values[:, place, ~self.is_counted] = sorted_model.score(drawn, others)
        return np.where(np.isfinite(values) & ~self.lacking, values, np.nan)


@dataclass(frozen=True)
class _SortedModel:
    """A model's scores, sorted once. A resample is then put in order by its rows' places."""

    reading: ModelScores
    place_of_row: NDArray[np.int32]
    scores: Floats
    labels: Labels
    weights: Floats | None

    @classmethod
    def of(cls, rows: Rows, reading: ModelScores) -> "_SortedModel":
        order = np.argsort(-reading.scores)
        places = np.empty(len(order), dtype=np.int32)
        places[order] = np.arange(len(order))
        ranked = rows.take(order)
        scores = reading.scores[order].astype(np.float64)
        return cls(reading, places, scores, ranked.labels, ranked.weights)

    def score(self, rows: Counts, metrics: list[Metric]) -> Floats:
        """Resamples × metrics, from resamples × row numbers."""
        places = self.place_of_row.take(rows)
        places.sort(axis=1)
        ordered = places.astype(np.intp)
        weights = None if self.weights is None else self.weights.take(ordered)
        if weights is not None:
            weights /= weights.mean(axis=1, keepdims=True)
        scores, labels = self.scores.take(ordered), self.labels.take(ordered)
        ranking = Ranking(scores, labels, self.reading.rules, weights)
        undefined = np.full(len(rows), np.nan)
        return np.column_stack(
            [undefined if self.reading.lacks(metric) else metric(ranking) for metric in metrics]
        )


@dataclass(frozen=True)
class _Sampler:
    """Draws units with replacement. A unit is a group if there are groups, else a row."""

    units: int
    drawn: int
    group_sizes: Counts | None = None
    rows_by_group: Counts | None = None

    @classmethod
    def of(cls, rows: Rows) -> "_Sampler":
        size = rows.enough(ENOUGH_ROWS, ENOUGH_RARE_ROWS)
        if rows.groups is None:
            return cls(len(rows), size)
        sizes = np.bincount(rows.units)
        drawn = min(len(sizes), max(round(size / len(rows) * len(sizes)), ENOUGH_GROUPS))
        return cls(len(sizes), drawn, sizes, np.argsort(rows.units, kind="stable"))

    @property
    def share(self) -> float:
        return self.drawn / self.units

    def draw(self, random: np.random.Generator, count: int) -> Iterator[Counts]:
        """The row numbers of `count` resamples, in batches of equal length."""
        picks = random.integers(self.units, size=(count, self.drawn))
        if self.group_sizes is None or self.rows_by_group is None:
            yield picks
            return
        sizes, ends = self.group_sizes[picks], self.group_sizes.cumsum()[picks]
        resamples = (
            self.rows_by_group[np.repeat(end - size.cumsum(), size) + np.arange(size.sum())]
            for size, end in zip(sizes, ends, strict=True)
        )
        for _, alike in groupby(resamples, len):
            yield np.stack(list(alike))
