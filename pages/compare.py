"""Is A really better than B?"""

from dataclasses import replace
from typing import Any

from dash import html

from components import pickers
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import link, message, metric_label, model_link, text_table
from metricspace.analyses.compare import is_picked_on_test, lettered, to_compare
from metricspace.analyses.scope import Selection
from metricspace.errors import UnavailableError
from metricspace.evaluation.comparison import ComparisonResult
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.model_search import require_models
from metricspace.wording import number

page = Page(
    "/compare",
    "Compare",
    "Is A really better than B?",
    selectors=(PROBLEM, METRICS, CALIBRATION),
    one_problem=True,
)

MODELS = replace(pickers.MODELS, label="Two to eight models; the first is A")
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
    return [html.Span(verdict) for verdict in verdicts]


@page.panel("The models", MODELS, graph=False, leads=True, downloads=())
def models(explorer: Explorer, selection: Selection, picked: Picked) -> View:
    ids = _ids(explorer, selection, picked)
    table = lettered(explorer.load(selection.problem).table.models.loc[list(ids)])
    items = [
        html.Li([html.B(f"{letter} "), model_link(model, name)])
        for model, letter, name, _ in table.itertuples()
    ]
    filled = "Until you pick two, the best by ROC area stand in, or your newest upload."
    return View(html.Ul(items, className="lettered"), caption=filled if len(picked) < 2 else "")


@page.panel("Differences, with paired 95% intervals", *COMPARED, span=7, sized=True, leads=True)
def differences(
    explorer: Explorer, selection: Selection, picked: Picked, _: str, width: int
) -> View:
    found = _comparison(explorer, selection, picked)
    key = (
        "A minus the other, each metric on its own scale; ↓ marks a loss, where less is better. "
        "A filled dot marks a winner. That allows for every pair and metric compared, so it takes "
        "more than an interval that leaves out 0."
    )
    more = found.comparison.differences[["p", "reach", "rows_needed"]]
    return View(found.figure(width), found.table.join(more), f"{key} {found.caption}")


@page.panel("Tests of significance", *COMPARED, span=5, graph=False)
def tests(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> View:
    found = _comparison(explorer, selection, picked)
    if found.why_no_tests:
        raise UnavailableError(found.why_no_tests)
    if found.tests.empty:
        raise UnavailableError("DeLong's test is of AUC and McNemar's of ACC; select either.")
    letters = found.comparison.models["letter"]
    rows = [
        (
            f"{letters[row.first]},\N{NO-BREAK SPACE}{letters[row.second]}",
            f"{row.test}, {row.metric}",
            _p(row.p),
            _p(row.p_corrected),
            f"{letters[row.winner]} wins" if row.winner else "Cannot tell",
        )
        for row in found.tests.itertuples()
    ]
    content = text_table(["Pair", "Test", "p alone", "Corrected", "Verdict"], rows, numeric=(2, 3))
    caption = (
        "DeLong's is of ROC area, McNemar's of accuracy. The corrected p allows for every pair "
        "and metric compared, and gives the verdict above."
    )
    table = found.named(found.tests).drop(columns="p_holm")
    return View(html.Div(content, className="tests"), table, caption)


@page.panel("Test scores", *COMPARED, graph=False)
def scores(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> View:
    found = _comparison(explorer, selection, picked).comparison
    table = found.scores.set_axis(found.models["letter"]).T
    rows = [
        (metric_label(explorer.registry[metric]), *(number(value, 4) for value in values))
        for metric, *values in table.itertuples()
    ]
    content = text_table(["Metric", *table.columns], rows, numeric=range(1, table.shape[1] + 1))
    return View(content, found.models.join(found.scores).reset_index(names="model"))


@page.layout
def layout(query: Query) -> list[Any]:
    # Links made when this page priced the errors still lead to those figures.
    priced = {key: query[key] for key in ("fp", "fn", "threshold") if key in query}
    if priced:
        priced |= {"goal": "cost", "ship": next(iter(MODELS.of(query)), "")}
    select = link("Select", "/select", **priced)
    return [
        models.card(MODELS.field(query), html.Div(RETRAIN.field(query), className="whole-row")),
        differences.card(),
        html.Div([tests.card(), scores.card()], className="stack span-5 from-top"),
        message(
            ["To price the errors, set a threshold and get a rule to deploy, go to ", select, "."]
        ),
    ]


def _comparison(explorer: Explorer, selection: Selection, picked: Picked) -> ComparisonResult:
    return explorer.run(ComparisonResult, selection, _ids(explorer, selection, picked))


def _ids(explorer: Explorer, selection: Selection, picked: Picked) -> Picked:
    require_models(explorer, selection.problem, picked)
    return to_compare(explorer.load(selection.problem), picked)


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)
