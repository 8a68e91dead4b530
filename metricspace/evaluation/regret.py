"""The result of measuring what selecting by one metric loses on another."""

from collections.abc import Sequence

import pandas as pd

from metricspace.analyses.regret import regrets
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.evaluation.result import WIDTH, Result, describe
from metricspace.plots.base import Figure
from metricspace.plots.regrets import regret_heatmap
from metricspace.space.regret import best_to_select_by
from metricspace.wording import listing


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
