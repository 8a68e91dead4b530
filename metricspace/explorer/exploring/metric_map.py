"""Which metrics are alike?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.errors import InputError, UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.samples import Basis, basis, require_metrics, samples
from metricspace.explorer.selection import Selection
from metricspace.space import distances as space
from metricspace.space.correlation import between_pairs, mean_with_others
from metricspace.space.embedding import AXES, align, embed, regions, stress, stress_by_dimension
from metricspace.wording import listing

RESAMPLES = 200
FEWEST_GROUPS = 5
GOOD_STRESS = 0.1


@dataclass(frozen=True)
class MetricMap:
    distances: pd.DataFrame
    points: pd.DataFrame  # metrics × axes
    stress: float
    basis: Basis


@dataclass(frozen=True)
class _Measured:
    distances: pd.DataFrame
    by_problem: dict[str, pd.DataFrame]  # by the problem's name
    by_group: space.Differences
    basis: Basis


@cached
def metric_map(explorer: Explorer, selection: Selection, dimensions: int = 2) -> MetricMap:
    if not 1 <= dimensions <= len(AXES):
        raise InputError(f"A map has 1 to {len(AXES)} dimensions, not {dimensions}.")
    measured = _measure(explorer, selection)
    points = oriented_map(explorer, measured.distances, dimensions)
    return MetricMap(measured.distances, points, stress(measured.distances, points), measured.basis)


@cached
def stresses(explorer: Explorer, selection: Selection) -> pd.Series:
    """Stress-1 for 1 to 5 dimensions."""
    return stress_by_dimension(_measure(explorer, selection).distances)


@cached
def uncertainty(explorer: Explorer, selection: Selection) -> pd.DataFrame | None:
    """The outlines of the 2-D map's 95% regions, if there are enough groups to resample."""
    groups, points = _measure(explorer, selection).by_group, metric_map(explorer, selection).points
    if len(groups.problem) < FEWEST_GROUPS:
        return None
    mapped = [groups.metrics.index(metric) for metric in points.index]
    draws = space.resampled_distances(groups, RESAMPLES)[:, mapped][:, :, mapped]
    complete = draws[~np.isnan(draws).any(axis=(1, 2))]
    return regions(complete, points) if len(complete) >= RESAMPLES / 2 else None


@cached
def problem_maps(explorer: Explorer, selection: Selection) -> pd.DataFrame:
    """(problem's name, metric) × (x, y): each problem's own map, all turned the same way.

    The bundled problems are always there, so that the selected one has something to stand beside.
    """
    by_problem = _measure(explorer, selection).by_problem
    with suppress(UnavailableError):
        by_problem = by_problem | _measure(explorer, replace(selection, problem="")).by_problem
    maps = {name: oriented_map(explorer, distances) for name, distances in by_problem.items()}
    return pd.concat(maps, names=["problem", "metric"])


def neighbours(distances: pd.DataFrame, metric: str) -> pd.Series:
    return distances[metric].drop(metric).sort_values(kind="stable")


def outlier(distances: pd.DataFrame) -> str:
    return str(mean_with_others(distances).idxmax())


def summary(explorer: Explorer, selection: Selection) -> str:
    distances, by_dimension = (
        metric_map(explorer, selection).distances,
        stresses(explorer, selection),
    )
    pairs = between_pairs(distances)
    if len(distances) == 2:
        return f"{listing(pairs.idxmin())} lie {pairs.min():.2f} apart."
    enough = by_dimension.index[by_dimension < GOOD_STRESS]
    needed = f"{enough[0]} dimension{'s' * (enough[0] > 1)}" if len(enough) else "over 5 dimensions"
    return (
        f"{listing(pairs.idxmin())} are the most alike, {outlier(distances)} stands furthest from "
        f"the rest, and the {len(distances)} metrics span {needed}."
    )


def oriented_map(explorer: Explorer, distances: pd.DataFrame, dimensions: int = 2) -> pd.DataFrame:
    """Turned onto the map of all problems, so that changing a selector never flips the picture."""
    return align(embed(distances, dimensions), _reference(explorer, dimensions))


@cached
def _reference(explorer: Explorer, dimensions: int) -> pd.DataFrame:
    return embed(_measure(explorer, Selection()).distances, dimensions)


@cached
def _measure(explorer: Explorer, selection: Selection) -> _Measured:
    found = samples(explorer, selection)
    require_metrics(found, 2)
    tables = [sample.values for sample in found]
    groups = space.differences(
        tables, [sample.population.models["learner"][sample.selected] for sample in found]
    )
    every = groups.of(np.ones(len(groups.problem)))
    distances = space.without_gaps(every)
    if len(distances) < 2:
        raise UnavailableError("No selected model has a score on two of these metrics.")
    by_problem = {
        sample.problem.name: own
        for number, sample in enumerate(found)
        if len(own := space.without_gaps(groups.of(groups.problem == number))) >= 2
    }
    return _Measured(distances, by_problem, groups, _with_gaps(basis(found), every, distances))


def _with_gaps(known: Basis, every: pd.DataFrame, kept: pd.DataFrame) -> Basis:
    dropped: Sequence[str] = [metric for metric in every.index if metric not in kept.index]
    if not dropped:
        return known
    note = f"Left out: {listing(dropped)} (no model has a score on it and on each other metric)."
    return known.noting(note)
