"""Which rows does a model get wrong? A click on a slice or a cell narrows them down."""

import json
from contextlib import suppress
from typing import Any

import pandas as pd
from dash import ClientsideFunction, Input, Output, State, clientside_callback, html
from dash.development.base_component import Component

from components.controls import Choice, Noted
from components.goal import GOAL
from components.page import Query
from components.panels import Panel, View
from components.selector_bar import PROBLEM
from components.widgets import address, attributes, text_table
from metricspace.analyses.rows import RowsParams, RowsResult
from metricspace.analyses.scope import Selection
from metricspace.analyses.select.params import NarrowedGoal
from metricspace.errors import InputError
from metricspace.wording import counted
from metricspace.workspace.error_analysis import run_rows
from metricspace.workspace.explorer import Explorer
from pages.errors.heading import MODELS, SUBJECT, Subject, page, read_subject

PAGE_ROWS = 25
LONGEST_CELL = 400
LONGEST_FILTER = 4000


class Filter(Noted):
    """JSON with any of `FILTERS`. A slice's values can be longer than a control's usual text."""

    def read(self, value: Any) -> str:
        return value[:LONGEST_FILTER] if isinstance(value, str) else ""


# assets/rows.js sets these three.
KINDS = {"errors": "Errors", "labels": "Suspect labels", "disagreements": "Disagreements"}
KIND = Choice("rows", "Show", KINDS | {"all": "All"})
FILTER, PAGE = Filter("only"), Noted("page")
FILTERS = ("model", "where", "label", "predicted", "level")


@page.panel("Rows", KIND, FILTER, PAGE, *SUBJECT, graph=False, downloads=())
def rows(
    explorer: Explorer, selection: Selection, kind: str, only: str, at: str, *asked: Any
) -> View:
    subject = read_subject(explorer, selection.problem, asked)
    number = int(at) if at.isdecimal() and len(at) < 10 else 0
    chosen = _chosen(kind, only, subject)

    def listed(number: int) -> RowsResult:
        params = RowsParams(**chosen, top=PAGE_ROWS, offset=number * PAGE_ROWS)
        return run_rows(explorer, subject.selection, params, subject.goal)

    result = listed(number)
    if result.table.empty and number:  # the address is of a longer list
        result = listed(number := max(result.total - 1, 0) // PAGE_ROWS)
    content: list[Component] = [html.P(result.summary, className="rows-summary")]
    if result.total:
        download = _download(subject, chosen, result.total)
        content += [
            _table(result.table, kind),
            html.Div([*_pager(number, result), download], className="pager"),
        ]
    order = "difference in loss" if kind == "disagreements" else "loss"
    return View(content, caption=f"Ordered by {order}, the highest first. {result.full_caption}")


def card(query: Query) -> Component:
    clear = html.Div(
        button("Clear the filter", only=""), id="errors-clear", hidden=not FILTER.of(query)
    )
    return rows.card(KIND.field(query), clear, FILTER.field(query), PAGE.field(query))


def button(text: str, label: str = "", disabled: bool = False, **changes: str) -> Component:
    """Make a button that sets some of the three controls, by their keys."""
    named = attributes(data_rows=json.dumps(changes), aria_label=label or text)
    return html.Button(text, className="quiet", disabled=disabled, **named)


def open_rows_on_click(panel: Panel, function: str, *states: State) -> None:
    """Wire a figure to a function of assets/rows.js."""
    clientside_callback(
        ClientsideFunction("rows", function),
        Input(panel.body, "clickData"),
        State(panel.body, "figure"),
        *states,
        prevent_initial_call=True,
    )


def _chosen(kind: str, only: str, subject: Subject) -> dict[str, Any]:
    """Gather the parameters of the list, apart from its page number."""
    given = None
    with suppress(ValueError, RecursionError):
        given = json.loads(only or "{}")
    if not isinstance(given, dict):
        raise InputError("The filter in this address cannot be read.")
    chosen = {key: given[key] for key in FILTERS if given.get(key)}
    model = chosen.pop("model", subject.models[0])
    if subject.goal and model not in subject.models:  # the click was made under another goal
        model = subject.models[0]
    if kind != "labels" or subject.are_picked:
        chosen["model"] = model
    if kind == "disagreements":
        chosen["against"] = next((each for each in subject.models if each != model), "")
    return chosen | {"kind": kind}


def _table(table: pd.DataFrame, kind: str) -> Component:
    def cell(value: Any) -> Any:
        if pd.isna(value):
            return "–"
        text = f"{value:.6g}" if isinstance(value, float) else str(value)
        return html.Span(text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}…")

    # The other model's columns stand beside the first one's, where long texts cannot hide them.
    last = list(table)[-2:] if kind == "disagreements" else []
    table = table[list(dict.fromkeys([*list(table)[:5], *last, *table]))]
    table = table.assign(loss=table["loss"].map("{:.3f}".format))
    numeric = [
        place
        for place, name in enumerate(table)
        if name == "loss" or (place > 2 and table[name].dtype.kind in "iuf")
    ]
    lines = (list(map(cell, row)) for row in table.itertuples(index=False))
    return html.Div(text_table(list(table), lines, numeric=numeric), className="rows-table")


def _pager(number: int, result: RowsResult) -> list[Component]:
    first, last = number * PAGE_ROWS + 1, number * PAGE_ROWS + len(result.table)
    return [
        button("Previous", disabled=not number, page=str(number - 1 or "")),
        html.Span(f"{first:,} to {last:,} of {result.total:,}"),
        button("Next", disabled=last == result.total, page=str(number + 1)),
    ]


def _download(subject: Subject, chosen: dict[str, Any], total: int) -> Component:
    """Link to the route that streams the whole list."""
    query = chosen | (subject.goal.arguments if subject.goal else {})
    query |= {"where": json.dumps(chosen.get("where", [])), "problem": subject.selection.problem}
    query |= {"learners": ",".join(subject.selection.learners)}
    if isinstance(subject.goal, NarrowedGoal):
        query |= {"candidates": ",".join(subject.goal.candidates)}
        query |= {"prefer": subject.goal.prefer or ""}
    href = address("/api/v1/rows.csv", **{key: str(value) for key, value in query.items()})
    return html.A(f"Download {counted(total, 'row')} as CSV", href=href, download="")


clientside_callback(
    ClientsideFunction("rows", "startOver"),
    Output("errors-clear", "hidden"),  # without an output, it would also run on other pages
    PROBLEM.input,
    MODELS.input,
    *(each.input for each in (KIND, FILTER, *GOAL)),
    prevent_initial_call=True,
)
