"""Which metric should I tune on, for my goal?"""

from typing import Any

from dash import dcc, html

from components.by_task import for_two_classes
from components.controls import Typed
from components.goal import GOAL, goal_fields, read_goal
from components.page import Query
from components.panels import View
from components.widgets import link, text_table
from metricspace.analyses.regret import advice
from metricspace.analyses.regret.advice import AdviceParams, AdviceResult
from metricspace.analyses.scope import Selection
from metricspace.wording import number
from metricspace.workspace.explorer import Explorer
from pages.choose.heading import page

PREVALENCE = Typed(
    "my-prevalence", "Your prevalence, for the study's answer", placeholder="Optional"
)
INPUTS = (PREVALENCE, *GOAL)


def _advice(explorer: Explorer, selection: Selection, prevalence: str, *goal: str) -> AdviceResult:
    share = PREVALENCE.number(prevalence) if prevalence else None
    return explorer.run(advice.run, selection, AdviceParams.of(read_goal(*goal), prevalence=share))


@page.answer(*INPUTS)
def answer(explorer: Explorer, selection: Selection, *values: str) -> str:
    return _advice(explorer, selection, *values).summary


@page.panel("What tuning on each metric loses", *INPUTS, span=6)
def losses(explorer: Explorer, selection: Selection, *values: str) -> View:
    found = _advice(explorer, selection, *values)
    caption = (
        "The loss against the best row, with its 95% interval. Orange is significantly worse; the "
        f"others may be as bad as their intervals allow. {found.caption}"
    )
    return View(found.figure(), found.table, caption, method=found.method)


@page.panel("What each metric selects", *INPUTS, span=6, graph=False, downloads=("csv", "latex"))
def selected(explorer: Explorer, selection: Selection, *values: str) -> View:
    found = _advice(explorer, selection, *values)
    table = found.table.set_index("by").rename(index=found.names)
    columns = {"model": "Model", "value": found.measure, "regret": "Loss"}
    columns |= {"worst": "Worst loss", "nearest": "Loss at your prevalence"}
    shown = table.reindex(columns=list(columns)).dropna(axis=1, how="all")
    rows = [(name, *map(_cell, cells)) for name, *cells in shown.itertuples()]
    header = ["Tune on", *(columns[each] for each in shown)]
    numeric = range(1 + ("model" in shown), len(header))
    caption: Any = "Means over the bundled problems. The worst loss is that on any one of them."
    if found.source == "own":
        caption = ["Each row is what ", link("Select", "/select"), " ships by that metric."]
    return View(text_table(header, rows, numeric=numeric), found.table, caption, result=found)


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else number(value, 4)


@page.panel("The line to paste", *INPUTS, graph=False, downloads=())
def code(explorer: Explorer, selection: Selection, *values: str) -> View:
    found = _advice(explorer, selection, *values)
    copy = dcc.Clipboard(content=found.code, title="Copy the code")
    caption = "It orders a search's candidates as Select does, calibrating them first if need be."
    return View(html.Div([html.Pre(found.code), copy], className="paste"), caption=caption)


def cards(query: Query) -> list[Any]:
    fields = goal_fields(query, selects=False)
    prevalence = for_two_classes("prevalence", query, PREVALENCE.field(query))
    return [
        html.Div([*fields, prevalence], className="card toolbar goal"),
        losses.card(),
        selected.card(),
        code.card(),
    ]
