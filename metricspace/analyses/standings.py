"""A model's score on each metric, with its interval and its place among the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.model_map import has_few_models
from metricspace.analyses.placement import percentiles
from metricspace.analyses.populations import population
from metricspace.analyses.predictions import PredictionSet
from metricspace.analyses.scope import Scope
from metricspace.metrics.ranking import Floats
from metricspace.metrics.references import reference_score
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Size
from metricspace.metrics.scoring import TAKES_NO_WEIGHTS, score_rows
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model
from metricspace.space.population import oriented
from metricspace.space.scaling import scale
from metricspace.stats.bootstrap import describe_resampling, draw
from metricspace.wording import counted

BARS = 24
# The worst few are often far out, and would squeeze all the others into one bar.
WORST_SHARE = 0.05
MOST_FOLDS = 100


@dataclass(frozen=True)
class Spread:
    """A histogram of the other models' scores on one metric, from worse to better."""

    counts: list[int]
    worst: float  # in the metric's own units
    best: float
    has_worse: bool  # the first bar also holds models that are worse still
    place: float  # the model's own, from 0 at `worst` to 1 at `best`
    rank: int  # the model's own, where 1 is the best


@dataclass(frozen=True)
class Standings:
    # By metric id: score, validation, scaled, constant, percentile, undefined
    table: pd.DataFrame
    spreads: dict[str, Spread]
    scaling: str
    others: int  # 0 where the model is compared with the constant model only

    def with_intervals(self, intervals: "Intervals | None") -> pd.DataFrame:
        return self.table if intervals is None else self.table.join(intervals.table)

    @property
    def explanation(self) -> str:
        if self.scaling == "skill":
            return "Skill is 0 for the constant model, and 1 for a perfect one."
        if not self.others:
            return "There is no other model to compare this one with."
        zero = "the baseline" if self.table["constant"].notna().any() else "the mean model"
        others = counted(self.others, "other model")
        return f"Compared with {others}. Normalized scores are 0 for {zero} and 1 for the best."


@dataclass(frozen=True)
class Intervals:
    table: pd.DataFrame  # by metric id: low and high, and with folds, fold_low and fold_high
    folds: int
    explanation: str


def standings(scope: Scope, model: Model) -> Standings:
    """Place a model among the others from stored scores alone, so that it works for every model."""
    metrics, lone = scope.metrics, has_few_models(scope.data.problem)
    everyone = population(scope.data, metrics, also=[model.id])
    scaling = "skill" if lone else "normalized"
    scores = oriented(everyone.test, metrics)
    own = scores.loc[model.id]
    others = scores[everyone.members & (scores.index != model.id) & (not lone)]
    table = pd.DataFrame(
        {
            "score": everyone.test.loc[model.id],
            "validation": everyone.validation.loc[model.id],
            "scaled": scale(everyone, metrics, scaling, False).values.loc[model.id],
            "constant": {each.id: everyone.reference(each, "constant") for each in metrics},
            "percentile": percentiles(scope, everyone, [model.id]).iloc[0],
        },
        index=scores.columns,
    )
    table["undefined"] = [
        _why_undefined(model, each, own[each.id], everyone.size) for each in metrics
    ]
    spreads = {
        metric.id: _spread(others[metric.id].dropna().to_numpy(), own[metric.id], metric.sign)
        for metric in metrics
        if pd.notna(table.at[metric.id, "percentile"])
    }
    return Standings(table, spreads, scaling, len(others))


def rescored(placed: Standings, predictions: PredictionSet, metrics: Sequence[Metric]) -> Standings:
    """Score the threshold metrics at the model's own threshold.

    The other models were scored at another threshold, so these metrics lose their place among them.
    """
    changed = [metric for metric in metrics if needs_threshold(metric)]
    table, model, ids = (
        placed.table.copy(),
        predictions.model(0, predictions.test),
        [m.id for m in changed],
    )
    rules = model.rules if model.is_probability else predictions.problem.rules
    if changed:
        table.loc[ids, "score"] = score_rows(predictions.test, [model], changed)[0]
        table.loc[ids, "constant"] = [
            reference_score(metric, "constant", predictions.test.size, rules) for metric in changed
        ]
        table.loc[ids, ["validation", "scaled", "percentile"]] = np.nan
        table["undefined"] = table["undefined"].where(table["score"].isna(), "")
    spreads = {key: each for key, each in placed.spreads.items() if key not in ids}
    return replace(placed, table=table, spreads=spreads)


def needs_threshold(metric: Metric) -> bool:
    """Whether a metric, or any part of a blend, depends on the threshold."""
    return "threshold" in metric.needs or any(needs_threshold(part) for part, _ in metric.parts)


def intervals(predictions: PredictionSet, metrics: Sequence[Metric]) -> Intervals:
    """Compute one model's 95% intervals, and the range of its scores over the user's folds."""
    test, model = predictions.test, predictions.model(0, predictions.test)
    interval = draw(test, [model], metrics)[0].interval()
    table = pd.DataFrame({"low": interval.low, "high": interval.high}, [m.id for m in metrics])
    folds = 0 if test.folds is None else int(test.folds.max()) + 1
    if test.folds is None or folds > MOST_FOLDS:
        return Intervals(table, 0, describe_resampling(test))
    by_fold = [score_rows(test.take(test.folds == n), [model], metrics)[0] for n in range(folds)]
    table["fold_low"], table["fold_high"] = np.fmin.reduce(by_fold), np.fmax.reduce(by_fold)
    return Intervals(table, folds, describe_resampling(test))


def best_rival(data: ProblemData, model_id: str) -> tuple[str, str] | None:
    """Find the best other model, and say what makes it the best."""
    standard = data.problem.task.standard
    everyone = population(data, standard.select(["SAR", "AUC"]))
    rivals = everyone.members & (everyone.models.index != model_id)
    for split in ("validation", "test"):
        for metric, scores in getattr(everyone, split)[rivals].items():
            if scores.notna().any():
                return scores.idxmax(), f"the highest {split} {standard[str(metric)].in_sentence}"
    return None


def _why_undefined(model: Model, metric: Metric, score: float, size: Size) -> str:
    if not np.isnan(score):
        return ""
    if model.origin == "import":
        return "the imported table has no value"
    if size.is_weighted and not metric.takes_weights:
        return TAKES_NO_WEIGHTS
    causes = (
        model.undefined.get(each.source or each.id)
        for each in (metric, *(p for p, _ in metric.parts))
    )
    return next(filter(None, causes), "it cannot be computed from what is stored for this model")


def _spread(others: Floats, own: float, sign: int) -> Spread:
    worst = float(np.quantile(others, WORST_SHARE, method="lower"))
    best = max(others.max(), own)
    if worst == best:
        worst = min(others.min(), own)
    places = np.interp(np.append(own, others), [worst, best], [0, 1])
    counts = np.histogram(places[1:], BARS, (0, 1))[0]
    rank = 1 + int(np.count_nonzero(others > own))
    has_worse = bool(min(others.min(), own) < worst)
    return Spread(counts.tolist(), sign * worst, sign * best, has_worse, float(places[0]), rank)
