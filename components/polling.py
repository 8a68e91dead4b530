"""A callback whose job has not ended answers at once, and a timer in the page calls it again.

So a slow analysis holds neither a thread of the server nor one of the browser's few connections.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, dcc, html
from dash.development.base_component import Component

from components.widgets import attributes
from metricspace.server.context import current_explorer
from metricspace.workspace.job_queue import JobPending

POLL_MILLISECONDS = 500
WAIT_SECONDS = 0.5


@dataclass(frozen=True)
class Poll:
    """A polling timer. Put `timer` in the layout, and give the callback `input` and `output`."""

    owner: str  # the id of what the callback fills

    @property
    def input(self) -> Input:
        return Input(f"{self.owner}-poll", "n_intervals")

    @property
    def output(self) -> Output:
        return Output(f"{self.owner}-poll", "max_intervals")

    def timer(self) -> Component:
        return dcc.Interval(f"{self.owner}-poll", POLL_MILLISECONDS, max_intervals=0)

    @staticmethod
    def again(polls: Any) -> int:
        """Give the value of `output` that makes the timer fire once more, from that of `input`."""
        return polls + 1 if isinstance(polls, int) else 1

    @staticmethod
    @contextmanager
    def briefly() -> Iterator[None]:
        """Make `Explorer.run` raise `JobPending` if its job does not end in a moment."""
        explorer = current_explorer()
        explorer.timeout = WAIT_SECONDS
        try:
            yield
        finally:
            explorer.timeout = inf


def progress_bar(job: JobPending) -> Component:
    bar = dmc.Progress(value=round(100 * job.fraction), **attributes(aria_label="Progress"))
    return html.Div([bar, html.Span(job.text, className="dim")], className="job pending")
