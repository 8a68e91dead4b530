"""A model's score on each metric, how sure that score is, and where it falls among the others."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.catalog.records import Model, problem_of
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.exploring.model_map import is_lone
from metricspace.explorer.lineups import line_up
from metricspace.explorer.populations import population
from metricspace.explorer.selection import Selection, selected_metrics
from metricspace.metrics.intervals import bootstrap
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import Reading, score_rows
from metricspace.space.population import oriented
from metricspace.space.scaling import scale
from metricspace.wording import counted

BARS = 24
# The worst few are often far out, and would squeeze all the others into one bar.
WORST_SHARE = 0.05
MOST_FOLDS = 100
FEW_GROUPS = 20


@dataclass(frozen=True)
class Spread:
    """The other models on one metric, from worse to better."""

    counts: list[int]
    worst: float  # raw
    best: float
    has_worse: bool  # the first bar also holds models that are worse still
    place: float  # the model's own, from 0 at `worst` to 1 at `best`


@dataclass(frozen=True)
class Standings:
    # By metric id: score, validation, scaled, constant, beaten (the share of the others), undefined
    table: pd.DataFrame
    spreads: dict[str, Spread]
    scaling: str
    others: int  # 0 where the model is compared with the constant model only

    def with_intervals(self, sure: "Sureness | None") -> pd.DataFrame:
        return self.table if sure is None else self.table.join(sure.table)

    @property
    def explanation(self) -> str:
        if self.scaling == "skill":
            return (
                "With fewer than ten models on this problem, this one is compared with the "
                "constant model: a skill of 0 is that model's, and 1 is a perfect one's."
            )
        if not self.others:
            return "There is no other model to compare this one with."
        zero = "the baseline" if self.table["constant"].notna().any() else "the mean model"
        return (
            f"Among {counted(self.others, 'other model')} of this problem. Normalized, {zero} has "
            "0 and the best has 1, however small the raw difference between them."
        )


@dataclass(frozen=True)
class Sureness:
    table: pd.DataFrame  # by metric id: low and high, and with folds, fold_low and fold_high
    folds: int
    groups: int

    @property
    def explanation(self) -> str:
        if not self.groups:
            return "The intervals come from resampling the test rows."
        few = " With so few groups, they are too narrow." if self.groups < FEW_GROUPS else ""
        return f"The intervals come from resampling {counted(self.groups, 'whole group')}.{few}"


@cached
def standings(explorer: Explorer, model_id: str, metric_ids: tuple[str, ...] = ()) -> Standings:
    """From stored scores alone, so it is quick and works for every model."""
    model = explorer.catalog.model(model_id)
    problem = explorer.catalog.problem(model.problem)
    metrics = selected_metrics(explorer, Selection(problem.id, metrics=metric_ids))
    everyone = population(explorer, problem, metrics, also=[model_id])
    lone = is_lone(problem)
    scaling = "skill" if lone else "normalized"

    scores = oriented(everyone.test, metrics)
    own = scores.loc[model_id]
    others = scores[everyone.members & (scores.index != model_id) & (not lone)]
    table = pd.DataFrame(
        {
            "score": everyone.test.loc[model_id],
            "validation": everyone.validation.loc[model_id],
            "scaled": scale(everyone, metrics, scaling, False).values.loc[model_id],
            "constant": {each.id: everyone.reference(each, "constant") for each in metrics},
            "beaten": ((others < own).sum() / others.count()).where(own.notna()),
        },
        index=scores.columns,
    )
    table["undefined"] = [_why_undefined(model, each, own[each.id]) for each in metrics]
    spreads = {
        metric.id: _spread(others[metric.id].dropna().to_numpy(), own[metric.id], metric.sign)
        for metric in metrics
        if pd.notna(table.at[metric.id, "beaten"])
    }
    return Standings(table, spreads, scaling, len(others))


@cached
def sureness(explorer: Explorer, model_id: str, metric_ids: tuple[str, ...] = ()) -> Sureness:
    """95% intervals, and the range over the file's folds. It needs predictions and labels."""
    lineup = line_up(explorer, [model_id])
    metrics = selected_metrics(explorer, Selection(lineup.problem.id, metrics=metric_ids))
    test = lineup.test
    found = bootstrap(test.labels, test.scores, metrics, lineup.rules[0], groups=test.groups)
    interval = found.interval()
    table = pd.DataFrame({"low": interval.low, "high": interval.high}, [m.id for m in metrics])

    folds = lineup.test_rows.groupby("fold").indices if "fold" in lineup.test_rows else {}
    if not 1 < len(folds) <= MOST_FOLDS:
        folds = {}
    if folds:
        reading = Reading(test.scores[0], lineup.rules[0], lineup.is_probability[0])
        by_fold = [score_rows(test.labels, [reading], rows, metrics)[0] for rows in folds.values()]
        table["fold_low"], table["fold_high"] = np.fmin.reduce(by_fold), np.fmax.reduce(by_fold)
    return Sureness(table, len(folds), 0 if test.groups is None else int(test.groups.max()) + 1)


@cached
def best_rival(explorer: Explorer, model_id: str) -> tuple[str, str] | None:
    """The id of the best other model of the same problem, and what makes it the best."""
    problem = explorer.catalog.problem(problem_of(model_id))
    everyone = population(explorer, problem, explorer.registry.select(["SAR", "AUC"]))
    rivals = everyone.members & (everyone.models.index != model_id)
    for split in ("validation", "test"):
        for metric, scores in getattr(everyone, split)[rivals].items():
            if scores.notna().any():
                return scores.idxmax(), f"the highest {metric} on {split} rows"
    return None


def _why_undefined(model: Model, metric: Metric, score: float) -> str:
    if not np.isnan(score):
        return ""
    if model.origin == "import":
        return "the imported table has no value"
    causes = (model.undefined.get(each.id) for each in (metric, *(p for p, _ in metric.parts)))
    return next(filter(None, causes), "it cannot be computed from what is stored for this model")


def _spread(others: Floats, own: float, sign: int) -> Spread:
    worst = float(np.quantile(others, WORST_SHARE, method="lower"))
    best = max(others.max(), own)
    if worst == best:
        worst = min(others.min(), own)
    places = np.interp(np.append(own, others), [worst, best], [0, 1])
    counts = np.histogram(places[1:], BARS, (0, 1))[0]
    has_worse = bool(min(others.min(), own) < worst)
    return Spread(counts.tolist(), sign * worst, sign * best, has_worse, float(places[0]))
