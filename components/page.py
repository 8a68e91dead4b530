"""A page: a question, its answer for the current selection, and the panels that show why."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dash import Output, callback, html, no_update
from dash.development.base_component import Component

from components.codes import explained
from components.controls import Control
from components.panels import Panel, Source, View, failure, remember_shown
from components.polling import Poll
from components.selector_bar import PROBLEM, SELECTORS, selector_bar
from components.widgets import attributes
from metricspace.analyses.scope import ALL_MULTICLASS
from metricspace.errors import MetricSpaceError
from metricspace.server.context import current_explorer
from metricspace.workspace.job_queue import JobPending

Query = Mapping[str, str]  # the address's parameters, and the variables of its path
Layout = Callable[[Query], Sequence[Component]]


@dataclass(eq=False)
class Page:
    path: str
    name: str
    question: str
    selectors: Collection[Control] = SELECTORS
    one_problem: bool = False  # it has no view of all problems, and opens on the first
    hosts: bool = False  # it shows a problem with few models against the bundled study
    stores_results: bool = False  # it stores what it shows, so it offers no calibration of uploads
    welcome: Callable[[], Component] | None = None  # stands above its heading
    _layout: Layout = field(default=lambda query: [], init=False)
    _answered: bool = field(default=False, init=False)

    @property
    def id(self) -> str:
        return self.name.lower().replace(" ", "-")

    def layout(self, function: Layout) -> Layout:
        """Register the function that lists the page's cards."""
        self._layout = function
        return function

    def answer(self, *controls: Control) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        """Register a function of (explorer, selection, *values) that returns the headline."""

        def wire(function: Callable[..., Any]) -> Callable[..., Any]:
            source = Source(function, self.selectors, controls)

            answer_id = f"{self.id}-answer"
            outputs = Output(answer_id, "children"), Output(answer_id, "className")

            @callback(*outputs, Poll(answer_id).output, Poll(answer_id).input, *source.inputs)
            def show(polls: Any, *values: Any) -> Any:
                try:
                    arguments = source.arguments(values)
                    with Poll.briefly():
                        answer = remember_shown(
                            (self.id, arguments), lambda: function(current_explorer(), *arguments)
                        )
                    shown = explained(answer)
                except JobPending:
                    return no_update, "answer pending", Poll.again(polls)
                except MetricSpaceError:
                    shown = "There is no answer for this selection; the reason is below."
                return shown, "answer", no_update

            self._answered = True
            return function

        return wire

    def panel(
        self, title: str, *controls: Control, **options: Any
    ) -> Callable[[Callable[..., View]], Panel]:
        """Turn a function of (explorer, selection, *values) into a `Panel` with these options."""

        def wire(function: Callable[..., View]) -> Panel:
            panel_id = f"{self.id}-{function.__name__}".replace("_", "-")
            panel = Panel(panel_id, title, Source(function, self.selectors, controls), **options)
            panel.wire()
            return panel

        return wire

    def render(self, query: Query) -> list[Component]:
        heading: list[Component] = [html.P(self.name, className="eyebrow"), html.H1(self.question)]
        if self.welcome:
            heading.insert(0, self.welcome())
        try:
            if self.one_problem and PROBLEM.of(query) in ("", ALL_MULTICLASS):
                query = {**query, "problem": _first_problem(multiclass=bool(PROBLEM.of(query)))}
            bar = selector_bar(
                query, self.selectors, self.one_problem, self.hosts, self.stores_results
            )
            cards = html.Div(list(self._layout(query)), className="cards")
        except Exception as error:
            return [*heading, failure(error)]
        if self._answered:
            live = attributes(aria_live="polite")
            heading.append(html.P(id=f"{self.id}-answer", className="answer", **live))
            heading.append(Poll(f"{self.id}-answer").timer())
        return [*heading, bar, cards]


def _first_problem(multiclass: bool) -> str:
    problems = current_explorer().catalog.problems()
    return next(
        (problem for problem in problems if bool(problem.classes) == multiclass), problems[0]
    ).id
