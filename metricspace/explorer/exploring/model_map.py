"""Where does each model lie?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.catalog.records import Problem
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.populations import as_guests
from metricspace.explorer.samples import Basis, Sample, basis, require_metrics, samples
from metricspace.explorer.selection import STUDY_ENSEMBLES, Selection, selected_metrics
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


@cached
def model_map(explorer: Explorer, selection: Selection, also: tuple[str, ...] = ()) -> ModelMap:
    """The selected members and every guest. The user's own, and those in `also`, are starred."""
    problem = explorer.catalog.problem(selection.problem) if selection.problem else None
    among_bundled = problem is not None and is_lone(problem)
    if among_bundled:
        selection = replace(selection, scaling="skill", learners=(), calibration="default")
        (own,) = samples(explorer, selection, also)
        hosts = samples(explorer, replace(selection, problem=""))
        found = [*map(_members_only, hosts), replace(own, population=as_guests(own.population))]
        rests_on = basis(hosts).noting(AMONG_BUNDLED, *own.problem.warnings)
    else:
        found = samples(explorer, selection, also)
        require_metrics(found, 1)
        rests_on = basis(found)

    axes = fit_axes(pd.concat([each.scaled.values[each.population.members] for each in found]))
    parts = zip(*(_shown(each, selection, also) for each in found), strict=True)
    models, raw, scaled = (pd.concat(tables) for tables in parts)
    models = pd.concat([models, axes.project(scaled)], axis=1)
    return ModelMap(models, raw, scaled, axes, selection.scaling, among_bundled, rests_on)


def is_lone(problem: Problem) -> bool:
    """Whether it has too few models for a map of its own, and can join the bundled one."""
    return problem.origin == "predictions" and problem.models < FEWEST_FOR_OWN_MAP


@cached
def front(explorer: Explorer, selection: Selection, metrics: tuple[str, ...]) -> pd.Index:
    """The models on their own problem's Pareto front for these metrics, guests included."""
    selection = replace(selection, metrics=metrics, scaling="std")
    chosen = selected_metrics(explorer, selection)
    fronts = [
        pareto_front(oriented(_shown(sample, selection, ())[1], chosen))
        for sample in samples(explorer, selection)
    ]
    return fronts[0].append(fronts[1:])


def shades_by(explorer: Explorer, selection: Selection, metric: str) -> pd.Series:
    """A metric's scores, to colour the map by: raw on one problem, and scaled on several."""
    found = model_map(explorer, replace(selection, metrics=(metric,)))
    if found.models["problem"].nunique() == 1:
        return found.raw.iloc[:, 0]
    return found.scaled.iloc[:, 0].rename(f"{metric}, scaled")


def summary(found: ModelMap) -> str:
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
        return (
            f"Your “{model['name']}” beats {(peers < means[newest]).mean():.0%} of the "
            f"{len(peers):,} models shown for {model['problem_name']}, in mean score."
        )
    picture = f"The map shows {sum(found.axes.explained):.0%} of how the models differ"
    members = found.models[found.models["member"]]
    if members["problem"].nunique() > 1:
        return f"{picture}; better ones lie to the right."
    best = members.at[means[members.index].idxmax(), "name"]
    return f"{picture}; “{best}” has the highest mean test score."


def _members_only(sample: Sample) -> Sample:
    everyone, keep = sample.population, sample.population.members
    members = replace(everyone, models=everyone.models[keep], test=everyone.test[keep])
    scaled = replace(sample.scaled, values=sample.scaled.values[keep])
    return Sample(sample.problem, members, scaled, sample.selected[keep])


def _shown(
    sample: Sample, selection: Selection, also: tuple[str, ...]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    models, guest = sample.population.models, ~sample.population.members
    of_study = (models["origin"] == "ensemble") & models["learner"].isin(STUDY_ENSEMBLES)
    starred = guest & ~of_study.to_numpy()
    if also:
        starred |= models.index.isin(also)
    shown = sample.selected | starred | (guest & np.bool_(not selection.learners))
    described = models[["name", "learner", "calibration", "params", "member"]].assign(
        problem=sample.problem.id, problem_name=sample.problem.name, starred=starred
    )
    return described[shown], sample.population.test[shown], sample.scaled.values[shown]
