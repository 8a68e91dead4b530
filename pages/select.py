"""Which model do I ship, and at what threshold?"""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, callback, clientside_callback, ctx, dcc, html, no_update, set_props
from dash.development.base_component import Component

from components.by_task import for_many_classes, for_two_classes
from components.clicks import open_model_on_click
from components.controls import Typed
from components.goal import GOAL, goal_fields, read_goal
from components.leaderboard import MOST_LISTED, leaderboard_table, outcome_tables
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, ModelPick, Pick
from components.selector_bar import PROBLEM
from components.tabs import TABS, Tab
from metricspace.analyses.decisions import OperatingPoint, class_rule, operating_point
from metricspace.analyses.prevalence import by_prevalence
from metricspace.analyses.results.confusion import ConfusionResult
from metricspace.analyses.results.selection import SelectionResult
from metricspace.analyses.rule_code import as_python
from metricspace.analyses.rules import INPUTS, ClassRule, Rule
from metricspace.analyses.scope import Selection
from metricspace.analyses.select import candidates_of
from metricspace.errors import UnavailableError
from metricspace.metrics.decisions import EVERY_ROW, NO_ROW
from metricspace.plots.heatmaps import least_width
from metricspace.plots.selection import (
    decision_figure,
    parameter_figure,
    prevalence_figure,
    threshold_figure,
)
from metricspace.server.context import current_explorer
from metricspace.study.grading import NAME_SUFFIXES
from metricspace.tasks.temperature import Temperature
from metricspace.wording import counted, exact, file_name, quoted, significant, with_precision
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models

page = Page("/select", "Select", "Which model do I ship?", (PROBLEM, LEARNERS), one_problem=True)


def _candidates(explorer: Explorer, problem: str) -> Sequence[str]:
    return candidates_of(explorer.scope(Selection(problem)))[0]


def _parameter_options(explorer: Explorer, problem: str) -> dict[str, str]:
    scope = explorer.scope(Selection(problem))
    settings = scope.data.table.models.loc[candidates_of(scope)[0], "params"].map(json.loads)
    return {key: key for key in ("learner", *chain.from_iterable(settings))}


MODEL = ModelPick("ship", "Try a model", most=1, placeholder="The pick", among=_candidates)
THRESHOLD = Typed("threshold", "Threshold", placeholder="The goal's")
PARAMETER = Pick("parameter", "Parameter", _parameter_options, placeholder="The most varied")
MODEL.follow_problem()
PARAMETER.follow_problem()
DEPLOYING = Tab("deploy", "What it does, and its rule")
TUNING = Tab("parameters", "Which parameters matter")
SHIFTING = Tab("prevalence", "Other costs and prevalences")
TRIED = (MODEL, THRESHOLD, *GOAL)


def _selected(explorer: Explorer, selection: Selection, *goal: str) -> SelectionResult:
    return explorer.run(SelectionResult, selection, read_goal(*goal))


@page.answer(*GOAL)
def answer(explorer: Explorer, selection: Selection, *goal: str) -> str:
    return _selected(explorer, selection, *goal).summary


@page.panel("Leaderboard", *GOAL, graph=False, leads=True, downloads=("csv", "latex"))
def board(explorer: Explorer, selection: Selection, *goal: str) -> View:
    found = _selected(explorer, selection, *goal)
    gain, low, high = with_precision(*vars(found.board.gain).values())
    caption = [
        "Tied models cannot be shown to be worse than the best; they hold the truly best one 95% "
        f"of the time. The pick's gain over no model is {gain} ({low} to {high}).",
        f"The first {MOST_LISTED} are listed; the CSV has all." * (len(found.table) > MOST_LISTED),
        found.caption,
    ]
    return View(leaderboard_table(found), found.table, " ".join(caption), result=found)


@page.panel("At this threshold", *TRIED, span=5, graph=False, tab=DEPLOYING)
def outcome(explorer: Explorer, selection: Selection, model: str, typed: str, *asked: str) -> View:
    found, point = _tried(explorer, selection, model, typed, *asked)
    # Without validation rows, the answer's figures come from rules that never saw their rows.
    is_own = point.rule == found.deployed
    shown = (is_own and found.board.outcome) or point.outcome
    which = {NO_ROW: "no row", EVERY_ROW: "every row"}.get(point.rule.raw_threshold)
    caption = (
        f"“{point.rule.model}” flags {which or f'scores from {exact(point.rule.raw_threshold)}'}."
    )
    if explorer.catalog.problem(selection.problem).sizes["test"].is_weighted:
        caption += " The counts are weighted, and scaled to add up to the rows."
    if not is_own:
        caption += " You chose this with the test rows in view, so these figures may flatter it."
    table = pd.DataFrame([vars(shown.counts) | {k: each.value for k, each in shown.rates.items()}])
    costs = found.goal.costs if found.goal.kind == "cost" else None
    return View(
        outcome_tables(shown, costs),
        table.assign(model=point.rule.model, threshold=point.rule.raw_threshold),
        caption,
    )


@page.panel("At every threshold", *TRIED, span=7, sized=True, tab=DEPLOYING)
def thresholds(explorer: Explorer, selection: Selection, *tried: str, width: int) -> View:
    _, point = _tried(explorer, selection, *tried)
    marked = point.outcome.rates["share flagged"].value
    figure = threshold_figure(point.by_threshold, marked, point.positive_rate, width)
    return View(figure, point.by_threshold, "On the test rows. Click a curve to try its threshold.")


@page.panel("What it calls each class", MODEL, *GOAL, tab=DEPLOYING)
def calls(explorer: Explorer, selection: Selection, model: str, *goal: str) -> View:
    if not explorer.catalog.problem(selection.problem).classes:
        raise UnavailableError("This applies to many classes.")
    found = explorer.run(ConfusionResult, selection, _chosen(explorer, selection, model, *goal))
    table = found.table.reset_index(names="True class", allow_duplicates=True)
    width = least_width(found.table, cell=28) if found.fits_a_matrix else 0
    return View(found.figure(), table, " ".join([found.summary, *found.notices]), width)


@page.panel("The rule to deploy", *TRIED, graph=False, downloads=(), tab=DEPLOYING)
def rule(explorer: Explorer, selection: Selection, *tried: str) -> View:
    found, ready = _rule(explorer, selection, *tried)
    files = _rule_files(explorer, selection, found, ready)
    blocks = html.Div([html.Pre(text, tabIndex=0) for text in files.values()], className="rule")
    caption = "Apply it to the model's own scores. Neither form needs Metric Space."
    return View(
        [_in_words(ready) if isinstance(ready, ClassRule) else None, blocks], caption=caption
    )


def _in_words(ready: ClassRule) -> Component:
    facts = {"Input": f"For each row, {INPUTS[ready.kind]}."}
    facts["Classes" if ready.takes_calls else "Order of the classes"] = ", ".join(ready.classes)
    if isinstance(ready.calibrator, Temperature):
        value = significant(ready.calibrator.temperature, 3)
        facts["Temperature"] = f"{value}. It changes the probabilities, and no call."
    elif not ready.takes_calls:
        facts["Temperature"] = "None: the probabilities are used as they are."
    lines = [html.P([html.B(f"{name}. "), text]) for name, text in facts.items()]
    return html.Div(lines, className="rule-facts")


@page.panel("The goal against a parameter", PARAMETER, *GOAL, tab=TUNING)
def parameter(explorer: Explorer, selection: Selection, name: str, *goal: str) -> View:
    found = _selected(explorer, selection, *goal)
    settings = pd.concat([found.parameters, found.ranked["learner"]], axis=1)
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
    figure = parameter_figure(found.ranked, values, found.axis_title.partition(" (")[0])
    caption = f"{counted(len(values), 'model')} with this parameter; click one to open it."
    return View(figure, found.ranked.loc[values.index, ["model", column, "value"]], caption)


@page.panel("Decision curve", *TRIED, span=5, tab=SHIFTING)
def decision(explorer: Explorer, selection: Selection, *tried: str) -> View:
    _, point = _tried(explorer, selection, *tried)
    probability = float(point.rule.predict_proba(point.rule.raw_threshold))
    caption = (
        "True positives a test row, less false ones weighed by the threshold's odds; higher is "
        f"better. The rule flags from a calibrated probability of {probability:.3g}."
    )
    return View(
        decision_figure(point.decision_curve, point.rule.model, probability),
        point.decision_curve,
        caption,
    )


@page.panel("If positives were more or less common", *GOAL, span=7, leads=True, tab=SHIFTING)
def prevalence(explorer: Explorer, selection: Selection, *goal: str) -> View:
    found = _selected(explorer, selection, *goal)
    table = explorer.run(by_prevalence, selection, read_goal(*goal), found.finalists)
    own = explorer.load(selection.problem).rows["test"].positive_rate
    caption = (
        "The finalists, calibrated and given a threshold anew for each prevalence. A star marks "
        "the one that would be picked there; between tied models that can change by luck."
    )
    return View(prevalence_figure(table, found.axis_title.partition(" (")[0], own), table, caption)


open_model_on_click(parameter)


@callback(Input(thresholds.body, "clickData"), prevent_initial_call=True)
def try_threshold(click: Any) -> None:
    if click:
        set_props(THRESHOLD.id, {"value": click["points"][0]["customdata"]})


# A threshold belongs to one model's scores, and to the question that it was tried for.
clientside_callback(
    "() => ''",
    Output(THRESHOLD.id, "value"),
    *(each.input for each in (PROBLEM, LEARNERS, MODEL, *GOAL)),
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
    files = _rule_files(explorer, selection, *_rule(explorer, selection, *tried))
    name, text = list(files.items())[ctx.triggered_id == "rule-py"]
    return dcc.send_string(text, name)


@page.layout
def layout(query: Query) -> list[Any]:
    buttons = [
        dmc.Button(f"Download {name}", id=f"rule-{kind}", size="xs", variant="default")
        for kind, name in (("json", "JSON"), ("py", "Python"))
    ]

    trial = [MODEL.field(query), for_two_classes("threshold", query, THRESHOLD.field(query))]
    at_thresholds = html.Div([outcome.card(), thresholds.card()], className="cards")
    further = {
        DEPLOYING: [
            for_two_classes("outcome", query, at_thresholds),
            for_many_classes("calls", query, calls.card()),
            rule.card(*buttons),
        ],
        TUNING: [parameter.card(PARAMETER.field(query))],
        SHIFTING: [prevalence.card(), decision.card()],
    }
    return [
        html.Div(goal_fields(query), className="card toolbar goal"),
        board.card(),
        html.Div(trial, className="toolbar trial"),
        TABS.holding(query, further),
    ]


def _chosen(explorer: Explorer, selection: Selection, model: str, *goal: str) -> str:
    """Give the id of the model that the user tries, or else of the pick."""
    require_models(explorer, selection.problem, [model] if model else [])
    return model or _selected(explorer, selection, *goal).model_id


def _tried(
    explorer: Explorer, selection: Selection, model: str, typed: str, *goal: str
) -> tuple[SelectionResult, OperatingPoint]:
    found, chosen = (
        _selected(explorer, selection, *goal),
        _chosen(explorer, selection, model, *goal),
    )
    threshold = THRESHOLD.number(typed) if typed else None
    return found, explorer.run(operating_point, selection, read_goal(*goal), chosen, threshold)


def _rule(
    explorer: Explorer, selection: Selection, model: str, typed: str, *goal: str
) -> tuple[SelectionResult, Rule | ClassRule]:
    if not explorer.catalog.problem(selection.problem).classes:
        found, point = _tried(explorer, selection, model, typed, *goal)
        return found, point.rule
    found, chosen = (
        _selected(explorer, selection, *goal),
        _chosen(explorer, selection, model, *goal),
    )
    return found, explorer.run(class_rule, selection, read_goal(*goal), chosen)


def _rule_files(
    explorer: Explorer, selection: Selection, found: SelectionResult, ready: Rule | ClassRule
) -> dict[str, str]:
    own = ready.as_dict(explorer.catalog.problem(selection.problem))
    described = found.rule if ready == found.deployed else own
    name = file_name(ready.model + NAME_SUFFIXES[ready.calibration], "rule")
    return {
        f"{name}.json": json.dumps(described, indent=2, ensure_ascii=False),
        f"{name}.py": as_python(ready),
    }
