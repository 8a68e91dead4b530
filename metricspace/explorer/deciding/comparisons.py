"""Is one model really better than another?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from string import ascii_uppercase

import numpy as np
import pandas as pd

from metricspace.catalog.records import Model, problem_of
from metricspace.errors import InputError, UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.lineups import Lineup, Rows, line_up
from metricspace.explorer.populations import population
from metricspace.explorer.studying.retraining import departure
from metricspace.metrics.intervals import Bootstrap, bootstrap
from metricspace.metrics.significance import delong, holm, mcnemar
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.wording import listing

MOST_MODELS = 8
FEW = 50  # groups, or rows of a class


@dataclass(frozen=True)
class Comparison:
    models: pd.DataFrame  # by id, in the order given: letter, name, learner
    scores: pd.DataFrame  # models × metrics
    # A row a pair and metric: first, second, metric, higher_is_better, difference (raw, first
    # minus second), low, high, winner (an id, or "" if the data cannot tell), reason (for a NaN).
    differences: pd.DataFrame
    tests: pd.DataFrame  # first, second, test, metric, p, p_holm; empty where rows have groups
    rows: int
    positives: int
    groups: int  # 0 without
    notices: list[str]


@cached
def compare(
    explorer: Explorer, model_ids: tuple[str, ...], metric_ids: tuple[str, ...] = TEN
) -> Comparison:
    """Every pair of the models on the test rows, with paired 95% intervals."""
    metrics = explorer.registry.select(metric_ids)
    lineup = compared_lineup(explorer, model_ids)
    test = lineup.test
    found = bootstrap(test.labels, test.scores, metrics, lineup.problem.rules, groups=test.groups)
    pairs = list(combinations(range(len(model_ids)), 2))
    return Comparison(
        lettered(lineup.models),
        pd.DataFrame(found.scored.values, list(model_ids), [metric.id for metric in metrics]),
        pd.concat([_differences(found, model_ids, *pair) for pair in pairs], ignore_index=True),
        _tests(lineup, pairs if test.groups is None else []),
        len(test.labels),
        int(test.labels.sum()),
        0 if test.groups is None else int(test.groups.max()) + 1,
        [*_model_notices(lineup, found), *_few_rows(test), *lineup.problem.warnings],
    )


def compared_lineup(explorer: Explorer, model_ids: tuple[str, ...]) -> Lineup:
    if not 2 <= len(model_ids) <= MOST_MODELS:
        raise InputError(f"Choose 2 to {MOST_MODELS} models to compare, not {len(model_ids)}.")
    return line_up(explorer, model_ids)


def lettered(models: Sequence[Model]) -> pd.DataFrame:
    """Names are long and need not be unique, so a comparison calls its models A, B, C."""
    described = [(ascii_uppercase[i], model.name, model.learner) for i, model in enumerate(models)]
    return pd.DataFrame(described, [model.id for model in models], ["letter", "name", "learner"])


def verdict(comparison: Comparison, rival: str) -> str:
    """Where A wins, where the rival wins, and where the data cannot tell."""
    models, first = comparison.models, comparison.models.index[0]
    pair = comparison.differences.query("first == @first and second == @rival").dropna(subset="low")
    a, b = (f"{models.at[key, 'letter']}, “{models.at[key, 'name']}”," for key in (first, rival))
    if rival != models.index[1]:  # the verdict on B has named it
        a = "A"
    wins, losses, undecided = (
        listing(pair.loc[pair["winner"] == winner, "metric"].tolist())
        for winner in (first, rival, "")
    )
    if not wins and not losses:
        return f"The data cannot tell {a} from {b} on any of these metrics."
    rest = f"; on {undecided} the data cannot tell" if undecided else ""
    if wins and losses:
        return f"{a} wins on {wins}; {b} on {losses}{rest}."
    return f"{a} beats {b} on {wins}{rest}." if wins else f"{b} beats {a} on {losses}{rest}."


def basis(comparison: Comparison) -> str:
    """What the comparison rests on, and what it leaves out."""
    groups = (
        f", in {comparison.groups:,} groups that are resampled whole" if comparison.groups else ""
    )
    undefined = comparison.differences.query("reason != ''").groupby("reason")["metric"].unique()
    return " ".join(
        [
            f"{len(comparison.models)} models on {comparison.rows:,} test rows, "
            f"{comparison.positives:,} of them positive{groups}.",
            *(f"{listing(list(metrics))}: {reason}." for reason, metrics in undefined.items()),
            *comparison.notices,
        ]
    )


def to_compare(explorer: Explorer, problem_id: str, picked: Sequence[str]) -> tuple[str, ...]:
    """The picked models of this problem, made up to two from its default pair."""
    problem_id = explorer.catalog.problem(problem_id).id
    own = tuple(model_id for model_id in picked if problem_of(model_id) == problem_id)
    if len(own) >= 2:
        return own
    return tuple(dict.fromkeys([*own, *default_pair(explorer, problem_id)]))[:2]


@cached
def default_pair(explorer: Explorer, problem_id: str) -> tuple[str, ...]:
    """The newest upload to a study against its best model by AUC, or else the best two models."""
    problem = explorer.catalog.problem(problem_id)
    if problem.origin == "table":
        explorer.rows(problem.id)  # says what a score table lacks
    everyone = population(explorer, problem, [STANDARD["AUC"]])
    merit = everyone.validation["AUC"].fillna(everyone.test["AUC"])
    models = everyone.models.assign(merit=merit).query("has_predictions")
    best = models[models["member"]].sort_values("merit", ascending=False, kind="stable")
    newest = models.query("origin == 'upload' and not member").index[-1:]
    # Two models of one learner are often all but the same.
    chosen = dict.fromkeys([*newest, *best.drop_duplicates("learner").index, *best.index])
    if len(chosen) < 2:
        raise UnavailableError(
            f"A comparison needs two models, and “{problem.name}” has {len(chosen)}. Add another "
            "on the Upload page."
        )
    return tuple(chosen)[:2]


def _differences(found: Bootstrap, ids: tuple[str, ...], first: int, second: int) -> pd.DataFrame:
    gap, scored = found.difference(first, second), found.scored
    higher_is_better = np.array([metric.higher_is_better for metric in found.metrics])
    decided = (gap.low > 0) | (gap.high < 0)
    leader = np.where((gap.low > 0) == higher_is_better, ids[first], ids[second])
    undefined = scored.undefined[second] | scored.undefined[first]
    unstable = "undefined in too many resamples for an interval"
    return pd.DataFrame(
        {
            "first": ids[first],
            "second": ids[second],
            "metric": [metric.id for metric in found.metrics],
            "higher_is_better": higher_is_better,
            "difference": gap.value,
            "low": gap.low,
            "high": gap.high,
            "winner": np.where(decided, leader, ""),
            "reason": [
                undefined.get(metric.id, unstable if np.isnan(low) else "")
                for metric, low in zip(found.metrics, gap.low, strict=True)
            ],
        }
    )


def _tests(lineup: Lineup, pairs: list[tuple[int, int]]) -> pd.DataFrame:
    labels, scores = lineup.test.labels, lineup.test.scores
    right = {
        model: (scores[model].astype(np.float64) >= rules.cut) == labels
        for model, rules in enumerate(lineup.rules)
        if lineup.is_probability[model] or rules.threshold is not None
    }
    results = []
    for first, second in pairs:
        ids = lineup.models[first].id, lineup.models[second].id
        results.append((*ids, "DeLong", "AUC", delong(labels, scores[first], scores[second])))
        if first in right and second in right:
            results.append((*ids, "McNemar", "ACC", mcnemar(right[first], right[second])))
    table = pd.DataFrame(results, columns=["first", "second", "test", "metric", "p"])
    return table.assign(p_holm=holm(table["p"]))


def _model_notices(lineup: Lineup, found: Bootstrap) -> list[str]:
    notices = []
    ids = [metric.id for metric in found.metrics]
    for model, own, values in zip(
        lineup.models, found.scored.notices, found.scored.values, strict=True
    ):
        notices += [f"“{model.name}”: {notice}" for notice in own]
        if model.origin == "study" and (
            gap := departure(model, dict(zip(ids, values, strict=True)))
        ):
            notices.append(f"“{model.name}” was retrained, and {gap}.")
    return notices


def _few_rows(test: Rows) -> list[str]:
    if test.groups is None:
        unit, rare = "rows", min(test.labels.sum(), (~test.labels).sum())
    else:
        classes = (test.groups[rows] for rows in (test.labels, ~test.labels))
        unit, rare = "groups", min(len(np.unique(groups)) for groups in classes)
    if rare >= FEW:
        return []
    return [f"One class is in only {rare} of the {unit}, so the intervals are likely too narrow."]
