"""What do ROC, precision-recall, lift and calibration look like, side by side?"""

from typing import Any

from components.figures.curves import KINDS, curve_figure
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, MODELS
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import learner_key, metric_label, model_link, number, text_table
from metricspace.errors import UnavailableError
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.exploring.curves import curves, summary
from metricspace.explorer.selection import Selection
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.wording import counted, listing

page = Page(
    "/curves",
    "Curves",
    "What do the models' curves look like, side by side?",
    selectors=(PROBLEM, LEARNERS, CALIBRATION),
    one_problem=True,
)

Chosen = tuple[str, ...]


@page.answer(MODELS)
def answer(explorer: Explorer, selection: Selection, models: Chosen) -> str:
    return summary(curves(explorer, selection, models))


@page.panel("The models and their test scores", MODELS, graph=False, leads=True)
def scores(explorer: Explorer, selection: Selection, models: Chosen) -> View:
    found = curves(explorer, selection, models)
    table = found.models[["name", *TEN]]
    rows = [
        (model_link(model, name), *map(number, values))
        for model, name, *values in table.itertuples()
    ]
    header = ["Model", *(metric_label(STANDARD[metric]) for metric in TEN)]
    content = text_table(header, rows, numeric=range(1, len(header)))
    caption = (
        f"{counted(len(rows), 'model')}. {found.how_chosen} Curves join about 40 exact points."
    )
    key = learner_key(found.models["learner"])
    return View(content, table.reset_index(names="model"), [caption, key])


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
    found = curves(explorer, selection, models)
    table, caption = found.table("reliability"), "Probabilities on the diagonal mean what they say."
    if table.empty:
        raise UnavailableError(
            "These scores are not probabilities. Calibrate them in a model's report."
        )
    if found.not_probabilities:
        caption += (
            f" Left out, as their scores are not probabilities: {listing(found.not_probabilities)}."
        )
    figure = curve_figure(
        table, found.models, "reliability", found.positive_rate, found.table("histogram")
    )
    return View(figure, table, f"{caption} Below: how the scores are spread.")


def _view(explorer: Explorer, selection: Selection, models: Chosen, kind: str, hint: str) -> View:
    found = curves(explorer, selection, models)
    table = found.table(kind)
    figure = curve_figure(table, found.models, kind, found.positive_rate)
    return View(figure, table, f"{hint} The dotted line is chance.")


@page.layout
def layout(query: Query) -> list[Any]:
    plots = (roc, precision_recall, lift, calibration)
    return [scores.card(MODELS.field(query)), *(plot.card() for plot in plots)]
