"""Is one model really better than another?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from metricspace.analyses.memo import per_problem
from metricspace.analyses.populations import population
from metricspace.analyses.predictions import PredictionSet
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.multiclass.calls import Calls
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import problem_of
from metricspace.stats.intervals import RESAMPLES, Bootstrap, bootstrap
from metricspace.stats.objective import Progress
from metricspace.stats.significance import delong, holm, mcnemar
from metricspace.stats.small_classes import allow_for_small_classes
from metricspace.stats.verdicts import LEVEL, judge, lower_bounds, paired

MOST_MODELS = 8
FEW = 50  # groups, or rows of a class
FEW_OF_MANY = 10  # rows of one of many classes


@dataclass(frozen=True)
class Comparison:
    models: pd.DataFrame  # by id, in the order given: name, learner
    scores: pd.DataFrame  # models × metrics
    # A row a pair and metric: first, second, metric, source (its standard id), higher_is_better,
    # difference (raw, first minus second), low and high (its own interval), reason (for a NaN), and
    #   p, winner      corrected for all the rows; an id, or "" if the data cannot tell
    #   tied, reach    whether it is 0 in every resample; how far from it the truth may lie
    #   rows_needed    to show a true difference of this size, where there is no winner
    #   least_gain     the one-sided 95% bound on how much better the first is
    differences: pd.DataFrame
    tests: pd.DataFrame  # first, second, test, metric, p, p_holm; empty if they are withheld
    notices: list[str]


def compare(
    found: PredictionSet,
    metrics: Sequence[Metric],
    resamples: int = RESAMPLES,
    progress: Progress = lambda part: None,
) -> Comparison:
    """Compare every pair of the models on the test rows: paired 95% intervals, and one verdict."""
    ids, test = list(found.models.index), found.test
    if not 2 <= len(ids) <= MOST_MODELS:
        raise InputError(f"Choose 2 to {MOST_MODELS} models to compare, not {len(ids)}.")
    resampled = bootstrap(
        test, found.on(test), metrics, found.problem.rules, resamples=resamples, progress=progress
    )
    resampled = allow_for_small_classes(resampled, test)
    pairs = list(combinations(range(len(ids)), 2))
    notices = [
        f"“{name}”: {notice}"
        for name, own in zip(found.models["name"], resampled.scored.notices, strict=True)
        for notice in own
    ]
    tests = _tests(found, [] if why_no_tests(test) else pairs)
    differences = pd.concat(
        [_differences(resampled, ids, *pair) for pair in pairs], ignore_index=True
    )
    return Comparison(
        told_apart(found.models),
        pd.DataFrame(resampled.scored.values, ids, [metric.id for metric in metrics]),
        _with_verdicts(differences, tests, [paired(resampled, *pair) for pair in pairs], test),
        tests,
        [*notices, *few_rows(test), *found.problem.warnings],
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


def _differences(found: Bootstrap, ids: Sequence[str], first: int, second: int) -> pd.DataFrame:
    gap, scored = found.difference(first, second), found.scored
    undefined = scored.undefined[second] | scored.undefined[first]
    unstable = "undefined in too many resamples for an interval"
    return pd.DataFrame(
        {
            "first": ids[first],
            "second": ids[second],
            "metric": [metric.id for metric in found.metrics],
            "source": [metric.source or metric.id for metric in found.metrics],
            "higher_is_better": [metric.higher_is_better for metric in found.metrics],
            "difference": gap.value,
            "low": gap.low,
            "high": gap.high,
            "reason": [
                undefined.get(metric.id, unstable if np.isnan(low) else "")
                for metric, low in zip(found.metrics, gap.low, strict=True)
            ],
        }
    )


def _with_verdicts(
    table: pd.DataFrame, tests: pd.DataFrame, gaps: Sequence[tuple[Floats, Floats]], test: Rows
) -> pd.DataFrame:
    """Judge all the differences together. No winner is named against its interval or its test."""
    signs = np.where(table["higher_is_better"], 1, -1)
    gains, draws = (signs * np.hstack(part) for part in zip(*gaps, strict=True))
    verdicts = judge(gains, draws, test.minority_units)

    keys = ["first", "second", "metric"]
    tested = table.assign(metric=table["source"]).merge(tests, "left", keys)["p_holm"]
    spans_zero = (table["low"] <= 0) & (table["high"] >= 0)
    p = np.maximum(verdicts.p, np.fmax(tested.to_numpy(np.float64), LEVEL * spans_zero))
    leader = table["first"].where(gains > 0, table["second"])
    # Where only the exact test withholds the verdict, few rows differ, and twice as many should do.
    needed = test.size.rows * np.where(verdicts.shown, 2, verdicts.growth)
    return table.assign(
        p=p,
        winner=leader.where(p < LEVEL, ""),
        tied=verdicts.tied,
        reach=verdicts.reach,
        rows_needed=np.where((p >= LEVEL) & np.isfinite(needed), np.ceil(needed), np.nan),
        least_gain=lower_bounds(gains, draws, test.minority_units),
    )


def _tests(found: PredictionSet, pairs: list[tuple[int, int]]) -> pd.DataFrame:
    rows, scores = found.test.counted, found.on(found.test.counted)
    credit = {
        model: Calls.of(own).credit(rows.targets)
        if rows.classes
        else (own.astype(np.float64) >= rules.cut) == rows.labels
        for model, (own, rules) in enumerate(zip(scores, found.rules, strict=True))
        if rows.classes or found.is_probability[model] or rules.threshold is not None
    }
    results = []
    for first, second in pairs:
        ids = found.models.index[[first, second]]
        if not rows.classes:
            p = delong(rows.labels, scores[first], scores[second])
            results.append((*ids, "DeLong", "AUC", p))
        if first in credit and second in credit:
            # A call that classes share is partly right, and the larger share counts as right.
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
    return ""


def few_rows(test: Rows) -> list[str]:
    """Warn where one class is too rare for the bootstrap."""
    unit, rare = "rows" if test.groups is None else "groups", test.minority_units
    if rare >= FEW:
        return _small_classes(test)
    holds = "is in" if test.weights is None else "has, with these weights, the precision of"
    which = "The commonest class, or the rest together," if test.classes else "One class"
    return [f"{which} {holds} only {rare} of the {unit}, so the intervals are likely too narrow."]


def _small_classes(test: Rows) -> list[str]:
    small = sum(0 < rows < FEW_OF_MANY for rows in test.size.class_rows)
    notice = (
        f"With under {FEW_OF_MANY} test rows in {small:,} of the classes, the intervals of means "
        "over the classes are rough."
    )
    return [notice] if small else []
