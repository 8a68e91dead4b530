"""Is one model really better than another?"""

from dataclasses import replace
from typing import Any

from dash import html

from components import pickers
from components.codes import explained
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import link, message, metric_label, model_link, score, text_table
from metricspace.analyses.compare import is_picked_on_test, to_compare
from metricspace.analyses.results.comparison import ComparisonResult
from metricspace.analyses.scope import Selection
from metricspace.errors import UnavailableError
from metricspace.metrics.spoken import spell_out
from metricspace.wording import number
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models

page = Page(
    "/compare",
    "Compare",
    "Is one model really better than another?",
    selectors=(PROBLEM, METRICS, CALIBRATION),
    one_problem=True,
)

MODELS = replace(pickers.MODELS, label="Two to eight models; the first is set against the others")
RETRAIN = RetrainOffer("compare-retraining", MODELS)
RETRAIN.wire()
COMPARED = (MODELS, RETRAIN.finished)

Picked = tuple[str, ...]


@page.answer(*COMPARED)
def answer(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> list[Any]:
    found = _comparison(explorer, selection, picked)
    verdicts = found.verdicts
    if is_picked_on_test(explorer.load(selection.problem), picked):
        verdicts = [*verdicts, "What stands in was picked on these test rows, which flatters it."]
    # Spelled out together, so that each metric is named once.
    return [html.Span(explained(each)) for each in spell_out("\n".join(verdicts)).split("\n")]


@page.panel("Differences, with paired 95% intervals", *COMPARED, sized=True, leads=True)
def differences(
    explorer: Explorer, selection: Selection, picked: Picked, _: str, width: int
) -> View:
    found = _comparison(explorer, selection, picked)
    sentences = [
        "Until you pick two, the best by ROC area stand in, or your newest upload."
        * (len(picked) < 2),
        "The first model minus the other, each metric on its own scale; ↓ marks a loss, where less "
        "is better. A filled dot marks a winner. That allows for every pair and metric compared, "
        "so it takes more than an interval that leaves out zero.",
        found.caption,
    ]
    more = found.comparison.differences[["p", "margin", "rows_needed"]]
    return View(found.figure(width), found.table.join(more), " ".join(filter(None, sentences)))


@page.panel("Test scores", *COMPARED, graph=False)
def scores(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> View:
    found = _comparison(explorer, selection, picked)
    models, table = found.comparison.models, found.comparison.scores
    rows = [
        (
            model_link(model, models.at[model, "name"]),
            *(score(key, each, 4) for key, each in values.items()),
        )
        for model, values in table.iterrows()
    ]
    header = ["Model", *(metric_label(found.metrics[metric]) for metric in table)]
    content = text_table(header, rows, numeric=range(1, len(header)))
    return View(content, models.join(table).reset_index(names="model"))


@page.panel("Tests of significance", *COMPARED, graph=False)
def tests(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> View:
    found = _comparison(explorer, selection, picked)
    if found.why_no_tests:
        raise UnavailableError(found.why_no_tests)
    which = "DeLong's test is of ROC area (AUC), and McNemar's of accuracy (ACC)."
    if explorer.catalog.problem(selection.problem).classes:
        which = "McNemar's test is of accuracy (ACC); DeLong's takes two classes."
    if found.tests.empty:
        raise UnavailableError(which, needs="metric")
    table = found.named(found.tests).drop(columns="p_holm")
    rows = [
        (
            row.first,
            row.second,
            f"{row.test}, {row.metric}",
            _p(row.p),
            _p(row.p_corrected),
            row.winner or html.Span("Cannot tell", className="dim"),
        )
        for row in table.itertuples()
    ]
    header = ["Model", "Against", "Test", "p alone", "Corrected", "Winner"]
    caption = (
        f"{which} The corrected p allows for every pair and metric compared, and gives the "
        "verdict above."
    )
    return View(
        html.Div(text_table(header, rows, numeric=(3, 4)), className="tests"), table, caption
    )


@page.layout
def layout(query: Query) -> list[Any]:
    # Links made when this page priced the errors still lead to those figures.
    priced = {key: query[key] for key in ("fp", "fn", "threshold") if key in query}
    if priced:
        priced |= {"goal": "cost", "ship": next(iter(MODELS.of(query)), "")}
    select = link("Select", "/select", **priced)
    return [
        differences.card(
            MODELS.field(query), html.Div(RETRAIN.field(query), className="whole-row")
        ),
        scores.card(),
        tests.card(),
        message(["To pick a model for a goal and get a rule to deploy, go to ", select, "."]),
    ]


def _comparison(explorer: Explorer, selection: Selection, picked: Picked) -> ComparisonResult:
    require_models(explorer, selection.problem, picked)
    ids = to_compare(explorer.load(selection.problem), picked)
    return explorer.run(ComparisonResult, selection, ids)


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)
