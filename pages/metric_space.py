"""Which metrics are alike?"""

from typing import Any

from dash import Input, Output, callback, html, no_update
from dash.development.base_component import Component

from components.controls import Choice, Switch
from components.many_classes import MANY_CLASSES, ManyClassPanels
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS, Pick, metric_options
from components.selector_bar import PROBLEM
from components.tabs import TABS, Tab
from components.widgets import link, metric_label, text_table
from metricspace.analyses import metric_map
from metricspace.analyses.metric_map import (
    FEWEST_GROUPS,
    GOOD_STRESS,
    KEEP_LEVELS,
    MEASURES,
    MetricMapParams,
    problem_maps,
)
from metricspace.analyses.scope import ALL_MANY_CLASS, Selection
from metricspace.plots.metric_maps import (
    small_maps,
    stress_figure,
)
from metricspace.wording import number
from metricspace.workspace.explorer import Explorer


def welcome() -> Component:
    about = (
        "Accuracy, ROC AUC and log loss often disagree about which classifier is best. Metric "
        "Space maps how they relate over thousands of real models, and tells you which of your "
        "own to ship."
    )
    ways_in = [link("Explore the study", "/findings"), link("Bring your models", "/upload")]
    return html.Section([html.P(about), html.Div(ways_in)], className="welcome")


page = Page("/", "Metric space", "Which metrics are alike?", welcome=welcome)

BY_PROBLEM = Tab("problems", "Problem by problem")
MANY_CLASS_PANELS = ManyClassPanels(page)
DIMENSIONS = Choice("dimensions", "Map", {"2": "2-D", "3": "3-D"})
REGIONS = Switch("regions", "Uncertainty", default=True)
FOCUS = Pick("metric", "Metric", metric_options, placeholder="Click the map")
FOCUS.follow_problem()
METRICS.take_from(FOCUS)


@page.answer()
def answer(explorer: Explorer, selection: Selection) -> str:
    return explorer.run(metric_map.run, selection, MetricMapParams()).summary


@page.panel("The map", DIMENSIONS, REGIONS, FOCUS, span=8, sized=True, leads=True)
def overview(
    explorer: Explorer, selection: Selection, dimensions: str, regions: bool, focus: str, width: int
) -> View:
    found = explorer.run(metric_map.run, selection, MetricMapParams(dimensions=int(dimensions)))
    caption = "" if found.scaling in KEEP_LEVELS else MEASURES[found.scaling]  # else it is a notice
    if dimensions == "3":
        caption += " Drag to turn the map; uncertainty is drawn in 2-D only."
    elif regions and found.regions is not None:
        caption += " Shading: 95% regions, from resampling each problem's learners."
    elif regions:
        caption += f" Uncertainty needs at least {FEWEST_GROUPS} learners to resample."
    return View(
        found.figure(width, regions, focus), found.table, f"{caption} {found.caption}".strip()
    )


@page.panel("Neighbours", FOCUS, graph=False)
def neighbours(explorer: Explorer, selection: Selection, focus: str) -> View:
    found = explorer.run(metric_map.run, selection, MetricMapParams())
    distances, registry = found.distances, found.metrics
    metric = registry[focus if focus in distances else distances.index[0]]
    rows = [
        (metric_label(registry[other], named=True), number(distance))
        for other, distance in found.neighbours(metric.id).items()
    ]
    table = text_table([f"From {metric.in_sentence} to", "Distance"], rows, numeric=[1])
    absent = f"{focus} is not on this map. " if focus and focus != metric.id else ""
    glossary = link("All definitions", "/metrics", anchor=f"metric-{metric.id}")
    caption = [f"{absent}{metric.name}: {metric.summary} ", glossary]
    return View(
        html.Div(table, className="short-list"), distances.reset_index(names="metric"), caption
    )


@page.panel("Stress", DIMENSIONS)
def stress(explorer: Explorer, selection: Selection, dimensions: str) -> View:
    values = explorer.run(metric_map.run, selection, MetricMapParams()).stresses
    caption = f"How much a map distorts the distances. Below {GOOD_STRESS} is a good fit."
    return View(stress_figure(values, int(dimensions), GOOD_STRESS), values.reset_index(), caption)


@page.panel("Each problem's own map", sized=True, tab=BY_PROBLEM)
def problems(explorer: Explorer, selection: Selection, width: int) -> View:
    points = explorer.run(problem_maps, selection)
    caption = "All are drawn to one scale and turned the same way."
    return View(
        small_maps(points, explorer.scope(selection).registry, width), points.reset_index(), caption
    )


@callback(Output(FOCUS.id, "value"), Input(overview.body, "clickData"), prevent_initial_call=True)
def focus_on_click(click: Any) -> Any:
    return click["points"][0].get("customdata", no_update) if click else no_update


@callback(Output(REGIONS.id, "disabled"), DIMENSIONS.input)
def offer_regions(dimensions: Any) -> bool:
    return DIMENSIONS.read(dimensions) == "3"


@page.layout
def layout(query: Query) -> list[Any]:
    beside = [neighbours.card(FOCUS.field(query)), stress.card()]
    further = {BY_PROBLEM: [problems.card()], MANY_CLASSES: MANY_CLASS_PANELS.cards(query)}
    is_many = PROBLEM.of(query) == ALL_MANY_CLASS
    return [
        overview.card(DIMENSIONS.field(query), REGIONS.field(query)),
        html.Div(beside, className="stack span-4"),
        TABS.holding(query, further, MANY_CLASSES if is_many else BY_PROBLEM),
    ]
