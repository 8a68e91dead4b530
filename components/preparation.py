"""Work that a page's panels share: done once before them, with its progress shown meanwhile."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, dcc, html, no_update
from dash.development.base_component import Component

from components.controls import Control, Given, read_text
from components.jobs import ENDLESS, POLL_MILLISECONDS
from components.panels import Source
from components.widgets import attributes
from metricspace.errors import MetricSpaceError
from metricspace.server.context import current_explorer
from metricspace.workspace.turns import NotReady


@dataclass(frozen=True)
class Preparation:
    """Call `wire` once, on import. Give `done` to each panel: Dash then holds it back."""

    key: str

    @property
    def done(self) -> Control:
        return Given(f"{self.key}-done")

    def around(self, *cards: Component) -> Component:
        """Put the progress bar over the cards, which are dimmed while the work runs."""
        bar = dmc.Progress(id=f"{self.key}-bar", value=0, **attributes(aria_label="Progress"))
        hidden = [
            dcc.Interval(f"{self.key}-timer", 2 * POLL_MILLISECONDS, disabled=True),
            dcc.Store(f"{self.key}-visit", data=secrets.token_hex(16)),
            self.done.field({}),
        ]
        progress = html.Div(
            [bar, html.Span("Starting", id=f"{self.key}-text", className="dim")], className="job"
        )
        return html.Div(
            [progress, html.Div(cards, className="cards"), *hidden],
            id=self.key,
            className="preparation",
        )

    def wire(self, source: Source) -> None:
        key, visit = self.key, State(f"{self.key}-visit", "data")

        @callback(
            Output(self.done.id, "data"),
            *source.inputs,
            visit,
            running=[
                (Output(f"{key}-timer", "disabled"), False, True),
                (Output(key, "className"), "preparation running", "preparation"),
            ],
        )
        def prepare(*values: Any) -> str:
            explorer, reported_at = current_explorer(), time.monotonic()

            def report(fraction: float, text: str) -> None:
                nonlocal reported_at
                if explorer.cache and time.monotonic() - reported_at > POLL_MILLISECONDS / 1000:
                    explorer.cache.set(_entry(values[-1]), (round(100 * fraction), text))
                    reported_at = time.monotonic()

            explorer.progress = report
            try:
                with suppress(MetricSpaceError):  # the panels say why
                    source.function(explorer, *source.arguments(values[:-1]))
            except NotReady as work:
                report(work.fraction or 0, work.text)
                raise
            return "done"

        @callback(
            Output(f"{key}-bar", "value"),
            Output(f"{key}-text", "children"),
            Input(f"{key}-timer", "n_intervals"),
            visit,
            # Dash drops an answer that a newer question overtakes, so ask one at a time.
            running=[(Output(f"{key}-timer", "max_intervals"), 0, ENDLESS)],
            prevent_initial_call=True,
        )
        def follow(_: Any, visit: Any) -> Any:
            cache = current_explorer().cache
            return (cache and cache.get(_entry(visit))) or no_update


def _entry(visit: Any) -> str:
    return f"progress-{read_text(visit)}"
