"""Is one model really better than another?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from metricspace.analyses.memo import per_problem
from metricspace.analyses.populations import population
from metricspace.analyses.predictions import PredictionSet
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import why_undefined
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import problem_of
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import LEVEL, ROUNDING, Draws
from metricspace.stats.significance import delong, holm, mcnemar
from metricspace.stats.verdicts import judge, lower_bounds

MOST_MODELS = 8


@dataclass(frozen=True)
class Comparison:
    models: pd.DataFrame  # by id, in the order given: name, learner
    scores: pd.DataFrame  # models × metrics
    # A row a pair and metric: first, second, metric, source (its standard id), higher_is_better,
    # difference (raw, first minus second), low and high (its own interval), reason (for a NaN), and
    #   p, winner      corrected for all the rows; an id, or "" if the data cannot tell
    #   tied, margin   whether it is 0 in every resample; how far from it the truth may lie
    #   rows_needed    to show a true difference of this size, where there is no winner
    #   least_gain     the one-sided 95% bound on how much better the first is
    differences: pd.DataFrame
    tests: pd.DataFrame  # first, second, test, metric, p, p_holm; empty if they are withheld
    notices: list[str]


def compare(
    found: PredictionSet,
    metrics: Sequence[Metric],
    progress: Callable[[float], None] = lambda part: None,
) -> Comparison:
    """Compare every pair of the models on the test rows: paired 95% intervals, and one verdict."""
    ids, test = list(found.models.index), found.test
    if not 2 <= len(ids) <= MOST_MODELS:
        raise InputError(f"Choose 2 to {MOST_MODELS} models to compare, not {len(ids)}.")
    draws = draw(test, found.each(test), metrics, on_model=lambda done: progress(done / len(ids)))
    pairs = list(combinations(range(len(ids)), 2))
    notices = [
        f"“{name}”: {kind.notice}"
        for name, kind in zip(found.models["name"], found.kinds, strict=True)
        if kind.notice
    ]
    tests = _tests(found, [] if why_no_tests(test) else pairs)
    gaps = [_difference(found, draws, *pair) for pair in pairs]
    differences = pd.concat(
        [_tabulated(found, metrics, pair, gap) for pair, gap in zip(pairs, gaps, strict=True)],
        ignore_index=True,
    )
    return Comparison(
        told_apart(found.models),
        pd.DataFrame(draws.value, ids, [metric.id for metric in metrics], copy=True),
        _with_verdicts(differences, tests, Draws.concatenate(gaps), test),
        tests,
        [*notices, *found.problem.warnings],
    )


def told_apart(models: pd.DataFrame) -> pd.DataFrame:
    """Keep the models' names and learners. A name that two of them share gains each one's id."""
    names = models["name"]
    unique = names.mask(names.duplicated(keep=False), names + " (" + models.index + ")")
    return models.assign(name=unique)[["name", "learner"]]


def to_compare(data: ProblemData, picked: Sequence[str]) -> tuple[str, ...]:
    """Keep the picked models of this problem, and make them up to two from its default pair."""
    own = tuple(model_id for model_id in picked if problem_of(model_id) == data.problem.id)
    return own if len(own) >= 2 else tuple(dict.fromkeys([*own, *default_pair(data)]))[:2]


def is_picked_on_test(data: ProblemData, picked: Sequence[str]) -> bool:
    """Whether `to_compare` adds a model that has no validation score to be picked by."""
    added = [model_id for model_id in to_compare(data, picked) if model_id not in picked]
    everyone = population(data, data.problem.task.standard.select(["AUC"]))
    unvalidated = everyone.validation["AUC"].isna() & everyone.members
    return bool(everyone.members.sum() > 2 and unvalidated[added].any())


@per_problem
def default_pair(data: ProblemData) -> tuple[str, ...]:
    """The newest upload to a study against its best model by AUC, or else the best two models."""
    data.require_rows()
    everyone = population(data, data.problem.task.standard.select(["AUC"]))
    merit = everyone.validation["AUC"].fillna(everyone.test["AUC"])
    models = everyone.models.assign(merit=merit).query("has_predictions")
    best = models[models["member"]].sort_values("merit", ascending=False, kind="stable")
    newest = models.query("origin == 'upload' and not member").index[-1:]
    # Two models of one learner are often all but the same.
    chosen = dict.fromkeys([*newest, *best.drop_duplicates("learner").index, *best.index])
    if len(chosen) < 2:
        raise UnavailableError(
            f"A comparison needs two models, and “{data.problem.name}” has {len(chosen)}.",
            needs="models",
        )
    return tuple(chosen)[:2]


def _difference(found: PredictionSet, draws: Draws, first: int, second: int) -> Draws:
    """Subtract two models' draws. Copies of one model cannot differ on unseen rows either."""
    gap = draws[first] - draws[second]
    if np.nan_to_num(gap.spread).any():
        return gap
    one, other = (found.model(each, found.test).scores for each in (first, second))
    # Two sets of predicted labels can agree on every row by chance. Two sets of scores cannot.
    is_copy = np.allclose(one, other, ROUNDING, 0) and len(np.unique(one)) > 2
    return replace(gap, step=0) if is_copy else gap


def _tabulated(
    found: PredictionSet, metrics: Sequence[Metric], pair: tuple[int, int], gap: Draws
) -> pd.DataFrame:
    interval, kinds = gap.interval(), [found.kinds[each] for each in pair]

    def reason(metric: Metric, value: float, low: float) -> str:
        if np.isnan(value):
            return why_undefined(metric, found.test, max(kinds, key=lambda k: k.lacks(metric)))
        return "undefined in too many resamples for an interval" if np.isnan(low) else ""

    return pd.DataFrame(
        {
            "first": found.models.index[pair[0]],
            "second": found.models.index[pair[1]],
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
    needed = test.size.rows * np.where(verdicts.significant, 2, verdicts.growth)
    return table.assign(
        p=p,
        winner=leader.where(p < LEVEL, ""),
        tied=verdicts.tied,
        margin=verdicts.margin,
        rows_needed=np.where((p >= LEVEL) & np.isfinite(needed), np.ceil(needed), np.nan),
        least_gain=lower_bounds(gains),
    )


def _tests(found: PredictionSet, pairs: list[tuple[int, int]]) -> pd.DataFrame:
    rows, task, results = found.test.counted, found.problem.task, []
    credit = {
        place: task.is_correct(rows, found.model(place, rows))
        for place, kind in enumerate(found.kinds)
        if pairs and not kind.lacks(task.standard["ACC"])
    }
    for first, second in pairs:
        ids = found.models.index[[first, second]]
        if task.has_threshold:
            p = delong(rows.labels, *(found.model(each, rows).scores for each in (first, second)))
            results.append((*ids, "DeLong", "AUC", p))
        if first in credit and second in credit:
            # Where classes tie a prediction is partly right, and the larger share counts as right.
            p = mcnemar(credit[first] > credit[second], credit[second] > credit[first])
            results.append((*ids, "McNemar", "ACC", p))
    table = pd.DataFrame(results, columns=["first", "second", "test", "metric", "p"])
    return table.assign(p_holm=holm(table["p"]))


def why_no_tests(test: Rows) -> str:
    """Say why DeLong's and McNemar's tests do not hold on these rows, if they do not."""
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
