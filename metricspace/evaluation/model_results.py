"""Results about a problem's models: their map, their curves, and their learners' ranking."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from metricspace.analyses.curves import models_to_draw
from metricspace.analyses.learners import learner_table
from metricspace.analyses.model_map import ModelMap, model_map
from metricspace.analyses.scope import Scope
from metricspace.errors import InputError, UnavailableError
from metricspace.evaluation.result import WIDTH, Result, describe
from metricspace.plots.base import Figure, PlotlyFigure, metric_names
from metricspace.plots.curves import KINDS, curve_figure
from metricspace.plots.learners import score_heatmap
from metricspace.plots.model_points import model_map_figure, thinned
from metricspace.space.rankings import rank_learners
from metricspace.space.scaling import percentile
from metricspace.wording import listed, listing, ordinal, quoted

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
    def __init__(self, scope: Scope, models: Sequence[str] = (), kind: str = "roc") -> None:
        if kind not in KINDS:
            raise InputError(f"There is no curve {quoted(kind)}. Choose from {listed(KINDS)}.")
        data, self.kind = scope.data, kind
        data.require_rows()
        ids, how = (
            (list(dict.fromkeys(map(data.find, models))), "") if models else models_to_draw(scope)
        )
        self.models = data.table.models.loc[ids, ["name", "learner"]].join(data.table.test)
        self.curves = {model: data.curves[model] for model in ids}
        self.title, self.table = f"{KINDS[kind].title} curves", self.points(kind)
        self.rests_on, self.notices = (
            f"{describe(scope, len(ids))} {how}".strip(),
            [*data.problem.warnings],
        )
        if self.table.empty:
            raise UnavailableError("These scores are not probabilities.", needs="probabilities")
        if lacking := list(self.models["name"].drop(self.table["model"].unique())):
            self.notices.append(
                f"Left out, as their scores are not probabilities: {listing(lacking)}."
            )
        self.summary = self._summarize()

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
        rate = next(iter(self.curves.values())).positive_rate
        histogram = self.points("histogram") if self.kind == "reliability" else None
        return curve_figure(self.table, self.models, self.kind, rate, histogram)

    def _summarize(self) -> str:
        areas, names = self.models["AUC"], self.models["name"]
        best = f"“{names[areas.idxmax()]}”"
        if len(areas) == 1:
            return f"{best} has a ROC area of {areas.max():.3f}, where chance has 0.5."
        return (
            f"Of these {len(areas)} models {best} orders the test rows best, with a ROC area of "
            f"{areas.max():.3f}; the lowest is {areas.min():.3f}."
        )


class LearnersResult(Result):
    title = "Each learner's best model, normalized: 0 is a baseline and 1 the best single model"

    def __init__(self, scope: Scope) -> None:
        self.ranking, self.metrics = learner_table(scope), scope.legend
        self.table = self.ranking.by_metric().reset_index(names="Learner")
        basis = self.ranking.basis
        self.rests_on, self.notices = describe(scope, basis.models), list(basis.notes)
        self.summary = self._summarize()

    def figure(self, width: int = WIDTH) -> Figure:
        table = self.ranking.by_metric()
        return score_heatmap(
            table, metric_names(self.metrics), len(table) - len(self.ranking.learners)
        )

    def _summarize(self) -> str:
        table = rank_learners(self.ranking.scores)
        first, mean = table.index[0], table.iloc[0].mean()
        if len(table) == 1:
            return (
                f"There is one learner here, {first}, with a mean normalized score of {mean:.2f}. "
                "Give models their learners to compare methods."
            )
        wins = (table.iloc[0] >= table.max()).sum()
        return (
            f"{first} leads with a mean normalized score of {mean:.3f}, ahead of {table.index[1]} "
            f"({table.iloc[1].mean():.3f}), and wins {wins} of the {table.shape[1]} metrics."
        )


def _summarize_map(found: ModelMap) -> str:
    starred = found.models[found.models["starred"]]
    if found.among_bundled:
        skill = found.scaled.loc[starred.index].mean(axis=1).dropna()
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
    best = members.at[means[members.index].idxmax(), "name"]
    return f"{picture}; “{best}” has the highest mean test score."
