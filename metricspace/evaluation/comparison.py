"""The result of comparing models on the same rows."""

from collections.abc import Iterator, Sequence

import pandas as pd

from metricspace.analyses.compare import Comparison, compare
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.scope import Scope
from metricspace.catalog.problem_data import ProblemData
from metricspace.evaluation.result import WIDTH, Result, describe
from metricspace.evaluation.score_results import how_resampled
from metricspace.plots.base import PlotlyFigure, metric_names
from metricspace.plots.comparisons import forest_plot
from metricspace.study.departure import departure
from metricspace.wording import listing


class ComparisonResult(Result):
    title = "Differences in test scores, with paired 95% intervals"

    def __init__(self, scope: Scope, models: Sequence[str]) -> None:
        found = gather_predictions(scope.data, models)
        self.comparison, self.metrics = compare(found, scope.metrics), scope.legend
        self.rows, self.groups = len(found.test), found.test.group_count
        differences = self.comparison.differences
        self.table = self.named(differences)[
            ["first", "second", "metric", "difference", "low", "high", "winner"]
        ]
        self.verdicts = [_verdict(self.comparison, rival) for rival in found.models.index[1:]]
        self.summary = " ".join(self.verdicts)
        self.rests_on = f"{describe(scope, len(models))} {how_resampled(found.test)}"
        undefined = differences.query("reason != ''").groupby("reason")["metric"].unique()
        self.notices = [
            *self.comparison.notices,
            *self._departures(scope.data),
            *(f"{listing(list(metrics))}: {reason}." for reason, metrics in undefined.items()),
        ]

    def named(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Put the models' names in place of their ids."""
        names = self.comparison.models["name"].to_dict() | {"": ""}
        columns = pairs.columns.intersection(["first", "second", "winner"])
        return pairs.assign(**{column: pairs[column].map(names) for column in columns})

    def figure(self, width: int = WIDTH) -> PlotlyFigure:
        found = self.comparison
        return forest_plot(found.differences, found.models, metric_names(self.metrics), width)

    def _departures(self, data: ProblemData) -> Iterator[str]:
        for model_id, scores in self.comparison.scores.iterrows():
            model = data.model(model_id)
            if model.origin == "study" and (gap := departure(model, scores.to_dict())):
                yield f"“{model.name}” was retrained, and {gap}."


def _verdict(comparison: Comparison, rival: str) -> str:
    """Say where A wins, where the rival wins, and where the data cannot tell."""
    models, first = comparison.models, comparison.models.index[0]
    pair = comparison.differences.query("first == @first and second == @rival").dropna(subset="low")
    a, b = (f"{models.at[key, 'letter']}, “{models.at[key, 'name']}”," for key in (first, rival))
    if rival != models.index[1]:  # the verdict on B has named it
        a = "A"
    wins, losses, undecided = (
        listing(pair.loc[pair["winner"] == winner, "metric"].tolist())
        for winner in (first, rival, "")
    )
    if not wins and not losses:
        return f"The data cannot tell {a} from {b} on any of these metrics."
    rest = f"; on {undecided} the data cannot tell" if undecided else ""
    if wins and losses:
        return f"{a} wins on {wins}; {b} on {losses}{rest}."
    return f"{a} beats {b} on {wins}{rest}." if wins else f"{b} beats {a} on {losses}{rest}."
