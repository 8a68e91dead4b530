"""Where one model stands: its percentiles, its position and its neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.catalog.records import problem_of
from metricspace.errors import UnavailableError
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.exploring.model_map import ModelMap, is_lone, model_map
from metricspace.explorer.populations import population
from metricspace.explorer.selection import Selection, selected_metrics
from metricspace.space.model_map import nearest
from metricspace.space.population import oriented
from metricspace.space.scaling import midranks

NEIGHBOURS = 5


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
    among_bundled: bool


def place(explorer: Explorer, model_id: str) -> Placement:
    return place_all(explorer, [model_id])[0]


def place_all(explorer: Explorer, model_ids: Sequence[str]) -> list[Placement]:
    """Models of one problem, against its default population and on its default map."""
    problem = explorer.catalog.problem(problem_of(model_ids[0]))
    selection = Selection(problem.id)
    metrics = selected_metrics(explorer, selection)
    everyone = population(explorer, problem, metrics, also=model_ids)
    scores = oriented(everyone.test, metrics)
    percentiles = scores.loc[list(model_ids)]
    for metric in scores:
        members = scores[metric][everyone.members].dropna().to_numpy()
        comparable = len(members) > 1 and not is_lone(problem)
        ranks = midranks(percentiles[metric].to_numpy(), members)
        percentiles[metric] = 100 * ranks / len(members) if comparable else np.nan

    try:
        found = map_around(explorer, model_ids)
    except UnavailableError:
        nowhere = (np.nan, np.nan)
        return [Placement(row, nowhere, [], False) for row in percentiles.to_dict("records")]
    members = found.scaled[found.models["member"]]
    positions = found.models.loc[list(model_ids), ["x", "y"]].to_numpy().tolist()
    return [
        Placement(row, (x, y), _neighbours(found, members, model_id), found.among_bundled)
        for model_id, row, (x, y) in zip(
            model_ids, percentiles.to_dict("records"), positions, strict=True
        )
    ]


def map_around(explorer: Explorer, model_ids: Sequence[str]) -> ModelMap:
    """The default map of these models' problem, with them on it even if calibrated otherwise."""
    selection = Selection(problem_of(model_ids[0]))
    usual = model_map(explorer, selection)
    absent = tuple(model_id for model_id in model_ids if model_id not in usual.models.index)
    return model_map(explorer, selection, absent) if absent else usual


def _neighbours(found: ModelMap, members: pd.DataFrame, model_id: str) -> list[Neighbour]:
    distances = nearest(members, found.scaled.loc[model_id], NEIGHBOURS + 1)
    distances = distances.drop(model_id, errors="ignore").head(NEIGHBOURS)
    described = found.models.loc[distances.index, ["name", "learner", "problem"]]
    return [Neighbour(*fields) for fields in described.assign(distance=distances).itertuples()]
