"""Where one model stands: its percentiles, its position and its neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.attainment import place_models
from metricspace.analyses.model_map import (
    ModelMap,
    by_scores,
    has_few_models,
    is_placed_by_shares,
)
from metricspace.analyses.parameters import Names, Parameters
from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.space.model_map import nearest
from metricspace.space.population import Population, oriented
from metricspace.space.scaling import percentile

NEIGHBOURS = 5


class PlacementParams(Parameters):
    models: Names
    """The ids of the models to place."""


@dataclass(frozen=True)
class Neighbour:
    id: str
    name: str
    learner: str
    problem: str
    distance: float


@dataclass(frozen=True)
class Placement:
    percentiles: dict[str, float]  # 0 to 100, higher better; NaN without a population of its own
    position: tuple[float, float]  # NaN where no map can be drawn
    neighbours: list[Neighbour]


def run(scope: Scope, params: PlacementParams) -> list[Placement]:
    """Place models against their problem's default population, and on its default map."""
    scope, model_ids = scope.by_default(), params.models
    everyone = population(scope.data, scope.metrics, also=model_ids)
    ranks = percentiles(scope, everyone, model_ids).to_dict("records")
    try:
        mapped = by_scores(scope, model_ids)
    except UnavailableError:
        return [Placement(row, (np.nan, np.nan), []) for row in ranks]
    by_shares = is_placed_by_shares(scope.data.problem)
    placed = place_models(scope.data, model_ids) if by_shares else mapped.models
    positions = placed.loc[list(model_ids), ["x", "y"]].to_numpy().tolist()
    return [
        Placement(row, (x, y), near)
        for row, (x, y), near in zip(ranks, positions, _neighbours(mapped, model_ids), strict=True)
    ]


def percentiles(scope: Scope, everyone: Population, model_ids: Sequence[str]) -> pd.DataFrame:
    """Rank models among the members on each metric, unless the problem has too few."""
    scores = oriented(everyone.test, scope.metrics)
    members = scores[everyone.members & (not has_few_models(scope.data.problem))]
    return scores.loc[list(model_ids)].apply(
        lambda own: percentile(own.to_numpy(), members[own.name].dropna().to_numpy())
    )


def map_starring(
    scope: Scope,
    starred: Sequence[str],
    also: Sequence[str] = (),
    draw: Callable[[Scope, Sequence[str]], ModelMap] = by_scores,
) -> ModelMap:
    """Map the models with only these starred. They and `also` appear in any calibration."""
    mapped = draw(scope.by_default(), [*starred, *also])
    return replace(mapped, models=mapped.models.assign(starred=mapped.models.index.isin(starred)))


def _neighbours(mapped: ModelMap, model_ids: Sequence[str]) -> list[list[Neighbour]]:
    members = mapped.scaled[mapped.models["member"]]
    closest = list(nearest(members, mapped.scaled.loc[list(model_ids)], NEIGHBOURS))
    described = mapped.models.loc[list(set().union(*closest)), ["name", "learner", "problem"]]
    fields = described.to_dict("index")
    return [
        [Neighbour(key, distance=distance, **fields[key]) for key, distance in own.items()]
        for own in closest
    ]
