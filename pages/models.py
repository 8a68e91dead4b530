"""How do the models compare across all metrics?"""

from typing import Any

import pandas as pd
from dash import (
    ClientsideFunction,
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    html,
    no_update,
)

from components.clicks import open_model_on_click
from components.controls import Switch
from components.model_grid import (
    Arranged,
    Arrangement,
    Lasso,
    Listed,
    columns,
    model_grid,
    requested_rows,
)
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS, MODELS, Dropdown, metric_options, metrics_dropdown
from components.selector_bar import PROBLEM, SELECTORS
from components.widgets import learner_key, link
from metricspace.analyses import model_map
from metricspace.analyses.model_map import front, has_few_models, is_placed_by_shares, shades_by
from metricspace.analyses.model_table import Outline, model_table, narrowed
from metricspace.analyses.scope import Selection
from metricspace.errors import MetricSpaceError
from metricspace.plots.base import NARROW
from metricspace.plots.model_points import MOST_POINTS, thinned, with_lasso
from metricspace.plots.palette import learner_label
from metricspace.problems.records import problem_of
from metricspace.server.context import current_explorer
from metricspace.wording import counted, listing
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import search_words

page = Page("/models", "Models", "How do the models compare across all metrics?", hosts=True)

SHADE = Dropdown("colour", "Colour by", metric_options, placeholder="Learner")
FRONT = metrics_dropdown("front", "Pareto front of", "No metrics")
ARROWS = Switch("arrows", "Arrows for the metrics", default=True)
LASSO, HIDDEN = Lasso("lasso"), Listed("hidden")  # the learners that the legend hides
ARRANGED, TICKED = Arranged("table"), Listed("ticked")
SHADE.follow_problem()
FRONT.follow_problem()
GRID = "model-grid"

Ids = tuple[str, ...]


@page.answer()
def answer(explorer: Explorer, selection: Selection) -> str:
    return explorer.run(model_map.run, selection).summary


@page.panel("The map", SHADE, FRONT, ARROWS, LASSO, HIDDEN, sized=True)
def overview(
    explorer: Explorer,
    selection: Selection,
    shade: str,
    front_of: Ids,
    arrows: bool,
    lasso: Outline,
    hidden: Ids,
    width: int,
) -> View:
    result, ringed = explorer.run(model_map.run, selection), _front(explorer, selection, front_of)
    models, by_shares = result.map.models, result.map.shows_shares
    shades = shades_by(explorer.scope(selection), shade) if shade and not by_shares else None
    figure = result.figure(width, MOST_POINTS, shade=shades, ringed=ringed, arrows=arrows)
    figure = with_lasso(figure, lasso, hidden) if lasso else figure
    # While `uirevision` stays, so do the user's zoom and the entries hidden in the legend.
    kept = {"uirevision": repr(selection), "selectionrevision": repr(lasso)}
    figure["layout"] |= kept | {"dragmode": "lasso" if width > NARROW else False}
    if by_shares:
        remarks = html.Ol([html.Li(remark) for remark in models["remark"]], className="remarks")
        caption = [remarks, f"{result.map.key} {result.caption}"]
        return View(figure, result.table, caption, method=result.map.method)
    front_metrics = explorer.scope(selection).registry.select(front_of)
    front_names = listing([metric.in_sentence for metric in front_metrics])
    sentences = [
        "Each arrow points toward better scores." if arrows and width > NARROW else "",
        "Click a model to open it, or lasso some to list them below.",
        "Your models are starred." if models["starred"].any() else "",
        "" if ringed is None else f"Ringed: the Pareto front of {front_names}.",
        result.caption,
        thinned(models, ringed)[1],
    ]
    caption = [" ".join(filter(None, sentences)), learner_key(models["learner"].unique())]
    return View(figure, result.table, caption, method=result.map.method)


@page.panel("The models", FRONT, LASSO, HIDDEN, ARRANGED, graph=False)
def table(
    explorer: Explorer,
    selection: Selection,
    front_of: Ids,
    lasso: Outline,
    hidden: Ids,
    arranged: Arrangement,
) -> View:
    rows = _table(explorer, selection, front_of, lasso, hidden, arranged)
    narrowing = [
        " within the lasso" * bool(lasso),
        f" (without {listing(hidden)}, hidden on the map)" if lasso and hidden else "",
        " matching the filters" * bool(arranged.conditions),
    ]
    caption = (
        f"{counted(len(rows), 'model')}{''.join(narrowing)}. Each cell has the raw test score "
        "above the scaled one; scroll for more. Tick models to compare or ensemble them."
    )
    return View(None, rows.reset_index(names="model"), caption)


@callback(Output(GRID, "columnDefs"), PROBLEM.input, METRICS.input, State("width", "data"))
def set_columns(problem: Any, metrics: Any, width: int) -> Any:
    return _columns(problem, metrics, narrow=width < NARROW) or no_update


@callback(
    Output(GRID, "getRowsResponse"),
    Input(GRID, "getRowsRequest"),
    *table.source.states,
    prevent_initial_call=True,
)
def send_rows(request: Any, *values: Any) -> Any:
    if not request:
        return no_update
    selection, front_of, lasso, hidden, _ = table.source.arguments(values)
    try:
        arranged = Arrangement.of(request)
        rows = _table(current_explorer(), selection, front_of, lasso, hidden, arranged)
    except MetricSpaceError:  # the panel says why
        return {"rowData": [], "rowCount": 0}
    return requested_rows(rows, request)


@callback(Output("ticked-links", "children"), Output("ticked-clear", "hidden"), TICKED.input)
def offer_ticked(value: Any) -> tuple[list[Any], bool]:
    if not (ticked := TICKED.read(value)):
        return [], True
    count = html.B(f"{counted(len(ticked), 'model')} ticked.")
    problem, *others = dict.fromkeys(map(problem_of, ticked))
    if others:
        return [
            count,
            html.Span("They belong to different problems, so they cannot be compared."),
        ], False
    ids, are_few = ",".join(ticked), len(ticked) <= MODELS.most
    offers = [
        are_few and link("Draw their curves", "/curves", problem=problem, models=ids),
        are_few and link("Compare them", "/compare", problem=problem, models=ids),
        len(ticked) > 1 and link("Build an ensemble", "/ensemble", problem=problem, candidates=ids),
        not are_few and html.Span(f"Curves and Compare take up to {MODELS.most}."),
    ]
    return [count, *(offer for offer in offers if offer is not False)], False


def _in_browser(function: str, *wiring: Any) -> None:
    """Wire a function of assets/model_grid.js."""
    clientside_callback(
        ClientsideFunction("modelGrid", function), *wiring, prevent_initial_call=True
    )


open_model_on_click(overview)
_in_browser("reload", Input(f"{table.id}-caption", "children"))
_in_browser("arrange", Output(ARRANGED.id, "value"), Input(GRID, "getRowsRequest"))
_in_browser(
    "outline",
    Output(LASSO.id, "value"),
    Output(HIDDEN.id, "value"),
    Input(overview.body, "selectedData"),
    Input(overview.body, "restyleData"),  # the legend hid or showed a learner
    # An outline belongs to the map that it was drawn on.
    Input("lasso-clear", "n_clicks"),
    *(control.input for control in SELECTORS),
    LASSO.state,
)
_in_browser(
    "tick",
    Output(TICKED.id, "value"),
    Input(GRID, "cellRendererData"),
    Input("ticked-clear", "n_clicks"),
    PROBLEM.input,
)
clientside_callback("outline => !outline", Output("lasso-clear", "hidden"), LASSO.input)


def _front(explorer: Explorer, selection: Selection, metrics: Ids) -> pd.Index | None:
    return explorer.run(front, selection, metrics) if metrics else None


def _table(
    explorer: Explorer,
    selection: Selection,
    front_of: Ids,
    lasso: Outline,
    hidden: Ids,
    arranged: Arrangement,
) -> pd.DataFrame:
    result = explorer.run(model_map.run, selection).map
    searched = {
        "name": lambda ids: search_words(result.models.loc[ids]),
        "learner": lambda ids: result.models.loc[ids, "learner"].map(learner_label).astype("str"),
    }
    rows = model_table(result, lasso, _front(explorer, selection, front_of), hidden)
    return narrowed(rows, arranged.conditions, arranged.order, searched)


def _columns(problem: Any, metrics: Any, narrow: bool = False) -> list[dict[str, Any]]:
    explorer = current_explorer()
    selection = Selection(PROBLEM.read(problem), metrics=METRICS.on(problem, metrics))
    try:
        problem = explorer.catalog.problem(selection.problem) if selection.problem else None
        several = not problem or (has_few_models(problem) and not is_placed_by_shares(problem))
        return columns(explorer.scope(selection).metrics, several, narrow)
    except MetricSpaceError:  # the panel says why
        return []


@callback(Output("score-map-controls", "hidden"), PROBLEM.input)
def hide_score_controls(problem: Any) -> bool:
    """Hide the colour, Pareto and arrow controls unless the map shows scaled scores."""
    try:
        return is_placed_by_shares(current_explorer().catalog.problem(PROBLEM.read(problem)))
    except MetricSpaceError:  # several problems, or none of this name
        return False


@page.layout
def layout(query: Query) -> list[Any]:
    controls = [control.field(query) for control in (SHADE, FRONT, ARROWS)]
    fields = html.Div(controls, id="score-map-controls", className="part")
    clear = html.Button("Clear the lasso", id="lasso-clear", className="quiet", hidden=True)
    # The filters and the order of the address need their columns from the start.
    first_columns = _columns(query.get(PROBLEM.key), query.get(METRICS.key))
    grid = model_grid(GRID, first_columns, ARRANGED.grid_state(query))
    untick = html.Button("Untick all", id="ticked-clear", className="quiet", hidden=True)
    ticked = html.Div([html.Span(id="ticked-links"), untick], className="ticked-models")
    return [
        overview.card(fields, clear, tools=("lasso2d", "zoom2d", "pan2d", "resetScale2d")),
        table.card(fixed=html.Div([grid, ticked])),
        *(control.field(query) for control in (LASSO, HIDDEN, ARRANGED, TICKED)),
    ]
