"""How strongly do the metrics agree?"""

from dataclasses import replace
from typing import Any

from components.clicks import open_model_on_click, pick_on_cell_click
from components.controls import Switch
from components.goal import GOAL
from components.goal_slider import goal_with_slider, read_target
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, METHOD, METRICS, Dropdown, metric_options
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import learner_key
from metricspace.analyses import correlations, stand_ins
from metricspace.analyses.correlations import CorrelationParams, CorrelationResult, metric_pair
from metricspace.analyses.goal_scores import objective_of
from metricspace.analyses.scope import Selection
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.plots.heatmaps import least_width, with_marked_cell
from metricspace.plots.model_points import STRAYS_FROM, pair_scatter, thinned
from metricspace.space.correlation import between_pairs
from metricspace.wording import counted, number
from metricspace.workspace.explorer import Explorer

page = Page(
    "/correlations",
    "Correlations",
    "How strongly do the metrics agree?",
    selectors=(PROBLEM, METRICS, LEARNERS, CALIBRATION),
)


def _axes(explorer: Explorer, problem: str) -> dict[str, str]:
    return {**metric_options(explorer, problem), BY_GOAL: "The goal"}


CLUSTERED = Switch("clustered", "Clustered order")
ACROSS = Dropdown("x", "X axis", _axes, placeholder="Click a cell")
UP = Dropdown("y", "Y axis", _axes, placeholder="Click a cell")
ACROSS.follow_problem()
UP.follow_problem()
METRICS.take_from(ACROSS, UP)


def _correlate(
    explorer: Explorer, selection: Selection, method: str, goal: Goal
) -> CorrelationResult:
    """Correlate the metrics and the goal. The default goal, log loss, needs no row of its own."""
    params = CorrelationParams(method=method)
    if goal != Goal():
        params = CorrelationParams.of(goal, method=method)
    return explorer.run(correlations.run, selection, params)


@page.answer(METHOD, *GOAL)
def answer(explorer: Explorer, selection: Selection, method: str, *goal: str) -> str:
    return _correlate(explorer, selection, method, read_target(*goal)).summary


@page.panel("Every pair of metrics", METHOD, CLUSTERED, ACROSS, UP, *GOAL, span=7, leads=True)
def matrix(
    explorer: Explorer,
    selection: Selection,
    method: str,
    clustered: bool,
    across: str,
    up: str,
    *goal: str,
) -> View:
    result = _correlate(explorer, selection, method, read_target(*goal))
    averaged = "" if selection.problem else " Computed on each problem, then averaged."
    caption = f"The sign of losses is flipped.{averaged} {result.caption}"
    width = least_width(result.matrix, 190 + 50 * clustered, cell=33)
    across, up = _pair(result, across, up)
    figure = with_marked_cell(result.figure(clustered=clustered), up, across)
    return View(figure, result.table, caption, width)


@page.panel("One pair, model by model", METHOD, ACROSS, UP, *GOAL, span=5)
def pair(
    explorer: Explorer, selection: Selection, method: str, across: str, up: str, *values: str
) -> View:
    result = _correlate(explorer, selection, method, goal := read_target(*values))
    scope, keys = explorer.scope(selection), _pair(result, across, up)
    models = metric_pair(scope, *keys, goal)
    as_metric = replace(
        stand_ins.as_metric(goal, scope.registry),
        higher_is_better=objective_of(scope, scope.problems[0], goal).metric.higher_is_better,
    )
    x, y = (as_metric if key == BY_GOAL else scope.registry.select([key])[0] for key in keys)
    drawn, thinning = thinned(models)
    if selection.problem:
        titles = [
            f"{metric.name}{'' if metric.higher_is_better else ' (lower is better)'}"
            for metric in (x, y)
        ]
    else:
        titles = [f"{metric.name}, normalized" for metric in (x, y)]
    clipped = "" if selection.problem else " Scores are clipped at −1."
    strays = " Double-click to zoom out to any outliers." if len(drawn) >= STRAYS_FROM else ""
    caption = f"{counted(len(models), 'model')}; click one to open it.{clipped}{strays} {thinning}"
    if x.id in result.matrix and y.id in result.matrix:
        value = number(result.matrix.at[y.id, x.id], 2)
        negated = ", with the loss negated" * (x.sign != y.sign)
        names = f"{y.name} and {x.in_sentence}"
        caption = f"{names} correlate at {value} ({method.title()}{negated}). {caption}"
    table = models.rename(columns={"x": f"x: {x.id}", "y": f"y: {y.id}"}).reset_index(names="model")
    return View(
        pair_scatter(drawn, *titles), table, [caption, learner_key(drawn["learner"].unique())]
    )


def _pair(result: CorrelationResult, across: str, up: str) -> tuple[str, str]:
    """Default the axes to the first metric and the goal, or else to the least correlated pair."""
    weakest = between_pairs(result.matrix).idxmin()
    if BY_GOAL in result.matrix:
        weakest = result.matrix.index[0], BY_GOAL
    across = across or next(metric for metric in weakest if metric != up)
    return across, up or next(metric for metric in weakest if metric != across)


open_model_on_click(pair)
pick_on_cell_click(matrix, UP, ACROSS)


@page.layout
def layout(query: Query) -> list[Any]:
    return [
        goal_with_slider(query),
        matrix.card(METHOD.field(query), CLUSTERED.field(query)),
        pair.card(ACROSS.field(query), UP.field(query)),
    ]
