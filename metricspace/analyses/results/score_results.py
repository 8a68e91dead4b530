"""Models' test scores, alone and with their intervals."""

import json
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from metricspace.analyses.compare import few_rows
from metricspace.analyses.populations import is_study_ensemble, population
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.results.latex import with_intervals
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import TAKES_NO_WEIGHTS, undefined_notices
from metricspace.plots.base import Figure
from metricspace.plots.scores import scores_figure
from metricspace.stats.intervals import RESAMPLES, bootstrap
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
    title = "Test scores, with 95% bootstrap intervals"

    def __init__(self, scope: Scope, models: Sequence[str] = ()) -> None:
        data, self.metrics, self.notices = scope.data, scope.legend, []
        if not models:
            everyone = population(data, []).models
            everyone = everyone[~is_study_ensemble(everyone)]
            models = list(everyone.index[everyone["has_predictions"]])
            if lacking := len(everyone) - len(models):
                self.notices.append(f"Left out: {counted(lacking, 'model')} without predictions.")
        found = gather_predictions(data, models)
        resampled = bootstrap(found.test, found.on(found.test), scope.metrics, data.problem.rules)
        self.table = pd.concat(
            [
                pd.DataFrame(
                    {"model": name, "metric": list(self.metrics), **vars(resampled.interval(place))}
                )
                for place, name in enumerate(found.models["name"])
            ],
            ignore_index=True,
        )
        self.rests_on = f"{describe(scope, len(models))} {how_resampled(found.test)}"
        self.notices += [
            *undefined_notices(resampled.scored.undefined, scope.metrics),
            *few_rows(found.test),
        ]
        first = self.table[self.table["metric"] == scope.metrics[0].id]
        self.summary = _range_of(first.set_index("model")["value"].rename(scope.metrics[0].id))
        if not np.isnan(reach := (first["high"] - first["low"]).max() / 2):
            self.summary += f" The luck of the test rows can move it by up to {reach:.2g}."

    def figure(self, width: int = WIDTH) -> Figure:
        return scores_figure(self.table, self.metrics, MOST_DRAWN)

    def _for_paper(self) -> pd.DataFrame:
        return with_intervals(self.table)


def how_resampled(test: Rows) -> str:
    units = f"{test.group_count:,} whole groups" if test.group_count else "the rows"
    return f"Intervals from {RESAMPLES:,} resamples of {units}."


def _range_of(scores: pd.Series) -> str:
    if scores.count() < 2 or scores.min() == scores.max():
        value = number(scores.max()) if scores.count() else "undefined"
        return f"{scores.name} is {value} on the test rows."
    return (
        f"On the test rows {scores.name} runs from {number(scores.min())} to "
        f"{number(scores.max())} over {counted(scores.count(), 'model')}."
    )
