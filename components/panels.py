"""A panel shows one view of the selection, with its loading, empty and error states."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd
from dash import Input, Output, State, callback, ctx, dcc, html, no_update
from dash.development.base_component import Component

from components.codes import explained
from components.controls import Control
from components.polling import Poll, progress_bar
from components.selector_bar import PROBLEM, SELECTORS, read_selection
from components.tabs import TABS, Tab
from components.widgets import attributes, link, message, toolbar
from metricspace.analyses.latex import to_latex
from metricspace.analyses.result import Result, describe_settings, with_names
from metricspace.analyses.scope import Selection
from metricspace.errors import DataMissingError, Lack, MetricSpaceError, UnavailableError
from metricspace.metrics.multiclass.standard import MULTICLASS_METRICS
from metricspace.plots.base import BLANK, CONFIG, template
from metricspace.server.context import app_url, current_explorer
from metricspace.workspace.exports import to_csv
from metricspace.workspace.failures import user_message
from metricspace.workspace.job_queue import JobPending

# As in assets/shell.css: below this width every card takes a whole row.
STACKED_BELOW = 860
CARD_INSET = 44
WIDEST_BESIDE_ANOTHER = 600

REMEDIES: dict[Lack, str] = {
    "models": "Add more on the Upload page.",
    "predictions": "Add a prediction file on the Upload page.",
    "retraining": "To get a bundled model's predictions, retrain it from its report.",
    "probabilities": "Add a calibrated version in a model's report.",
    "metric": "Add it under Metrics, at the top.",
    "one problem": "Select one at the top.",
    "two classes": "",
    "columns": "Tick columns such as sex or site when you add a file on the Upload page.",
}

Shown = TypeVar("Shown")


@dataclass(frozen=True)
class View:
    content: Any  # a figure, or in a panel that is no graph, components
    table: pd.DataFrame | None = None  # what it shows, for download; the index is left out
    caption: Any = ""
    min_width: int = 0  # in pixels; on a narrower screen the figure scrolls sideways
    result: Result | None = None  # writes its LaTeX
    method: str = ""  # shown behind "How this is computed"


@dataclass(frozen=True)
class Source:
    """A function of the explorer, the selection and some controls' values, wired to the page."""

    function: Callable[..., Any]
    selectors: Collection[Control]
    controls: Sequence[Control]

    @property
    def inputs(self) -> list[Input]:
        return [control.input for control in (*self._listened_to, *self.controls)]

    @property
    def states(self) -> list[State]:
        return [control.state for control in (*self._listened_to, *self.controls)]

    def arguments(self, values: Sequence[Any]) -> tuple[Any, ...]:
        chosen = dict(zip((control.key for control in self._listened_to), values, strict=False))
        shared, own = [chosen.get(control.key) for control in SELECTORS], values[len(chosen) :]
        read = (control.read(value) for control, value in zip(self.controls, own, strict=True))
        return read_selection(shared, self.selectors), *read

    @property
    def _listened_to(self) -> list[Control]:
        """The selectors to listen to. Each listener costs the browser time, so these are only the
        page's own, plus the problem, since Dash needs at least one input."""
        return [control for control in SELECTORS if control in self.selectors or control is PROBLEM]


def remember_shown(what: object, draw: Callable[[], Shown]) -> Shown:
    """Cache a part of a page. It may hold links and buttons, so it is kept by prefix and rights."""
    explorer = current_explorer()
    reader = app_url("/"), explorer.catalog.user.view_only, explorer.catalog.writable
    return explorer.remember((what, reader), draw)


@dataclass(frozen=True)
class Panel:
    id: str
    title: str
    source: Source
    span: int = 12  # of the page's twelve columns
    graph: bool = True
    sized: bool = False  # its function takes `width`, in pixels
    leads: bool = False  # if it is unavailable the later cards are hidden, to give the reason once
    downloads: Sequence[str] = ("csv",)  # "latex" is the other
    tab: Tab | None = None

    @property
    def body(self) -> str:
        """The id of its graph or container, for a callback on clicks."""
        return f"{self.id}-body"

    @property
    def _classes(self) -> str:
        return f"card panel span-{self.span}{' leads' * self.leads}"

    def card(self, *fields: Component, tools: Sequence[str] = (), fixed: Any = None) -> Component:
        """Lay out the panel, with these controls above it.

        `tools` are buttons of Plotly's mode bar, such as "lasso2d". `fixed` is content below the
        view that is not redrawn with it.
        """
        if self.graph:
            bar = {"displayModeBar": True, "modeBarButtons": [list(tools)]} if tools else {}
            graph = dcc.Graph(
                self.body, responsive=True, figure=BLANK, config=CONFIG | bar, style={"height": 320}
            )
            # A figure may scroll sideways, so the keyboard must be able to reach it.
            named = attributes(aria_label=self.title)
            frame = html.Div([graph, fixed], className="frame", tabIndex=0, role="group", **named)
        else:
            frame = html.Div([html.Div(id=self.body), fixed], className="frame")
        children = [
            html.Div([html.H2(self.title), self._download_buttons()], className="card-head"),
            toolbar(*fields) if fields else None,
            html.Div(id=f"{self.id}-state", className="state"),
            frame,
            html.Div(id=f"{self.id}-caption", className="caption"),
            Poll(self.id).timer(),
        ]
        # Every answer sets the classes anew, so only a panel that has had none is "unfilled".
        return html.Section(children, id=self.id, className=f"{self._classes} unfilled")

    def wire(self) -> None:
        display = [
            Input("theme", "data") if self.graph else State("theme", "data"),
            Input("width", "data") if self.sized else State("width", "data"),
        ]
        callback(
            Output(self.body, "figure" if self.graph else "children"),
            Output(self.body, "style"),
            Output(f"{self.id}-caption", "children"),
            Output(f"{self.id}-state", "children"),
            Output(self.id, "className"),
            Poll(self.id).output,
            Poll(self.id).input,
            *[TABS.input] * bool(self.tab),
            *self.source.inputs,
            *display,
        )(self._show)
        if self.downloads:
            clicks = [Input(f"{self.id}-{kind}", "n_clicks") for kind in self.downloads]
            output = Output("download", "data", allow_duplicate=True)
            callback(output, *clicks, *self.source.states, prevent_initial_call=True)(
                self._download
            )

    def _show(self, polls: Any, *values: Any) -> tuple[Any, ...]:
        *chosen, theme, page_width = values
        if self.tab and chosen.pop(0) != self.tab.key:
            # What it shows may be outdated by the time that its tab is opened.
            blank = no_update if self.graph else None
            return blank, no_update, "", None, f"{self._classes} unfilled", no_update
        arguments, width = self.source.arguments(chosen), self._width(page_width)
        try:
            with Poll.briefly():
                content, style, caption = remember_shown(
                    (self.id, arguments, width), lambda: self._drawn(arguments, width)
                )
        except JobPending as job:
            # Its classes stay, so what it showed keeps its place. The bar dims it (waiting.css).
            return no_update, no_update, no_update, progress_bar(job), no_update, Poll.again(polls)
        except Exception as error:
            return (
                no_update,
                no_update,
                "",
                failure(error),
                f"{self._classes} unavailable",
                no_update,
            )
        classes = self._classes
        if self.graph:
            content["layout"]["template"] = template(theme)
            classes += " widened" * (self.span < 12 and style["minWidth"] > WIDEST_BESIDE_ANOTHER)
        return content, style, caption, None, classes, no_update

    def _drawn(self, arguments: tuple[Any, ...], width: int) -> tuple[Any, dict, Any]:
        view = self._view(arguments, width)
        caption = explained(view.caption)
        if view.method:
            how = html.Details([html.Summary("How this is computed"), view.method], className="how")
            caption = [*(caption if isinstance(caption, list) else [caption]), how]
        if not self.graph:
            return view.content, {}, caption
        figure = view.content if isinstance(view.content, dict) else view.content.to_dict()
        if view.result:  # assets/display.js writes it under a figure that is saved
            saved = {"caption": f"{view.result.title}. {view.result.full_caption}"}
            figure["layout"]["meta"] = figure["layout"].get("meta", {}) | saved
        style = {"height": figure["layout"].pop("height", 380), "minWidth": view.min_width}
        return figure, style, caption

    def _download(self, *values: Any) -> Any:
        if not any(values[: len(self.downloads)]):
            return no_update
        arguments = self.source.arguments(values[len(self.downloads) :])
        view = self._view(arguments, self._width(None))
        if view.table is None:
            raise MetricSpaceError("This view has no table to download.")
        if ctx.triggered_id == f"{self.id}-latex":
            named = with_names(view.table, {**MULTICLASS_METRICS, **current_explorer().registry})
            latex = (
                view.result.to_latex()
                if view.result
                else to_latex(named, self._caption(view, arguments[0]))
            )
            return dcc.send_string(latex, f"{self.id}.tex")
        return dcc.send_string(to_csv(view.table), f"{self.id}.csv", "text/csv")

    def _caption(self, view: View, selection: Selection) -> str:
        """Say in an export what the caption and the selectors say on the page."""
        scope = current_explorer().scope(selection)
        parts = view.caption if isinstance(view.caption, list) else [view.caption]
        texts = [f"{self.title}.", *parts, describe_settings(scope, scope.legend)]
        return " ".join(text for text in texts if isinstance(text, str))

    def _view(self, arguments: tuple[Any, ...], width: int) -> View:
        sizes = {"width": width} if self.sized else {}
        return self.source.function(current_explorer(), *arguments, **sizes)

    def _width(self, page_width: Any) -> int:
        if not self.sized:
            return 0
        page = min(max(page_width, 280), 2000) if isinstance(page_width, int) else 1000
        return (page if page < STACKED_BELOW else page * self.span // 12) - CARD_INSET

    def _download_buttons(self) -> Component:
        def button(text: str, **named: Any) -> Component:
            label = attributes(aria_label=f"Download {self.title} as {text}")
            return html.Button(text, className="quiet", **named, **label)

        names = {"csv": "CSV", "latex": "LaTeX"}
        buttons = [button(names[kind], id=f"{self.id}-{kind}") for kind in self.downloads]
        if self.graph:  # assets/display.js answers these
            buttons += [
                button(kind, **attributes(data_image=kind.lower())) for kind in ("SVG", "PNG")
            ]
        return html.Div(buttons, className="downloads")


def failure(error: Exception) -> Component:
    """Explain why a view is unavailable. Only an unexpected exception is styled as an error."""
    text: list[Any] = [user_message(error)]
    if isinstance(error, DataMissingError):
        text += [html.Br(), link("Or get the data set here.", "/upload", problem=error.problem)]
    elif isinstance(error, UnavailableError) and error.needs:
        text += [" ", REMEDIES[error.needs]]
    return message(explained(text), "plain" if isinstance(error, MetricSpaceError) else "error")
