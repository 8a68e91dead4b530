"""Where does each model lie, and where does mine?"""

from typing import Any

import pandas as pd
from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, no_update

from components.clicks import open_model_on_click
from components.controls import Switch
from components.model_grid import Lasso, columns, model_grid, requested_rows
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS, Pick, metric_options, metrics_pick
from components.selector_bar import PROBLEM
from components.widgets import learner_key
from metricspace.analyses.model_map import front, is_lone, shades_by
from metricspace.analyses.model_table import Outline, model_table
from metricspace.analyses.scope import Selection
from metricspace.errors import MetricSpaceError
from metricspace.evaluation.model_results import ModelMapResult
from metricspace.explorer.explorer import Explorer
from metricspace.plots.base import NARROW
from metricspace.plots.model_points import MOST_POINTS, thinned
from metricspace.server.context import current_explorer
from metricspace.wording import counted, listing

page = Page("/models", "Models", "Where does each model lie, and where does mine?", hosts=True)

SHADE = Pick("colour", "Colour by", metric_options, placeholder="Learner")
FRONT = metrics_pick("front", "Pareto front of", "No metrics")
ARROWS = Switch("arrows", "Arrows for the metrics", default=True)
LASSO = Lasso("lasso")
SHADE.follow_problem()
FRONT.follow_problem()
GRID = "model-grid"

Ids = tuple[str, ...]


@page.answer()
def answer(explorer: Explorer, selection: Selection) -> str:
    return explorer.run(ModelMapResult, selection).summary


@page.panel("The map", SHADE, FRONT, ARROWS, sized=True)
def overview(
    explorer: Explorer, selection: Selection, shade: str, front_of: Ids, arrows: bool, width: int
) -> View:
    found, ringed = explorer.run(ModelMapResult, selection), _front(explorer, selection, front_of)
    models = found.map.models
    shades = shades_by(explorer.scope(selection), shade) if shade else None
    figure = found.figure(width, MOST_POINTS, shade=shades, ringed=ringed, arrows=arrows)
    figure["layout"] |= {"dragmode": "lasso" if width > NARROW else False}
    sentences = [
        "An arrow points to where its metric is better." if arrows else "",
        "Click a model to open it; draw around some to list them below.",
        "Your models are starred." if models["starred"].any() else "",
        ""
        if ringed is None
        else f"Ringed: the {len(ringed):,} best trade-offs of {listing(front_of)}.",
        found.caption,
        thinned(models, ringed)[1],
    ]
    caption = [" ".join(filter(None, sentences)), learner_key(models["learner"].unique())]
    return View(figure, found.table, caption)


@page.panel("The models", FRONT, LASSO, graph=False)
def table(explorer: Explorer, selection: Selection, front_of: Ids, lasso: Outline) -> View:
    rows = _table(explorer, selection, front_of, lasso)
    within = " within the lasso; double-click the map to clear it" if lasso else ""
    caption = f"{counted(len(rows), 'row')}{within}. Raw test scores, with the scaled ones below."
    return View(None, rows.reset_index(names="model"), caption)


@callback(Output(GRID, "columnDefs"), PROBLEM.input, METRICS.input, State("width", "data"))
def set_columns(problem: Any, ids: Any, width: int) -> Any:
    explorer = current_explorer()
    selection = Selection(PROBLEM.read(problem), metrics=METRICS.read(ids))
    try:
        metrics = explorer.scope(selection).metrics
        several = not selection.problem or is_lone(explorer.catalog.problem(selection.problem))
    except MetricSpaceError:  # the panel says why
        return no_update
    return columns(metrics, several, narrow=width < NARROW)


@callback(
    Output(GRID, "getRowsResponse"),
    Input(GRID, "getRowsRequest"),
    *table.source.states,
    prevent_initial_call=True,
)
def send_rows(request: Any, *values: Any) -> Any:
    try:
        rows = _table(current_explorer(), *table.source.arguments(values))
    except MetricSpaceError:  # the panel says why
        return {"rowData": [], "rowCount": 0}
    return requested_rows(rows, request) if request else no_update


open_model_on_click(overview)
clientside_callback(
    ClientsideFunction("modelGrid", "outline"),
    Output(LASSO.id, "data"),
    Input(overview.body, "selectedData"),
    prevent_initial_call=True,
)
# An outline belongs to the map that it was drawn on.
clientside_callback(
    "(caption, outline) => outline ? null : dash_clientside.no_update",
    Output(LASSO.id, "data", allow_duplicate=True),
    Input(f"{overview.id}-caption", "children"),
    LASSO.state,
    prevent_initial_call=True,
)
clientside_callback(
    ClientsideFunction("modelGrid", "reload"),
    Input(f"{table.id}-caption", "children"),
    prevent_initial_call=True,
)


def _front(explorer: Explorer, selection: Selection, metrics: Ids) -> pd.Index | None:
    return explorer.run(front, selection, metrics) if metrics else None


def _table(explorer: Explorer, selection: Selection, front_of: Ids, lasso: Outline) -> pd.DataFrame:
    return model_table(
        explorer.run(ModelMapResult, selection).map, lasso, _front(explorer, selection, front_of)
    )


@page.layout
def layout(query: Query) -> list[Any]:
    fields = (control.field(query) for control in (SHADE, FRONT, ARROWS, LASSO))
    return [
        overview.card(*fields, tools=("lasso2d", "zoom2d", "pan2d", "resetScale2d")),
        table.card(fixed=model_grid(GRID)),
    ]
