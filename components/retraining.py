"""The offer to retrain a study's models whose predictions are not stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dash import Output, State, callback, html, no_update
from dash.development.base_component import Component

from components.controls import Control
from components.jobs import JobButton
from components.widgets import message
from metricspace.errors import MetricSpaceError
from metricspace.server.context import current_explorer
from metricspace.wording import listing
from metricspace.workspace.jobs import Job
from metricspace.workspace.studying.retraining import retrainable, start_retraining


@dataclass(frozen=True)
class RetrainOffer:
    """A Retrain button, shown if a model in the control `models` has no stored predictions."""

    key: str
    models: Control

    @property
    def finished(self) -> Control:
        """The control that changes when retraining ends, for panels that need the predictions."""
        return JobButton(self.key).finished

    def field(self, query: Mapping[str, str]) -> Component:
        job = JobButton(self.key)
        offer = message([html.P(id=f"{self.key}-reason"), job.button("Retrain")])
        return html.Div(
            [
                html.Div(offer, id=f"{self.key}-offer", className="offer", hidden=True),
                job.progress(query),
            ]
        )

    def wire(self) -> None:
        job = JobButton(self.key)
        job.wire(
            lambda explorer, models: start_retraining(explorer, _ids(models)),
            self.models,
            outcome=_outcome,
        )

        @callback(
            Output(job.job.id, "value"),
            self.models.input,
            State(f"{self.key}-running", "hidden"),
            prevent_initial_call=True,
        )
        def forget_ending(_: Any, idle: Any) -> Any:
            """Clear the outcome of an ended job when other models are chosen."""
            return "" if idle else no_update

        @callback(
            Output(f"{self.key}-offer", "hidden"),
            Output(f"{self.key}-reason", "children"),
            Output(f"{self.key}-start", "display"),
            self.models.input,
            self.finished.input,
        )
        def offer(models: Any, _: Any) -> tuple[bool, str, str]:
            explorer = current_explorer()
            try:
                lacking = retrainable(explorer, _ids(self.models.read(models)))
            except MetricSpaceError:  # the panels say what is wrong with the models
                lacking = []
            names = listing([f"“{model.name}”" for model in lacking])
            reason = (
                f"The study stores only some models' predictions, and none for {names}. "
                "Training again from the recorded parameters takes seconds to minutes"
            )
            if explorer.catalog.writable:
                return not lacking, f"{reason}.", "block"
            return not lacking, f"{reason}, and needs write access to this workspace.", "none"


def _ids(models: str | tuple[str, ...]) -> tuple[str, ...]:
    return (models,) if isinstance(models, str) else models


def _outcome(job: Job) -> Component | None:
    if "reproduced" not in job.result:  # the address named a job of another kind
        return None
    return message(job.result["message"], "success" if job.result["reproduced"] else "warning")
