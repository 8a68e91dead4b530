"""Results about the metrics: their map and their correlations."""

import pandas as pd

from metricspace.analyses.correlations import correlations
from metricspace.analyses.metric_map import (
    measure_distances,
    oriented_map,
    shuffled_control,
    uncertainty,
)
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.plots.base import Drawn, Figure, metric_names
from metricspace.plots.heatmaps import correlation_heatmap
from metricspace.plots.metric_maps import metric_map_3d, metric_map_figure
from metricspace.space.correlation import between_pairs, cluster, mean_with_others
from metricspace.space.embedding import stress, stress_by_dimension
from metricspace.space.scaling import ROUNDING
from metricspace.wording import counted, listing

GOOD_STRESS = 0.1
SIMILAR = 0.7  # the correlation of two maps' distances
# What a distance measures. On the first two, it is more than whether two metrics agree.
MEASURES = {
    "normalized": "On the normalized scaling, 0 is a baseline model and 1 the best, so a distance "
    "measures differences in two metrics' means and spreads as well as their disagreement.",
    "skill": "On the skill scaling, 0 is the constant model and 1 a perfect one, so a distance "
    "measures differences in two metrics' means and spreads as well as their disagreement.",
    "std": "On standardized scores, a distance measures linear disagreement, which a few extreme "
    "models can decide: 0 is a correlation of 1, and 1.41 none.",
    "rank": "On ranks, a distance measures only how differently two metrics order the models: 0 "
    "is the same order, 1.41 unrelated and 2 reversed.",
}


class MetricMapResult(Result):
    title = "The metrics, close together where their scaled scores are close"

    def __init__(self, scope: Scope, dimensions: int = 2) -> None:
        found = measure_distances(scope)
        self.distances, self.basis, self.metrics = found.distances, found.basis, scope.legend
        self.scaling, self.control = scope.selection.scaling, shuffled_control(found)
        if self.keeps_levels:
            self.basis = self.basis.noting(self._caution())
        self.points = oriented_map(scope, self.distances, dimensions)
        self.stress = stress(self.distances, self.points)
        self.stresses = stress_by_dimension(self.distances)
        self.regions = uncertainty(found.by_group, self.points) if dimensions == 2 else None
        self.table = self.points.reset_index(names="metric")
        self.rests_on, self.notices = describe(scope, self.basis.models), list(self.basis.notes)
        self.summary = self._summarize()

    @property
    def keeps_levels(self) -> bool:
        """Whether the scaling leaves each metric its own mean and spread."""
        return self.scaling in ("normalized", "skill")

    def neighbours(self, metric: str) -> pd.Series:
        return self.distances[metric].drop(metric).sort_values(kind="stable")

    def figure(self, width: int = WIDTH, regions: bool = True, ringed: str = "") -> Drawn:
        if "z" in self.points:
            return metric_map_3d(self.points[["x", "y", "z"]], self.metrics, width)
        flat, outlines = (
            self.points.reindex(columns=["x", "y"], fill_value=0.0),
            self.regions if regions else None,
        )
        return metric_map_figure(flat, self.metrics, width, regions=outlines, ringed=ringed)

    def _caution(self) -> str:
        shuffled = ""
        if self.control.agreement >= SIMILAR:
            shuffled = (
                " With each metric's scores shuffled among the models, the distances still "
                f"correlate at {self.control.agreement:.2f} with these."
            )
        return f"{MEASURES[self.scaling]}{shuffled} The rank scaling shows agreement alone."

    def _summarize(self) -> str:
        pairs, count = between_pairs(self.distances), len(self.distances)
        closest = listing(pairs.idxmin())
        if count == 2:
            chance = "" if self.control.closest_is_real else ", no closer than shuffled scores can"
            return f"{closest} lie {pairs.min():.2f} apart{chance}."
        if tied := int((pairs <= pairs.min() + ROUNDING).sum()) - 1:
            closest += f", tied with {counted(tied, 'other pair')},"
        if not self.control.closest_is_real:
            return (
                f"This map cannot tell which metrics are alike: {closest} lie closest, but "
                "shuffling the scores among the models can bring two metrics as close."
            )
        enough = self.stresses.index[self.stresses < GOOD_STRESS]
        needed = counted(enough[0], "dimension") if len(enough) else "over 5 dimensions"
        shape = (
            f"{mean_with_others(self.distances).idxmax()} stands furthest from the rest, and the "
            f"{count} metrics span {needed}"
        )
        if not self.keeps_levels:
            return f"{closest} are the most alike, {shape}."
        chance = ""
        if self.control.agreement >= SIMILAR:
            chance = " Shuffled scores give a similar map; the rank scaling shows which agree."
        return f"On the {self.scaling} scaling, {closest} lie closest, {shape}.{chance}"


class CorrelationResult(Result):
    def __init__(self, scope: Scope, method: str = "spearman") -> None:
        (self.matrix, self.basis), self.metrics = correlations(scope, method), scope.legend
        self.pairs, self.means = between_pairs(self.matrix), mean_with_others(self.matrix)
        self.title = f"{method.title()} correlations of the metrics, with losses turned"
        self.table = self.matrix.assign(Mean=self.means).reset_index(names="metric")
        self.rests_on, self.notices = describe(scope, self.basis.models), list(self.basis.notes)
        self.summary = self._summarize()

    def figure(self, width: int = WIDTH, clustered: bool = False) -> Figure:
        tree = cluster(self.matrix) if clustered else None
        return correlation_heatmap(self.matrix, self.means, metric_names(self.metrics), tree)

    def _summarize(self) -> str:
        pairs, means = self.pairs, self.means
        if len(pairs) == 1:
            return f"{listing(pairs.idxmax())} correlate at {pairs.max():.2f}."
        return (
            f"Agreement is strongest between {listing(pairs.idxmax())} ({pairs.max():.2f}) and "
            f"weakest between {listing(pairs.idxmin())} ({pairs.min():.2f}); {means.idxmax()} "
            f"agrees best with all the others ({means.max():.2f})."
        )
