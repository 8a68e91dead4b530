"""The paired differences between models, with one verdict over all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from metricspace.analyses.predictions import PredictionSet
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import why_undefined
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import LEVEL, ROUNDING, Draws
from metricspace.stats.seeds import SeedMean, split_growth
from metricspace.stats.significance import delong, holm, mcnemar
from metricspace.stats.verdicts import judge, lower_bounds


@dataclass(frozen=True)
class Measured:
    scores: pd.DataFrame  # sides × metrics; a method's is the mean over its seeds
    # One row per pair and metric: first, second, metric, source (its standard id), reason (for a
    # NaN), higher_is_better, difference (first minus second), low and high (its own interval), and
    #   p, winner      corrected for all the rows; an id, or "" if it is not significant
    #   tied, margin   whether it is 0 in every resample; how far from it the truth may lie
    #   least_gain     the one-sided 95% bound on how much better the first is
    #   seeds, seed_share            the fewer seeds of two methods; their part of the variance
    #   rows_needed, seeds_needed    to detect a difference of this size; NaN if there are enough
    differences: pd.DataFrame
    tests: pd.DataFrame  # first, second, test, metric, p, p_holm; empty if they are withheld


def measure(
    predictions: PredictionSet,
    runs: Sequence[Sequence[str]],
    metrics: Sequence[Metric],
    progress: Callable[[float], None] = lambda part: None,
) -> Measured:
    """Compare every pair of sides on the test rows. `runs` lists each side's models."""
    test, count = predictions.test, len(predictions.models)
    draws = draw(
        test, predictions.each(test), metrics, on_model=lambda done: progress(done / count)
    )
    places = [predictions.models.index.get_indexer(each) for each in runs]
    means = [SeedMean.of(draws[own], side) for side, own in enumerate(places)]
    pairs = list(combinations(range(len(runs)), 2))
    gaps, tables = [], []
    for first, second in pairs:
        gap, seed_share = means[first].minus(means[second])
        both = [*places[first], *places[second]]
        gaps.append(replace(gap, step=0) if _are_copies(predictions, both, gap) else gap)
        seeds = min((means[x].seeds for x in (first, second) if means[x].seeds > 1), default=1)
        table = _tabulated(predictions, metrics, both, gaps[-1])
        named = {"first": runs[first][0], "second": runs[second][0]}
        tables.append(table.assign(**named, seeds=seeds, seed_share=seed_share))
    tests = _tests(predictions, [] if why_no_tests(test, count > len(runs)) else pairs)
    scores = [mean.draws.value for mean in means]
    return Measured(
        pd.DataFrame(scores, [each[0] for each in runs], [metric.id for metric in metrics]),
        _with_verdicts(pd.concat(tables, ignore_index=True), tests, Draws.concatenate(gaps), test),
        tests,
    )


def needed(table: pd.DataFrame, growth: Floats, rows: int) -> pd.DataFrame:
    """Give the rows and seeds that shrink each difference's variance so many times."""
    growth = np.where(np.isfinite(growth), growth, np.nan)
    of_rows, of_seeds = split_growth(growth, table["seed_share"].to_numpy())
    columns = {
        "rows_needed": np.where(of_rows > 1, np.ceil(rows * of_rows), np.nan),
        "seeds_needed": np.where(of_seeds > 1, np.ceil(table["seeds"] * of_seeds), np.nan),
    }
    return pd.DataFrame(columns, table.index)


def _are_copies(predictions: PredictionSet, places: list[int], gap: Draws) -> bool:
    """Whether two models are the same, and so cannot differ on unseen rows either."""
    if np.nan_to_num(gap.spread).any():
        return False
    one, other = (
        predictions.model(each, predictions.test).scores for each in (places[0], places[-1])
    )
    # Two sets of predicted labels can agree on every row by chance. Two sets of scores cannot.
    return np.allclose(one, other, ROUNDING, 0) and len(np.unique(one)) > 2


def _tabulated(
    predictions: PredictionSet, metrics: Sequence[Metric], places: list[int], gap: Draws
) -> pd.DataFrame:
    interval, kinds = gap.interval(), [predictions.kinds[each] for each in places]

    def reason(metric: Metric, value: float, low: float) -> str:
        if np.isnan(value):
            return why_undefined(
                metric, predictions.test, max(kinds, key=lambda k: k.lacks(metric))
            )
        return "undefined in too many resamples for an interval" if np.isnan(low) else ""

    return pd.DataFrame(
        {
            "metric": [metric.id for metric in metrics],
            "source": [metric.base_id for metric in metrics],
            "higher_is_better": [metric.higher_is_better for metric in metrics],
            "difference": interval.value,
            "low": interval.low,
            "high": interval.high,
            "reason": list(map(reason, metrics, interval.value, interval.low)),
        }
    )


def _with_verdicts(
    table: pd.DataFrame, tests: pd.DataFrame, gaps: Draws, test: Rows
) -> pd.DataFrame:
    """Judge all the differences together. No winner is named against its own test."""
    gains = gaps * np.where(table["higher_is_better"], 1, -1)
    verdicts = judge(gains)

    keys = ["first", "second", "metric"]
    tested = table.assign(metric=table["source"]).merge(tests, "left", keys)["p_holm"]
    p = np.maximum(verdicts.p, np.nan_to_num(tested.to_numpy(np.float64)))
    leader = table["first"].where(gains.value > 0, table["second"])
    # Where only the exact test withholds the verdict, few rows differ, and twice as many should do.
    growth = np.where(verdicts.significant, 2, verdicts.growth)
    if (has_seeds := table["seeds"] > 1).any():
        # More seeds also bring more degrees of freedom, so twice as many may be enough.
        with_many = judge(replace(gains, units=np.inf)).growth
        growth = np.where(has_seeds, np.maximum(with_many, np.minimum(growth, 2)), growth)
    return table.assign(
        p=p,
        winner=leader.where(p < LEVEL, ""),
        tied=verdicts.tied,
        margin=verdicts.margin,
        least_gain=lower_bounds(gains),
    ).join(needed(table, np.where(p >= LEVEL, growth, np.nan), test.size.rows))


def _tests(predictions: PredictionSet, pairs: list[tuple[int, int]]) -> pd.DataFrame:
    """Run DeLong's test of ROC AUC and McNemar's of accuracy on each pair of models."""
    rows, task, results = predictions.test.counted, predictions.problem.task, []
    credit = {
        place: task.is_correct(rows, predictions.model(place, rows))
        for place, kind in enumerate(predictions.kinds)
        if pairs and not kind.lacks(task.standard["ACC"])
    }
    for first, second in pairs:
        ids = predictions.models.index[[first, second]]
        if task.has_threshold:
            p = delong(
                rows.labels, *(predictions.model(each, rows).scores for each in (first, second))
            )
            results.append((*ids, "DeLong", "AUC", p))
        if first in credit and second in credit:
            # Where classes tie a prediction is partly right, and the larger share counts as right.
            p = mcnemar(credit[first] > credit[second], credit[second] > credit[first])
            results.append((*ids, "McNemar", "ACC", p))
    table = pd.DataFrame(results, columns=["first", "second", "test", "metric", "p"])
    return table.assign(p_holm=holm(table["p"]))


def why_no_tests(test: Rows, has_seeds: bool) -> str:
    """Say why DeLong's and McNemar's tests do not hold on these rows, if they do not."""
    if has_seeds:
        return (
            "DeLong's and McNemar's tests compare two fitted models, and a method has one per "
            "seed. Rely on the intervals, which resample the seeds too."
        )
    if test.groups is not None:
        return (
            "DeLong's and McNemar's tests assume independent rows, and these come in groups. "
            "Rely on the intervals, which resample whole groups."
        )
    if test.counted.weights is not None:
        return (
            "DeLong's and McNemar's tests assume that all rows count alike, and these are "
            "weighted. Rely on the intervals, which resample rows with their weights."
        )
    if test.is_out_of_fold:
        return (
            "DeLong's and McNemar's tests assume one fitted model, and these predictions come from "
            "one per fold. Rely on the intervals, which allow for retraining."
        )
    return ""
