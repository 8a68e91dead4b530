"""Small components that many pages use. Their arguments are never parsed as markup."""

import re
from collections.abc import Iterable, Sequence
from math import isfinite, log
from typing import Any, Literal
from urllib.parse import quote, urlencode

from dash import html, set_props
from dash.development.base_component import Component

from components.codes import code
from metricspace.metrics.registry import Metric
from metricspace.plots.palette import FAMILIES, LEARNERS
from metricspace.server.context import app_url
from metricspace.wording import number

Tone = Literal["plain", "warning", "error", "success"]
LONG_WORD = re.compile(r"\S{20}")


def address(path: str, **query: str) -> str:
    """Build the URL of a page or a route, under any URL prefix."""
    given = urlencode({key: value for key, value in query.items() if value}, safe=",")
    return app_url(quote(path)) + (f"?{given}" if given else "")


def link(children: Any, path: str, anchor: str = "", **query: str) -> Component:
    """Link to a page, or to the element with the id `anchor` on it. The selection goes along."""
    href = address(path, **query) + f"#{quote(anchor)}" * bool(anchor)
    return html.A(children, href=href, className="route")


def model_link(model_id: str, name: str) -> Component:
    return link(breakable(name), f"/model/{model_id}")


def breakable(content: Any) -> Any:
    """Let a long name such as max_depth_4 wrap at its punctuation, instead of within a word."""
    if not isinstance(content, str) or not LONG_WORD.search(content):
        return content
    first, *rest = re.split(r"(?<=[_(/])(?=[^\W_])", content)
    return [first, *(piece for part in rest for piece in (html.Wbr(), part))]


def message(children: Any, tone: Tone = "plain") -> Component:
    role = "alert" if tone == "error" else "status"
    return html.Div(children, className=f"message {tone}", role=role)


def toast(text: str, colour: str = "red") -> None:
    """Show a passing notice, from within a callback. The next page or action takes it away."""
    notice: dict[str, Any] = {"action": "show", "color": colour, "message": text}
    notice |= {"autoClose": 12_000, "closeButtonProps": {"aria-label": "Dismiss"}}
    set_props("notifications", {"sendNotifications": [notice]})


def card(title: str, *children: Any, span: int = 12) -> Component:
    """Make a card that looks like a panel, for content with callbacks of its own."""
    return html.Section([html.H2(title), *children], className=f"card span-{span}")


def toolbar(*children: Any) -> Component:
    return html.Div(list(children), className="toolbar")


def metric_label(metric: Metric, *, with_id: bool = False) -> Component:
    """Show a metric's name after its family's colour. `with_id` adds the code used on the maps."""
    dot = html.Span(className="dot", style={"background": FAMILIES[metric.family].colour})
    if with_id and metric.name != metric.id:
        return html.Span([dot, html.B(metric.id), html.Span(f" {metric.name}", className="dim")])
    return html.Span([dot, code(metric.name, metric.summary)])


def score(metric_id: str, value: float, digits: int = 3) -> Any:
    """Format a raw score. Cross-entropy is in bits, so the log loss in nats is shown beside it."""
    if metric_id != "MXE" or not isfinite(value):
        return number(value, digits)
    nats = html.Span(f" ({number(value * log(2), digits)} nats)", className="unit")
    return html.Span(
        [number(value, digits), nats], title="Cross-entropy in bits, and log loss in nats"
    )


def learner_key(learners: Iterable[str]) -> Component:
    """Spell out the codes of the study's learners."""
    known = [learner for learner in dict.fromkeys(learners) if learner in LEARNERS]
    entries = [html.Span([html.B(learner), f" {LEARNERS[learner].name}"]) for learner in known]
    return html.Div(entries, className="key")


def text_table(
    header: Sequence[Any], rows: Iterable[Sequence[Any]], *, numeric: Iterable[int] = ()
) -> Component:
    """Make a plain table. `numeric` holds the indices of the columns to align as numbers."""
    classes = dict.fromkeys(numeric, "number")

    def cells(kind: type[html.Td | html.Th], row: Sequence[Any]) -> Component:
        return html.Tr(
            [kind(breakable(cell), className=classes.get(i, "")) for i, cell in enumerate(row)]
        )

    body = html.Tbody([cells(html.Td, row) for row in rows])
    table = html.Table([html.Thead(cells(html.Th, header)), body])
    return html.Div(table, className="text-table", tabIndex=0)


def attributes(**named: str) -> dict[str, Any]:
    """Convert keywords to HTML attributes with hyphens in their names, such as aria-label."""
    return {name.replace("_", "-"): value for name, value in named.items()}
