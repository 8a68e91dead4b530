"""Which metrics are alike? Their distances, and the maps that are drawn from them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from metricspace.analyses.samples import Basis, basis, require_metrics, samples
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.standard import STANDARD
from metricspace.problems.problem_data import ProblemData
from metricspace.space import distances as space
from metricspace.space.embedding import AXES, align, embed, regions
from metricspace.space.scaling import ROUNDING
from metricspace.wording import listing

RESAMPLES = 200
FEWEST_GROUPS = 5
# 19 are the fewest that allow a test at 5%. Small tables can afford a finer one.
SHUFFLES = (19, 199)
SHUFFLED_SCORES = 1_000_000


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


def measure_distances(scope: Scope) -> MetricDistances:
    found = samples(scope)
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
    rests_on = _with_gaps(basis(found), every, distances)
    return MetricDistances(distances, by_problem, groups, rests_on, tables)


def shuffled_control(found: MetricDistances) -> Control:
    draws = int(np.clip(SHUFFLED_SCORES // sum(each.size for each in found.scaled), *SHUFFLES))
    tables = [each.reindex(columns=found.distances.index) for each in found.scaled]
    first, second = np.triu_indices(len(found.distances), 1)
    real = found.distances.to_numpy()[first, second]
    shuffled = space.shuffled_distances(tables, draws)[:, first, second]
    as_close = np.count_nonzero(shuffled.min(axis=1) <= real.min() + ROUNDING)
    typical = shuffled.mean(axis=0)
    varies = len(real) > 2 and min(np.ptp(real), np.ptp(typical)) > ROUNDING
    agreement = np.corrcoef(real, typical)[0, 1] if varies else np.nan
    return Control(bool((as_close + 1) / (draws + 1) <= 0.05), float(agreement))


def oriented_map(scope: Scope, distances: pd.DataFrame, dimensions: int = 2) -> pd.DataFrame:
    """Embed the distances, turned onto the study's map so that no selector flips the picture."""
    if not 1 <= dimensions <= len(AXES):
        raise InputError(f"A map has 1 to {len(AXES)} dimensions, not {dimensions}.")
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
    """Map each problem on its own, all turned the same way: (problem's name, metric) × (x, y).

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


def _with_gaps(known: Basis, every: pd.DataFrame, kept: pd.DataFrame) -> Basis:
    dropped: Sequence[str] = [metric for metric in every.index if metric not in kept.index]
    if not dropped:
        return known
    note = f"Left out: {listing(dropped)} (no model has a score on it and on each other metric)."
    return known.noting(note)
