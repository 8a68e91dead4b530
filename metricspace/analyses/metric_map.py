"""Which metrics are alike? Their distances, and the maps that are drawn from them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
from pydantic import Field

from metricspace.analyses import stand_ins
from metricspace.analyses.goal import GoalParams, goal_name
from metricspace.analyses.result import WIDTH, Result, describe, with_names
from metricspace.analyses.samples import Basis, basis, require_metrics, samples
from metricspace.analyses.scope import Scope, Selection
from metricspace.analyses.stand_ins import LABELLED, STEPS, StandIns, step_label
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import STANDARD
from metricspace.plots.base import Drawn
from metricspace.plots.metric_maps import metric_map_3d, metric_map_figure
from metricspace.problems.problem_data import ProblemData
from metricspace.space import distances as space
from metricspace.space.correlation import between_pairs, mean_with_others
from metricspace.space.embedding import (
    AXES,
    align,
    embed,
    place,
    regions,
    stress,
    stress_by_dimension,
)
from metricspace.space.scaling import ROUNDING
from metricspace.wording import counted, listing

RESAMPLES = 200
FEWEST_GROUPS = 5
# 19 are the fewest that allow a test at 5%. Small tables can afford a finer one.
SHUFFLES = (19, 199)
SHUFFLED_SCORES = 1_000_000
SIMILAR = 0.7  # the correlation of two maps' distances
GOOD_STRESS = 0.1
DEFAULT_SCALING = "rank"
# These leave each metric its own mean and spread, so a distance is more than disagreement.
KEEP_LEVELS = ("normalized", "skill")
MEASURES = {
    "normalized": "On the normalized scaling, a distance reflects two metrics' means and spreads "
    "as well as their disagreement.",
    "skill": "On the skill scaling, a distance reflects two metrics' means and spreads as well as "
    "their disagreement.",
    "std": "On standardized scores, a distance of 0 is a correlation of 1, and 1.41 is none. A few "
    "extreme models can decide it.",
    "rank": "On ranks, a distance of 0 means that two metrics order the models alike, 1.41 that "
    "they are unrelated, and 2 that they are opposed.",
}


class MetricMapParams(GoalParams):
    dimensions: int = Field(default=2, ge=1, le=len(AXES))
    """The number of dimensions of the map."""


@dataclass(kw_only=True, eq=False, repr=False)
class MetricMapResult(Result):
    distances: pd.DataFrame
    points: pd.DataFrame  # metrics × dimensions
    regions: pd.DataFrame | None  # the outlines of the 95% regions of a 2-D map
    stress: float
    stresses: pd.Series  # by number of dimensions
    scaling: str
    metrics: dict[str, Metric]
    basis: Basis
    path: pd.DataFrame | None = None  # the goal's places as its cost ratio or bound changes

    def neighbours(self, metric: str) -> pd.Series:
        return self.distances[metric].drop(metric).sort_values(kind="stable")

    def figure(self, width: int = WIDTH, regions: bool = True, ringed: str = "") -> Drawn:
        if "z" in self.points:
            return metric_map_3d(self.points[["x", "y", "z"]], self.metrics, width)
        flat = self.points.reindex(columns=["x", "y"], fill_value=0.0)
        outlines = self.regions if regions else None
        path = None if self.path is None else self.path.reindex(columns=["x", "y"], fill_value=0.0)
        return metric_map_figure(
            flat, self.metrics, width, regions=outlines, ringed=ringed, path=path
        )

    def _for_reading(self) -> pd.DataFrame:
        return with_names(self.table, self.metrics)


@dataclass(frozen=True)
class MetricDistances:
    distances: pd.DataFrame
    by_problem: dict[str, pd.DataFrame]  # by the problem's name
    by_group: space.Differences
    basis: Basis
    scaled: list[pd.DataFrame]  # one a problem


@dataclass(frozen=True)
class Control:
    """How the distances compare with those of scores that are shuffled among the models."""

    closest_is_real: bool  # shuffling brings any two metrics as close at most 5% of the time
    agreement: float  # the correlation of real and shuffled distances; NaN with under three pairs


def run(scope: Scope, params: MetricMapParams) -> MetricMapResult:
    """Map the metrics, so that those which score the models alike lie close together.

    A goal is placed among them, and moves none.
    """
    result = _map_metrics(scope, params.dimensions)
    if not params.has_goal:
        return result
    goal = params.goal
    swept = stand_ins.sweep(scope, goal.kind) if goal.kind in STEPS else None
    return with_goal(result, goal, scope.registry, stand_ins.measure(scope, [goal]), swept)


def with_goal(
    result: MetricMapResult, goal: Goal, metrics: Registry, own: StandIns, swept: StandIns | None
) -> MetricMapResult:
    """Add a goal to a map, and the path of the goals of its kind."""
    to_metrics = own.distances[result.points.index].set_axis([BY_GOAL])
    points = pd.concat([result.points, place(result.points, to_metrics)])
    distances = pd.concat([result.distances, to_metrics])
    distances[BY_GOAL] = [*to_metrics.iloc[0], 0.0]
    path = None
    if swept:
        kind = goal.kind
        labels = [step_label(kind, step) * (step in LABELLED[kind]) for step in STEPS[kind]]
        path = place(result.points, swept.distances.set_axis(labels)).dropna()
    return replace(
        result,
        summary=stand_ins.summarize(goal_name(goal, metrics), own.correlations.iloc[0], metrics),
        table=points.reset_index(names="metric"),
        notices=[*result.notices, *own.notes],
        distances=distances,
        points=points,
        metrics=result.metrics | {BY_GOAL: stand_ins.as_metric(goal, metrics)},
        path=path,
    )


def _map_metrics(scope: Scope, dimensions: int) -> MetricMapResult:
    scaling = scope.selection.scaling or DEFAULT_SCALING
    measured = measure_distances(scope)
    control = shuffled_control(measured)
    points = oriented_map(scope, measured.distances, dimensions)
    rests_on = measured.basis
    if scaling in KEEP_LEVELS:
        rests_on = rests_on.noting(_caution(scaling, control))
    return MetricMapResult(
        title="The metrics, close together where they score the models alike",
        summary=_summarize(measured.distances, control, scaling, scope.legend),
        table=points.reset_index(names="metric"),
        rests_on=describe(scope, rests_on.models),
        notices=list(rests_on.notes),
        distances=measured.distances,
        points=points,
        regions=uncertainty(measured.by_group, points) if dimensions == 2 else None,
        stress=stress(measured.distances, points),
        stresses=stress_by_dimension(measured.distances),
        scaling=scaling,
        metrics=scope.legend,
        basis=rests_on,
    )


def measure_distances(scope: Scope) -> MetricDistances:
    by_sample = samples(scope.with_default_scaling(DEFAULT_SCALING))
    require_metrics(by_sample, 2)
    tables = [sample.values for sample in by_sample]
    groups = space.differences(
        tables, [sample.population.models["learner"][sample.selected] for sample in by_sample]
    )
    every = groups.of(np.ones(len(groups.problem)))
    distances = space.without_gaps(every)
    if len(distances) < 2:
        raise UnavailableError("No selected model has a score on two of these metrics.")
    by_problem = {
        sample.problem.name: own
        for number, sample in enumerate(by_sample)
        if len(own := space.without_gaps(groups.of(groups.problem == number))) >= 2
    }
    rests_on = basis(by_sample)
    if dropped := [by_sample[0].names[key] for key in every.index if key not in distances.index]:
        rests_on = rests_on.noting(
            f"Left out: {listing(dropped)} (no model is scored on it and on each other metric)."
        )
    return MetricDistances(distances, by_problem, groups, rests_on, tables)


def shuffled_control(measured: MetricDistances) -> Control:
    draws = int(np.clip(SHUFFLED_SCORES // sum(each.size for each in measured.scaled), *SHUFFLES))
    tables = [each.reindex(columns=measured.distances.index) for each in measured.scaled]
    first, second = np.triu_indices(len(measured.distances), 1)
    real = measured.distances.to_numpy()[first, second]
    shuffled = space.shuffled_distances(tables, draws)[:, first, second]
    as_close = np.count_nonzero(shuffled.min(axis=1) <= real.min() + ROUNDING)
    typical = shuffled.mean(axis=0)
    varies = len(real) > 2 and min(np.ptp(real), np.ptp(typical)) > ROUNDING
    agreement = np.corrcoef(real, typical)[0, 1] if varies else np.nan
    return Control(bool((as_close + 1) / (draws + 1) <= 0.05), float(agreement))


def oriented_map(scope: Scope, distances: pd.DataFrame, dimensions: int = 2) -> pd.DataFrame:
    """Embed the distances, aligned with the study's map so that no selector flips the picture."""
    return align(embed(distances, dimensions), _reference_map(scope.study(), dimensions))


def uncertainty(groups: space.Differences, points: pd.DataFrame) -> pd.DataFrame | None:
    """Outline a 2-D map's 95% regions, if there are enough groups to resample."""
    if len(groups.problem) < FEWEST_GROUPS:
        return None
    mapped = [groups.metrics.index(metric) for metric in points.index]
    draws = space.resampled_distances(groups, RESAMPLES)[:, mapped][:, :, mapped]
    complete = draws[~np.isnan(draws).any(axis=(1, 2))]
    return regions(complete, points) if len(complete) >= RESAMPLES / 2 else None


def problem_maps(scope: Scope) -> pd.DataFrame:
    """Map each problem on its own, all in one orientation: (problem's name, metric) × (x, y).

    The bundled problems are always there, so that the selected one has something to stand beside.
    """
    by_problem = measure_distances(scope).by_problem
    if scope.selection.problem:
        with suppress(UnavailableError):
            by_problem |= measure_distances(scope.on_study()).by_problem
    maps = {name: oriented_map(scope, distances) for name, distances in by_problem.items()}
    return pd.concat(maps, names=["problem", "metric"])


@lru_cache(maxsize=len(AXES))
def _reference_map(study: tuple[ProblemData, ...], dimensions: int) -> pd.DataFrame:
    scope = Scope(study, STANDARD, lambda: study, Selection())
    return embed(measure_distances(scope).distances, dimensions)


def _caution(scaling: str, control: Control) -> str:
    shuffled = ""
    if control.agreement >= SIMILAR:
        shuffled = (
            " With each metric's scores shuffled among the models, the distances still "
            f"correlate at {control.agreement:.2f} with these."
        )
    return f"{MEASURES[scaling]}{shuffled} The rank scaling shows agreement alone."


def _summarize(
    distances: pd.DataFrame, control: Control, scaling: str, metrics: Mapping[str, Metric]
) -> str:
    pairs = between_pairs(distances)
    closest = listing([metrics[key].in_sentence for key in pairs.idxmin()])
    if len(pairs) == 1:
        chance = "" if control.closest_is_real else ", which shuffled scores can match"
        return f"The distance between {closest} is {pairs.min():.2f}{chance}."
    if tied := int((pairs <= pairs.min() + ROUNDING).sum()) - 1:
        closest += f", tied with {counted(tied, 'other pair')}"
    if not control.closest_is_real:
        return (
            "No two metrics are significantly closer than they are with shuffled scores. "
            f"The closest are {closest}."
        )
    furthest = f"{metrics[mean_with_others(distances).idxmax()].name} is furthest from the rest."
    if scaling not in KEEP_LEVELS:
        return f"The most alike are {closest}. {furthest}"
    shuffled = "Shuffled scores give a similar map, so use the rank scaling to see which agree."
    remark = shuffled if control.agreement >= SIMILAR else furthest
    return f"On the {scaling} scaling, the closest are {closest}. {remark}"
