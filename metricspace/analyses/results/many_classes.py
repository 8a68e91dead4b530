"""Results on how the metric space changes with many classes, and with a hierarchy."""

import pandas as pd

from metricspace.analyses.many_classes import TASKS, beyond_accuracy, bundled, two_maps
from metricspace.analyses.results.metric_results import MEASURES
from metricspace.analyses.results.regret import SAME_REGRET
from metricspace.analyses.results.result import WIDTH, Result
from metricspace.analyses.scope import Scope
from metricspace.plots.base import Figure
from metricspace.plots.many_classes import hierarchy_figure, moved_map_figure
from metricspace.stats.verdicts import LEVEL
from metricspace.wording import counted, listing, number

MOST_NAMED = 3


class TwoMapsResult(Result):
    title = "Each metric's move from the map of two classes to that of many"

    def __init__(self, scope: Scope) -> None:
        self.maps, self.metrics = two_maps(scope), bundled(scope, True).legend
        self.scaling, found = scope.selection.scaling, self.maps
        self.table = found.pairs.rename_axis(["first", "second"]).reset_index()
        self.rests_on = (
            f"{found.models[0]:,} models on {found.problems[0]} problems of two classes, and "
            f"{found.models[1]:,} on {found.problems[1]} of many."
        )
        self.notices = [
            MEASURES[self.scaling],
            "The interval resamples the problems, and a change of distance is tested by dealing "
            "the problems out anew, allowing for all the pairs.",
        ]
        self.summary = self._summarize()

    def figure(self, width: int = WIDTH) -> Figure:
        before, after = (self.maps.points.loc[task] for task in TASKS)
        return moved_map_figure(before, after, self.metrics, width, self.maps.regions)

    def _summarize(self) -> str:
        pairs = self.maps.pairs.assign(change=lambda own: (own[TASKS[1]] - own[TASKS[0]]).abs())
        pairs = pairs.sort_values("change", ascending=False)
        agreement, low, high = (number(each, 2) for each in self.maps.agreement)
        alike = (
            f"On the {self.scaling} scaling, the distances between metrics with many classes "
            f"correlate at {agreement} ({low} to {high}) with those of two."
        )
        if (changed := pairs[pairs["p"] < LEVEL]).empty:
            return (
                f"{alike} No pair's change is shown on so few problems; the largest is "
                f"{_moves(pairs.head(1))}."
            )
        most = ", most of all" if len(changed) > MOST_NAMED else ":"
        return (
            f"{alike} The change is more than luck for {counted(len(changed), 'pair')}{most} "
            f"{_moves(changed.head(MOST_NAMED))}."
        )


class HierarchyResult(Result):
    title = "What the hierarchical metrics tell that accuracy does not"

    def __init__(self, scope: Scope) -> None:
        self.table = beyond_accuracy(bundled(scope, True).stored)
        models = self.table.groupby("problem", sort=False)["models"].first()
        self.rests_on = f"{models.sum():,} models on {listing(list(models.index))}."
        self.notices = ["The intervals resample whole learners."]
        verdicts = (self._on_problem(*each) for each in self.table.groupby("problem", sort=False))
        self.summary = " ".join([*verdicts, self._on_selecting()])

    def figure(self, width: int = WIDTH) -> Figure:
        return hierarchy_figure(self.table)

    def _on_problem(self, name: str, own: pd.DataFrame) -> str:
        alike = own.groupby(own["agreement"].map("{:.2f}".format), sort=False)["metric"].agg(list)
        figures = [f"{number(float(value), 2)} with {listing(ids)}" for value, ids in alike.items()]
        real = list(own["metric"][own["carried_over_low"] > 0])
        carries = "carries over" if real else "is not shown to carry over"
        which = f", for {listing(real)} only" if 0 < len(real) < len(own) else ""
        return (
            f"On {name}, accuracy has a rank correlation of {', and '.join(figures)}; what it "
            f"leaves unexplained {carries} from validation to test rows "
            f"({_span(own['carried_over'])}){which}."
        )

    def _on_selecting(self) -> str:
        gains = self.table[self.table["by_accuracy"] - self.table["by_itself"] > SAME_REGRET]
        cases = [
            f"{row.metric} on {row.problem} (a regret of {row.by_itself:.2f} against "
            f"{row.by_accuracy:.2f})"
            for row in gains.itertuples()
        ]
        which = f": {listing(cases)}" if cases else ""
        return (
            "On this one split, selecting by the metric itself does better than selecting by "
            f"accuracy in {len(cases)} of {len(self.table)} cases{which}."
        )


def _moves(pairs: pd.DataFrame) -> str:
    moves = zip(pairs.index, *(pairs[task] for task in TASKS), strict=True)
    return "; ".join(
        [f"{' to '.join(pair)}, from {old:.2f} to {new:.2f}" for pair, old, new in moves]
    )


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(number(each, 2) for each in (values.min(), values.max())))
