"""How good is this model, what is wrong with it, and what would help?"""

from contextlib import suppress
from typing import Any

import pandas as pd
from dash import ALL, Input, Output, callback, clientside_callback, ctx, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from components.clicks import open_model_on_click
from components.controls import Choice, Given
from components.goal import SELECTED, read_selected, selected_fields
from components.model_report import cards as report_cards
from components.model_report.heading import report_heading
from components.page import Page, Query
from components.panels import View, failure
from components.pickers import METRICS
from components.retraining import RetrainOffer
from components.selector_bar import selector_bar
from components.widgets import address, learner_key, link, message, model_link, text_table
from metricspace.analyses import behaviour, confusion, curves, placement
from metricspace.analyses import diagnosis as diagnosing
from metricspace.analyses.confusion import ConfusionParams
from metricspace.analyses.curves import CurvesParams
from metricspace.analyses.diagnosis import DiagnosisParams, DiagnosisResult
from metricspace.analyses.model_map import has_few_models
from metricspace.analyses.placement import PlacementParams
from metricspace.analyses.recalibration import family_map, recalibration
from metricspace.analyses.scope import Selection
from metricspace.analyses.standings import best_rival, standings
from metricspace.analyses.thresholds import with_threshold
from metricspace.errors import MetricSpaceError, UnavailableError
from metricspace.plots import model_report as figures
from metricspace.plots.confusion import worst_figure
from metricspace.plots.curves import KINDS
from metricspace.plots.model_points import thinned
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model, problem_of
from metricspace.server.context import current_explorer
from metricspace.wording import exact, number
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.downloads import is_downloadable
from metricspace.workspace.explorer import Explorer

MODEL = Given("model")
ADDED = Given("added")  # the address of the predictions of the version that was just added
RETRAIN = RetrainOffer("retraining", MODEL)
RETRAIN.wire()
ROWS = (MODEL, RETRAIN.finished)  # for the panels that use predictions where there are any
SHOWN = Choice(
    "scores", "Show", {"common": "Common metrics", "chosen": "The paper's ten, or others"}
)
JUDGED = (*ROWS, SHOWN, *SELECTED)  # for those that also depend on the metrics and the threshold
MOST_ERRORS = 12


class ReportPage(Page):
    """A page that takes its heading and its problem from the model in its address."""

    def render(self, query: Query) -> list[Component]:
        try:
            model = current_explorer().catalog.model(MODEL.of(query))
            labelled = current_explorer().load(model.problem).has_labels
            heading = report_heading(current_explorer(), model)
            cards = html.Div(
                list(self._layout({**query, "problem": model.problem})), className="cards"
            )
        except Exception as error:
            return [html.H1(self.name), failure(error)]
        offer = html.Div(RETRAIN.field(query), hidden=not labelled)
        return [*heading, offer, MODEL.field(query), ADDED.field({}), cards]


page = ReportPage("/model/<model>", "Model report", "How good is this model?", (METRICS,))


@page.panel("Diagnosis", *JUDGED, graph=False, downloads=())
def diagnosis(*chosen: Any) -> View:
    result = _diagnosis(*chosen).diagnosis
    return View(report_cards.diagnosis_text(result, versions_id=versions.id))


@page.panel("Scores", *JUDGED, graph=False, downloads=("csv", "latex"))
def scores(*chosen: Any) -> View:
    result = _diagnosis(*chosen)
    notes = [result.settings, *report_cards.undefined_notes(result.standings.table, result.metrics)]
    method = " ".join(each.explanation for each in (result.standings, result.intervals) if each)
    content = report_cards.score_table(result.standings, result.intervals, result.metrics)
    table = with_threshold(result.table, result.threshold)
    return View(content, table, " ".join(notes), result=result, method=method)


@page.panel("On the test set", *ROWS, graph=False, downloads=())
def facts(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    return View(report_cards.fact_tiles(behaviour.facts(*_load(model))))


@page.panel("Position among the models", MODEL, ADDED, span=7, sized=True)
def position(explorer: Explorer, selection: Selection, model: str, _: str, width: int) -> View:
    family, moves = explorer.run(family_map, Selection(problem_of(model)), model)
    figure = family.figure(explorer.scope_of(model).registry, width, moves=moves, arrows=False)
    table = family.models[["name", "learner", "problem", "x", "y"]].reset_index(names="model")
    if family.shows_shares:
        caption = [html.P(family.models.at[model, "remark"], className="finding"), family.key]
    else:
        arrows = "Arrows show what calibration does." if moves else ""
        text = f"{family.key} {arrows} {family.basis} {thinned(family.models)[1]}"
        caption = [text, learner_key(family.models["learner"].unique())]
    return View(figure, table, caption, method=family.method)


@page.panel("Calibrated versions", MODEL, ADDED, graph=False, downloads=())
def versions(explorer: Explorer, selection: Selection, model_id: str, added: str) -> View:
    data, model = _load(model_id)
    offered = recalibration(data, model)
    table = report_cards.version_list(
        offered,
        model.scores["test"]["MXE"],
        writable=explorer.catalog.writable,
        downloadable=is_downloadable(explorer, model),
    )
    done = message("Added as a new model. The arrow on the map shows how it moved.", "success")
    how = (
        "With no validation set, the calibrators are cross-validated on the test set."
        if offered.cross_fitted
        else "Fitted on the validation set, and scored on the test set."
    )
    return View([table, done if added else None], caption=f"{how} {offered.reason}")


@page.panel("Nearest models", MODEL, ADDED, graph=False)
def nearest(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    (placed,) = placement.run(explorer.scope_of(model), PlacementParams(models=(model,)))
    if not placed.neighbours:
        raise UnavailableError("There is no other model to measure a distance to.")
    rows = [
        (model_link(other.id, other.name), number(other.distance)) for other in placed.neighbours
    ]
    caption = "Distances use all the scaled scores, not only the map's two dimensions."
    return View(
        text_table(["Model", "Distance"], rows, numeric=[1]),
        pd.DataFrame(placed.neighbours),
        caption,
    )


@page.panel(KINDS["roc"].title, MODEL, span=4)
def roc(explorer: Explorer, selection: Selection, model: str) -> View:
    return _curve(explorer, model, "roc")


@page.panel(KINDS["precision_recall"].title, MODEL, span=4)
def precision_recall(explorer: Explorer, selection: Selection, model: str) -> View:
    return _curve(explorer, model, "precision_recall")


@page.panel(KINDS["lift"].title, MODEL, span=4)
def lift(explorer: Explorer, selection: Selection, model: str) -> View:
    return _curve(explorer, model, "lift")


def _curve(explorer: Explorer, model: str, kind: str) -> View:
    scope = explorer.scope_of(model)
    rival, merit = best_rival(scope.data, model) or (model, "")
    result = curves.run(scope, CurvesParams(models=(model, rival), kind=kind))
    figure = figures.rival_figure(
        result.table, result.models, kind, result.positive_rate, log=_is_rare(explorer, model)
    )
    dashed = f"Dashed: the other model with {merit}. " if merit else ""
    return View(figure, result.table, f"{dashed}Dotted: the constant model.")


@page.panel("Reliability", *ROWS, span=4)
def reliability(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    fit = behaviour.reliability(*_load(model))
    problem = explorer.catalog.problem(problem_of(model))
    log = behaviour.is_rare(problem)
    rate = problem.sizes["test"].positive_rate if log else 0.0
    figure = figures.reliability_figure(fit.curve, fit.band, rate, log=log)
    caption = "Where the band leaves the diagonal, the model is miscalibrated."
    if not problem.task.has_threshold:
        caption = "For the predicted class. Below the diagonal, the model is overconfident."
    elif fit.band is None:
        caption = "From ten stored bins. A band needs the predictions."
    return View(figure, fit.table, caption)


@page.panel("The most common errors", MODEL, span=8)
def mistakes(explorer: Explorer, selection: Selection, model: str) -> View:
    worst = explorer.run(
        confusion.run, Selection(problem_of(model)), ConfusionParams(model=model)
    ).worst
    if worst.empty:
        raise UnavailableError("It classifies every test row correctly.")
    whole = link("Errors", "/errors", problem=problem_of(model), models=model)
    caption = ["True class → predicted class. ", whole, " has the whole matrix, and the rows."]
    return View(worst_figure(worst.head(MOST_ERRORS)), worst, caption)


@page.panel("Margins", *JUDGED, span=4)
def margins(explorer: Explorer, selection: Selection, model: str, *asked: Any) -> View:
    threshold = _diagnosis(explorer, selection, model, *asked).threshold
    table, threshold = behaviour.margins(*_load(model), threshold)
    data, stored = _load(model)
    errors: Any = "confident errors"
    if stored.has_predictions and data.has_labels and not explorer.catalog.user.view_only:
        errors = link(errors, "/errors", "errors-rows", problem=stored.problem, models=model)
    figure = figures.margin_figure(table, threshold, log=_is_rare(explorer, model))
    caption = [
        f"Each score's distance from the threshold of {exact(threshold)}. Errors are below 0, with "
        "the ",
        errors,
        " on the far left.",
    ]
    return View(figure, with_threshold(table, threshold), caption)


@page.panel("Brier score", MODEL, span=4)
def brier(explorer: Explorer, selection: Selection, model: str) -> View:
    parts = behaviour.brier_split(*_load(model))
    table = pd.DataFrame([vars(parts) | {"discrimination": parts.discrimination}])
    caption = (
        "Uncertainty is the constant model's score. Discrimination lowers it, and miscalibration "
        "raises it again."
    )
    return View(figures.brier_figure(parts), table, caption)


@page.panel("Parameters", MODEL, graph=False)
def parameters(explorer: Explorer, selection: Selection, model: str) -> View:
    settings = report_cards.parameters_of(*_load(model))
    table = report_cards.parameter_table(settings)
    return View(report_cards.parameter_list(settings), table)


def _diagnosis(
    explorer: Explorer, selection: Selection, model: str, _: str, shown: str, *asked: Any
) -> DiagnosisResult:
    selection = _with_metrics(explorer, problem_of(model), selection.metrics, shown)
    selected = read_selected(explorer, selection, *asked)
    params = DiagnosisParams(model=model)
    return explorer.run(diagnosing.run, selected.selection, params, selected.goal)


def _with_metrics(
    explorer: Explorer, problem: str, chosen: tuple[str, ...], shown: str
) -> Selection:
    """Select the commonly reported metrics, or else those of the Metrics dropdown."""
    common = explorer.catalog.problem(problem).task.reported_metrics
    return Selection(problem, metrics=common if shown == "common" else chosen)


def _load(model_id: str) -> tuple[ProblemData, Model]:
    data = current_explorer().scope_of(model_id).data
    return data, data.model(model_id)


def _is_rare(explorer: Explorer, model: str) -> bool:
    return behaviour.is_rare(explorer.catalog.problem(problem_of(model)))


@page.layout
def layout(query: Query) -> list[Any]:
    explorer = current_explorer()
    model = explorer.catalog.model(MODEL.of(query))
    problem = explorer.catalog.problem(model.problem)
    has_rule = problem.task.has_threshold and model.origin != "import"
    goal = html.Div(selected_fields(query), className="toolbar goal", hidden=not has_rule)
    # A user's own problem opens on the common metrics, unless others were chosen on another page.
    is_own = problem.origin == "predictions"
    if not is_own or (METRICS.key in query and SHOWN.key not in query):
        query = {**query, SHOWN.key: "chosen"}
    dropdown = selector_bar(query, page.selectors, one_problem=True)
    score_card = scores.card(
        html.Div(SHOWN.field(query), hidden=not is_own),
        html.Div(dropdown, id="model-report-metrics", hidden=SHOWN.of(query) == "common"),
        goal,
    )
    # The stored scores show at once, and the panel then adds the intervals.
    with suppress(MetricSpaceError):
        metrics = METRICS.on(model.problem, query.get(METRICS.key))
        scope = explorer.scope(_with_metrics(explorer, model.problem, metrics, SHOWN.of(query)))
        stored = report_cards.score_table(standings(scope, model), None, scope.legend)
        score_card[scores.body].children = stored

    tiles, curves = [facts], [roc, precision_recall, lift, reliability, margins, brier]
    calibrated = [versions] if model.calibration == "none" else []
    if not problem.task.has_threshold:
        tiles, curves = [mistakes, reliability], []
    described = [parameters] if model.params else []
    if model.origin == "import":
        tiles, curves, calibrated = [], [], []
    if has_few_models(problem):  # its nearest models would be other problems'
        before_map, beside_map, after_map = [*tiles, *curves], [*calibrated, *described], []
    elif calibrated:
        before_map, beside_map, after_map = tiles, [*calibrated, nearest], [*curves, *described]
    else:
        before_map, beside_map, after_map = tiles, [nearest, *described], curves
    return [
        diagnosis.card(),
        score_card,
        *(panel.card() for panel in before_map),
        position.card(),
        html.Div([panel.card() for panel in beside_map], className="stack span-5"),
        *(panel.card() for panel in after_map),
    ]


@callback(
    Output(ADDED.id, "data"),
    Input({"type": report_cards.ADD_BUTTON, "calibration": ALL}, "n_clicks"),
    MODEL.state,
    prevent_initial_call=True,
)
def add_version(clicks: list[int | None], model: str) -> str:
    if not any(clicks):
        raise PreventUpdate
    added = add_calibrated(current_explorer(), MODEL.read(model), ctx.triggered_id["calibration"])
    return address(f"/api/v1/models/{added}/predictions.csv")


clientside_callback(
    """href => {
        if (href) Object.assign(document.createElement("a"), { href, download: "" }).click();
    }""",
    ADDED.input,
    prevent_initial_call=True,
)
clientside_callback(
    "shown => shown === 'common'",
    Output("model-report-metrics", "hidden"),
    SHOWN.input,
    prevent_initial_call=True,
)
open_model_on_click(position)
