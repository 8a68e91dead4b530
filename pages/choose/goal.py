"""Which metric should I tune on, for my goal?"""

from typing import Any

from dash import Output, callback, dcc, html

from components.by_task import is_multiclass
from components.controls import Typed
from components.goal import GOAL, goal_fields, read_goal
from components.page import Query
from components.panels import View
from components.selector_bar import PROBLEM
from components.widgets import link, text_table
from metricspace.analyses.regret import advice
from metricspace.analyses.regret.advice import FEWEST_MODELS, AdviceParams, AdviceResult
from metricspace.analyses.scope import Selection
from metricspace.errors import NotFoundError
from metricspace.server.context import current_explorer
from metricspace.wording import number
from metricspace.workspace.explorer import Explorer
from pages.choose.heading import page

PREVALENCE = Typed("my-prevalence", "Your prevalence", placeholder="Optional, e.g. 0.05")
INPUTS = (PREVALENCE, *GOAL)


def _advice(explorer: Explorer, selection: Selection, prevalence: str, *goal: str) -> AdviceResult:
    share = PREVALENCE.number(prevalence) if prevalence else None
    return explorer.run(advice.run, selection, AdviceParams.of(read_goal(*goal), prevalence=share))


@page.answer(*INPUTS)
def answer(explorer: Explorer, selection: Selection, *values: str) -> str:
    return _advice(explorer, selection, *values).summary


@page.panel("Regret by tuning metric", *INPUTS, span=5, leads=True)
def losses(explorer: Explorer, selection: Selection, *values: str) -> View:
    result = _advice(explorer, selection, *values)
    caption = (
        "Regret is the gap to the best metric, with its 95% CI. Orange is significantly worse; the "
        f"others may be as bad as their intervals allow. {result.caption}"
    )
    return View(result.figure(), result.table, caption, method=result.method)


@page.panel("What each metric selects", *INPUTS, span=7, graph=False, downloads=("csv", "latex"))
def selected(explorer: Explorer, selection: Selection, *values: str) -> View:
    result = _advice(explorer, selection, *values)
    table = result.table.set_index("by").rename(index=result.names)
    columns = {"value": result.measure, "regret": "Regret", "worst": "Worst regret"}
    columns |= {"nearest": "Regret near your prevalence", "model": "Selected model"}
    shown = table.reindex(columns=list(columns)).dropna(axis=1, how="all")
    rows = [(name, *map(_cell, cells)) for name, *cells in shown.itertuples()]
    header = ["Tune on", *(columns[column] for column in shown)]
    numeric = range(1, len(header) - ("model" in shown))
    caption: Any = "Means over the bundled problems. The worst regret is on a single problem."
    if result.source == "own":
        caption = ["Each row is what ", link("Select", "/select"), " gives with that metric."]
    return View(text_table(header, rows, numeric=numeric), result.table, caption, result=result)


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else number(value, 4)


@page.panel("The line to paste", *INPUTS, graph=False, downloads=())
def code(explorer: Explorer, selection: Selection, *values: str) -> View:
    result = _advice(explorer, selection, *values)
    copy = dcc.Clipboard(content=result.code, title="Copy the code")
    caption = [
        "This ranks a search's candidates. Then use ",
        link("Select", "/select"),
        " to calibrate the best one and set its threshold, as the results above assume.",
    ]
    return View(
        html.Div([html.Pre(result.code, tabIndex=0), copy], className="paste"), caption=caption
    )


@callback(Output("prevalence-slot", "hidden"), PROBLEM.input, prevent_initial_call=True)
def hide_prevalence(problem_id: Any) -> bool:
    """Hide the prevalence unless the answer comes from the binary study, which alone uses it."""
    try:
        problem = current_explorer().catalog.problem(PROBLEM.read(problem_id))
    except NotFoundError:  # several problems, or none of this name
        return is_multiclass(problem_id)
    return is_multiclass(problem_id) or (problem.has_rows and problem.models >= FEWEST_MODELS)


def cards(query: Query) -> list[Any]:
    fields = goal_fields(query, selects=False)
    prevalence = html.Div(
        PREVALENCE.field(query),
        id="prevalence-slot",
        hidden=hide_prevalence(query.get(PROBLEM.key)),
    )
    return [
        html.Div([*fields, prevalence], className="card toolbar goal"),
        losses.card(),
        selected.card(),
        code.card(),
    ]
