"""Which metrics are alike?"""

from dataclasses import replace
from typing import Any

from dash import Input, Output, callback, html, no_update
from dash.development.base_component import Component

from components.by_task import for_binary
from components.controls import Choice, Switch
from components.goal import GOAL
from components.goal_slider import TITLES, goal_with_slider, read_target
from components.multiclass import MULTICLASS, MulticlassPanels
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS, Dropdown, metric_options
from components.selector_bar import PROBLEM
from components.tabs import TABS, Tab
from components.widgets import link, metric_label, text_table
from metricspace.analyses import metric_map, stand_ins
from metricspace.analyses.metric_map import (
    FEWEST_GROUPS,
    GOOD_STRESS,
    MEASURES,
    MetricMapParams,
    MetricMapResult,
    problem_maps,
    with_goal,
)
from metricspace.analyses.scope import ALL_MULTICLASS, Selection
from metricspace.analyses.stand_ins import STEPS
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.plots.goals import agreement_figure
from metricspace.plots.metric_maps import small_maps, stress_figure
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

BY_PROBLEM = Tab("problems", "By problem")
MULTICLASS_PANELS = MulticlassPanels(page)
DIMENSIONS = Choice("dimensions", "Dimensions", {"2": "2-D", "3": "3-D"})
REGIONS = Switch("regions", "Uncertainty", default=True)
FOCUS = Dropdown("metric", "Metric", metric_options, placeholder="Click the map")
FOCUS.follow_problem()
METRICS.take_from(FOCUS)


def _map(
    explorer: Explorer, selection: Selection, goal: Goal, dimensions: int = 2
) -> MetricMapResult:
    """Compute the map and the goal's position separately, so that moving the goal is quick."""
    result = explorer.run(metric_map.run, selection, MetricMapParams(dimensions=dimensions))
    try:
        own = explorer.run(stand_ins.measure, selection, (goal,))
        swept = explorer.run(stand_ins.sweep, selection, goal.kind) if goal.kind in STEPS else None
    except UnavailableError as reason:
        return replace(result, notices=[*result.notices, *[str(reason)] * (goal != Goal())])
    placed = with_goal(result, goal, explorer.scope(selection).registry, own, swept)
    return replace(placed, summary=result.summary) if goal == Goal() else placed


@page.answer(*GOAL)
def answer(explorer: Explorer, selection: Selection, *goal: str) -> str:
    return _map(explorer, selection, read_target(*goal)).summary


@page.panel("The map", DIMENSIONS, REGIONS, FOCUS, *GOAL, span=8, sized=True, leads=True)
def overview(
    explorer: Explorer,
    selection: Selection,
    dimensions: str,
    regions: bool,
    focus: str,
    *goal: str,
    width: int,
) -> View:
    result = _map(explorer, selection, read_target(*goal), int(dimensions))
    caption = "Metrics that score the models alike lie close together."
    if result.path is not None and dimensions == "2":
        caption += " The red line is the goal's path as the slider moves."
    if dimensions == "3":
        caption += " Drag to rotate the map; uncertainty is drawn in 2-D only."
    elif regions and result.regions is not None:
        caption += " Shading: 95% confidence regions."
    elif regions:
        caption += f" Confidence regions need at least {FEWEST_GROUPS} learners."
    method = (
        f"{MEASURES[result.scaling]} The map is a multidimensional scaling of these distances. The "
        "regions come from resampling each problem's learners. The goal is projected onto the "
        "finished map, so it moves no metric; Neighbours has its exact distances."
    )
    figure = result.figure(width, regions, focus)
    return View(figure, result.table, f"{caption} {result.caption}", method=method)


@page.panel("Which metric is the best proxy for the goal?", *GOAL)
def agreement(explorer: Explorer, selection: Selection, *values: str) -> View:
    goal = read_target(*values)
    shown = goal if goal.kind in STEPS else stand_ins.goal_at("cost", 1)
    steps, swept = STEPS[shown.kind], explorer.run(stand_ins.sweep, selection, shown.kind)
    labels = [stand_ins.step_label(shown.kind, step) for step in steps]
    table = swept.correlations.set_axis(labels).dropna(how="all", axis=1)
    marked = stand_ins.step_of(goal) if goal == shown else None
    registry = explorer.scope(selection).registry
    figure = agreement_figure(table, registry, steps, TITLES[shown.kind], marked)
    caption = (
        "The higher its line, the more closely a metric ranks the models as the goal does. The "
        "thick line is accuracy. Double-click to zoom out."
    )
    return View(figure, table.reset_index(names="goal"), caption, 520, method=" ".join(swept.notes))


@page.panel("Neighbours", FOCUS, *GOAL, graph=False)
def neighbours(explorer: Explorer, selection: Selection, focus: str, *values: str) -> View:
    result = _map(explorer, selection, goal := read_target(*values))
    distances, registry = result.distances, result.metrics
    first = distances.index[0 if goal == Goal() or BY_GOAL not in distances else -1]
    metric = registry[focus if focus in distances else first]
    rows = [
        (metric_label(registry[other], with_id=True), number(distance))
        for other, distance in result.neighbours(metric.id).dropna().items()
        if other != BY_GOAL
    ]
    origin = "the goal" if metric.id == BY_GOAL else metric.in_sentence
    table = text_table([f"From {origin} to", "Distance"], rows, numeric=[1])
    absent = "That metric is not on this map. " if focus and focus != metric.id else ""
    glossary = link("All definitions", "/metrics", anchor=f"metric-{metric.id}")
    caption = [f"{absent}{metric.name}. {metric.summary} ", glossary]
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
    caption = "All are drawn to one scale and in the same orientation."
    return View(
        small_maps(points, explorer.scope(selection).registry, width), points.reset_index(), caption
    )


@callback(Output(FOCUS.id, "value"), Input(overview.body, "clickData"), prevent_initial_call=True)
def focus_on_click(click: Any) -> Any:
    clicked = click["points"][0].get("customdata", no_update) if click else no_update
    return None if clicked == BY_GOAL else clicked


@callback(Output(REGIONS.id, "disabled"), DIMENSIONS.input)
def offer_regions(dimensions: Any) -> bool:
    return DIMENSIONS.read(dimensions) == "3"


@page.layout
def layout(query: Query) -> list[Any]:
    beside = [neighbours.card(FOCUS.field(query)), stress.card()]
    further = {
        BY_PROBLEM: [problems.card()],
        MULTICLASS: MULTICLASS_PANELS.cards(query),
    }
    is_many = PROBLEM.of(query) == ALL_MULTICLASS
    return [
        goal_with_slider(query),
        overview.card(DIMENSIONS.field(query), REGIONS.field(query)),
        html.Div(beside, className="stack span-4"),
        for_binary("agreement", query, html.Div(agreement.card(), className="cards")),
        TABS.holding(query, further, MULTICLASS if is_many else BY_PROBLEM),
    ]
