"""How good is one model, what is wrong with it, and what would help?"""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from metricspace.analyses.behaviour import Reliability, is_rare, reliability
from metricspace.analyses.confusion import count_errors
from metricspace.analyses.diagnosis_text import Diagnosis, diagnose
from metricspace.analyses.parameters import Parameters
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.analyses.spreadsheet import to_csv
from metricspace.analyses.standings import Intervals, Standings, intervals, rescored, standings
from metricspace.analyses.thresholds import (
    at_thresholds,
    describe_thresholds,
    stored_threshold,
    thresholds_of,
    with_threshold,
)
from metricspace.errors import StorageError, UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.metrics.registry import Metric
from metricspace.plots.base import Drawn
from metricspace.plots.model_report import reliability_figure
from metricspace.plots.scores import scores_figure
from metricspace.stats.bootstrap import describe_resampling


class DiagnosisParams(Parameters):
    model: str
    """A model's id or name."""


@dataclass(kw_only=True, eq=False, repr=False)
class DiagnosisResult(Result):
    name: str
    diagnosis: Diagnosis
    standings: Standings
    intervals: Intervals | None
    reliability: Reliability | None
    rare_rate: float  # the prevalence if it is low enough for log axes, or else 0
    threshold: float  # NaN if there is none
    metrics: dict[str, Metric]

    def figure(self, width: int = WIDTH) -> Drawn:
        """Draw the reliability curve, or for a model without probabilities its scores."""
        if curve := self.reliability:
            log = bool(self.rare_rate)
            return reliability_figure(curve.curve, curve.band, self.rare_rate, log=log)
        table = self.standings.with_intervals(self.intervals)
        table = table.reindex(columns=["score", "low", "high"]).rename(columns={"score": "value"})
        scores = table.reset_index(names="metric").assign(model=self.name)
        return scores_figure(scores, self.metrics, 1)

    def _to_csv(self) -> str:
        return to_csv(with_threshold(self.table, self.threshold))

    def _for_reading(self) -> pd.DataFrame:
        return self.table.assign(Metric=[self.metrics[key].name for key in self.table["Metric"]])


def run(scope: Scope, params: DiagnosisParams, goal: Goal | None = None) -> DiagnosisResult:
    """Score one model, place it among the others, and name its significant faults."""
    data = scope.data
    model, predictions, curve = data.model(params.model), None, None
    with suppress(UnavailableError, StorageError):  # the diagnosis says what is missing
        predictions = gather_predictions(data, [model.id])
    with suppress(UnavailableError, StorageError):
        curve = reliability(data, model)

    placed, threshold, errors = standings(scope, model), stored_threshold(data, model.id), ""
    applied = None
    if predictions and goal and scope.task.has_threshold:
        try:
            predictions, applied = at_thresholds(scope, [model.id], goal), goal
        except UnavailableError as no_rule:
            errors = str(no_rule)
        else:
            placed, (threshold,) = (
                rescored(placed, predictions, scope.metrics),
                thresholds_of(predictions),
            )
            errors = count_errors(predictions)
    judged_at = describe_thresholds([model.name], [threshold], applied)
    text, ranges = (
        diagnose(scope, model, errors),
        intervals(predictions, scope.metrics) if predictions else None,
    )
    resampling = describe_resampling(predictions.test) if predictions else ""
    return DiagnosisResult(
        title=f"How good is “{model.name}”?",
        summary=text.headline,
        table=_tabulate(placed, ranges),
        rests_on=f"{describe(scope, 1)} {resampling}".strip(),
        notices=[*text.remarks, *text.warnings],
        name=model.name,
        diagnosis=text,
        standings=placed,
        intervals=ranges,
        reliability=curve,
        rare_rate=data.problem.sizes["test"].positive_rate if is_rare(data.problem) else 0.0,
        threshold=threshold,
        settings=judged_at,
        metrics=scope.legend,
    )


def _tabulate(placed: Standings, ranges: Intervals | None) -> pd.DataFrame:
    """Put the headings in words, and leave out empty columns."""
    table = placed.with_intervals(ranges)
    headings = {
        "score": "Test score",
        "low": "95% low",
        "high": "95% high",
        "fold_low": "Lowest fold",
        "fold_high": "Highest fold",
        "validation": "Validation score",
        "constant": "Constant model",
        "scaled": placed.scaling.capitalize(),
        "percentile": "Percentile",
        "undefined": "Why undefined",
    }
    filled = table.mask(table == "").dropna(axis="columns", how="all")
    return filled.filter(items=headings).rename(columns=headings).reset_index(names="Metric")
