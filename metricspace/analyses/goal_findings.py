"""Which metric is the best proxy for each kind of goal? The 2004 paper did not study this."""

from dataclasses import dataclass, replace

import pandas as pd

from metricspace.analyses import stand_ins
from metricspace.analyses.goal import goal_name
from metricspace.analyses.multiclass_map import bundled
from metricspace.analyses.result import WIDTH, Result, describe, with_names
from metricspace.analyses.samples import samples
from metricspace.analyses.scope import Scope
from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure, metric_names
from metricspace.plots.heatmaps import heatmap
from metricspace.plots.palette import SEQUENTIAL
from metricspace.stats.bootstrap import draw_problems
from metricspace.stats.ranks import ranks_behind
from metricspace.wording import number

GOALS = (
    ("cost", 1),
    ("cost", 5),
    ("cost", 20),
    ("min_precision", 0.8),
    ("min_recall", 0.8),
    ("max_fpr", 0.01),
    ("budget", 0.1),
)


@dataclass(kw_only=True, eq=False, repr=False)
class GoalFindings(Result):
    """The table has goal, metric, correlation, low, high, and `worse` (than the best metric)."""

    metrics: dict[str, Metric]

    @property
    def best(self) -> pd.DataFrame:
        """The row of each goal's best proxy."""
        return _best(self.table)

    def figure(self, width: int = WIDTH) -> Figure:
        matrix, worse = (
            self.table.pivot_table(column, "goal", "metric", sort=False)
            for column in ("correlation", "worse")
        )
        drawn = heatmap(matrix, SEQUENTIAL, (0.8, 1), names=metric_names(self.metrics))
        (cells,), best = drawn["data"], matrix.eq(matrix.max(axis=1), axis=0)
        cells["text"] = [
            [
                f"<b>{text}</b>" if is_best else text + "▾" * bool(is_worse)
                for text, is_best, is_worse in zip(*row, strict=True)
            ]
            for row in zip(cells["text"], best.to_numpy(), worse.to_numpy(), strict=True)
        ]
        return drawn

    def _for_reading(self) -> pd.DataFrame:
        return with_names(self.table, self.metrics)


def run(scope: Scope) -> GoalFindings:
    """Correlate a few goals with the ten metrics, over the bundled models after Platt scaling."""
    scope = bundled(scope, False).with_selection(calibration="platt")
    goals = [stand_ins.goal_at(*each) for each in GOALS]
    measured = stand_ins.measure(scope, goals)
    parts = []
    for place, goal in enumerate(goals):
        by_problem = pd.DataFrame([each.iloc[place] for each in measured.by_problem]).to_numpy()
        mean = replace(draw_problems(by_problem), lowest=-1, highest=1).interval()
        columns = {"goal": goal_name(goal, scope.registry), "metric": list(scope.legend)}
        columns |= {"correlation": mean.value, "low": mean.low, "high": mean.high}
        parts.append(pd.DataFrame(columns | {"worse": ranks_behind(-by_problem)}))
    table = pd.concat(parts, ignore_index=True)
    models = sum(int(sample.selected.sum()) for sample in samples(scope))
    return GoalFindings(
        title="The rank correlation of each metric with each goal, averaged over the problems",
        summary=_summarize(table, scope),
        table=table,
        rests_on=describe(scope, models),
        notices=measured.notes,
        metrics=scope.legend,
    )


def _best(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[table.groupby("goal", sort=False)["correlation"].idxmax()]


def _summarize(table: pd.DataFrame, scope: Scope) -> str:
    """Name the metric whose weakest correlation is highest, and follow accuracy over the costs."""
    weakest = table.groupby("metric")["correlation"].min()
    costs = table[(table["metric"] == "ACC") & table["goal"].str.startswith("costs")]
    first, last = costs.iloc[0], costs.iloc[-1]
    return (
        f"{scope.registry[weakest.idxmax()].name} is the most consistent proxy, with a "
        f"correlation of at least {number(weakest.max(), 2)} with each goal. Accuracy has "
        f"{number(first['correlation'], 2)} at {first['goal']}, and "
        f"{number(last['correlation'], 2)} at {last['goal']}."
    )
