"""Where does each model lie?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.populations import as_guests, is_study_ensemble
from metricspace.analyses.samples import Basis, Sample, basis, require_metrics, samples
from metricspace.analyses.scope import Scope, Selection
from metricspace.problems.records import Problem
from metricspace.space.model_map import Axes, fit_axes
from metricspace.space.pareto import pareto_front
from metricspace.space.population import oriented

FEWEST_FOR_OWN_MAP = 10
AMONG_BUNDLED = (
    "With fewer than ten models, this problem's are placed among the bundled ones on the skill "
    "scaling. Position there reflects the problem's difficulty too."
)


@dataclass(frozen=True)
class ModelMap:
    """The three tables share an index, the model ids."""

    # name, learner, calibration, params, problem, problem_name, member, starred, x, y
    models: pd.DataFrame
    raw: pd.DataFrame  # test scores
    scaled: pd.DataFrame
    axes: Axes
    scaling: str
    among_bundled: bool
    basis: Basis


def model_map(scope: Scope, also: Sequence[str] = ()) -> ModelMap:
    """Map the selected members and every guest. The user's own, and `also`, are starred."""
    among_bundled = bool(scope.selection.problem) and is_lone(scope.data.problem)
    if among_bundled:
        scope = scope.but(scaling="skill", learners=())
        (own,), hosts = samples(scope, also), samples(scope.on_study().but(calibration="default"))
        found = [
            *(_members_only(each, own) for each in hosts),
            replace(own, population=as_guests(own.population)),
        ]
        rests_on = basis(hosts).noting(AMONG_BUNDLED, *own.problem.warnings)
    else:
        found = samples(scope, also)
        require_metrics(found, 1)
        rests_on = basis(found)

    axes = fit_axes(pd.concat([each.scaled.values[each.population.members] for each in found]))
    parts = zip(*(_shown(each, scope.selection, also) for each in found), strict=True)
    models, raw, scaled = (pd.concat(tables) for tables in parts)
    models = pd.concat([models, axes.project(scaled)], axis=1)
    return ModelMap(models, raw, scaled, axes, scope.selection.scaling, among_bundled, rests_on)


def is_lone(problem: Problem) -> bool:
    """Whether it has too few models for a map of its own, and can join the bundled one."""
    return problem.has_rows and not problem.is_study and problem.models < FEWEST_FOR_OWN_MAP


def front(scope: Scope, metrics: tuple[str, ...]) -> pd.Index:
    """Find the models on their own problem's Pareto front for these metrics, guests included."""
    scope = scope.but(metrics=metrics, scaling="std")
    fronts = [
        pareto_front(oriented(_shown(sample, scope.selection, ())[1], scope.metrics))
        for sample in samples(scope)
    ]
    return fronts[0].append(fronts[1:])


def shades_by(scope: Scope, metric: str) -> pd.Series:
    """A metric's scores, to colour the map by: raw on one problem, and scaled on several."""
    found = model_map(scope.but(metrics=(metric,)))
    if found.models["problem"].nunique() == 1:
        return found.raw.iloc[:, 0]
    return found.scaled.iloc[:, 0].rename(f"{metric}, scaled")


def _members_only(sample: Sample, visitors: Sample) -> Sample:
    everyone = sample.population
    # A model in memory has its name for an id, and may be named after a bundled one.
    keep = everyone.members & ~everyone.models.index.isin(visitors.population.models.index)
    members = replace(everyone, models=everyone.models[keep], test=everyone.test[keep])
    scaled = replace(sample.scaled, values=sample.scaled.values[keep])
    return Sample(sample.problem, members, scaled, sample.selected[keep])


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
