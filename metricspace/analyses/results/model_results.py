"""Results about a problem's models: their map, their curves, and their learners' ranking."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metricspace.analyses.curves import against_rest, find_class, models_to_draw
from metricspace.analyses.learners import first_lead, learner_table
from metricspace.analyses.luck import UNTESTED
from metricspace.analyses.model_map import ModelMap, model_map
from metricspace.analyses.populations import is_study_ensemble
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.rounds import OPTIMISTIC
from metricspace.analyses.scope import Scope
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.curves import Summary
from metricspace.metrics.ranking import Rules
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.plots.base import Figure, PlotlyFigure, metric_names
from metricspace.plots.curves import KINDS, curve_figure
from metricspace.plots.learners import score_heatmap
from metricspace.plots.model_points import model_map_figure, thinned
from metricspace.plots.palette import LEARNERS
from metricspace.problems.problem_data import ProblemData
from metricspace.space.rankings import rank_learners
from metricspace.space.scaling import percentile
from metricspace.wording import (
    cited,
    counted,
    listed,
    listing,
    number,
    ordinal,
    quoted,
    significant,
)

# With Plotly's own 5 MB, this keeps a report or a notebook under 10 MB.
MOST_POINTS_ALONE = 6_000


class ModelMapResult(Result):
    title = "The models, close together where their scores are alike"

    def __init__(self, scope: Scope) -> None:
        self.map, self.metrics = model_map(scope), scope.legend
        described = self.map.models[["name", "problem", "learner", "x", "y"]]
        self.table = described.reset_index(names="model")
        basis = self.map.basis
        self.rests_on = describe(
            scope.on_study() if self.map.among_bundled else scope, basis.models
        )
        self.notices, self.summary = list(basis.notes), _summarize_map(self.map)

    def figure(self, width: int = WIDTH, most: int = MOST_POINTS_ALONE, **marks: Any) -> Figure:
        drawn, _ = thinned(self.map.models, marks.get("ringed"), most)
        return model_map_figure(drawn, self.map.axes, self.metrics, width, **marks)


class CurvesResult(Result):
    def __init__(
        self, scope: Scope, models: Sequence[str] = (), kind: str = "roc", positive: str = ""
    ) -> None:
        """With many classes, `positive` stands against the rest."""
        if kind not in KINDS:
            raise InputError(f"There is no curve {quoted(kind)}. Choose from {listed(KINDS)}.")
        data, self.kind, self.metrics = scope.data, kind, scope.legend
        self.has_many_classes = bool(data.problem.classes)
        data.require_rows()
        ids, how = (
            (list(dict.fromkeys(map(data.find, models))), "") if models else models_to_draw(scope)
        )
        self.models = data.table.models.loc[ids, ["name", "learner"]].join(data.table.test)
        drawn = data.table.models.loc[ids]
        is_added = (drawn["origin"] != "study") & ~is_study_ensemble(drawn)
        self.starred = list(drawn.index[is_added & data.problem.is_study])
        self.rests_on = f"{describe(scope, len(ids))} {how}".strip()
        self.title, self.notices = f"{KINDS[kind].title} curves", [*data.problem.warnings]
        self.curves: dict[str, Summary] = {model: data.curves[model] for model in ids}
        self.positive, self.positive_rate, self._areas = "", 0.0, self.models["AUC"]
        if positive and not data.problem.classes:
            raise InputError(f"“{data.problem.name}” has two classes, and its positive one is set.")
        if not data.problem.classes:
            self.positive_rate = data.two_class_curves(ids[0]).positive_rate
        elif positive or kind != "reliability":
            self._take_class(data, positive)
        else:
            self.title = "The probability of the call, against how often it is right"
        self.table = self.points(kind)
        if self.table.empty:
            raise UnavailableError("These scores are not probabilities.", needs="probabilities")
        if lacking := list(
            self.models["name"][list(self.curves)].drop(self.table["model"].unique())
        ):
            self.notices.append(
                f"Left out, as their scores are not probabilities: {listing(lacking)}."
            )
        self.summary = self._summarize()

    def _take_class(self, data: ProblemData, name: str) -> None:
        number, names = find_class(data, name, self.models.index[0]), self.models["name"]
        self.positive = data.problem.classes[number]
        self.positive_rate = data.problem.sizes["test"].class_shares[number]
        self.title += f" of {cited(self.positive)} against the rest"
        self._which = "the hardest class, " * (not name) + cited(self.positive) + "," * (not name)
        found = {model: against_rest(data, model, number) for model in self.curves}
        self.curves = {model: curve for model, curve in found.items() if curve}
        if not self.curves:
            raise UnavailableError(
                "A curve needs scores, and there are only calls.", "probabilities"
            )
        if calls := list(names.drop(list(self.curves))):
            self.notices.append(f"Left out, as they give only calls: {listing(calls)}.")
        rows, rules = data.rows["test"].against_rest(number), Rules()
        scores = np.stack([data.predictions[model]["test"][number] for model in self.curves])
        scored = score_models(rows, scores, [STANDARD["AUC"]], rules).values[:, 0]
        self._areas = pd.Series(scored, list(self.curves))

    def points(self, kind: str) -> pd.DataFrame:
        """List every model's points. `kind` names a method of `CurveSummary`."""
        return pd.concat(
            [
                getattr(curve, kind)().assign(model=model, name=self.models.at[model, "name"])
                for model, curve in self.curves.items()
            ],
            ignore_index=True,
        )

    def figure(self, width: int = WIDTH) -> PlotlyFigure:
        histogram = self.points("histogram") if self.kind == "reliability" else None
        return curve_figure(
            self.table, self.models, self.kind, self.positive_rate, histogram, self.starred
        )

    def _summarize(self) -> str:
        areas, names = self._areas.dropna(), self.models["name"]
        if not self.positive_rate:
            gaps = self.models["ECE"].dropna()
            span = " to ".join(dict.fromkeys(map(number, (gaps.min(), gaps.max()))))
            return f"A call's probability is off by {span} on average (ECE)."
        best = f"“{names[areas.idxmax()]}”"
        on = f" for {self._which}" if self.positive else ""
        if len(areas) == 1:
            return (
                f"{best} has a ROC area of {areas.max():.3f}{on.rstrip(',')}, where chance has 0.5."
            )
        return (
            f"The ROC areas of these {len(areas)} models{on} run from {areas.min():.3f} to "
            f"{areas.max():.3f}. {_top_of(areas, names, 'area')}."
        )


class LearnersResult(Result):
    title = "Each learner's best model, normalized: 0 is a baseline and 1 the best single model"

    def __init__(self, scope: Scope) -> None:
        self.ranking, self.metrics = learner_table(scope), scope.legend
        self.table = self.ranking.by_metric().reset_index(names="Learner")
        basis = self.ranking.basis
        self.rests_on, self.notices = describe(scope, basis.models), list(basis.notes)
        self.cells = self.ranking.cells()
        flagged = self.cells.index[self.cells["constant"]].unique("column")
        if len(flagged):
            self.notices.append(
                f"† A model chosen on {listing(list(flagged))} predicts the same for every row, or "
                "nearly."
            )
        self.summary = " ".join([self._verdict(scope), *self._caveats()])

    @property
    def table_with_models(self) -> pd.DataFrame:
        """The table, and for each metric a column that names the chosen models."""
        models = self.cells["models"].map("; ".join).unstack("column")
        named = models.reindex(columns=self.ranking.scores.columns).add_suffix(" model")
        return self.table.join(named, on="Learner")

    def figure(self, width: int = WIDTH) -> Figure:
        table = self.ranking.by_metric()
        guests = len(table) - len(self.ranking.learners)
        return score_heatmap(table, metric_names(self.metrics), guests, self.cells)

    def _verdict(self, scope: Scope) -> str:
        table = rank_learners(self.ranking.scores)
        means = table.mean(axis=1)
        means = means.rename(_spoken)
        first, mean = means.index[0], means.iloc[0]
        if len(table) == 1:
            return (
                f"There is one learner here, {first}, with a mean normalized score of {mean:.2f}. "
                "Give models their learners to compare methods."
            )
        if len(tied := _highest(means)) > 1:
            return f"{listing(tied)} tie, with a mean normalized score of {mean:.3f}."
        second, behind = means.index[1], means.iloc[1]
        figures = f"a mean normalized score of {number(mean)} against {number(behind)}"
        if (found := first_lead(scope, table)) is None:
            return f"{first} scores above {second}, with {figures}; but {UNTESTED}."
        lead, luck = found
        if not luck.beats_chance:
            return (
                f"The data cannot tell which learner is best: not even {first} or {second}, which "
                "score highest, is shown to order the rows better than chance."
            )
        if lead.shown[0]:
            return f"{first} leads {second} by more than noise, with {figures}."
        return (
            f"The data cannot tell {first} from {second}, which score highest, with {figures}. "
            f"That lead is within noise, and may be up to "
            f"{significant(lead.value[0] + lead.reach[0])}{luck.to_settle(lead.growth[0])}."
        )

    def _caveats(self) -> Iterator[str]:
        gaps = rank_learners(self.ranking.scores).isna()
        if gaps.any(axis=None):
            learners, metrics = (list(gaps.axes[n][gaps.any(axis=1 - n)]) for n in (0, 1))
            yield f"{listing(learners)} could not compete on some of {listing(metrics)}."
        if OPTIMISTIC in self.ranking.basis.notes:
            yield "Each learner's best was picked on the test scores, which favours many tries."


def _spoken(learner: str) -> str:
    return f"{LEARNERS[learner].name} ({learner})" if learner in LEARNERS else learner


def _highest(values: pd.Series) -> list[str]:
    """List the labels that share the highest value."""
    return list(values.index[values >= values.max() - 1e-9])


def _top_of(values: pd.Series, names: pd.Series, measure: str) -> str:
    """Name the model that is highest on the test rows, and say that it was picked there."""
    first, *tied = _highest(values)
    if tied:
        return f"“{names[first]}” and {counted(len(tied), 'other')} tie for the highest {measure}"
    return (
        f"“{names[first]}” has the highest {measure}; picked on the test rows, it may lead by luck"
    )


def _summarize_map(found: ModelMap) -> str:
    starred = found.models[found.models["starred"]]
    if found.among_bundled:
        skill = found.scaled.loc[starred.index].mean(axis=1).dropna()
        if len(skill) > 1:
            return (
                f"Mean skill runs from {number(skill.min(), 2)} to {number(skill.max(), 2)}, where "
                "the constant model has 0 and a perfect one 1. "
                f"{_top_of(skill, starred['name'], 'skill')}."
            )
        if not skill.empty:
            return (
                f"“{starred.at[skill.idxmax(), 'name']}” has a mean skill of {skill.max():.2f}, "
                "where the constant model has 0 and a perfect one 1."
            )
    means = found.scaled.mean(axis=1)
    if means[starred.index].notna().any():
        newest = means[starred.index].last_valid_index()
        model = found.models.loc[newest]
        peers = means[found.models["member"] & (found.models["problem"] == model["problem"])]
        (rank,) = percentile(means[[newest]].to_numpy(), peers.dropna().to_numpy())
        if not np.isnan(rank):
            return (
                f"Your “{model['name']}” is at the {ordinal(rank)} percentile of the "
                f"{len(peers):,} models shown for {model['problem_name']}, in mean score."
            )
    picture = f"The map shows {sum(found.axes.explained):.0%} of how the models differ"
    members = found.models[found.models["member"]]
    if members["problem"].nunique() > 1:
        return f"{picture}; better ones lie to the right."
    return f"{picture}. {_top_of(means[members.index], members['name'], 'mean score')}."
