"""Which method wins on which metric?"""

from typing import Any

from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, METRICS, Pick, metric_options
from components.selector_bar import CALIBRATION, FLOOR, PROBLEM
from components.tabs import TABS, Tab
from metricspace.analyses.learners import ranking as learner_ranking
from metricspace.analyses.learners.scores import (
    calibration_effect,
    one_metric,
    rank_shares,
    spreads,
)
from metricspace.analyses.scope import Selection
from metricspace.plots.heatmaps import heatmap, least_width
from metricspace.plots.learners import calibration_figure, score_heatmap, spread_figure
from metricspace.plots.palette import SEQUENTIAL
from metricspace.workspace.explorer import Explorer

page = Page(
    "/learners",
    "Learners",
    "Which method wins on which metric?",
    selectors=(PROBLEM, METRICS, LEARNERS, CALIBRATION, FLOOR),
)

IN_DETAIL = Tab("detail", "Problems and settings")
# Never the first tab: it calibrates every uploaded model, in each way.
CALIBRATING = Tab("calibration", "Calibration")
CERTAINTY = Tab("order", "How sure is the order?")
JUDGE = Pick("judge", "Metric", metric_options, placeholder="Mean of all")
JUDGE.follow_problem()
EFFECT_ON = Pick("effect", "Metric", metric_options, placeholder="Mean of all")
EFFECT_ON.follow_problem()
METRICS.take_from(JUDGE, EFFECT_ON)


@page.answer()
def answer(explorer: Explorer, selection: Selection) -> str:
    return explorer.run(learner_ranking.run, selection).summary


@page.panel("Each learner's best model", leads=True, downloads=("csv", "latex"))
def ranking(explorer: Explorer, selection: Selection) -> View:
    found = explorer.run(learner_ranking.run, selection)
    caption = (
        "Normalized: 0 is a baseline model and 1 the best single model. Point at a cell to see its "
        f"model. {found.caption}"
    )
    return View(
        found.figure(), found.table_with_models, caption, least_width(found.table, 170), found
    )


@page.panel("Problem by problem", JUDGE, downloads=("csv", "latex"), tab=IN_DETAIL)
def problems(explorer: Explorer, selection: Selection, judge: str) -> View:
    found = explorer.run(learner_ranking.run, selection).ranking
    table = found.by_problem(judge)
    cells = found.cells("problem", judge) if judge else None
    figure = score_heatmap(table, {}, len(table) - len(found.learners), cells)
    title = _title(explorer, selection, judge)
    caption = f"{title} of each learner's best model. The next view follows this metric too."
    if cells is not None and cells["constant"].any():
        caption += " † That model predicts the same for every row, or nearly."
    return View(figure, table.reset_index(names="Learner"), caption, 170 + 88 * table.shape[1])


@page.panel("All of a learner's models", JUDGE, tab=IN_DETAIL)
def spread(explorer: Explorer, selection: Selection, judge: str) -> View:
    table = spreads(explorer.scope(selection), judge).reindex(
        explorer.run(learner_ranking.run, selection).ranking.learners
    )
    caption = (
        f"How much the settings matter, over {int(table['models'].sum()):,} models. A box holds "
        "half of a learner's models, and its whiskers nine in ten."
    )
    return View(
        spread_figure(table, _title(explorer, selection, judge)),
        table.reset_index(names="learner"),
        caption,
    )


@page.panel("What calibration does", EFFECT_ON, tab=CALIBRATING)
def calibration(explorer: Explorer, selection: Selection, judge: str) -> View:
    effect = one_metric(explorer.run(calibration_effect, selection), judge).unstack("calibration")
    table = effect.reindex(explorer.run(learner_ranking.run, selection).ranking.learners)
    caption = "Each learner's best model without calibration and with each kind, on one scale."
    return View(
        calibration_figure(table, _title(explorer, selection, judge)), table.reset_index(), caption
    )


@page.panel("The ranks that each learner takes", tab=CERTAINTY)
def ranks(explorer: Explorer, selection: Selection) -> View:
    shares = explorer.run(rank_shares, selection)
    figure = heatmap(
        shares.where(shares >= 0.005), SEQUENTIAL, (0, 1), form=".0%", titles=("Rank", "")
    )
    caption = (
        f"How often each learner takes each rank in 1,000 resamples of the "
        f"{'test rows' if selection.problem else 'problems'}, the same that test the lead above."
    )
    return View(figure, shares.reset_index(), caption, least_width(shares))


def _title(explorer: Explorer, selection: Selection, metric: str) -> str:
    if not metric:
        return "Mean normalized score"
    return f"Normalized {explorer.scope(selection).registry[metric].in_sentence}"


@page.layout
def layout(query: Query) -> list[Any]:
    further = {
        IN_DETAIL: [problems.card(JUDGE.field(query)), spread.card()],
        CALIBRATING: [calibration.card(EFFECT_ON.field(query))],
        CERTAINTY: [ranks.card()],
    }
    return [ranking.card(), TABS.holding(query, further)]
