"""How strongly do two metrics agree, and on which models not?"""

from typing import Any

from components.clicks import open_model_on_click, pick_on_cell_click
from components.controls import Choice, Switch
from components.figures.heatmaps import correlation_heatmap, least_width
from components.figures.model_points import STRAYS_FROM, pair_scatter, thinned
from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, METRICS, Pick, metric_options
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import learner_key, metric_names
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.exploring.correlations import correlations, metric_pair, summary
from metricspace.explorer.selection import Selection
from metricspace.space.correlation import cluster
from metricspace.wording import counted

page = Page(
    "/correlations",
    "Correlations",
    "How strongly do two metrics agree, and on which models not?",
    selectors=(PROBLEM, METRICS, LEARNERS, CALIBRATION),
)

METHOD = Choice(
    "method", "Correlation", {"spearman": "Spearman", "pearson": "Pearson", "kendall": "Kendall"}
)
CLUSTERED = Switch("clustered", "Clustered order")
ACROSS = Pick("x", "Across", metric_options, placeholder="Click a cell")
UP = Pick("y", "Up", metric_options, placeholder="Click a cell")
ACROSS.follow_problem()
UP.follow_problem()


@page.answer(METHOD)
def answer(explorer: Explorer, selection: Selection, method: str) -> str:
    return summary(correlations(explorer, selection, method))


@page.panel("Every pair of metrics", METHOD, CLUSTERED, span=7, leads=True)
def matrix(explorer: Explorer, selection: Selection, method: str, clustered: bool) -> View:
    found = correlations(explorer, selection, method)
    tree = cluster(found.matrix) if clustered else None
    figure = correlation_heatmap(found.matrix, found.means, metric_names(explorer.registry), tree)
    table = found.matrix.assign(Mean=found.means)
    averaged = " Computed on each problem, then averaged." if found.basis.problems > 1 else ""
    caption = f"Losses are turned, so that agreement is positive.{averaged} {found.basis}"
    return View(
        figure,
        table.reset_index(names="metric"),
        caption,
        least_width(table, 60 + 50 * clustered, cell=35),
    )


@page.panel("One pair, model by model", METHOD, ACROSS, UP, span=5)
def pair(explorer: Explorer, selection: Selection, method: str, across: str, up: str) -> View:
    weakest = correlations(explorer, selection, method).weakest_pair
    across = across or next(metric for metric in weakest if metric != up)
    up = up or next(metric for metric in weakest if metric != across)
    x, y = explorer.registry.select([across]) + explorer.registry.select([up])
    models = metric_pair(explorer, selection, x.id, y.id)
    drawn, thinning = thinned(models)
    if selection.problem:
        titles = [
            f"{each.name}{'' if each.higher_is_better else ' (lower is better)'}" for each in (x, y)
        ]
    else:
        titles = [f"{each.name}, normalized" for each in (x, y)]
    floored = "" if selection.problem else " Values below −1 are drawn at −1."
    strays = " Double-click to see any outliers." if len(drawn) >= STRAYS_FROM else ""
    caption = f"{counted(len(models), 'model')}; click one to open it.{floored}{strays} {thinning}"
    table = models.rename(columns={"x": f"x: {x.id}", "y": f"y: {y.id}"}).reset_index(names="model")
    return View(
        pair_scatter(drawn, *titles), table, [caption, learner_key(drawn["learner"].unique())]
    )


open_model_on_click(pair)
pick_on_cell_click(matrix, UP, ACROSS)


@page.layout
def layout(query: Query) -> list[Any]:
    return [
        matrix.card(METHOD.field(query), CLUSTERED.field(query)),
        pair.card(ACROSS.field(query), UP.field(query)),
    ]
