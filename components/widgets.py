"""Small pieces that many pages use. Whatever they are given stays text."""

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


def address(path: str, **query: str) -> str:
    """A page's or a route's address, under any URL prefix."""
    given = urlencode({key: value for key, value in query.items() if value}, safe=",")
    return app_url(quote(path)) + (f"?{given}" if given else "")


def link(children: Any, path: str, anchor: str = "", **query: str) -> Component:
    """Link to a page, or to the element with the id `anchor` on it. The selection goes along."""
    href = address(path, **query) + f"#{quote(anchor)}" * bool(anchor)
    return html.A(children, href=href, className="route")


def model_link(model_id: str, name: str) -> Component:
    return link(name, f"/model/{model_id}")


def message(children: Any, tone: Tone = "plain") -> Component:
    role = "alert" if tone == "error" else "status"
    return html.Div(children, className=f"message {tone}", role=role)


def toast(text: str, colour: str = "red") -> None:
    """Show a passing notice, from within a callback. The next page or action takes it away."""
    notice: dict[str, Any] = {"action": "show", "color": colour, "message": text}
    notice |= {"autoClose": 12_000, "closeButtonProps": {"aria-label": "Dismiss"}}
    set_props("notifications", {"sendNotifications": [notice]})


def card(title: str, *children: Any, span: int = 12) -> Component:
    """Looks like a panel, for content that is wired by hand."""
    return html.Section([html.H2(title), *children], className=f"card span-{span}")


def toolbar(*children: Any) -> Component:
    return html.Div(list(children), className="toolbar")


def metric_label(metric: Metric, *, named: bool = False) -> Component:
    """The id in its family's colour, spelled out beside it or on hover."""
    dot = html.Span(className="dot", style={"background": FAMILIES[metric.family].colour})
    if named and metric.name != metric.id:
        return html.Span([dot, html.B(metric.id), html.Span(f" {metric.name}", className="dim")])
    return html.Span([dot, code(metric.id, f"{metric.name}. {metric.summary}")], className="nowrap")


def score(metric_id: str, value: float, digits: int = 3) -> Any:
    """Write a raw score. Log loss is in bits, so the nats that libraries report stand beside it."""
    if metric_id != "MXE" or not isfinite(value):
        return number(value, digits)
    nats = html.Span(f" ({number(value * log(2), digits)} nats)", className="unit")
    return html.Span([number(value, digits), nats], title="In bits, and in nats")


def learner_key(learners: Iterable[str]) -> Component:
    """Spells out the study's abbreviations."""
    known = [each for each in dict.fromkeys(learners) if each in LEARNERS]
    entries = [html.Span([html.B(each), f" {LEARNERS[each].name}"]) for each in known]
    return html.Div(entries, className="key")


def text_table(
    header: Sequence[Any], rows: Iterable[Sequence[Any]], *, numeric: Iterable[int] = ()
) -> Component:
    """A short table. `numeric` are the places of the columns to align as numbers."""
    classes = dict.fromkeys(numeric, "number")

    def cells(kind: type[html.Td | html.Th], row: Sequence[Any]) -> Component:
        return html.Tr([kind(cell, className=classes.get(i, "")) for i, cell in enumerate(row)])

    body = html.Tbody([cells(html.Td, row) for row in rows])
    table = html.Table([html.Thead(cells(html.Th, header)), body])
    return html.Div(table, className="text-table", tabIndex=0)


def attributes(**named: str) -> dict[str, Any]:
    """HTML attributes with hyphens in their names, such as aria-label."""
    return {name.replace("_", "-"): value for name, value in named.items()}
