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

TAB = Tab("design", "Design a better metric")
WEIGHTS = BlendWeights("blend", "Blend")


@page.panel("Your blend on the map", WEIGHTS, span=8, sized=True, tab=TAB)
def blend_map(explorer: Explorer, selection: Selection, weights: Weights, width: int) -> View:
    found = explorer.run(blends.run, selection, BlendParams(weights=weights))
    metrics = explorer.scope(selection).registry.extend([found.blend])
    figure = metric_map_figure(found.points, metrics, width, ringed=DRAFT, height=360)
    return View(figure, found.points.reset_index(names="metric"), found.blend.summary)


@page.panel("Your blend beside SAR and root mean squared error", WEIGHTS, graph=False, tab=TAB)
def blend_scores(explorer: Explorer, selection: Selection, weights: Weights) -> View:
    found = explorer.run(blends.run, selection, BlendParams(weights=weights))
    regrets = found.regrets.assign(Mean=found.regrets.mean(axis=1), Worst=found.regrets.max(axis=1))
    agreement = found.correlations
    agreement = agreement.assign(Mean=agreement.mean(axis=1), Worst=agreement.min(axis=1))
    tables = {"Regret, selecting by": regrets, "Rank correlation of": agreement}
    known = explorer.scope(selection).registry
    content = [_table(known, title, table) for title, table in tables.items()]
    whole = pd.concat(tables, names=["measure", "metric"]).reset_index()
    return View(
        html.Div(content, className="stack"),
        whole,
        f"The models are scored as they are stored. {found.basis}",
    )


def _table(known: Registry, title: str, table: pd.DataFrame) -> Any:
    header = [title, *(metric_label(known[each]) if each in known else each for each in table)]
    rows = [
        (known[key].name if key in known else key, *map(number, values))
        for key, *values in table.itertuples()
    ]
    return text_table(header, rows, numeric=range(1, len(header)))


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
        found = current_explorer().run(
            blends.find_best_blend, read_selection(values, page.selectors)
        )
    except MetricSpaceError as error:
        return [no_update] * len(shown), failure(error), [before, *values]
    weights = [dict(found.weights).get(metric, 0) for metric in shown]
    return weights, message(found.summary), [weights, *values]


# The verdict is of those weights on that selection, and shows only beside them.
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
            outcome = message(f"{quoted(saved.name)} is back.", "success")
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
