"""How much better is an ensemble of these models?"""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, State, callback, ctx, dcc, html, no_update

from components.clicks import open_model_on_click
from components.goal import GOAL, goal_fields, read_goal
from components.jobs import JobButton
from components.leaderboard import confusion_table, expectations_table
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, Dropdown, ModelDropdown, metric_options
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import card, learner_key, message, model_link, score, text_table, toolbar
from metricspace.analyses.ensemble import EnsembleResult
from metricspace.analyses.ensemble import candidates as offered
from metricspace.analyses.expectations import measures_of
from metricspace.analyses.model_map import model_map
from metricspace.analyses.placement import map_starring
from metricspace.analyses.rule_code import as_python
from metricspace.analyses.scope import Selection
from metricspace.analyses.select.summary import at_threshold
from metricspace.errors import MetricSpaceError, UnavailableError
from metricspace.metrics.goals import DEFAULT_GOAL, Goal
from metricspace.plots.ensembles import MOST_BARS, steps_figure, with_rings
from metricspace.plots.model_points import thinned
from metricspace.server.context import current_explorer
from metricspace.space.ensemble import LIBRARY
from metricspace.wording import file_name
from metricspace.workspace import ensembles
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.exports import to_csv
from metricspace.workspace.model_search import require_models

page = Page(
    "/ensemble",
    "Ensemble",
    "How much better is an ensemble of these models?",
    selectors=(PROBLEM, LEARNERS, CALIBRATION),
    one_problem=True,
    stores_results=True,
)

TARGET = Dropdown("target", "Target metric", metric_options, default="AUC")
MODELS = ModelDropdown("candidates", "Candidates", most=LIBRARY, placeholder="All with predictions")
IN_QUESTION = ModelDropdown(
    "adds",
    "Does this one add anything?",
    most=1,
    placeholder="Optional",
    among=lambda explorer, problem: (
        explorer.load(problem).table.models.query("has_predictions").index
    ),
)
for pick in (TARGET, MODELS, IN_QUESTION):
    pick.follow_problem()
RETRAIN = RetrainOffer("ensemble-retraining", MODELS)
RETRAIN.wire()
SEARCH = JobButton("search")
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
    in_question = in_question or offered.newest_upload(explorer.load(problem), table)
    return ensembles.start_search(explorer, table.index.tolist(), target, in_question)


SEARCH.wire(start, *SEARCHED)


@page.answer(*ASKED, SEARCH.finished, *GOAL)
def answer(
    explorer: Explorer, selection: Selection, target: str, picked: Picked, job: str, *goal: str
) -> str:
    if job:
        return ensembles.search_result(explorer, job, read_goal(*goal)).summary
    table, scope = _candidates(explorer, selection, target, picked), explorer.scope(selection)
    return offered.outlook(
        explorer.load(selection.problem), table, *scope.registry.select([target])
    )


@page.panel("Candidates", *ASKED, graph=False)
def candidates(explorer: Explorer, selection: Selection, target: str, picked: Picked) -> View:
    table = _candidates(explorer, selection, target, picked)
    splits = [split for split in ("validation", "test") if table[split].notna().any()]
    (metric,) = explorer.scope(selection).registry.select([target])
    listed = table.sort_values(
        ["guest", "validation", "test"], ascending=[False, *[metric.sign < 0] * 2]
    )
    rows = [
        (model_link(model, name), *(score(target, each, 4) for each in scores))
        for model, name, *scores in listed.head(LIBRARY)[["name", *splits]].itertuples()
    ]
    header = ["Model", *(f"{split.capitalize()} {metric.in_sentence}" for split in splits)]
    content = html.Div(text_table(header, rows, numeric=(1, 2)), className="short-list")
    caption = f"{len(table):,} candidates."
    caption += " Scroll the list for the rest." * (len(table) > 10)
    if len(table) >= LIBRARY:
        caption += f" The search uses the best {LIBRARY}."
    return View(content, table.drop(columns="guest").reset_index(names="model"), caption)


@page.panel("Step by step", SEARCH.finished, span=7)
def steps(explorer: Explorer, selection: Selection, job: str) -> View:
    result = _result(explorer, job)
    (metric,) = explorer.scope(Selection(result.problem)).registry.select([result.search.metric])
    figure = steps_figure(result.steps, result.search.over_best_single.rival, metric)
    caption = "The ensemble after each step. Its validation score is optimistic."
    return View(figure, result.steps, " ".join([caption, *result.notices]))


@page.panel("Members and weights", SEARCH.finished, span=5)
def weights(explorer: Explorer, selection: Selection, job: str) -> View:
    result = _result(explorer, job)
    members = result.members
    caption = f"{len(members)} of {len(result.search.candidates)} candidates are members."
    if len(members) > MOST_BARS:
        caption += f" The largest {MOST_BARS} are drawn; the CSV has all."
    return View(result.figure(), result.table, caption)


@page.panel("The threshold and the rule", SEARCH.finished, *GOAL, graph=False)
def threshold(explorer: Explorer, selection: Selection, job: str, *goal: str) -> View:
    result = _result(explorer, job, read_goal(*goal))
    if (shown := result.decision_rule) is None:
        raise UnavailableError("There is no rule, because the bound cannot be certified.")
    registry = explorer.scope(Selection(result.problem)).registry
    parts = [expectations_table(shown, measures_of(shown, registry))]
    table, caption = None, "The ensemble predicts the class with the highest mean probability."
    if result.counts:
        parts.insert(0, html.Div(confusion_table(result.counts)))
        table = pd.DataFrame([vars(result.counts)]).assign(threshold=shown.threshold)
        caption = f"The counts are on the test rows. The rule is to {at_threshold(shown)}."
    elif shown.expected:
        table = pd.DataFrame(map(vars, shown.expected.estimates))
    return View(html.Div(parts, className="rule"), table, caption)


@page.panel("On the map", *ASKED, SEARCH.finished, sized=True)
def on_map(
    explorer: Explorer, selection: Selection, target: str, picked: Picked, job: str, width: int
) -> View:
    if job:
        result = ensembles.search_result(explorer, job)
        around = explorer.run(offered.map_with_ensemble, Selection(result.problem), result.search)
        ringed = result.members.index
        moves = [(result.search.best_single[0], offered.UNSAVED)]
        caption = "Members are ringed. The arrow runs from the best single model to the ensemble."
    else:
        table = _candidates(explorer, selection, target, picked)
        uploads = list(table.index[table["guest"]])
        around = map_starring(explorer.scope(selection), uploads, list(table.index), model_map)
        ringed, moves = table.index, []
        caption = "Candidates are ringed, and better models lie to the right."
    figure = around.figure(explorer.scope(selection).registry, width, moves=moves, arrows=False)
    table = around.models[["name", "x", "y"]].reset_index(names="model")
    if around.shows_shares:
        return View(figure, table, around.key, method=around.method)
    drawn, thinning = thinned(around.models)
    figure = with_rings(figure, around.models.loc[ringed])
    key = learner_key(drawn["learner"].unique())
    return View(figure, table, [f"{caption} {around.basis} {thinning}", key], method=around.method)


open_model_on_click(weights)


@callback(
    Output("ensemble-results", "hidden"),
    Output("ensemble-keep", "hidden"),
    Output("ensemble-downloads", "hidden"),
    Output("ensemble-saved", "children"),
    SEARCH.finished.input,
)
def reveal(job: Any) -> tuple[bool, bool, bool, None]:
    """Show a search's results, and offer only what can be done with them."""
    explorer = current_explorer()
    try:
        sees_rows = all(
            map(explorer.catalog.may_see_predictions, _result(explorer, job).members.index)
        )
    except MetricSpaceError:  # the panels say why
        return not job, True, True, None
    return False, False, not sees_rows, None


@callback(
    Output(SEARCH.job.id, "value"), *(each.input for each in SEARCHED), prevent_initial_call=True
)
def forget_search(*_: Any) -> str:
    """Drop the ensemble when an input of its search changes. Back finds it again."""
    return ""


@callback(
    Output("ensemble-saved", "children", allow_duplicate=True),
    Input("ensemble-save", "n_clicks"),
    State("ensemble-name", "value"),
    SEARCH.finished.state,
    *(each.state for each in GOAL),
    running=[(Output("ensemble-save", "loading"), True, False)],
    prevent_initial_call=True,
)
def save(clicks: int | None, name: Any, job: Any, *goal: Any) -> Any:
    if not clicks:
        return no_update
    explorer = current_explorer()
    saved = explorer.catalog.model(
        ensembles.save_ensemble(explorer, job, _goal(goal), str(name or ""))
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
    table = ensembles.predictions_table(explorer, ensembles.search_result(explorer, job))
    return dcc.send_string(to_csv(table), "ensemble-predictions.csv", "text/csv")


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("ensemble-rule", "n_clicks"),
    Input("ensemble-python", "n_clicks"),
    State("ensemble-name", "value"),
    SEARCH.finished.state,
    *(each.state for each in GOAL),
    prevent_initial_call=True,
)
def download_rule(json_clicks: Any, python_clicks: Any, name: Any, job: Any, *goal: Any) -> Any:
    if not (json_clicks or python_clicks):
        return no_update
    explorer = current_explorer()
    result = ensembles.search_result(explorer, job, _goal(goal), str(name or ""))
    explorer.catalog.require_predictions_visible(*result.members.index)
    shown, stem = result.require_rule(), file_name(result.name, "rule")
    if ctx.triggered_id == "ensemble-python":
        return dcc.send_string(as_python(shown), f"{stem}.py")
    return dcc.send_string(shown.to_json(), f"{stem}.json")


@page.layout
def layout(query: Query) -> list[Any]:
    run = html.Div([RETRAIN.field(query), SEARCH.progress(query)], className="whole-row")
    fields = (pick.field(query) for pick in (TARGET, MODELS, IN_QUESTION))
    keep = html.Div(_keep_card(), id="ensemble-keep", className="cards", hidden=True)
    goal = html.Div(goal_fields(query, selects=False), className="toolbar goal")
    results = [steps.card(), weights.card(), threshold.card(goal), keep]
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
        placeholder="Automatic",
        size="xs",
        disabled=locked,
        className="field",
        w=260,
    )
    labels = {"predictions": "predictions", "rule": "the rule", "python": "the rule as Python"}
    downloads = [
        dmc.Button(f"Download {label}", id=f"ensemble-{key}", size="xs", variant="default")
        for key, label in labels.items()
    ]
    buttons = [
        dmc.Button("Save as a model", id="ensemble-save", size="xs", disabled=locked),
        html.Div(downloads, id="ensemble-downloads", className="slot"),
    ]
    why = html.P("Saving needs write access to this workspace.", className="caption")
    return card(
        "Keep the ensemble",
        toolbar(name, *buttons),
        why if locked else None,
        html.Div(id="ensemble-saved"),
    )


def _candidates(
    explorer: Explorer, selection: Selection, target: str, picked: Picked
) -> pd.DataFrame:
    require_models(explorer, selection.problem, picked)
    return offered.candidates(explorer.scope(selection), target, picked)


def _goal(values: tuple[Any, ...]) -> Goal:
    return read_goal(*(each.read(value) for each, value in zip(GOAL, values, strict=True)))


def _result(explorer: Explorer, job: str, goal: Goal = DEFAULT_GOAL) -> EnsembleResult:
    if not job:
        raise UnavailableError("Run ensemble selection to see this.")
    return ensembles.search_result(explorer, job, goal)
