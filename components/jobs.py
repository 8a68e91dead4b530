"""A background job in a page: the button that starts it, its progress, and a way to cancel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, callback, html, no_update, set_props
from dash.development.base_component import Component

from components.controls import Control, Given, Noted
from components.panels import failure
from components.polling import Poll
from components.widgets import attributes, message
from metricspace.errors import MetricSpaceError
from metricspace.server.context import current_explorer
from metricspace.workspace.jobs import Job, cancel_job, job_status, may_cancel


@dataclass(frozen=True)
class JobButton:
    """The controls of one job. Call `wire` on import, and lay out `button` and `progress`."""

    key: str  # no other page may use it

    @property
    def job(self) -> Control:
        return Noted(self.key)

    @property
    def finished(self) -> Control:
        """Holds the job's id once it is done. A panel that takes this control is then redrawn."""
        return Given(f"{self.key}-finished")

    def button(self, label: str) -> Component:
        return dmc.Button(label, id=f"{self.key}-start", size="xs")

    def progress(self, query: Mapping[str, str]) -> Component:
        running = [
            dmc.Progress(id=f"{self.key}-bar", value=0, **attributes(aria_label="Progress")),
            html.Span(id=f"{self.key}-text", className="dim"),
            html.Button("Cancel", id=f"{self.key}-cancel", className="quiet"),
        ]
        return html.Div(
            [
                html.Div(running, id=f"{self.key}-running", className="job", hidden=True),
                html.Div(id=f"{self.key}-outcome"),
                Poll(self.key).timer(),
                self.job.field(query),
                self.finished.field({}),
            ]
        )

    def wire(
        self,
        start: Callable[..., str],
        *controls: Control,
        outcome: Callable[[Job], Component | None] = lambda job: None,
    ) -> None:
        """Register the callbacks.

        `start(explorer, *values)` gives the job's id, and `outcome` shows a finished job's result.
        """
        key = self.key

        @callback(
            Input(f"{key}-start", "n_clicks"),
            *(control.state for control in controls),
            prevent_initial_call=True,
        )
        def begin(clicks: int | None, *values: Any) -> None:
            if clicks:
                read = (each.read(value) for each, value in zip(controls, values, strict=True))
                set_props(self.job.id, {"value": start(current_explorer(), *read)})

        @callback(Input(f"{key}-cancel", "n_clicks"), self.job.state, prevent_initial_call=True)
        def cancel(clicks: int | None, job_id: Any) -> None:
            if clicks:
                cancel_job(current_explorer(), job_id)

        @callback(
            Output(f"{key}-outcome", "children"),
            Poll(key).output,
            Poll(key).input,
            self.job.input,
            self.finished.state,
        )
        def follow(polls: Any, job_id: Any, finished: Any) -> Any:
            job, shown = None, None
            try:
                job = job_status(current_explorer(), job_id) if job_id else None
            except MetricSpaceError as error:
                shown = failure(error)
            running = job if job and job.state == "running" else None
            self._show_progress(running)
            done = job.id if job and job.state == "done" else ""
            if done != finished:
                set_props(self.finished.id, {"data": done})
            shown = shown if job is None else _ending(job, outcome)
            return shown, Poll.again(polls) if running else no_update

    def _show_progress(self, job: Job | None) -> None:
        set_props(f"{self.key}-running", {"hidden": job is None})
        set_props(
            f"{self.key}-cancel", {"hidden": not (job and may_cancel(current_explorer(), job))}
        )
        set_props(f"{self.key}-start", {"disabled": job is not None})
        set_props(f"{self.key}-bar", {"value": round(100 * job.fraction) if job else 0})
        set_props(f"{self.key}-text", {"children": job.text if job else ""})


def _ending(job: Job, outcome: Callable[[Job], Component | None]) -> Component | None:
    if job.state == "failed":
        return message(job.error, "error")
    if job.state == "cancelled":
        return message("Cancelled.")
    return outcome(job) if job.state == "done" else None
