"""Is A really better than B? At which threshold?"""

from dataclasses import replace
from math import inf
from typing import Any

import pandas as pd
from dash import Input, Output, callback, ctx, html, set_props

from components import pickers
from components.controls import Number
from components.figures.comparisons import cost_figure, decision_figure, forest_plot
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS
from components.retraining import RetrainOffer
from components.selector_bar import PROBLEM
from components.thresholds import PROBABILITIES, ThresholdSlider, confusion_matrices
from components.widgets import metric_label, metric_names, model_link, number, text_table
from metricspace.errors import MetricSpaceError, UnavailableError
from metricspace.explorer.deciding import comparisons, decisions
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.selection import Selection, selected_metrics
from metricspace.metrics.decisions import Costs
from metricspace.server.context import current_explorer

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
    return [html.Span(comparisons.verdict(found, rival)) for rival in found.models.index[1:]]


@page.panel("The models", MODELS, graph=False, leads=True, downloads=())
def models(explorer: Explorer, selection: Selection, picked: Picked) -> View:
    ids = comparisons.to_compare(explorer, selection.problem, picked)
    table = comparisons.lettered([explorer.catalog.model(model) for model in ids])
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
    figure = forest_plot(found.differences, found.models, metric_names(explorer.registry), width)
    key = (
        "A minus the other, each metric on its own scale; ↓ marks a loss, where less is better. "
        "A dot is filled if its interval leaves out 0; each interval stands alone."
    )
    return View(figure, _named(found, found.differences), f"{key} {comparisons.basis(found)}")


@page.panel("Tests of significance", *COMPARED, span=5, graph=False)
def tests(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> View:
    found = _comparison(explorer, selection, picked)
    if found.groups:
        raise UnavailableError(
            "DeLong's and McNemar's tests assume independent rows, and these come in groups. "
            "Rely on the intervals, which resample whole groups."
        )
    letters = found.models["letter"]
    rows = [
        (
            f"{letters[row.first]},\N{NO-BREAK SPACE}{letters[row.second]}",
            f"{row.test}, {row.metric}",
            _p(row.p),
            _p(row.p_holm),
            "Differ" if row.p_holm < 0.05 else "Cannot tell",
        )
        for row in found.tests.itertuples()
    ]
    content = text_table(["Pair", "Test", "p", "Corrected", "At 5%"], rows, numeric=(2, 3))
    caption = "DeLong's is of ROC area, McNemar's of accuracy; all are Holm-corrected together."
    return View(html.Div(content, className="tests"), _named(found, found.tests), caption)


@page.panel("Test scores", *COMPARED, graph=False)
def scores(explorer: Explorer, selection: Selection, picked: Picked, _: str) -> View:
    found = _comparison(explorer, selection, picked)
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
    ids = comparisons.to_compare(explorer, selection.problem, picked)
    if threshold is None:
        threshold = decisions.threshold_span(explorer, ids).usual
    counts = decisions.confusions(explorer, ids, threshold, Costs(*prices))
    caption = f"Test rows with a score of {threshold:.6g} or more are called positive."
    return View(confusion_matrices(counts), counts.reset_index(names="model"), caption)


@page.panel("The cheapest threshold", *COMPARED, *PRICES, span=5, graph=False)
def cheapest(
    explorer: Explorer, selection: Selection, picked: Picked, _: str, *prices: float
) -> View:
    found = decisions.decide(
        explorer, comparisons.to_compare(explorer, selection.problem, picked), Costs(*prices)
    )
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
    found = decisions.decide(
        explorer, comparisons.to_compare(explorer, selection.problem, picked), Costs(*prices)
    )
    figure = cost_figure(found.curves, found.cheapest, found.without_model, threshold)
    caption = "Diamonds mark the cheapest thresholds. Click a curve to move the slider there."
    return View(figure, found.curves, caption)


@page.panel("Decision curve", *COMPARED, *PRICES, span=6)
def decision_curve(
    explorer: Explorer, selection: Selection, picked: Picked, _: str, *prices: float
) -> View:
    ids = comparisons.to_compare(explorer, selection.problem, picked)
    curves, break_even = decisions.decision_curves(explorer, ids), Costs(*prices).break_even
    named = comparisons.lettered([explorer.catalog.model(model) for model in ids])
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


def _comparison(explorer: Explorer, selection: Selection, picked: Picked) -> comparisons.Comparison:
    ids = comparisons.to_compare(explorer, selection.problem, picked)
    metrics = tuple(metric.id for metric in selected_metrics(explorer, selection))
    return comparisons.compare(explorer, ids, metrics)


def _span(problem: str, picked: Picked) -> decisions.Span:
    explorer = current_explorer()
    try:
        return decisions.threshold_span(explorer, comparisons.to_compare(explorer, problem, picked))
    except MetricSpaceError:  # the panels say why
        return PROBABILITIES


def _named(found: comparisons.Comparison, pairs: pd.DataFrame) -> pd.DataFrame:
    names = found.models["name"]
    return pairs.assign(
        first_name=pairs["first"].map(names), second_name=pairs["second"].map(names)
    )


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)
