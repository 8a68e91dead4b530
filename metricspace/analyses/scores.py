"""Models' test scores, alone and with their confidence intervals."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from metricspace.analyses.latex import with_intervals
from metricspace.analyses.parameters import Names, Parameters
from metricspace.analyses.populations import is_study_ensemble, population
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.result import WIDTH, Result, describe, with_names
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import undefined_notices, why_undefined
from metricspace.plots.base import Figure
from metricspace.plots.scores import scores_figure
from metricspace.problems.problem_data import ProblemData
from metricspace.stats.bootstrap import describe_resampling, draw
from metricspace.wording import counted, number

MAX_MODELS_WITH_INTERVALS = 100
MAX_MODELS_DRAWN = 40


class IntervalsParams(Parameters):
    models: Names = ()
    """Models' ids or names. Default: all that have predictions."""


@dataclass(kw_only=True, eq=False, repr=False)
class IntervalsResult(Result):
    metrics: dict[str, Metric]

    def figure(self, width: int = WIDTH) -> Figure:
        return scores_figure(self.table, self.metrics, MAX_MODELS_DRAWN)

    def _for_reading(self) -> pd.DataFrame:
        return with_names(self.table, self.metrics)

    def _for_paper(self) -> pd.DataFrame:
        return with_intervals(self._for_reading())


@dataclass(kw_only=True, eq=False, repr=False)
class ScoresResult(Result):
    metrics: dict[str, Metric]
    intervals: Callable[[], IntervalsResult]  # slow, so only `to_latex` runs it

    def figure(self, width: int = WIDTH) -> Figure:
        table = self.table.set_axis(self.table.index.get_level_values("model"))
        long = table.reset_index().melt("model", var_name="metric")
        return scores_figure(long.assign(low=np.nan, high=np.nan), self.metrics, MAX_MODELS_DRAWN)

    def to_latex(self) -> str:
        """Write the scores with their intervals, if every model has predictions."""
        if len(self.table) <= MAX_MODELS_WITH_INTERVALS:
            with suppress(UnavailableError):
                if len((intervals := self.intervals()).table) == self.table.size:
                    return replace(
                        intervals, notices=self.notices, settings=self.settings
                    ).to_latex()
        return super().to_latex()

    def _for_reading(self) -> pd.DataFrame:
        return with_names(self.table, self.metrics)

    def _for_paper(self) -> pd.DataFrame:
        return self._for_reading().rename_axis(index=str.title).reset_index()


def run(scope: Scope) -> ScoresResult:
    """Score every model on the test set."""
    scope, tables, reasons = scope.describing(), {}, []
    for data in scope.problems:
        scored = population(data, scope.metrics, scope.selection.calibration)
        shown = ~is_study_ensemble(scored.models)
        names = scored.models.loc[shown, "name"].rename("model")
        tables[data.problem.name] = scored.test[shown].set_axis(names)
        reasons += _why_undefined(data, scored.models[shown], scored.test, scope.metrics)
    is_several = not scope.selection.problem
    table = pd.concat(tables, names=["problem"]) if is_several else tables[data.problem.name]
    # In an imported table, validation scores may stand in for test scores.
    has_rows = all(each.problem.has_rows for each in scope.problems)
    return ScoresResult(
        title="Test scores" if has_rows else "Imported scores",
        summary=_describe_range(scope.metrics[0], table.iloc[:, 0]),
        table=table,
        rests_on=describe(scope, len(table)),
        notices=undefined_notices(reasons, scope.metrics),
        metrics=scope.legend,
        intervals=partial(run_intervals, scope, IntervalsParams()),
    )


def run_intervals(scope: Scope, params: IntervalsParams) -> IntervalsResult:
    """Give each test score its 95% confidence interval."""
    scope = scope.describing()
    data, metrics, models, notices = scope.data, scope.metrics, params.models, []
    if not models:
        scored = population(data, [], scope.selection.calibration).models
        scored = scored[~is_study_ensemble(scored)]
        models = tuple(scored.index[scored["has_predictions"]])
        if lacking := len(scored) - len(models):
            notices.append(f"Left out: {counted(lacking, 'model')} without predictions.")
    predictions = gather_predictions(data, models)
    test, ids = predictions.test, [metric.id for metric in metrics]
    draws = draw(test, predictions.each(test), metrics)
    index = pd.MultiIndex.from_product([predictions.models["name"], ids], names=["model", "metric"])
    table = pd.DataFrame(vars(draws.flattened().interval()), index).reset_index()
    reasons = [
        {ids[metric]: why_undefined(metrics[metric], test, predictions.kinds[model])}
        for model, metric in np.argwhere(np.isnan(draws.value))
    ]
    return IntervalsResult(
        title="Test scores, with 95% confidence intervals",
        summary=_summarize(metrics[0], table[table["metric"] == ids[0]]),
        table=table,
        rests_on=f"{describe(scope, len(models))} {describe_resampling(test)}",
        notices=notices + undefined_notices(reasons, metrics),
        metrics=scope.legend,
    )


def _why_undefined(
    data: ProblemData, models: pd.DataFrame, scores: pd.DataFrame, metrics: list[Metric]
) -> list[dict[str, str]]:
    """Collect the stored reasons, and work out those of the metrics that are not stored."""
    reasons = list(map(json.loads, models["undefined"].unique()))
    for metric in metrics:
        if metric.base_id in data.problem.task.standard or metric.parts or not metric.compute:
            continue
        lacking = models[scores.loc[models.index, metric.id].isna()]
        readable = lacking.index[lacking["has_predictions"] & data.has_labels]
        if len(readable) < len(lacking):
            reasons.append({metric.id: "it needs the labels and the model's predictions"})
        if len(readable):
            predictions = gather_predictions(data, list(readable))
            test = predictions.test
            reasons += [
                {metric.id: why_undefined(metric, test, each)} for each in predictions.kinds
            ]
    return reasons


def _summarize(metric: Metric, scores: pd.DataFrame) -> str:
    """State one model's score and interval, or several models' range and margin of error."""
    value, low, high = (scores[column] for column in ("value", "low", "high"))
    if np.isnan(margin := np.maximum(high - value, value - low).max()):
        return _describe_range(metric, value)
    if len(scores) == 1:
        interval = f"95% CI {number(low.max())} to {number(high.max())}"
        return f"{metric.name} is {number(value.max())} ({interval})."
    return f"{_describe_range(metric, value)} The margin of error is up to {margin:.2g}."


def _describe_range(metric: Metric, scores: pd.Series) -> str:
    if scores.count() < 2 or scores.min() == scores.max():
        return f"{metric.name} is {number(scores.max()) if scores.count() else 'undefined'}."
    return (
        f"{metric.name} ranges from {number(scores.min())} to {number(scores.max())} "
        f"over {counted(scores.count(), 'model')}."
    )
