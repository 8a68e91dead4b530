"""Results about the metrics: their map, their correlations, and the regret of choosing by each."""

from collections.abc import Sequence

import pandas as pd

from metricspace.analyses.correlations import correlations
from metricspace.analyses.metric_map import measure_distances, oriented_map, uncertainty
from metricspace.analyses.regret import regrets
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.evaluation.result import WIDTH, Result, describe
from metricspace.plots.base import Drawn, Figure, metric_names
from metricspace.plots.heatmaps import correlation_heatmap
from metricspace.plots.metric_maps import metric_map_3d, metric_map_figure
from metricspace.plots.regrets import regret_heatmap
from metricspace.space.correlation import between_pairs, cluster, mean_with_others
from metricspace.space.embedding import stress, stress_by_dimension
from metricspace.space.regret import best_to_select_by
from metricspace.wording import counted, listing

GOOD_STRESS = 0.1


class MetricMapResult(Result):
    title = "The metrics, close together where they score the same models alike"

    def __init__(self, scope: Scope, dimensions: int = 2) -> None:
        found = measure_distances(scope)
        self.distances, self.basis, self.metrics = found.distances, found.basis, scope.legend
        self.points = oriented_map(scope, self.distances, dimensions)
        self.stress = stress(self.distances, self.points)
        self.stresses = stress_by_dimension(self.distances)
        self.regions = uncertainty(found.by_group, self.points) if dimensions == 2 else None
        self.table = self.points.reset_index(names="metric")
        self.rests_on, self.notices = describe(scope, self.basis.models), list(self.basis.notes)
        self.summary = self._summarize()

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

    def _summarize(self) -> str:
        pairs, count = between_pairs(self.distances), len(self.distances)
        if count == 2:
            return f"{listing(pairs.idxmin())} lie {pairs.min():.2f} apart."
        enough = self.stresses.index[self.stresses < GOOD_STRESS]
        needed = counted(enough[0], "dimension") if len(enough) else "over 5 dimensions"
        return (
            f"{listing(pairs.idxmin())} are the most alike, "
            f"{mean_with_others(self.distances).idxmax()} stands furthest from the rest, and the "
            f"{count} metrics span {needed}."
        )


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


class RegretResult(Result):
    title = "Regret: the normalized test score that is lost by selecting with each metric"

    def __init__(self, scope: Scope) -> None:
        (self.matrix, self.basis), self.metrics = regrets(scope), scope.legend
        self.table = self.matrix.reset_index(names="Select by")
        self.rests_on, self.notices = describe(scope, self.basis.models), list(self.basis.notes)

    @property
    def summary(self) -> str:  # type: ignore[override]
        return self.summary_for(())

    def cared_for(self, metrics: Sequence[str]) -> list[str]:
        """Check that these metrics are among the selected. None named means all."""
        if absent := [metric for metric in metrics if metric not in self.matrix]:
            raise UnavailableError(f"Not among the selected metrics: {listing(absent)}.", "metric")
        return list(metrics or self.matrix.columns)

    def advice(self, metrics: Sequence[str] = ()) -> pd.DataFrame:
        ranked = best_to_select_by(self.matrix, self.cared_for(metrics))
        if ranked.empty:
            raise UnavailableError("No metric chooses a model that has a score on all of these.")
        return ranked

    def summary_for(self, cared_for: Sequence[str]) -> str:
        ranked = self.advice(cared_for)
        best = ranked.iloc[0]
        goal = listing(cared_for) if cared_for else f"all {self.matrix.shape[1]} metrics"
        loss = f"you lose {best['mean']:.3f}"
        if len(self.cared_for(cared_for)) > 1:
            loss += f" on average, and at worst {best['worst']:.3f}, on {best['worst_on']}"
        return f"To do well on {goal}, select by {ranked.index[0]}: {loss}."

    def figure(self, width: int = WIDTH) -> Figure:
        return regret_heatmap(self.matrix, self.metrics)
