"""If I select by X, what do I lose on Y?"""

from typing import Any

from dash import html

from components.clicks import pick_on_cell_click
from components.controls import Choice, Number
from components.page import Query
from components.panels import View
from components.pickers import CARED_FOR, METRICS, Pick, metric_options
from components.tabs import Tab
from components.widgets import link, message, metric_label, model_link, score, text_table
from metricspace.analyses import correlations
from metricspace.analyses.correlations import (
    CorrelationParams,
    metrics_to_report,
)
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret import robustness
from metricspace.analyses.regret.details import chosen_and_best, disagreements
from metricspace.analyses.regret.matrix import MatrixParams, require_among
from metricspace.analyses.scope import Selection
from metricspace.plots.base import metric_names
from metricspace.plots.heatmaps import heatmap, least_width, with_marked_cell
from metricspace.plots.palette import LOSSES
from metricspace.plots.regrets import advice_figure, robustness_figure
from metricspace.wording import counted, listing, number
from metricspace.workspace.explorer import Explorer
from pages.choose.heading import page

BY = Pick("by", "Select by", metric_options, placeholder="Click a cell")
ON = Pick("on", "Judge on", metric_options, placeholder="Click a cell")
AMONG = Choice("among", "Among", {"top": "The top tenth", "all": "All models"})
LEVEL = Number("level", "Rank correlation above", 0.5, 0.99, 0.01, 0.9, slider=False)
for pick in (CARED_FOR, BY, ON):
    pick.follow_problem()
METRICS.take_from(CARED_FOR, BY, ON)

MATRIX = Tab("matrix", "The matrix")
STEADINESS = Tab("steadiness", "Less data, and disagreement")
REPORTING = Tab("reporting", "Which metrics to report")
CHOSEN = Tab("chosen", "The models behind a cell")

Ids = tuple[str, ...]


@page.panel("Regret", BY, ON, downloads=("csv", "latex"), tab=MATRIX)
def matrix(explorer: Explorer, selection: Selection, by: str, on: str) -> View:
    found = explorer.run(regret_matrix.run, selection, MatrixParams())
    caption = (
        "How far the selected model falls short of the best one; at 1 it is no better than a "
        f"baseline. The diagonal is above 0 by sampling error. {found.caption}"
    )
    figure = with_marked_cell(found.figure(), by, on)
    return View(figure, found.table, caption, least_width(found.matrix, 200), found)


@page.panel("The best metric to select by", CARED_FOR, tab=MATRIX)
def advice(explorer: Explorer, selection: Selection, cared_for: Ids) -> View:
    found = explorer.run(regret_matrix.run, selection, MatrixParams(cared_for=cared_for))
    ranked = found.advice
    caption = [
        html.P(found.summary, className="finding"),
        "The mean regret on the metrics you care about is in colour, and the worst in grey.",
    ]
    return View(
        advice_figure(ranked, found.metrics), ranked.reset_index(names="Select by"), caption
    )


@page.panel("The selected model and the best one", BY, ON, graph=False, tab=CHOSEN)
def cell(explorer: Explorer, selection: Selection, by: str, on: str) -> View:
    found = explorer.run(regret_matrix.run, selection, MatrixParams())
    first = found.advice
    by, on = by or first.index[0], on or first["worst_on"].iloc[0]
    scope = explorer.scope(selection)
    table = explorer.run(chosen_and_best, selection, *require_among(found.matrix, [by, on], scope))
    selects, judges = (found.metrics[each].in_sentence for each in (by, on))
    rows = [
        (
            row.where,
            [
                model_link(row.chosen, row.chosen_name),
                f" and {row.tied - 1:,} tied" * (row.tied > 1),
            ],
            score(on, row.chosen_score, 4),
            model_link(row.best, row.best_name),
            score(on, row.best_score, 4),
            number(row.regret),
        )
        for row in table.itertuples()
    ]
    header = [
        "Problem",
        f"Selected by {selects}",
        "Its score",
        f"Best on {judges}",
        "Its score",
        "Regret",
    ]
    caption = f"The scores are {judges} on the test rows. Models that tie share the result."
    return View(text_table(header, rows, numeric=[2, 4, 5]), table, caption)


pick_on_cell_click(matrix, BY, ON)


@page.panel("With fewer validation rows", CARED_FOR, tab=STEADINESS)
def shrinking(explorer: Explorer, selection: Selection, cared_for: Ids) -> View:
    found = explorer.run(robustness.run, selection)
    means, registry = found.means(cared_for), explorer.scope(selection).registry
    judges = (
        listing([registry[m].in_sentence for m in cared_for if m in means]) or "all the metrics"
    )
    caption = (
        f"Regret on {judges}, over 20 draws of each size, with no tuned thresholds. {found.basis}"
    )
    return View(robustness_figure(means, registry), means.reset_index(), caption)


@page.panel("How often two metrics disagree", AMONG, tab=STEADINESS)
def disagreement(explorer: Explorer, selection: Selection, among: str) -> View:
    shares, models = explorer.run(disagreements, selection, among == "top")
    figure = heatmap(
        shares,
        LOSSES,
        (0, 0.6),
        form=".0%",
        names=metric_names(explorer.scope(selection).registry),
        row_height=34,
    )
    top = " The top tenth is by mean rank on the validation set." if among == "top" else ""
    caption = (
        f"The share of pairs, among {counted(models, 'model')}, in which two metrics prefer "
        f"different models. A tie is no disagreement, and a coin would give 50%.{top}"
    )
    return View(figure, shares.reset_index(names="metric"), caption, least_width(shares))


@page.panel("The fewest metrics to report", LEVEL, graph=False, tab=REPORTING)
def fewest(explorer: Explorer, selection: Selection, level: float) -> View:
    table = metrics_to_report(
        explorer.run(correlations.run, selection, CorrelationParams()).matrix, level
    )
    registry = explorer.scope(selection).registry
    rows = [
        (
            metric_label(registry[reported], named=True),
            ", ".join(
                f"{registry[metric].name} ({value:.2f})"
                for metric, value in own["correlation"].drop(reported).items()
            )
            or "Only itself",
        )
        for reported, own in table.groupby("stand_in", sort=False)
    ]
    caption = f"Correlations above {level:g} reduce {counted(len(table), 'metric')} to {len(rows)}."
    return View(
        text_table(["Report", "Which stands in for"], rows),
        table.reset_index(names="metric"),
        caption,
    )


def tabs(query: Query) -> dict[Tab, list[Any]]:
    select = link("Select", "/select", goal="metric")
    return {
        MATRIX: [
            matrix.card(BY.field(query), ON.field(query)),
            advice.card(CARED_FOR.field(query)),
        ],
        CHOSEN: [
            cell.card(),
            message(["For the model to ship by one metric, go to ", select, "."]),
        ],
        STEADINESS: [shrinking.card(), disagreement.card(AMONG.field(query))],
        REPORTING: [fewest.card(LEVEL.field(query))],
    }
