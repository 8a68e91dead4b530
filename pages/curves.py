"""What do ROC, precision-recall, lift and calibration look like, side by side?"""

from typing import Any

from dash import html

from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, MODELS, Pick
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import metric_label, model_link, text_table
from metricspace.analyses.scope import Selection
from metricspace.evaluation.model_results import CurvesResult
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.model_search import require_models
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.plots.curves import KINDS, without_legend
from metricspace.plots.palette import LEARNERS as STYLES
from metricspace.plots.palette import model_lines
from metricspace.wording import number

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
CHOICES = (MODELS, CLASS)

Chosen = tuple[str, ...]


@page.answer(MODELS)
def answer(explorer: Explorer, selection: Selection, models: Chosen) -> str:
    return _curves(explorer, selection, models, "roc").summary


@page.panel("The models", MODELS, graph=False, leads=True, downloads=())
def legend(explorer: Explorer, selection: Selection, models: Chosen) -> View:
    found = _curves(explorer, selection, models, "roc")
    lines, entries = model_lines(found.models["learner"]), []
    for model, line in zip(found.models.itertuples(), lines, strict=True):
        stroke = html.I(className=line["dash"], style={"color": line["color"]})
        name = model_link(model.Index, "★ " * (model.Index in found.starred) + model.name)
        learner = STYLES[model.learner].name if model.learner in STYLES else ""
        entries.append(html.Li([stroke, name, html.Span(learner, className="dim")]))
    return View(html.Ul(entries, className="line-key"))


@page.panel("Test scores", MODELS, graph=False)
def scores(explorer: Explorer, selection: Selection, models: Chosen) -> View:
    found = _curves(explorer, selection, models, "roc")
    table = found.models[["name", *TEN]]
    rows = [
        (["★ " * (model in found.starred), model_link(model, name)], *map(number, values))
        for model, name, *values in table.itertuples()
    ]
    header = ["Model", *(metric_label(STANDARD[metric]) for metric in TEN)]
    content = text_table(header, rows, numeric=range(1, len(header)))
    caption = f"{found.caption} Curves join about 40 exact points."
    caption += " Your models are starred." * bool(found.starred)
    return View(content, table.reset_index(names="model"), caption)


@page.panel(KINDS["roc"].title, MODELS, span=6)
def roc(explorer: Explorer, selection: Selection, models: Chosen) -> View:
    return _view(explorer, selection, models, "roc", "Nearer the top left is better.")


@page.panel(KINDS["precision_recall"].title, MODELS, span=6)
def precision_recall(explorer: Explorer, selection: Selection, models: Chosen) -> View:
    return _view(explorer, selection, models, "precision_recall", "Nearer the top right is better.")


@page.panel(KINDS["lift"].title, MODELS, span=6)
def lift(explorer: Explorer, selection: Selection, models: Chosen) -> View:
    return _view(
        explorer, selection, models, "lift", "How many times richer in positives the top rows are."
    )


@page.panel(KINDS["reliability"].title, MODELS, span=6)
def calibration(explorer: Explorer, selection: Selection, models: Chosen) -> View:
    hint = "Probabilities on the diagonal mean what they say. Below: how the scores are spread."
    return _view(explorer, selection, models, "reliability", hint)


def _view(explorer: Explorer, selection: Selection, models: Chosen, kind: str, hint: str) -> View:
    found = _curves(explorer, selection, models, kind)
    chance = [] if kind == "reliability" else ["The dotted line is chance."]
    return View(
        without_legend(found.figure()), found.table, " ".join([hint, *chance, *found.notices])
    )


def _curves(explorer: Explorer, selection: Selection, models: Chosen, kind: str) -> CurvesResult:
    require_models(explorer, selection.problem, models)
    return CurvesResult(explorer.scope(selection), models, kind)


@page.layout
def layout(query: Query) -> list[Any]:
    plots = (roc, precision_recall, lift, calibration)
    picker = html.Div(MODELS.field(query), className="toolbar")
    return [picker, legend.card(), *(plot.card() for plot in plots), scores.card()]
