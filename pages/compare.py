"""Is A really better than B? At which threshold?"""

from dataclasses import replace
from math import inf
from typing import Any

from dash import Input, Output, callback, ctx, html, set_props

from components import pickers
from components.controls import Number
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS
from components.retraining import RetrainOffer
from components.selector_bar import PROBLEM
from components.thresholds import PROBABILITIES, ThresholdSlider, confusion_matrices
from components.widgets import metric_label, model_link, text_table
from metricspace.analyses import decisions
from metricspace.analyses.compare import lettered, to_compare
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.scope import Selection
from metricspace.errors import MetricSpaceError, UnavailableError
from metricspace.evaluation.comparison import ComparisonResult
from metricspace.explorer.explorer import Explorer
from metricspace.metrics.decisions import Costs
from metricspace.plots.comparisons import cost_figure, decision_figure
from metricspace.server.context import current_explorer
from metricspace.wording import number

page = Page(
    "/compare",
    "Compare",
    "Is A really better than B, and at which threshold?",
    selectors=(PROBLEM, METRICS),
    one_problem=True,
)

MODELS = replace(pickers.MODELS, label="Two to eight models; the first is A")
RETRAIN = RetrainOffer("compare-retraining", MODELS)
RETRAIN.wire()
THRESHOLD = ThresholdSlider("threshold", "Threshold")
PRICES = tuple(
    Number(key, f"Cost of a false {kind}", 0, 1e9, step=1, default=1, slider=False)
    for key, kind in [("fp", "positive"), ("fn", "negative")]
)
COMPARED = (MODELS, RETRAIN.finished)

Picked = tuple[str, ...]


@page.answer(*COMPARED)
def answer(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> list[Any]:
    found = _comparison(explorer, selection, picked)
    return [html.Span(verdict) for verdict in found.verdicts]


@page.panel("The models", MODELS, graph=False, leads=True, downloads=())
def models(explorer: Explorer, selection: Selection, picked: Picked) -> View:
    data = explorer.load(selection.problem)
    table = lettered(data.table.models.loc[list(map(data.find, to_compare(data, picked)))])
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
        "A dot is filled if its interval leaves out 0; each interval stands alone."
    )
    return View(found.figure(width), found.table, f"{key} {found.caption}")


@page.panel("Tests of significance", *COMPARED, span=5, graph=False)
def tests(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> View:
    found = _comparison(explorer, selection, picked)
    if found.groups:
        raise UnavailableError(
            "DeLong's and McNemar's tests assume independent rows, and these come in groups. "
            "Rely on the intervals, which resample whole groups."
        )
    letters = found.comparison.models["letter"]
    rows = [
        (
            f"{letters[row.first]},\N{NO-BREAK SPACE}{letters[row.second]}",
            f"{row.test}, {row.metric}",
            _p(row.p),
            _p(row.p_holm),
            "Differ" if row.p_holm < 0.05 else "Cannot tell",
        )
        for row in found.comparison.tests.itertuples()
    ]
    content = text_table(["Pair", "Test", "p", "Corrected", "At 5%"], rows, numeric=(2, 3))
    caption = "DeLong's is of ROC area, McNemar's of accuracy; all are Holm-corrected together."
    return View(html.Div(content, className="tests"), found.named(found.comparison.tests), caption)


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


@page.panel("Errors at a threshold", *COMPARED, THRESHOLD, *PRICES, span=7, graph=False)
def errors(
    explorer: Explorer,
    selection: Selection,
    picked: Picked,
    _: str,
    threshold: float | None,
    *prices: float,
) -> View:
    found = _predictions(selection.problem, picked)
    if threshold is None:
        threshold = decisions.threshold_span(found).usual
    counts = decisions.confusions(found, threshold, Costs(*prices))
    caption = f"Test rows with a score of {threshold:.6g} or more are called positive."
    return View(confusion_matrices(counts), counts.reset_index(names="model"), caption)


@page.panel("The cheapest threshold", *COMPARED, *PRICES, span=5, graph=False)
def cheapest(
    explorer: Explorer, selection: Selection, picked: Picked, _: str, *prices: float
) -> View:
    found = decisions.decide(_predictions(selection.problem, picked), Costs(*prices))
    extremes = {-inf: "Call every row", inf: "Call no row"}
    rows = [
        (row.letter, extremes.get(row.threshold, f"{row.threshold:.4g}"), f"{row.cost:.4g}")
        for row in found.cheapest.itertuples()
    ]
    table = text_table(["Model", "Threshold", "Cost a test row"], rows, numeric=(1, 2))
    return View(
        [html.P(decisions.advice(found)), table],
        found.cheapest.reset_index(names="model"),
        found.note,
    )


@page.panel("Cost by threshold", *COMPARED, THRESHOLD, *PRICES, span=6)
def cost(
    explorer: Explorer,
    selection: Selection,
    picked: Picked,
    _: str,
    threshold: float | None,
    *prices: float,
) -> View:
    found = decisions.decide(_predictions(selection.problem, picked), Costs(*prices))
    figure = cost_figure(found.curves, found.cheapest, found.without_model, threshold)
    caption = "Diamonds mark the cheapest thresholds. Click a curve to move the slider there."
    return View(figure, found.curves, caption)


@page.panel("Decision curve", *COMPARED, *PRICES, span=6)
def decision_curve(
    explorer: Explorer, selection: Selection, picked: Picked, _: str, *prices: float
) -> View:
    found = _predictions(selection.problem, picked)
    curves, break_even = decisions.decision_curves(found), Costs(*prices).break_even
    named = lettered(found.models)
    caption = (
        "True positives a test row, less false ones weighed by the threshold's odds; higher is "
        f"better. Your costs mean a threshold probability of {break_even:.3g}. Only models that "
        "give probabilities have a curve."
    )
    return View(decision_figure(curves, named, break_even), curves, caption)


@callback(
    output={prop: Output(THRESHOLD.id, prop) for prop in ("min", "max", "step", "precision")},
    inputs=[PROBLEM.input, *(each.input for each in COMPARED), THRESHOLD.state],
    prevent_initial_call=True,
)
def fit_slider(problem: Any, picked: Any, _: Any, threshold: Any) -> dict[str, Any]:
    kept = None if ctx.triggered_id == PROBLEM.id else THRESHOLD.read(threshold)
    fitted = THRESHOLD.fitted(_span(PROBLEM.read(problem), MODELS.read(picked)), kept)
    # Were the value an output, every panel would wait for this callback.
    if (value := fitted.pop("value")) != threshold:
        set_props(THRESHOLD.id, {"value": value})
    return fitted


@callback(Input(cost.body, "clickData"), prevent_initial_call=True)
def slide_on_click(click: Any) -> None:
    if click:
        set_props(THRESHOLD.id, {"value": float(f"{click['points'][0]['x']:.6g}")})


@page.layout
def layout(query: Query) -> list[Any]:
    slider = THRESHOLD.field(query, _span(PROBLEM.of(query), MODELS.of(query)))
    return [
        models.card(MODELS.field(query), html.Div(RETRAIN.field(query), className="whole-row")),
        differences.card(),
        html.Div([tests.card(), scores.card()], className="stack span-5 from-top"),
        errors.card(slider, *(price.field(query) for price in PRICES)),
        cheapest.card(),
        cost.card(),
        decision_curve.card(),
    ]


def _comparison(explorer: Explorer, selection: Selection, picked: Picked) -> ComparisonResult:
    ids = to_compare(explorer.load(selection.problem), picked)
    return explorer.run(ComparisonResult, selection, ids)


def _predictions(problem: str, picked: Picked) -> PredictionSet:
    data = current_explorer().load(problem)
    return gather_predictions(data, to_compare(data, picked))


def _span(problem: str, picked: Picked) -> decisions.Span:
    try:
        return decisions.threshold_span(_predictions(problem, picked))
    except MetricSpaceError:  # the panels say why
        return PROBABILITIES


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)
