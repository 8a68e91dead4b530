"""Can I design a better metric?"""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import (
    ALL,
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    ctx,
    dcc,
    html,
    no_update,
    set_props,
)

from components.controls import read_text
from components.designer import BlendWeights, saved_list, sliders
from components.page import Query
from components.panels import View, failure
from components.pickers import METRICS, read_problem
from components.selector_bar import PROBLEM, SELECTORS, read_selection
from components.tabs import Tab
from components.widgets import message, metric_label, text_table, toolbar
from metricspace.analyses import blends
from metricspace.analyses.blends import DRAFT, BlendParams, Weights, blendable
from metricspace.analyses.scope import Selection
from metricspace.errors import MetricSpaceError
from metricspace.metrics.registry import Registry
from metricspace.plots.metric_maps import metric_map_figure
from metricspace.server.context import current_explorer
from metricspace.wording import number, quoted
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.saved_blends import delete_blend, save_blend, saved_blends
from pages.choose.heading import page

TAB = Tab("design", "Design a blend")
WEIGHTS = BlendWeights("blend", "Blend")


@page.panel("Your blend on the map", WEIGHTS, span=8, sized=True, tab=TAB)
def blend_map(explorer: Explorer, selection: Selection, weights: Weights, width: int) -> View:
    result = explorer.run(blends.run, selection, BlendParams(weights=weights))
    metrics = explorer.scope(selection).registry.extend([result.blend])
    figure = metric_map_figure(result.points, metrics, width, ringed=DRAFT, height=360)
    return View(figure, result.points.reset_index(names="metric"), result.blend.summary)


@page.panel("Your blend against SAR and root mean squared error", WEIGHTS, graph=False, tab=TAB)
def blend_scores(explorer: Explorer, selection: Selection, weights: Weights) -> View:
    result = explorer.run(blends.run, selection, BlendParams(weights=weights))
    regrets = result.regrets.assign(
        Mean=result.regrets.mean(axis=1), Worst=result.regrets.max(axis=1)
    )
    agreement = result.correlations
    agreement = agreement.assign(Mean=agreement.mean(axis=1), Worst=agreement.min(axis=1))
    registry = explorer.scope(selection).registry
    content = [
        _table(registry, "Regret on", regrets.T),
        _table(registry, "Rank correlation with", agreement.T),
    ]
    tables = {"Regret, selecting by": regrets, "Rank correlation of": agreement}
    whole = pd.concat(tables, names=["measure", "metric"]).reset_index()
    caption = f"Each column selects a model, without further calibration. {result.basis}"
    return View(html.Div(content, className="cards blend-tables"), whole, caption)


def _table(registry: Registry, title: str, table: pd.DataFrame) -> Any:
    header = [title, *(registry[key].name if key in registry else key for key in table)]
    rows = [
        (metric_label(registry[key]) if key in registry else html.B(key), *map(number, values))
        for key, *values in table.itertuples()
    ]
    return html.Div(text_table(header, rows, numeric=range(1, len(header))), className="span-6")


@callback(Output("blend-sliders", "children"), PROBLEM.input, METRICS.input, WEIGHTS.state)
def show_sliders(problem: Any, metrics: Any, weights: Any) -> Any:
    selection = Selection(read_problem(problem), metrics=METRICS.on(problem, metrics))
    try:
        return sliders(blendable(current_explorer().scope(selection)), WEIGHTS.read(weights))
    except MetricSpaceError:  # the panels say why
        return []


clientside_callback(
    """(weights, ids, before) => {
        const used = ids.flatMap((id, at) => (weights[at] ? `${id.weight}:${weights[at]}` : []));
        const text = used.join(",") || "none:0";
        return ids.length && text !== before ? text : dash_clientside.no_update;
    }""",
    Output(WEIGHTS.id, "value"),
    Input({"weight": ALL}, "value"),
    State({"weight": ALL}, "id"),
    WEIGHTS.state,
    prevent_initial_call=True,
)


@callback(
    Output({"weight": ALL}, "value"),
    Output("blend-verdict", "children"),
    Output("blend-judged", "data"),
    Input("blend-search", "n_clicks"),
    State({"weight": ALL}, "value"),
    *(control.state for control in SELECTORS),
    running=[(Output("blend-search", "loading"), True, False)],
    prevent_initial_call=True,
)
def search(clicks: Any, before: Any, *values: Any) -> Any:
    shown = [output["id"]["weight"] for output in ctx.outputs_list[0]]
    try:
        result = current_explorer().run(
            blends.find_best_blend, read_selection(values, page.selectors)
        )
    except MetricSpaceError as error:
        return [no_update] * len(shown), failure(error), [before, *values]
    weights = [dict(result.weights).get(metric, 0) for metric in shown]
    return weights, message(result.summary), [weights, *values]


# The verdict holds only for the weights and selection that were searched, so it hides with them.
clientside_callback(
    "(judged, ...shown) => JSON.stringify(judged) !== JSON.stringify(shown)",
    Output("blend-verdict", "hidden"),
    Input("blend-judged", "data"),
    Input({"weight": ALL}, "value"),
    *(control.input for control in SELECTORS),
    prevent_initial_call=True,
)


@callback(
    Output("blend-saved", "children"),
    Input("blend-save", "n_clicks"),
    Input({"delete-blend": ALL}, "n_clicks"),
    Input("blend-undo", "n_clicks"),
    State("blend-deleted", "data"),
    State("blend-name", "value"),
    WEIGHTS.state,
    prevent_initial_call=True,
)
def save_or_delete(
    saves: Any, deletes: Any, undos: Any, deleted: Any, name: Any, weights: Any
) -> Any:
    if not ctx.triggered_id or not ctx.triggered[0]["value"]:
        return no_update
    explorer, undoable = current_explorer(), None
    try:
        if ctx.triggered_id == "blend-save":
            saved = save_blend(explorer, read_text(name), dict(WEIGHTS.read(weights)))
            outcome = message(
                f"Saved. {quoted(saved.name)} is now in every list of metrics.", "success"
            )
        elif ctx.triggered_id == "blend-undo":
            saved = save_blend(explorer, deleted["name"], deleted["weights"])
            outcome = message(f"{quoted(saved.name)} is restored.", "success")
        else:
            undoable = delete_blend(explorer, ctx.triggered_id["delete-blend"])
            outcome = message(f"Deleted {quoted(undoable['name'])}.")
    except MetricSpaceError as error:
        outcome = message(str(error), "error")
    set_props("blend-outcome", {"children": outcome})
    set_props("blend-deleted", {"data": undoable})
    set_props("blend-undo", {"hidden": undoable is None})
    blends = saved_blends(explorer)
    set_props("catalog-changed", {"data": [blend.id for blend in blends]})
    return saved_list(blends, explorer.catalog.writable)


def cards(query: Query) -> list[Any]:
    explorer = current_explorer()
    writable = explorer.catalog.writable
    saving = toolbar(
        dmc.TextInput(id="blend-name", label="Name", size="xs", className="field"),
        dmc.Button("Save blend", id="blend-save", size="xs", variant="default"),
    )
    controls = [
        html.H2("Weights"),
        WEIGHTS.field(query),
        html.Div(id="blend-sliders"),
        toolbar(dmc.Button("Find the best blend", id="blend-search", size="xs")),
        html.Div(id="blend-verdict"),
        html.Div(saving, hidden=not writable),
        html.Div(id="blend-outcome"),
        html.Button("Undo", id="blend-undo", className="quiet", hidden=True),
        dcc.Store("blend-judged"),
        dcc.Store("blend-deleted"),
        html.Div(saved_list(saved_blends(explorer), writable), id="blend-saved"),
    ]
    return [
        html.Section(controls, className="card designer span-4"),
        blend_map.card(),
        blend_scores.card(),
    ]
