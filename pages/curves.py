"""What do the models' curves look like, side by side?"""

from typing import Any

from dash import html

from components.by_task import for_many_classes
from components.codes import code
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, MODELS, Pick
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.tabs import TABS, Tab
from components.widgets import model_link, score, text_table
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
    "What do the models' curves look like, side by side?",
    selectors=(PROBLEM, LEARNERS, CALIBRATION),
    one_problem=True,
)


def _classes(explorer: Explorer, problem: str) -> dict[str, str]:
    return {name: name for name in explorer.catalog.problem(problem).classes}


CLASS = Pick("class", "Class, against the rest", _classes, placeholder="The hardest", hides=True)
CLASS.follow_problem()
RETRAIN = RetrainOffer("curves-retraining", MODELS)
RETRAIN.wire()
CHOICES = (MODELS, CLASS, RETRAIN.finished)
CALIBRATED = Tab("calibration", "Calibration and lift")
DECIDING = Tab("decisions", "Net benefit and abstaining")
CHANCE = "The dotted line is chance."


@page.answer(*CHOICES)
def answer(*chosen: Any) -> str:
    return _curves("roc", *chosen).summary


@page.panel("The models", *CHOICES, graph=False, leads=True, downloads=())
def legend(*chosen: Any) -> View:
    found = _curves("roc", *chosen)
    lines, entries = model_lines(found.models["learner"]), []
    for model, line in zip(found.models.itertuples(), lines, strict=True):
        stroke = html.I(className=line["dash"], style={"color": line["color"]})
        name = model_link(model.Index, "★ " * (model.Index in found.starred) + model.name)
        learner = STYLES[model.learner].name if model.learner in STYLES else ""
        entries.append(html.Li([stroke, name, html.Span(learner, className="dim")]))
    return View(html.Ul(entries, className="line-key"))


@page.panel("Test scores", *CHOICES, graph=False)
def scores(explorer: Explorer, selection: Selection, *chosen: Any) -> View:
    found = _curves("roc", explorer, selection, *chosen)
    table = found.models[["name", *TEN]]
    rows = [
        (["★ " * (model in found.starred), model_link(model, name)], *map(score, TEN, values))
        for model, name, *values in table.itertuples()
    ]
    names = (
        code(each.name, each.summary) for each in explorer.scope(selection).registry.select(TEN)
    )
    header = ["Model", *(html.Span(name, style={"whiteSpace": "normal"}) for name in names)]
    content = text_table(header, rows, numeric=range(1, len(header)))
    return View(content, table.reset_index(names="model"), found.caption)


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
    hint = "A calibrated model follows the diagonal. Bands are 95% intervals; below are the scores."
    return _view(chosen, "reliability", hint)


@page.panel("Decision curves", *CHOICES, span=6, tab=DECIDING)
def decision(*chosen: Any) -> View:
    hint = "A model is useful where it lies above treating all (solid grey) and none (dotted grey)."
    return _view(chosen, "decision", hint)


@page.panel("If the model may abstain", *CHOICES, span=6, tab=DECIDING)
def coverage(*chosen: Any) -> View:
    hint = "The error rate when only the most confident rows are answered. Lower is better."
    return _view(chosen, "coverage", hint)


def _view(chosen: tuple[Any, ...], kind: str, hint: str) -> View:
    found = _curves(kind, *chosen)
    which = [f"{found.title}."] * (found.title != f"{KINDS[kind].title} curves")
    caption = " ".join([*which, hint, *found.notices])
    return View(without_legend(found.figure()), found.table, caption, result=found)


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
    # A class's curves are drawn from the predictions; those of two classes are stored.
    retrain = for_many_classes("retraining", query, RETRAIN.field(query))
    further = {
        CALIBRATED: [calibration.card(), lift.card()],
        DECIDING: [decision.card(), coverage.card()],
    }
    plots = [roc.card(), precision_recall.card(), TABS.holding(query, further)]
    return [picker, retrain, legend.card(), *plots, scores.card()]
