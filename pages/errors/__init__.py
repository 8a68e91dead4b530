"""Where does a model fail? On which classes, slices and rows."""

from typing import Any

from dash import html

from components.goal import selected_fields
from components.page import Query
from components.selector_bar import PROBLEM
from components.tabs import TABS
from components.widgets import toolbar
from metricspace.analyses.scope import Selection
from metricspace.analyses.slices.definitions import slice_columns
from metricspace.errors import MetricSpaceError
from metricspace.server.context import current_explorer
from metricspace.workspace.explorer import Explorer
from pages.errors import classes, rows, slices
from pages.errors.heading import MODELS, RETRAIN, SUBJECT, page


@page.answer(TABS, classes.LEVEL, slices.BY, slices.METRICS, *SUBJECT)
def answer(
    explorer: Explorer,
    selection: Selection,
    tab: str,
    level: str,
    by: Any,
    metrics: Any,
    *subject: Any,
) -> str:
    if tab == classes.TAB.key:
        return classes.counted(explorer, selection, level, *subject).summary
    return slices.sliced(explorer, selection, by, metrics, *subject).summary


@page.layout
def layout(query: Query) -> list[Any]:
    cards = {classes.TAB: classes.cards(query), slices.TAB: slices.cards(query)}
    goal = html.Div(selected_fields(query), className="toolbar goal")
    retrain = html.Div(RETRAIN.field(query), className="whole-row")
    return [
        toolbar(MODELS.field(query), goal, retrain),
        TABS.holding(query, cards, slices.TAB if _opens_on_slices(query) else classes.TAB),
        rows.card(query),
    ]


def _opens_on_slices(query: Query) -> bool:
    """Whether the problem is binary and has columns, whose slices say more than four cells do."""
    try:
        data = current_explorer().load(PROBLEM.of(query))
        return data.problem.task.has_threshold and bool(slice_columns(data))
    except MetricSpaceError:  # the panels say what is wrong with the problem
        return True
