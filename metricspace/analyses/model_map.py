"""Map the models by their scores on all the selected metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from metricspace.analyses import attainment
from metricspace.analyses.populations import as_guests, is_study_ensemble
from metricspace.analyses.result import WIDTH, Result, describe, name_highest
from metricspace.analyses.samples import Basis, Sample, basis, require_metrics, samples
from metricspace.analyses.scope import Scope, Selection
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.plots.attainment import attainment_figure
from metricspace.plots.base import Figure
from metricspace.plots.model_points import MOST_POINTS, model_map_figure, thinned
from metricspace.problems.records import Problem
from metricspace.space.model_map import Axes, fit_axes
from metricspace.space.pareto import pareto_front
from metricspace.space.population import oriented
from metricspace.space.scaling import percentile
from metricspace.wording import counted, number, ordinal

FEWEST_FOR_OWN_MAP = 10
DEFAULT_SCALING = "normalized"
# With Plotly's own 5 MB, this keeps a report or a notebook under 10 MB.
MOST_POINTS_ALONE = 6_000
AMONG_BUNDLED = (
    "This problem has fewer than ten models, so they are placed among the bundled ones on the "
    "skill scaling. Their position also reflects how hard the problem is."
)


@dataclass(frozen=True)
class ModelMap:
    """The models' positions and scores. The three tables are indexed by model id."""

    # name, learner, calibration, params, problem, problem_name, member, starred, x, y
    models: pd.DataFrame
    raw: pd.DataFrame  # test scores
    scaled: pd.DataFrame
    axes: Axes
    scaling: str
    among_bundled: bool
    basis: Basis
    # By learner. With these, x and y are the shares of `attainment`, whose columns are added.
    regions: dict[str, Floats] | None = None

    @property
    def shows_shares(self) -> bool:
        return self.regions is not None

    def figure(
        self, metrics: Mapping[str, Metric], width: int, most: int = MOST_POINTS, **marks: Any
    ) -> Figure:
        drawn, _ = thinned(self.models, marks.get("ringed"), most)
        if self.regions is not None:
            return attainment_figure(drawn, self.regions, width)
        return model_map_figure(drawn, self.axes, metrics, width, **marks)

    @property
    def key(self) -> str:
        """How to read the map, in a sentence or two."""
        if self.shows_shares:
            return (
                "Each model is compared with its own best recalibration and threshold, so the top "
                "right is best. Arrows show the effect of calibration. The regions are the "
                "bundled study's learners."
            )
        return "Models with similar scores lie close together, and better ones to the right."

    @property
    def method(self) -> str:
        return (
            attainment.METHOD
            if self.shows_shares
            else "The axes are the first two principal components of the scaled scores."
        )


@dataclass(kw_only=True, eq=False, repr=False)
class ModelMapResult(Result):
    map: ModelMap
    metrics: dict[str, Metric]

    def figure(self, width: int = WIDTH, most: int = MOST_POINTS_ALONE, **marks: Any) -> Figure:
        return self.map.figure(self.metrics, width, most, **marks)


def run(scope: Scope) -> ModelMapResult:
    """Map the models, so that those with similar scores lie close together."""
    mapped = model_map(scope)
    if mapped.among_bundled:
        rests_on = f"{counted(len(mapped.models), 'model')}, yours and the bundled study's."
    else:
        rests_on = describe(scope, len(mapped.models))
    title, columns = (
        "The models, close together where their scores are alike",
        ["name", "problem", "learner", "x", "y"],
    )
    if mapped.shows_shares:
        title = "How close each model is to its own best calibration and threshold"
        columns += ["auc", "to_x", "to_y", "remark"]
    return ModelMapResult(
        title=title,
        summary=_summarize_shares(mapped.models) if mapped.shows_shares else _summarize(mapped),
        table=mapped.models[columns].reset_index(names="model"),
        rests_on=rests_on,
        notices=list(mapped.basis.notes),
        map=mapped,
        metrics=scope.legend,
    )


def model_map(scope: Scope, also: Sequence[str] = ()) -> ModelMap:
    """Map the selected members and every guest. The user's own, and `also`, are starred."""
    if scope.selection.problem and is_placed_by_shares(scope.data.problem):
        return _by_shares(scope, also)
    return by_scores(scope, also)


def is_placed_by_shares(problem: Problem) -> bool:
    return has_few_models(problem) and problem.task.has_threshold


def _by_shares(scope: Scope, also: Sequence[str]) -> ModelMap:
    (own,) = samples(scope.with_selection(scaling="skill"), also)
    models, raw, scaled = _shown(own, scope.selection, also)
    models = models.join(attainment.place_models(scope.data, models.index)).assign(starred=True)
    models["remark"] = [attainment.remark(each, scope.study()) for _, each in models.iterrows()]
    rests_on = Basis(len(models), 1, own.problem.warnings)
    regions = attainment.learner_regions(scope.study())
    return ModelMap(models, raw, scaled, fit_axes(scaled), "skill", False, rests_on, regions)


def by_scores(scope: Scope, also: Sequence[str] = ()) -> ModelMap:
    """Map the models by their scaled scores. A problem with few joins the bundled models."""
    scope = scope.with_default_scaling(DEFAULT_SCALING)
    among_bundled = bool(scope.selection.problem) and has_few_models(scope.data.problem)
    if among_bundled:
        scope = scope.with_selection(scaling="skill", learners=())
        (own,), hosts = (
            samples(scope, also),
            samples(scope.on_study().with_selection(calibration="default")),
        )
        by_problem = [
            *(_members_only(sample, own) for sample in hosts),
            replace(own, population=as_guests(own.population)),
        ]
        rests_on = basis(hosts).noting(AMONG_BUNDLED, *own.problem.warnings)
    else:
        by_problem = samples(scope, also)
        require_metrics(by_problem, 1)
        rests_on = basis(by_problem)

    axes = fit_axes(pd.concat([each.scaled.values[each.population.members] for each in by_problem]))
    parts = zip(*(_shown(each, scope.selection, also) for each in by_problem), strict=True)
    models, raw, scaled = (pd.concat(tables) for tables in parts)
    models = pd.concat([models, axes.project(scaled)], axis=1)
    return ModelMap(models, raw, scaled, axes, scope.selection.scaling, among_bundled, rests_on)


def has_few_models(problem: Problem) -> bool:
    """Tell whether a user's problem has too few models for a map of its own."""
    return problem.has_rows and not problem.is_study and problem.models < FEWEST_FOR_OWN_MAP


def front(scope: Scope, metrics: tuple[str, ...]) -> pd.Index:
    """Find the models on their own problem's Pareto front for these metrics, guests included."""
    scope = scope.with_selection(metrics=metrics, scaling="std")
    fronts = [
        pareto_front(oriented(_shown(sample, scope.selection, ())[1], scope.metrics))
        for sample in samples(scope)
    ]
    return fronts[0].append(fronts[1:])


def shades_by(scope: Scope, metric: str) -> pd.Series:
    """Get a metric's scores to colour the map by: raw on one problem, and scaled on several."""
    mapped = model_map(scope.with_selection(metrics=(metric,)))
    name = scope.registry.select([metric])[0].name
    if mapped.models["problem"].nunique() == 1:
        return mapped.raw.iloc[:, 0].rename(name)
    return mapped.scaled.iloc[:, 0].rename(f"{name}, scaled")


def _members_only(sample: Sample, visitors: Sample) -> Sample:
    everyone = sample.population
    # A model in memory has its name for an id, and may be named after a bundled one.
    keep = everyone.members & ~everyone.models.index.isin(visitors.population.models.index)
    members = replace(everyone, models=everyone.models[keep], test=everyone.test[keep])
    scaled = replace(sample.scaled, values=sample.scaled.values[keep])
    return replace(sample, population=members, scaled=scaled, selected=sample.selected[keep])


def _shown(
    sample: Sample, selection: Selection, also: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    models, guest = sample.population.models, ~sample.population.members
    starred = guest & ~is_study_ensemble(models).to_numpy()
    if also:
        starred |= models.index.isin(also)
    shown = sample.selected | starred | (guest & np.bool_(not selection.learners))
    described = models[["name", "learner", "calibration", "params", "member"]].assign(
        problem=sample.problem.id, problem_name=sample.problem.name, starred=starred
    )
    return described[shown], sample.population.test[shown], sample.scaled.values[shown]


def _summarize_shares(models: pd.DataFrame) -> str:
    """Describe the model with the most to gain from calibration, or else the best at ranking."""
    gains = (models["to_x"] - models["x"]).dropna()
    remark = models.at[gains.idxmax() if len(gains) else models["auc"].idxmax(), "remark"]
    if len(models) == 1:
        return remark
    if models["x"].isna().all():
        return "No model ranks the rows significantly better than chance, so none can be placed."
    return f"Calibration helps {len(gains) or 'none'} of the {len(models)} models. {remark}"


def _summarize(mapped: ModelMap) -> str:
    models, means = mapped.models, mapped.scaled.mean(axis=1)
    starred = means[models["starred"]].dropna()
    if mapped.among_bundled and len(starred):
        scale = "The constant model has 0, and a perfect one 1."
        if len(starred) == 1:
            name = models.at[starred.index[0], "name"]
            return f"“{name}” has a mean skill of {number(starred.iloc[0], 2)}. {scale}"
        highest = name_highest(starred, models["name"], "mean skill on the test set", 2)
        return f"Of your models, {highest} {scale}"
    if len(starred):
        newest = models.loc[starred.index[-1]]
        peers = means[models["member"] & (models["problem"] == newest["problem"])]
        (rank,) = percentile(starred.to_numpy()[-1:], peers.dropna().to_numpy())
        if not np.isnan(rank):
            return (
                f"By mean score, your “{newest['name']}” is at the {ordinal(rank)} percentile of "
                f"the single models on {newest['problem_name']}."
            )
    picture = f"The map explains {sum(mapped.axes.explained):.0%} of the variance of the scores."
    if models["problem"].nunique() > 1:
        return f"Better models lie to the right. {picture}"
    return f"{name_highest(means, models['name'], 'mean score on the test set')} {picture}"
