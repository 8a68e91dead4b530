"""How does the metric map change from binary to multiclass problems?"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from metricspace.analyses.metric_map import (
    DEFAULT_SCALING,
    MEASURES,
    measure_distances,
    oriented_map,
    uncertainty,
)
from metricspace.analyses.parameters import Parameters, one_of
from metricspace.analyses.result import WIDTH, Result
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure
from metricspace.plots.multiclass import moved_map_figure
from metricspace.space.correlation import between_pairs
from metricspace.space.scaling import SCALINGS
from metricspace.space.two_samples import permutation_p
from metricspace.stats.draws import LEVEL, TAILS
from metricspace.wording import counted, number

TASKS = ("Two classes", "Many classes")
RESAMPLES = 1000


class MulticlassMapParams(Parameters):
    scaling: Annotated[str, one_of(SCALINGS)] = DEFAULT_SCALING
    """The scaling of both maps."""


@dataclass(kw_only=True, eq=False, repr=False)
class MulticlassMapResult(Result):
    points: pd.DataFrame  # (task, metric) × (x, y)
    regions: pd.DataFrame | None  # of the multiclass map
    metrics: dict[str, Metric]

    def figure(self, width: int = WIDTH) -> Figure:
        before, after = (self.points.loc[task] for task in TASKS)
        return moved_map_figure(before, after, self.metrics, width, self.regions)

    def _for_reading(self) -> pd.DataFrame:
        names = {key: metric.name for key, metric in self.metrics.items()}
        table = self.table.replace({"first": names, "second": names})
        return table.rename(columns=dict(zip(TASKS, ("Binary", "Multiclass"), strict=True)))


def bundled(scope: Scope, multiclass: bool) -> Scope:
    """Cover one task's bundled study with the ten metrics, in the selected scaling."""
    if not (problems := scope.study(multiclass)):
        raise UnavailableError("This needs the bundled study, which this copy lacks.")
    scaling, floor = scope.selection.scaling, scope.selection.floor
    selection = Selection(scaling=scaling, floor=floor, multiclass=multiclass)
    return replace(scope, stored=problems, selection=selection)


def run(scope: Scope, params: MulticlassMapParams) -> MulticlassMapResult:
    """Lay the bundled study's two maps over each other. Problems are the units of every test."""
    scope = scope.with_selection(scaling=params.scaling)
    measured = [measure_distances(bundled(scope, many)) for many in (False, True)]
    maps = [oriented_map(scope, each.distances) for each in measured]
    pairs = pd.DataFrame(
        {task: between_pairs(each.distances) for task, each in zip(TASKS, measured, strict=True)}
    )
    two, many = (
        np.array([between_pairs(own).reindex(pairs.index) for own in each.by_problem.values()])
        for each in measured
    )
    random = np.random.default_rng(0)

    def resampled(distances: Floats) -> Floats:
        return np.sqrt(np.mean(random.choice(distances, len(distances)) ** 2, axis=0))

    draws = [np.corrcoef(resampled(two), resampled(many))[0, 1] for _ in range(RESAMPLES)]
    low, high = np.quantile(draws, TAILS)
    agreement = pairs.corr().to_numpy()[0, 1], low, high
    pairs, metrics = pairs.assign(p=permutation_p(two, many)), bundled(scope, True).legend
    return MulticlassMapResult(
        title="Each metric's move from the binary map to the multiclass map",
        summary=_summarize(pairs, agreement, metrics),
        table=pairs.rename_axis(["first", "second"]).reset_index(),
        rests_on=f"{measured[0].basis.models:,} models on {len(two)} binary problems, and "
        f"{measured[1].basis.models:,} on {len(many)} multiclass ones.",
        notices=[
            MEASURES[params.scaling],
            "The interval resamples the problems. Changes are tested by permuting the problems, "
            "corrected for the number of pairs.",
        ],
        points=pd.concat(maps, keys=TASKS, names=["task", "metric"]),
        regions=uncertainty(measured[1].by_group, maps[1]),
        metrics=metrics,
    )


def _summarize(
    pairs: pd.DataFrame, agreement: tuple[float, ...], metrics: Mapping[str, Metric]
) -> str:
    value, low, high = (number(each, 2) for each in agreement)
    alike = f"Binary and multiclass distances correlate at {value} (95% CI {low} to {high})."
    changed = pairs[pairs["p"] < LEVEL]
    if changed.empty:
        return f"{alike} No pair's distance changes significantly on these few problems."
    before, after = (changed[task] for task in TASKS)
    pair = (after - before).abs().idxmax()
    names = " and ".join(metrics[key].in_sentence for key in pair)
    return (
        f"{alike} The change is significant for {counted(len(changed), 'pair')}, and largest for "
        f"{names} ({before[pair]:.2f} to {after[pair]:.2f})."
    )
