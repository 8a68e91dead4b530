"""How good is this model, what is wrong with it, and what would help?"""

from contextlib import suppress
from typing import Any

import pandas as pd
from dash import ALL, Input, Output, callback, clientside_callback, ctx, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from components.clicks import open_model_on_click
from components.controls import Given
from components.figures import model_report as figures
from components.figures.curves import KINDS
from components.figures.model_points import model_map_figure, thinned
from components.model_report import cards as report_cards
from components.model_report.heading import report_heading
from components.page import Page, Query
from components.panels import View, failure
from components.pickers import METRICS
from components.retraining import RetrainOffer
from components.selector_bar import selector_bar
from components.widgets import address, learner_key, message, model_link, number, text_table
from metricspace.catalog.records import problem_of
from metricspace.errors import MetricSpaceError, UnavailableError
from metricspace.explorer.diagnosing import behaviour
from metricspace.explorer.diagnosing.diagnosis import diagnose
from metricspace.explorer.diagnosing.recalibration import add_calibrated, family_map, recalibration
from metricspace.explorer.diagnosing.standings import Sureness, best_rival, standings, sureness
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.exploring.curves import curves
from metricspace.explorer.exploring.placement import place
from metricspace.explorer.selection import Selection
from metricspace.server.context import current_explorer

MODEL = Given("model")
ADDED = Given("added")  # the address of the predictions of the version that was just added
RETRAIN = RetrainOffer("retraining", MODEL)
RETRAIN.wire()
ROWS = (MODEL, RETRAIN.finished)  # for the panels that use predictions where there are any


class ReportPage(Page):
    """Its heading is the model's, and its problem comes from the model and not from a selector."""

    def render(self, query: Query) -> list[Component]:
        try:
            model = current_explorer().catalog.model(MODEL.of(query))
            labelled = behaviour.has_labels(current_explorer(), model.problem)
            heading = report_heading(current_explorer(), model)
            cards = html.Div(
                list(self._layout({**query, "problem": model.problem})), className="cards"
            )
        except Exception as error:
            return [html.H1(self.name), failure(error)]
        offer = html.Div(RETRAIN.field(query), hidden=not labelled)
        return [*heading, offer, MODEL.field(query), ADDED.field({}), cards]


page = ReportPage("/model/<model>", "Model report", "How good is this model?", (METRICS,))


@page.panel("Diagnosis", *ROWS, graph=False, downloads=())
def diagnosis(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    return View(report_cards.diagnosis_text(diagnose(explorer, model), cure=versions.id))


@page.panel("Test scores", *ROWS, graph=False, downloads=("csv", "latex"))
def scores(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    try:
        sure = sureness(explorer, model, selection.metrics)
    except MetricSpaceError:  # the heading and the diagnosis say what is missing
        sure = None
    return _scores(explorer, model, selection.metrics, sure)


def _scores(explorer: Explorer, model: str, ids: tuple[str, ...], sure: Sureness | None) -> View:
    found = standings(explorer, model, ids)
    notes = [found.explanation, *report_cards.undefined_notes(found.table)]
    if sure is not None:
        notes.insert(1, sure.explanation)
    content = report_cards.score_table(found, sure, explorer.registry)
    return View(content, report_cards.score_download(found, sure), " ".join(notes))


@page.panel("On the test rows", *ROWS, graph=False, downloads=())
def facts(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    return View(report_cards.fact_tiles(behaviour.facts(explorer, model)))


@page.panel("Position among the models", MODEL, ADDED, span=7, sized=True)
def position(explorer: Explorer, selection: Selection, model: str, _: str, width: int) -> View:
    found, moves = family_map(explorer, model)
    models, thinning = thinned(found.models)
    figure = model_map_figure(
        models, found.axes, explorer.registry, width, moves=moves, arrows=False
    )
    arrows = "Arrows show what calibration does." if moves else ""
    caption = (
        f"Models with like scores lie together, better ones to the right. {arrows} {found.basis}"
    )
    table = found.models[["name", "learner", "problem", "x", "y"]].reset_index(names="model")
    return View(figure, table, [f"{caption} {thinning}", learner_key(models["learner"].unique())])


@page.panel("Calibrated versions", MODEL, ADDED, graph=False, downloads=())
def versions(explorer: Explorer, selection: Selection, model_id: str, added: str) -> View:
    model, found = explorer.catalog.model(model_id), recalibration(explorer, model_id)
    table = report_cards.version_list(
        found,
        model.scores["test"]["MXE"],
        writable=explorer.catalog.writable,
        downloadable=behaviour.is_downloadable(explorer, model),
    )
    done = message("Added as a new model. The arrow on the map shows how it moved.", "success")
    how = (
        "There are no validation predictions, so each row is calibrated by a fit to other rows."
        if found.cross_fitted
        else "Fitted on the validation rows, and judged on the test rows."
    )
    return View([table, done if added else None], caption=how)


@page.panel("Nearest models", MODEL, ADDED, graph=False)
def nearest(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    found = place(explorer, model)
    if not found.neighbours:
        raise UnavailableError("There is no other model to measure a distance to.")
    rows = [
        (
            [model_link(each.id, each.name), *_elsewhere(explorer, each.problem, model)],
            number(each.distance),
        )
        for each in found.neighbours
    ]
    caption = "By all the scaled scores, and not by the picture."
    return View(
        text_table(["Model", "Distance"], rows, numeric=[1]),
        pd.DataFrame(found.neighbours),
        caption,
    )


def _elsewhere(explorer: Explorer, problem: str, model: str) -> list[Component]:
    if problem == problem_of(model):
        return []
    return [html.Span(f" on {explorer.catalog.problem(problem).name}", className="dim")]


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
    rival, merit = best_rival(explorer, model) or (model, "")
    found = curves(explorer, Selection(problem_of(model)), tuple(dict.fromkeys([model, rival])))
    table = found.table(kind)
    log = _is_rare(explorer, model)
    figure = figures.rival_figure(table, found.models, kind, found.positive_rate, log=log)
    dashed = f"Dashed: the other model with {merit}. " if merit else ""
    return View(figure, table, f"{dashed}Dotted: the constant model.")


@page.panel("Reliability", *ROWS, span=4)
def reliability(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    found = behaviour.reliability(explorer, model)
    rate, log = behaviour.summary_of(explorer, model).positive_rate, _is_rare(explorer, model)
    figure = figures.reliability_figure(found.curve, found.band, rate, log=log)
    caption = "Where the band leaves the diagonal, the probabilities do not mean what they say."
    if found.band is None:
        caption = "From stored bins. With the predictions, this is an isotonic curve with a band."
    return View(figure, found.table, caption)


@page.panel("Margins", *ROWS, span=4)
def margins(explorer: Explorer, selection: Selection, model: str, _: str) -> View:
    table, threshold = behaviour.margins(explorer, model)
    caption = (
        f"How far each score lies from the threshold of {threshold:g}. "
        "Rows far to the left are confident errors."
    )
    return View(figures.margin_figure(table, log=_is_rare(explorer, model)), table, caption)


@page.panel("Brier score", MODEL, span=4)
def brier(explorer: Explorer, selection: Selection, model: str) -> View:
    parts = behaviour.brier_split(explorer, model)
    table = pd.DataFrame([vars(parts) | {"discrimination": parts.discrimination}])
    caption = (
        "Uncertainty is the constant model's score. Discrimination is what the model's ordering "
        "takes off it, and miscalibration is what its wrong probabilities add back."
    )
    return View(figures.brier_figure(parts), table, caption)


@page.panel("Parameters", MODEL, graph=False)
def parameters(explorer: Explorer, selection: Selection, model: str) -> View:
    table = report_cards.parameter_table(explorer.catalog.model(model))
    return View(report_cards.parameter_list(table), table)


def _is_rare(explorer: Explorer, model: str) -> bool:
    return behaviour.is_rare(explorer.catalog.problem(problem_of(model)))


@page.layout
def layout(query: Query) -> list[Any]:
    explorer = current_explorer()
    model = explorer.catalog.model(MODEL.of(query))
    score_card = scores.card(selector_bar(query, page.selectors, one_problem=True))
    # The stored scores show at once, and the panel then adds the intervals.
    with suppress(MetricSpaceError):
        score_card[scores.body].children = _scores(
            explorer, model.id, METRICS.of(query), None
        ).content

    before_map, after_map = [facts], [roc, precision_recall, lift, reliability, margins, brier]
    described = [parameters] if model.params else []
    if model.origin == "import":
        before_map, beside_map, after_map = [], [nearest, *described], []
    elif model.calibration == "none":
        beside_map, after_map = [versions, nearest], [*after_map, *described]
    else:
        beside_map = [nearest, *described]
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
open_model_on_click(position)
