"""If I select by one metric, what do I lose on each of the others?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from metricspace.analyses.folds import OPTIMISTIC, ScoredFolds
from metricspace.analyses.parameters import Names, Parameters
from metricspace.analyses.regret.shipped import folds_as_shipped
from metricspace.analyses.result import WIDTH, Result, describe, with_names
from metricspace.analyses.samples import Basis
from metricspace.analyses.sampling_error import (
    UNTESTED,
    against_best,
    over_problems,
    sampling_error,
)
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure
from metricspace.plots.regrets import regret_heatmap
from metricspace.space.regret import best_to_select_by, regret
from metricspace.space.trials import Trial, best_per_metric
from metricspace.stats.draws import Draws
from metricspace.wording import listed, listing, number, significant

SAME_REGRET = 1e-9


class MatrixParams(Parameters):
    cared_for: Names = ()
    """The metrics that the advice is for. The default is all that are selected."""


@dataclass(kw_only=True, eq=False, repr=False)
class MatrixResult(Result):
    matrix: pd.DataFrame  # the metric that selects × the metric that judges
    advice: pd.DataFrame  # by selecting metric, the best first: mean, worst and worst_on
    metrics: dict[str, Metric]
    basis: Basis

    def figure(self, width: int = WIDTH) -> Figure:
        return regret_heatmap(self.matrix, self.metrics)

    def _for_reading(self) -> pd.DataFrame:
        named = with_names(self.matrix.reset_index(names="metric"), self.metrics)
        return named.rename(columns={"metric": "Select by"})


def run(scope: Scope, params: MatrixParams) -> MatrixResult:
    """Measure what selecting a model by one metric loses on each of the others."""
    folds, metrics = folds_as_shipped(scope), scope.legend
    trials = folds.trials(scope.metrics, scope.selection)
    matrix = regret(trials)
    judges = require_among(matrix, params.cared_for, scope)
    advice = best_to_select_by(matrix, judges)
    if advice.empty:
        raise UnavailableError("No metric selects a model that has a score on all of these.")
    target = _names(judges, metrics) if params.cared_for or len(judges) < 3 else ""
    target = target or f"all {len(judges)} metrics"
    sentences = [
        _advise(scope, folds, trials, advice["mean"], judges, target),
        *_excluded(trials, advice.index, metrics, folds.basis.models),
    ]
    if OPTIMISTIC in folds.basis.notes:
        sentences.append(
            "The models were selected and reported on the same scores, which is optimistic."
        )
    return MatrixResult(
        title="Regret: the normalized test score that is lost by selecting with each metric",
        summary=" ".join(sentences),
        table=matrix.reset_index(names="Select by"),
        rests_on=describe(scope, folds.basis.models),
        notices=list(folds.basis.notes),
        matrix=matrix,
        advice=advice,
        metrics=metrics,
        basis=folds.basis,
    )


def require_among(matrix: pd.DataFrame, ids: Sequence[str], scope: Scope) -> list[str]:
    """Check that these metrics are columns of the matrix. None named means all."""
    if absent := [key for key in ids if key not in matrix]:
        names = [scope.registry[m].in_sentence if m in scope.registry else m for m in absent]
        raise UnavailableError(f"Not among the selected metrics: {listing(names)}.", "metric")
    return list(ids or matrix.columns)


def _advise(
    scope: Scope,
    folds: ScoredFolds,
    trials: Sequence[Trial],
    means: pd.Series,
    judges: list[str],
    target: str,
) -> str:
    """Name the metric with the least regret, and advise it only if some other is shown worse."""
    metrics, least = scope.legend, number(means.iloc[0])
    tied = list(means.index[means - means.iloc[0] < SAME_REGRET])
    best = _names(tied[:3], metrics, "or")
    excess, beats_chance = _excess(scope, folds, trials, means, judges)
    if not beats_chance:
        return (
            "No selected model ranks the rows significantly better than chance, so these models "
            "cannot show which metric to use."
        )
    if len(means) == 1:
        return f"Only {best} can select a model here. Its regret on {target} is {least}."
    if len(tied) == len(means):
        return f"The metrics tie: each has a regret of {least} on {target}."
    lowest = f"Selecting by {best} has the lowest regret on {target} ({least})"
    if excess is None:
        return f"{lowest}, but {UNTESTED}."
    if not excess["significant"].any():
        return (
            f"{lowest}, but not significantly. Selecting by "
            f"{metrics[excess['high'].idxmax()].in_sentence} could lose up to "
            f"{significant(excess['high'].max())} more."
        )
    worse = list(excess.index[excess["significant"]])[::-1]
    names = listed([metrics[key].in_sentence for key in worse], 3, str)
    advice = (
        f"To do well on {target}, select by {best} (regret {least}). Selecting by {names} loses "
        "significantly more"
    )
    others = excess["high"].drop([*worse, *tied])
    if others.empty:
        return f"{advice}."
    return f"{advice}, and the others could lose up to {significant(others.max())} more."


def _excess(
    scope: Scope, folds: ScoredFolds, trials: Sequence[Trial], means: pd.Series, judges: list[str]
) -> tuple[pd.DataFrame | None, bool]:
    """Compare each metric's mean regret with the least. Also: whether any model beats chance."""
    if len(scope.problems) > 1:
        own = (
            regret([candidates]).reindex(index=means.index, columns=judges) for candidates in trials
        )
        return over_problems(pd.DataFrame([each.mean(axis=1) for each in own])), True
    ids = pd.Index(scope.legend)
    choices = [best_per_metric(candidates.validation.reindex(columns=ids)) for candidates in trials]
    if (error := sampling_error(scope, folds, choices)) is None:
        return None, True
    chosen = error.draws[ids.get_indexer(means.index)]
    scores = Draws.stack([chosen[:, each] for each in ids.get_indexer(judges)]).mean()
    losses = replace(scores * -1, value=means.to_numpy())
    return against_best(losses).set_axis(means.index), error.beats_chance


def _excluded(
    trials: Sequence[Trial], ranked: pd.Index, metrics: Mapping[str, Metric], models: int
) -> Iterator[str]:
    """Say which metrics could not select a model, and which models could not be selected."""
    # A problem's folds share their candidates.
    by_problem = {
        candidates.problem: candidates.validation.isna() for candidates in trials
    }.values()
    lacking = pd.concat([each.sum() for each in by_problem]).groupby(level=0, sort=False).sum()
    absent = [metric for metric in metrics if metric not in ranked]
    unscored = [metric for metric in absent if lacking.get(metric) == models]
    idle = [metric for metric in absent if metric not in lacking]
    causes = {
        "undefined, or the same for every model": idle,
        "no model has a validation score": unscored,
        "the selected model lacks a test score": [m for m in absent if m not in idle + unscored],
    }
    for cause, own in causes.items():
        if own:
            yield f"Excluded: {_names(own, metrics)} ({cause})."
    partly = lacking[(lacking > 0) & lacking.index.isin(ranked)]
    for count, own in partly.groupby(partly):
        on = "any metric" if len(own) == len(ranked) else _names(list(own.index), metrics)
        yield f"{count:,} of the {models:,} models cannot be selected by {on}."


def _names(ids: Sequence[str], metrics: Mapping[str, Metric], joined_by: str = "and") -> str:
    *others, last = (metrics[key].in_sentence for key in ids)
    return f"{', '.join(others)} {joined_by} {last}" if others else last
