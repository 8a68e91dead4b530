"""How do the models' curves compare?"""

from typing import Any

from dash import html

from components.by_task import for_multiclass
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, MODELS, Dropdown
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.tabs import TABS, Tab
from components.widgets import metric_label, model_link, score, text_table
from metricspace.analyses import curves
from metricspace.analyses.curves import CurvesParams, CurvesResult
from metricspace.analyses.scope import Selection
from metricspace.metrics.standard import TEN
from metricspace.plots.curves import KINDS, without_legend
from metricspace.plots.palette import LEARNERS as STYLES
from metricspace.plots.palette import model_lines
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models

page = Page(
    "/curves",
    "Curves",
    "How do the models' curves compare?",
    selectors=(PROBLEM, LEARNERS, CALIBRATION),
    one_problem=True,
)


def _classes(explorer: Explorer, problem: str) -> dict[str, str]:
    return {name: name for name in explorer.catalog.problem(problem).classes}


CLASS = Dropdown("class", "Class (one-vs-rest)", _classes, placeholder="The hardest", hides=True)
CLASS.follow_problem()
RETRAIN = RetrainOffer("curves-retraining", MODELS)
RETRAIN.wire()
CHOICES = (MODELS, CLASS, RETRAIN.finished)
CALIBRATED = Tab("calibration", "Calibration and lift")
DECIDING = Tab("decisions", "Net benefit and coverage")
CHANCE = "The dotted line is chance."


@page.answer(*CHOICES)
def answer(*chosen: Any) -> str:
    return _curves("roc", *chosen).summary


@page.panel("The models", *CHOICES, graph=False, leads=True, downloads=())
def legend(*chosen: Any) -> View:
    result = _curves("roc", *chosen)
    lines, entries = model_lines(result.models["learner"]), []
    for model, line in zip(result.models.itertuples(), lines, strict=True):
        stroke = html.I(className=line["dash"], style={"color": line["color"]})
        name = model_link(model.Index, "★ " * (model.Index in result.starred) + model.name)
        learner = STYLES[model.learner].name if model.learner in STYLES else ""
        entries.append(html.Li([stroke, name, html.Span(learner, className="dim")]))
    return View(html.Ul(entries, className="line-key"))


@page.panel("Test scores", *CHOICES, graph=False)
def scores(explorer: Explorer, selection: Selection, *chosen: Any) -> View:
    result = _curves("roc", explorer, selection, *chosen)
    table = result.models[["name", *TEN]]
    rows = [
        (["★ " * (model in result.starred), model_link(model, name)], *map(score, TEN, values))
        for model, name, *values in table.itertuples()
    ]
    header = ["Model", *map(metric_label, explorer.scope(selection).registry.select(TEN))]
    content = text_table(header, rows, numeric=range(1, len(header)))
    return View(content, table.reset_index(names="model"), result.caption)


@page.panel(KINDS["roc"].title, *CHOICES, span=6)
def roc(*chosen: Any) -> View:
    return _view(chosen, "roc", f"Nearer the top left is better. {CHANCE}")


@page.panel(KINDS["precision_recall"].title, *CHOICES, span=6)
def precision_recall(*chosen: Any) -> View:
    return _view(chosen, "precision_recall", f"Nearer the top right is better. {CHANCE}")


@page.panel(KINDS["lift"].title, *CHOICES, span=6, tab=CALIBRATED)
def lift(*chosen: Any) -> View:
    return _view(
        chosen, "lift", f"Precision among the top rows, divided by the prevalence. {CHANCE}"
    )


@page.panel(KINDS["reliability"].title, *CHOICES, span=6, tab=CALIBRATED)
def calibration(*chosen: Any) -> View:
    hint = "A calibrated model follows the diagonal. Bands are 95% CIs; below is a histogram."
    return _view(chosen, "reliability", hint)


@page.panel("Decision curves", *CHOICES, span=6, tab=DECIDING)
def decision(*chosen: Any) -> View:
    hint = "A model is useful where it lies above treating all (solid grey) and none (dotted grey)."
    return _view(chosen, "decision", hint)


@page.panel("Error against coverage", *CHOICES, span=6, tab=DECIDING)
def coverage(*chosen: Any) -> View:
    hint = "The error rate if the model abstains on its least confident rows. Lower is better."
    return _view(chosen, "coverage", hint)


def _view(chosen: tuple[Any, ...], kind: str, hint: str) -> View:
    result = _curves(kind, *chosen)
    which = [f"{result.title}."] * (result.title != f"{KINDS[kind].title} curves")
    caption = " ".join([*which, hint, *result.notices])
    return View(without_legend(result.figure()), result.table, caption, result=result)


def _curves(
    kind: str, explorer: Explorer, selection: Selection, models: tuple[str, ...], name: str, _: str
) -> CurvesResult:
    require_models(explorer, selection.problem, models)
    is_many = bool(_classes(explorer, selection.problem))
    params = CurvesParams(models=models, kind=kind, positive=name if is_many else "")
    return explorer.run(curves.run, selection, params)


@page.layout
def layout(query: Query) -> list[Any]:
    picker = html.Div([MODELS.field(query), CLASS.field(query)], className="toolbar")
    # One-vs-rest curves need the predictions, whereas binary curves are stored.
    retrain = for_multiclass("retraining", query, RETRAIN.field(query))
    further = {
        CALIBRATED: [calibration.card(), lift.card()],
        DECIDING: [decision.card(), coverage.card()],
    }
    plots = [roc.card(), precision_recall.card(), TABS.holding(query, further)]
    return [picker, retrain, legend.card(), *plots, scores.card()]
