"""Models' test scores, alone and with their intervals."""

import json
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from metricspace.analyses.populations import is_study_ensemble, population
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.results.latex import with_intervals
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.scoring import TAKES_NO_WEIGHTS, undefined_notices, why_undefined
from metricspace.plots.base import Figure
from metricspace.plots.scores import scores_figure
from metricspace.stats.bootstrap import describe_resampling, draw
from metricspace.wording import counted, number

MOST_IN_A_PAPER = 100
MOST_DRAWN = 40


class ScoresResult(Result):
    title = "Test scores"

    def __init__(self, scope: Scope) -> None:
        self._scope, tables = scope, {}
        undefined: list[dict[str, str]] = []
        for data in scope.problems:
            everyone = population(data, scope.metrics)
            shown = ~is_study_ensemble(everyone.models)
            names = everyone.models.loc[shown, "name"]
            tables[data.problem.name] = everyone.test[shown].set_axis(names.rename("model"))
            undefined += map(json.loads, everyone.models.loc[shown, "undefined"].unique())
            if everyone.size.is_weighted:
                undefined += [
                    {m.id: TAKES_NO_WEIGHTS} for m in scope.metrics if not m.takes_weights
                ]
        if not all(each.problem.has_rows for each in scope.problems):
            self.title = "Imported scores"  # validation scores may stand in for test scores
        several = not scope.selection.problem
        self.table = pd.concat(tables, names=["problem"]) if several else tables[data.problem.name]
        self.rests_on, self.notices = (
            describe(scope, len(self.table)),
            undefined_notices(undefined, scope.metrics),
        )
        self.summary = _range_of(self.table.iloc[:, 0])

    def figure(self, width: int = WIDTH) -> Figure:
        return scores_figure(
            self._long().assign(low=np.nan, high=np.nan), self._scope.legend, MOST_DRAWN
        )

    def to_latex(self) -> str:
        """Write the scores with their intervals, wherever every model has predictions."""
        if len(self.table) <= MOST_IN_A_PAPER:
            with suppress(UnavailableError):
                if len((found := IntervalsResult(self._scope)).table) == self.table.size:
                    return found.to_latex()
        return super().to_latex()

    def _for_paper(self) -> pd.DataFrame:
        return self.table.rename_axis(index=str.title).reset_index()

    def _long(self) -> pd.DataFrame:
        table = self.table.set_axis(self.table.index.get_level_values("model"))
        return table.rename_axis(columns="metric").stack().rename("value").reset_index()


class IntervalsResult(Result):
    title = "Test scores, with 95% confidence intervals"

    def __init__(self, scope: Scope, models: Sequence[str] = ()) -> None:
        data, self.metrics, self.notices = scope.data, scope.legend, []
        if not models:
            everyone = population(data, []).models
            everyone = everyone[~is_study_ensemble(everyone)]
            models = list(everyone.index[everyone["has_predictions"]])
            if lacking := len(everyone) - len(models):
                self.notices.append(f"Left out: {counted(lacking, 'model')} without predictions.")
        found = gather_predictions(data, models)
        test, names, ids = found.test, found.models["name"], list(self.metrics)
        draws = draw(test, found.each(test), scope.metrics)
        index = pd.MultiIndex.from_product([names, ids], names=["model", "metric"])
        self.table = pd.DataFrame(vars(draws.flattened().interval()), index).reset_index()
        self.rests_on = f"{describe(scope, len(models))} {describe_resampling(test)}"
        undefined = [
            {ids[metric]: why_undefined(scope.metrics[metric], test, found.kinds[model])}
            for model, metric in np.argwhere(np.isnan(draws.value))
        ]
        self.notices += undefined_notices(undefined, scope.metrics)
        first = self.table[self.table["metric"] == scope.metrics[0].id]
        self.summary = _range_of(first.set_index("model")["value"].rename(scope.metrics[0].id))
        margins = np.maximum(first["high"] - first["value"], first["value"] - first["low"])
        if not np.isnan(margins.max()):
            self.summary += f" The margin of error is up to {margins.max():.2g}."

    def figure(self, width: int = WIDTH) -> Figure:
        return scores_figure(self.table, self.metrics, MOST_DRAWN)

    def _for_paper(self) -> pd.DataFrame:
        return with_intervals(self.table)


def _range_of(scores: pd.Series) -> str:
    if scores.count() < 2 or scores.min() == scores.max():
        value = number(scores.max()) if scores.count() else "undefined"
        return f"{scores.name} is {value} on the test rows."
    return (
        f"On the test rows {scores.name} runs from {number(scores.min())} to "
        f"{number(scores.max())} over {counted(scores.count(), 'model')}."
    )
