"""Which learner is best on each metric?"""

from typing import Any

from components.page import Page, Query
from components.panels import View
from components.pickers import LEARNERS, METRICS, Dropdown, metric_options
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
from metricspace.plots.palette import SEQUENTIAL, learner_name
from metricspace.wording import counted
from metricspace.workspace.explorer import Explorer

page = Page(
    "/learners",
    "Learners",
    "Which learner is best on each metric?",
    selectors=(PROBLEM, METRICS, LEARNERS, CALIBRATION, FLOOR),
)

IN_DETAIL = Tab("detail", "By problem")
# Never the first tab: it calibrates every uploaded model, in each way.
CALIBRATING = Tab("calibration", "Calibration")
CERTAINTY = Tab("order", "Rank uncertainty")
JUDGE = Dropdown("judge", "Metric", metric_options, placeholder="Mean of all")
JUDGE.follow_problem()
EFFECT_ON = Dropdown("effect", "Metric", metric_options, placeholder="Mean of all")
EFFECT_ON.follow_problem()
METRICS.take_from(JUDGE, EFFECT_ON)


@page.answer()
def answer(explorer: Explorer, selection: Selection) -> str:
    return explorer.run(learner_ranking.run, selection).summary


@page.panel("Each learner's best model", leads=True, downloads=("csv", "latex"))
def ranking(explorer: Explorer, selection: Selection) -> View:
    result = explorer.run(learner_ranking.run, selection)
    caption = (
        "Normalized: 0 is a baseline model and 1 the best single model. Hover over a cell to see "
        f"its model. {result.caption}"
    )
    return View(
        result.figure(), result.table_with_models, caption, least_width(result.table, 170), result
    )


@page.panel("Problem by problem", JUDGE, downloads=("csv", "latex"), tab=IN_DETAIL)
def problems(explorer: Explorer, selection: Selection, judge: str) -> View:
    result = explorer.run(learner_ranking.run, selection).ranking
    table = result.by_problem(judge)
    cells = result.cells("problem", judge) if judge else None
    figure = score_heatmap(table, {}, len(table) - len(result.learners), cells)
    title = _title(explorer, selection, judge)
    caption = f"{title} of each learner's best model. The metric also applies to the box plot."
    if cells is not None and cells["constant"].any():
        caption += " † That model predicts the same for every row, or nearly."
    return View(figure, table.reset_index(names="Learner"), caption, 170 + 88 * table.shape[1])


@page.panel("All of a learner's models", JUDGE, tab=IN_DETAIL)
def spread(explorer: Explorer, selection: Selection, judge: str) -> View:
    table = spreads(explorer.scope(selection), judge).reindex(
        explorer.run(learner_ranking.run, selection).ranking.learners
    )
    caption = (
        f"The spread over hyperparameters, for {counted(int(table['models'].sum()), 'model')}. "
        "Boxes show the quartiles, and whiskers the 5th and 95th percentiles."
    )
    return View(
        spread_figure(table, _title(explorer, selection, judge)),
        table.reset_index(names="learner"),
        caption,
    )


@page.panel("The effect of calibration", EFFECT_ON, tab=CALIBRATING)
def calibration(explorer: Explorer, selection: Selection, judge: str) -> View:
    effect = one_metric(explorer.run(calibration_effect, selection), judge).unstack("calibration")
    table = effect.reindex(explorer.run(learner_ranking.run, selection).ranking.learners)
    caption = "Each learner's best model without calibration and with each method, on one scale."
    return View(
        calibration_figure(table, _title(explorer, selection, judge)), table.reset_index(), caption
    )


@page.panel("The distribution of each learner's rank", tab=CERTAINTY)
def ranks(explorer: Explorer, selection: Selection) -> View:
    shares = explorer.run(rank_shares, selection)
    names = {learner: learner_name(learner) for learner in shares.index}
    figure = heatmap(
        shares.where(shares > 0.005),
        SEQUENTIAL,
        (0, 1),
        form=".0%",
        names=names,
        titles=("Rank", ""),
    )
    caption = (
        f"How often each learner takes each rank in 1,000 resamples of the "
        f"{'test rows' if selection.problem else 'problems'}."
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
