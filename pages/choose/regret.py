"""If I select by X, what do I lose on Y?"""

from typing import Any

from dash import html

from components.clicks import pick_on_cell_click
from components.controls import Choice, Number
from components.page import Query
from components.panels import View
from components.pickers import CARED_FOR, METRICS, Dropdown, metric_options
from components.tabs import Tab
from components.widgets import link, message, metric_label, model_link, score, text_table
from metricspace.analyses import correlations
from metricspace.analyses.correlations import CorrelationParams, metrics_to_report
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret import robustness
from metricspace.analyses.regret.details import chosen_and_best, disagreements
from metricspace.analyses.regret.matrix import MatrixParams, require_among
from metricspace.analyses.scope import Selection
from metricspace.plots.base import metric_names
from metricspace.plots.heatmaps import heatmap, least_width, with_marked_cell
from metricspace.plots.palette import LOSSES
from metricspace.plots.regrets import ADVICE_WIDTH, advice_figure, robustness_figure
from metricspace.wording import counted, listing, number
from metricspace.workspace.explorer import Explorer
from pages.choose.heading import page

BY = Dropdown("by", "Select by", metric_options, placeholder="Click a cell")
ON = Dropdown("on", "Evaluate on", metric_options, placeholder="Click a cell")
AMONG = Choice("among", "Among", {"top": "The top 10%", "all": "All models"})
LEVEL = Number("level", "Rank correlation above", 0.5, 0.99, 0.01, 0.9, slider=False)
for pick in (CARED_FOR, BY, ON):
    pick.follow_problem()
METRICS.take_from(CARED_FOR, BY, ON)

MATRIX = Tab("matrix", "Regret matrix")
STEADINESS = Tab("steadiness", "Robustness")
REPORTING = Tab("reporting", "What to report")
CHOSEN = Tab("chosen", "Selected models")

Ids = tuple[str, ...]


@page.panel("Regret", BY, ON, downloads=("csv", "latex"), tab=MATRIX)
def matrix(explorer: Explorer, selection: Selection, by: str, on: str) -> View:
    result = explorer.run(regret_matrix.run, selection, MatrixParams())
    caption = f"How far the selected model falls short of the best one. {result.caption}"
    method = (
        "Regret is the best model's normalized test score minus the selected model's, so at 1 the "
        "selected model is no better than a baseline. The diagonal is above 0 because the best "
        "model on the validation set is seldom the best on the test set."
    )
    figure = with_marked_cell(result.figure(), by, on)
    return View(figure, result.table, caption, least_width(result.matrix, 200), result, method)


@page.panel("The best metric to select by", CARED_FOR, tab=MATRIX)
def advice(explorer: Explorer, selection: Selection, cared_for: Ids) -> View:
    result = explorer.run(regret_matrix.run, selection, MatrixParams(cared_for=cared_for))
    ranked = result.advice
    caption = [
        html.P(result.summary, className="finding"),
        "The mean regret on the metrics you care about is in colour, and the worst in grey.",
    ]
    table = ranked.reset_index(names="Select by")
    return View(advice_figure(ranked, result.metrics), table, caption, ADVICE_WIDTH)


@page.panel("The selected model and the best one", BY, ON, graph=False, tab=CHOSEN)
def cell(explorer: Explorer, selection: Selection, by: str, on: str) -> View:
    result = explorer.run(regret_matrix.run, selection, MatrixParams())
    first = result.advice
    by, on = by or first.index[0], on or first["worst_on"].iloc[0]
    scope = explorer.scope(selection)
    table = explorer.run(chosen_and_best, selection, *require_among(result.matrix, [by, on], scope))
    selects, judges = (result.metrics[key].in_sentence for key in (by, on))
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
    caption = (
        f"Both scores are the {judges} on the test set; tied models are averaged. Click a cell of "
        "the regret matrix to see another pair of metrics."
    )
    return View(text_table(header, rows, numeric=[2, 4, 5]), table, caption)


pick_on_cell_click(matrix, BY, ON)


@page.panel("With fewer validation rows", CARED_FOR, tab=STEADINESS)
def shrinking(explorer: Explorer, selection: Selection, cared_for: Ids) -> View:
    result = explorer.run(robustness.run, selection)
    means, registry = result.means(cared_for), explorer.scope(selection).registry
    judges = (
        listing([registry[m].in_sentence for m in cared_for if m in means]) or "all the metrics"
    )
    caption = (
        f"Regret on {judges}, over 20 draws of each size, with no tuned thresholds. {result.basis}"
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
    top = " The top 10% are by mean rank on the validation set." if among == "top" else ""
    caption = (
        f"The share of pairs, among {counted(models, 'model')}, that two metrics rank in "
        f"opposite order. Ties do not count, and random orders would give 50%.{top}"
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
            metric_label(registry[reported]),
            ", ".join(
                f"{registry[metric].name} ({value:.2f})"
                for metric, value in own["correlation"].drop(reported).items()
            )
            or "–",
        )
        for reported, own in table.groupby("stand_in", sort=False)
    ]
    caption = f"Correlations above {level:g} reduce {counted(len(table), 'metric')} to {len(rows)}."
    return View(
        text_table(["Report", "Also covers"], rows),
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
