"""Which model do I ship, and at what threshold?"""

from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import Input, Output, callback, clientside_callback, ctx, dcc, html, no_update, set_props

from components.by_task import for_binary, for_multiclass
from components.clicks import open_model_on_click
from components.controls import Noted, Switch, Typed
from components.goal import GOAL, MOST_CANDIDATES, goal_fields, read_goal
from components.leaderboard import (
    confusion_table,
    estimates_table,
    expectations_table,
    leaderboard_table,
    rule_view,
)
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, Dropdown, ModelDropdown
from components.selector_bar import PROBLEM
from components.tabs import TABS, Tab
from metricspace.analyses import confusion, select
from metricspace.analyses.confusion import ConfusionParams
from metricspace.analyses.decisions import OperatingPoint, operating_point, tried_rule
from metricspace.analyses.expectations import measures_of
from metricspace.analyses.rule_code import as_python
from metricspace.analyses.rules import Rule
from metricspace.analyses.scope import Selection
from metricspace.analyses.select import SelectionResult, SelectParams
from metricspace.analyses.select.candidates import candidates_of, numeric_parameters, parameters_of
from metricspace.analyses.select.prevalence import by_prevalence
from metricspace.analyses.select.summary import at_threshold
from metricspace.analyses.thresholds import stated
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.metrics.rows import require_binary
from metricspace.plots.confusion import least_width
from metricspace.plots.selection import (
    decision_figure,
    parameter_figure,
    prevalence_figure,
    threshold_figure,
)
from metricspace.server.context import current_explorer
from metricspace.study.grading import NAME_SUFFIXES
from metricspace.wording import cited, counted, file_name, quoted
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models

FIRST_LISTED, MOST_LISTED = 10, 500

page = Page("/select", "Select", "Which model do I ship?", (PROBLEM, LEARNERS), one_problem=True)


def _candidates(explorer: Explorer, problem: str) -> Sequence[str]:
    return candidates_of(explorer.scope(Selection(problem)))[0]


def _models(explorer: Explorer, problem: str) -> pd.DataFrame:
    return explorer.load(problem).table.models.loc[_candidates(explorer, problem)]


def _parameter_options(explorer: Explorer, problem: str) -> dict[str, str]:
    return {key: key for key in ("learner", *parameters_of(_models(explorer, problem)))}


def _preference_options(explorer: Explorer, problem: str) -> dict[str, str]:
    if not explorer.load(problem).problem.has_rows:
        return {}
    return {key: key for key in numeric_parameters(_models(explorer, problem))}


CANDIDATES = ModelDropdown(
    "select-among", "Candidates", most=MOST_CANDIDATES, placeholder="All", among=_candidates
)
PREFER = Dropdown(
    "prefer",
    "If tied, prefer the lowest",
    _preference_options,
    placeholder="No preference",
    hides=True,
)
ORDER = Noted("board-order")  # set by assets/select.js
SHOW_ALL = Switch("board-all", "Show all models")
MODEL = ModelDropdown(
    "ship", "Try a model", most=1, placeholder="The selected one", among=_candidates
)
THRESHOLD = Typed("threshold", "Try a threshold", placeholder="The rule's")
PARAMETER = Dropdown("parameter", "Parameter", _parameter_options, placeholder="The most varied")
for pick in (CANDIDATES, PREFER, MODEL, PARAMETER):
    pick.follow_problem()
DEPLOYING = Tab("deploy", "The rule")
TUNING = Tab("parameters", "Parameters")
SHIFTING = Tab("prevalence", "Other costs and prevalences")
ASKED = (CANDIDATES, PREFER, *GOAL)
TRIED = (MODEL, THRESHOLD, *ASKED)


def selected(
    explorer: Explorer, selection: Selection, models: Any, prefer: str, *goal: str
) -> SelectionResult:
    require_models(explorer, selection.problem, models)
    params = SelectParams.of(read_goal(*goal), models=models, prefer=prefer or None)
    return explorer.run(select.run, selection, params)


@page.answer(*ASKED)
def answer(explorer: Explorer, selection: Selection, *asked: Any) -> str:
    return selected(explorer, selection, *asked).summary


@page.panel(
    "Leaderboard", ORDER, SHOW_ALL, *ASKED, graph=False, leads=True, downloads=("csv", "latex")
)
def board(
    explorer: Explorer, selection: Selection, order: str, everyone: bool, *asked: Any
) -> View:
    result, most = selected(explorer, selection, *asked), MOST_LISTED if everyone else FIRST_LISTED
    caption = [
        f"The first {most} of {len(result.table):,} are shown." * (len(result.table) > most),
        "Tied models are not significantly worse than the best." * (len(result.tied) > 1),
        result.caption,
    ]
    is_short = len(result.table) <= FIRST_LISTED  # assets/select.css then hides "Show all models"
    content = html.Div(leaderboard_table(result, order, most), className="short" * is_short)
    return View(content, result.table, " ".join(caption), result=result, method=result.method)


@page.panel("At this threshold", *TRIED, span=5, graph=False, leads=True, tab=DEPLOYING)
def outcome(explorer: Explorer, selection: Selection, *tried: Any) -> View:
    result, point = _operating_point(explorer, selection, *tried)
    rule = point.rule
    caption = f"{cited(rule.model)} on the test rows: {at_threshold(rule)}."
    if explorer.catalog.problem(selection.problem).sizes["test"].is_weighted:
        caption += " The counts are weighted, and scaled to add up to the rows."
    if rule != result.decision_rule:
        caption += " You chose this with the test rows in view, so these figures are optimistic."
    elif result.is_fitted_on_test:
        caption += " The rule was fitted on these rows; what to expect on new data is below."
    elif rule.calibrator and not stated(result.goal):
        caption += " Without a goal, Errors and Compare use the problem's threshold instead."
    rates = {name: each.value for name, each in point.rates.items()}
    table = pd.DataFrame([vars(point.counts) | rates])
    content = [confusion_table(point.counts), estimates_table("On the test rows", point.rates)]
    return View(content, table.assign(model=rule.model, threshold=rule.threshold), caption)


@page.panel("At every threshold", *TRIED, span=7, tab=DEPLOYING)
def thresholds(explorer: Explorer, selection: Selection, *tried: Any) -> View:
    _, point = _operating_point(explorer, selection, *tried)
    assert point.rule.threshold is not None
    figure = threshold_figure(point.by_threshold, point.rule.threshold)
    return View(figure, point.by_threshold, "On the test rows. Click a curve to try its threshold.")


@page.panel("Confusion matrix", MODEL, *ASKED, tab=DEPLOYING)
def matrix(explorer: Explorer, selection: Selection, model: str, *asked: Any) -> View:
    if explorer.catalog.problem(selection.problem).task.has_threshold:
        raise UnavailableError("This applies to multiclass problems.")
    require_models(explorer, selection.problem, [model] if model else [])
    chosen = model or selected(explorer, selection, *asked).model_id
    result = explorer.run(confusion.run, selection, ConfusionParams(model=chosen))
    table = result.table.reset_index(names="True class", allow_duplicates=True)
    width = least_width(result.table.index, len(result.table)) if result.fits_a_matrix else 0
    return View(result.figure(), table, " ".join([result.summary, *result.notices]), width)


@page.panel("The rule to deploy", *TRIED, graph=False, downloads=(), tab=DEPLOYING)
def rule(explorer: Explorer, selection: Selection, *tried: Any) -> View:
    _, _, shown = _tried(explorer, selection, *tried)
    expected = expectations_table(shown, measures_of(shown, explorer.scope(selection).registry))
    caption = (
        "Apply it to the model's own output. Neither the JSON nor the Python needs Metric Space."
    )
    return View(rule_view(shown, expected), caption=caption)


@page.panel("The goal against a parameter", PARAMETER, *ASKED, tab=TUNING)
def parameter(explorer: Explorer, selection: Selection, name: str, *asked: Any) -> View:
    result = selected(explorer, selection, *asked)
    settings = pd.concat([result.parameters, result.ranked["learner"]], axis=1)
    varied = settings.nunique()
    if not name and varied.max() < 2:
        raise UnavailableError(
            "These models have no parameters that differ. To give them some, drop a table of "
            "their names and parameters on the Upload page."
        )
    column = f"{name} (parameter)" if f"{name} (parameter)" in settings else name or varied.idxmax()
    if column not in settings:
        raise UnavailableError(f"None of these models has the parameter {quoted(name)}.")
    values = settings[column].dropna()
    figure = parameter_figure(result.ranked, values, result.measure_name)
    caption = f"{counted(len(values), 'model')} with this parameter; click one to open it."
    return View(figure, result.ranked.loc[values.index, ["model", column, "value"]], caption)


@page.panel("Decision curve", *TRIED, span=5, tab=SHIFTING)
def decision(explorer: Explorer, selection: Selection, *tried: Any) -> View:
    _, point = _operating_point(explorer, selection, *tried)
    probability = float(point.rule.probabilities(np.array([point.rule.threshold]))[0])
    caption = (
        "Net benefit on the test rows; higher is better. The rule's threshold is a calibrated "
        f"probability of {probability:.3g}."
    )
    figure = decision_figure(point.decision_curve, point.rule.model, probability)
    return View(figure, point.decision_curve, caption)


@page.panel("At other prevalences", *ASKED, span=7, leads=True, tab=SHIFTING)
def prevalence(explorer: Explorer, selection: Selection, *asked: Any) -> View:
    result = selected(explorer, selection, *asked)
    goal = result.require_rule().goal or result.goal
    table = explorer.run(by_prevalence, selection, goal, result.finalists)
    own = explorer.load(selection.problem).rows["test"].positive_rate
    caption = (
        "The best few models, with the calibrator and threshold fitted again at each prevalence. "
        "A star marks the one that would be selected there."
    )
    return View(prevalence_figure(table, result.measure_name, own), table, caption)


open_model_on_click(parameter)


@callback(Input(thresholds.body, "clickData"), prevent_initial_call=True)
def try_threshold(click: Any) -> None:
    if click:
        set_props(THRESHOLD.id, {"value": click["points"][0]["customdata"]})


# A threshold belongs to one model's scores, and to the question that it was tried for.
clientside_callback(
    "() => ''",
    Output(THRESHOLD.id, "value"),
    *(each.input for each in (PROBLEM, LEARNERS, MODEL, *ASKED)),
    prevent_initial_call=True,
)


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("rule-json", "n_clicks"),
    Input("rule-py", "n_clicks"),
    *rule.source.states,
    prevent_initial_call=True,
)
def download_rule(json_clicks: Any, python_clicks: Any, *values: Any) -> Any:
    if not (json_clicks or python_clicks):
        return no_update
    explorer, (selection, *tried) = current_explorer(), rule.source.arguments(values)
    _, _, shown = _tried(explorer, selection, *tried)
    name = file_name(shown.model + NAME_SUFFIXES[shown.calibration], "rule")
    if ctx.triggered_id == "rule-py":
        return dcc.send_string(as_python(shown), f"{name}.py")
    return dcc.send_string(shown.to_json(), f"{name}.json")


@page.layout
def layout(query: Query) -> list[Any]:
    buttons = [
        dmc.Button(f"Download {name}", id=f"rule-{kind}", size="xs", variant="default")
        for kind, name in (("json", "JSON"), ("py", "Python"))
    ]

    narrowing = [PREFER.field(query), CANDIDATES.field(query)]
    trial = [MODEL.field(query), for_binary("threshold", query, THRESHOLD.field(query))]
    at_thresholds = html.Div([outcome.card(), thresholds.card()], className="cards")
    further = {
        DEPLOYING: [
            for_binary("outcome", query, at_thresholds),
            for_multiclass("matrix", query, matrix.card()),
            rule.card(*buttons),
        ],
        TUNING: [parameter.card(PARAMETER.field(query))],
        SHIFTING: [prevalence.card(), decision.card()],
    }
    return [
        html.Div([*goal_fields(query), *narrowing], className="card toolbar goal"),
        board.card(fixed=html.Div([SHOW_ALL.field(query), ORDER.field(query)], className="more")),
        html.Div(trial, className="toolbar trial"),
        TABS.holding(query, further),
    ]


def _tried(
    explorer: Explorer, selection: Selection, model: str, typed: str, *asked: Any
) -> tuple[SelectionResult, str, Rule]:
    """Give the selection, and the id and rule to show: the tried model's, or the selected one's."""
    require_models(explorer, selection.problem, [model] if model else [])
    result, data = selected(explorer, selection, *asked), explorer.load(selection.problem)
    data.require_rows()
    chosen = model or result.model_id
    threshold = THRESHOLD.number(typed) if typed and data.problem.task.has_threshold else None
    if not result.is_met and threshold is None:
        raise UnavailableError("There is no rule, because the bound is not met.")
    if chosen == result.model_id and threshold is None:
        return result, chosen, result.require_rule()
    if (own := result.rules.get(chosen)) is None:
        # A typed threshold needs only the calibrator, which any goal gives.
        goal = result.goal if threshold is None else Goal()
        (own,) = explorer.run(select.rules_for, selection, goal, (chosen,))
    return result, chosen, explorer.run(tried_rule, selection, chosen, own, threshold)


def _operating_point(
    explorer: Explorer, selection: Selection, *tried: Any
) -> tuple[SelectionResult, OperatingPoint]:
    require_binary(explorer.catalog.problem(selection.problem).classes)
    result, model_id, shown = _tried(explorer, selection, *tried)
    return result, explorer.run(operating_point, selection, model_id, shown)
