"""How much better is a mix of these models?"""

import json
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, State, callback, dcc, html, no_update

from components.clicks import open_model_on_click
from components.jobs import JobButton
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, ModelPick, Pick, metric_options
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import card, learner_key, message, model_link, score, text_table, toolbar
from metricspace.analyses import ensembles
from metricspace.analyses.placement import map_starring
from metricspace.analyses.results.ensemble import EnsembleResult
from metricspace.analyses.rules import mix_rule
from metricspace.analyses.scope import Selection
from metricspace.errors import MetricSpaceError, UnavailableError
from metricspace.plots.ensembles import MOST_BARS, steps_figure, with_rings
from metricspace.plots.model_points import model_map_figure, thinned
from metricspace.server.context import current_explorer
from metricspace.space.ensemble import LIBRARY
from metricspace.wording import file_name
from metricspace.workspace import mixes
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.exports import to_csv
from metricspace.workspace.model_search import require_models

page = Page(
    "/ensemble",
    "Ensemble",
    "How much better is a mix of these models?",
    selectors=(PROBLEM, LEARNERS, CALIBRATION),
    one_problem=True,
    mixes=True,
)

TARGET = Pick("target", "Target metric", metric_options, default="AUC")
MODELS = ModelPick(
    "candidates", "Candidates", most=LIBRARY, placeholder="All with predictions, uploads too"
)
IN_QUESTION = ModelPick(
    "adds",
    "Does this one add anything?",
    most=1,
    placeholder="Newest upload",
    among=lambda explorer, problem: (
        explorer.load(problem).table.models.query("has_predictions").index
    ),
)
for pick in (TARGET, MODELS, IN_QUESTION):
    pick.follow_problem()
RETRAIN = RetrainOffer("ensemble-retraining", MODELS)
RETRAIN.wire()
SEARCH = JobButton("mix")
ASKED = (TARGET, MODELS)
SEARCHED = (PROBLEM, LEARNERS, CALIBRATION, *ASKED, IN_QUESTION)

Picked = tuple[str, ...]


def start(
    explorer: Explorer,
    problem: str,
    learners: Picked,
    calibration: str,
    target: str,
    picked: Picked,
    in_question: str,
) -> str:
    selection = Selection(problem, learners=learners, calibration=calibration)
    table = _candidates(explorer, selection, target, picked)
    in_question = in_question or ensembles.newest_upload(explorer.load(problem), table)
    return mixes.start_mix(explorer, table.index.tolist(), target, in_question)


SEARCH.wire(start, *SEARCHED)


@page.answer(*ASKED, SEARCH.finished)
def answer(explorer: Explorer, selection: Selection, target: str, picked: Picked, job: str) -> str:
    if job:
        return mixes.mixed(explorer, job).summary
    return ensembles.outlook(
        explorer.load(selection.problem),
        _candidates(explorer, selection, target, picked),
        target,
    )


@page.panel("Candidates", *ASKED, graph=False)
def candidates(explorer: Explorer, selection: Selection, target: str, picked: Picked) -> View:
    table = _candidates(explorer, selection, target, picked)
    splits = [split for split in ("validation", "test") if table[split].notna().any()]
    listed = table.sort_values("guest", ascending=False, kind="stable").head(LIBRARY)
    rows = [
        (model_link(model, name), *(score(target, each, 4) for each in scores))
        for model, name, *scores in listed[["name", *splits]].itertuples()
    ]
    header = ["Model", *(f"{split.capitalize()} {target}" for split in splits)]
    content = html.Div(text_table(header, rows, numeric=(1, 2)), className="short-list")
    caption = f"{len(table):,} candidates."
    if len(table) >= LIBRARY:
        caption += f" The search uses the best {LIBRARY}."
    return View(content, table.drop(columns="guest").reset_index(names="model"), caption)


@page.panel("Step by step", SEARCH.finished, span=7)
def steps(explorer: Explorer, selection: Selection, job: str) -> View:
    found = _result(explorer, job)
    (metric,) = explorer.scope(Selection(found.problem)).registry.select([found.mix.metric])
    figure = steps_figure(found.steps, found.mix.over_best_single.rival, metric)
    caption = "The mix, had the search stopped at each step. Its validation score flatters it."
    return View(figure, found.steps, " ".join([caption, *found.mix.notes]))


@page.panel("Members and weights", SEARCH.finished, span=5)
def weights(explorer: Explorer, selection: Selection, job: str) -> View:
    found = _result(explorer, job)
    members, caption = (
        found.members,
        f"{len(found.members)} of {len(found.names)} candidates have weight.",
    )
    if len(members) > MOST_BARS:
        caption += f" The heaviest {MOST_BARS} are drawn; the CSV has all."
    return View(found.figure(), found.table, caption)


@page.panel("On the map", *ASKED, SEARCH.finished, sized=True)
def on_map(
    explorer: Explorer, selection: Selection, target: str, picked: Picked, job: str, width: int
) -> View:
    if job:
        found = mixes.mixed(explorer, job)
        around = ensembles.map_with_mix(
            explorer.scope(Selection(found.problem)), found.members.index.tolist(), found.scores
        )
        ringed, kind = found.members.index, "Members"
        moves = [(found.mix.best_single[0], ensembles.MIX)]
        caption = "The arrow runs from the best single model to the mix."
    else:
        offered = _candidates(explorer, selection, target, picked)
        around = map_starring(
            explorer.scope(selection), list(offered.index[offered["guest"]]), list(offered.index)
        )
        ringed, kind, moves = offered.index, "Candidates", []
        caption = "Better models lie to the right. The mix will be starred here."
    drawn, thinning = thinned(around.models)
    metrics = explorer.scope(selection).registry
    figure = model_map_figure(drawn, around.axes, metrics, width, moves=moves, arrows=False)
    figure = with_rings(figure, around.models.loc[ringed], kind)
    table = around.models[["name", "x", "y"]].reset_index(names="model")
    key = learner_key(drawn["learner"].unique())
    return View(figure, table, [f"{caption} {around.basis} {thinning}", key])


open_model_on_click(weights)


@callback(
    Output("ensemble-results", "hidden"),
    Output("ensemble-keep", "hidden"),
    Output("ensemble-predictions", "display"),
    Output("ensemble-saved", "children"),
    SEARCH.finished.input,
)
def reveal(job: Any) -> tuple[bool, bool, str, None]:
    """Show a search's results, and offer only what can be done with them."""
    explorer = current_explorer()
    try:
        sees_rows = all(
            map(explorer.catalog.may_see_predictions, _result(explorer, job).members.index)
        )
    except MetricSpaceError:  # the panels say why
        return not job, True, "none", None
    return False, False, "block" if sees_rows else "none", None


@callback(
    Output(SEARCH.job.id, "value"), *(each.input for each in SEARCHED), prevent_initial_call=True
)
def forget_search(*_: Any) -> str:
    """Drop a mix once anything that it was searched for changes. Back finds it again."""
    return ""


@callback(
    Output("ensemble-saved", "children", allow_duplicate=True),
    Input("ensemble-save", "n_clicks"),
    State("ensemble-name", "value"),
    SEARCH.finished.state,
    running=[(Output("ensemble-save", "loading"), True, False)],
    prevent_initial_call=True,
)
def save(clicks: int | None, name: Any, job: Any) -> Any:
    if not clicks:
        return no_update
    explorer = current_explorer()
    saved = explorer.catalog.model(
        mixes.save_mix(explorer, mixes.mixed(explorer, job), str(name or ""))
    )
    return message(["Saved as ", model_link(saved.id, saved.name), "."], "success")


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("ensemble-predictions", "n_clicks"),
    SEARCH.finished.state,
    prevent_initial_call=True,
)
def download_predictions(clicks: int | None, job: Any) -> Any:
    if not clicks:
        return no_update
    explorer = current_explorer()
    table = mixes.predictions_table(explorer, mixes.mixed(explorer, job))
    return dcc.send_string(to_csv(table), "ensemble-predictions.csv", "text/csv")


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("ensemble-rule", "n_clicks"),
    State("ensemble-name", "value"),
    SEARCH.finished.state,
    prevent_initial_call=True,
)
def download_rule(clicks: int | None, name: Any, job: Any) -> Any:
    if not clicks:
        return no_update
    explorer = current_explorer()
    found = mixes.mixed(explorer, job)
    name = found.name(str(name or ""))
    rule = mix_rule(explorer.load(found.problem), name, found.members["weight"].to_dict())
    return dcc.send_string(json.dumps(rule, indent=2), f"{file_name(name, 'rule')}.json")


@page.layout
def layout(query: Query) -> list[Any]:
    run = html.Div([RETRAIN.field(query), SEARCH.progress(query)], className="whole-row")
    fields = (pick.field(query) for pick in (TARGET, MODELS, IN_QUESTION))
    keep = html.Div(_keep_card(), id="ensemble-keep", className="cards", hidden=True)
    results = [steps.card(), weights.card(), keep]
    return [
        candidates.card(*fields, SEARCH.button("Run ensemble selection"), run),
        html.Div(results, id="ensemble-results", className="cards", hidden=True),
        on_map.card(),
    ]


def _keep_card() -> Any:
    locked = not current_explorer().catalog.writable
    name = dmc.TextInput(
        id="ensemble-name",
        label="Name",
        placeholder="By default, after its metric",
        size="xs",
        disabled=locked,
        className="field",
        w=260,
    )
    buttons = [
        dmc.Button("Save as a model", id="ensemble-save", size="xs", disabled=locked),
        dmc.Button("Download predictions", id="ensemble-predictions", size="xs", variant="default"),
        dmc.Button("Download the rule", id="ensemble-rule", size="xs", variant="default"),
    ]
    why = html.P("Saving needs the right to change this workspace.", className="caption")
    return card(
        "Keep the mix",
        toolbar(name, *buttons),
        why if locked else None,
        html.Div(id="ensemble-saved"),
    )


def _candidates(
    explorer: Explorer, selection: Selection, target: str, picked: Picked
) -> pd.DataFrame:
    require_models(explorer, selection.problem, picked)
    return ensembles.candidates(explorer.scope(selection), target, picked)


def _result(explorer: Explorer, job: str) -> EnsembleResult:
    if not job:
        raise UnavailableError("Run ensemble selection to see this.")
    return mixes.mixed(explorer, job)
