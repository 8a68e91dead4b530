"""The result of diagnosing one model."""

from contextlib import suppress

import pandas as pd

from metricspace.analyses.behaviour import is_rare, reliability
from metricspace.analyses.diagnosis import diagnose
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.analyses.standings import intervals, standings
from metricspace.errors import StorageError, UnavailableError
from metricspace.plots.base import Drawn
from metricspace.plots.model_report import reliability_figure
from metricspace.plots.scores import scores_figure
from metricspace.stats.bootstrap import describe_resampling


class DiagnosisResult(Result):
    def __init__(self, scope: Scope, name_or_id: str) -> None:
        data, self.metrics = scope.data, scope.legend
        model, found = data.model(name_or_id), None
        self.diagnosis, self.standings = diagnose(scope, model), standings(scope, model)
        with suppress(UnavailableError, StorageError):  # the diagnosis says what is missing
            found = gather_predictions(data, [model.id])
        self.intervals = intervals(found, scope.metrics) if found else None
        self.reliability = None
        with suppress(UnavailableError, StorageError):
            self.reliability = reliability(data, model)
            self._is_rare = is_rare(data.problem)
            self._positive_rate = data.problem.sizes["test"].positive_rate if self._is_rare else 0
        self._name, self.title = model.name, f"How good is “{model.name}”?"
        self.table, self.summary = self._tabulate(), self.diagnosis.headline
        self.rests_on = describe(scope, 1) + (
            f" {describe_resampling(found.test)}" if found else ""
        )
        self.notices = [*self.diagnosis.remarks, *self.diagnosis.warnings]

    def figure(self, width: int = WIDTH) -> Drawn:
        """Draw the reliability curve, or for a model without probabilities its scores."""
        if found := self.reliability:
            return reliability_figure(
                found.curve, found.band, self._positive_rate, log=self._is_rare
            )
        table = self.standings.with_intervals(self.intervals).reindex(
            columns=["score", "low", "high"]
        )
        scores = table.rename(columns={"score": "value"}).reset_index(names="metric")
        return scores_figure(scores.assign(model=self._name), self.metrics, 1)

    def _tabulate(self) -> pd.DataFrame:
        """Put the headings in words, and leave out empty columns."""
        table = self.standings.with_intervals(self.intervals)
        headings = {
            "score": "Test score",
            "low": "95% low",
            "high": "95% high",
            "fold_low": "Lowest fold",
            "fold_high": "Highest fold",
            "validation": "Validation score",
            "constant": "Constant model",
            "scaled": self.standings.scaling.capitalize(),
            "percentile": "Percentile",
            "undefined": "Why undefined",
        }
        filled = table.mask(table == "").dropna(axis="columns", how="all")
        return filled.filter(items=headings).rename(columns=headings).reset_index(names="Metric")
