"""Which method wins on which metric?"""

from typing import Any

from components.figures.heatmaps import heatmap, least_width
from components.figures.learners import calibration_figure, score_heatmap, spread_figure
from components.page import Page, Query
from components.palette import SEQUENTIAL
from components.panels import View
from components.pickers import LEARNERS, METRICS, Pick, metric_options
from components.selector_bar import CALIBRATION, FLOOR, PROBLEM
from components.widgets import learner_key, metric_names
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.exploring.learners import (
    calibration_effect,
    learner_table,
    one_metric,
    spreads,
    summary,
)
from metricspace.explorer.selection import Selection
from metricspace.space.rankings import rank_shares

page = Page(
    "/learners",
    "Learners",
    "Which method wins on which metric?",
    selectors=(PROBLEM, METRICS, LEARNERS, CALIBRATION, FLOOR),
)

JUDGE = Pick("judge", "Metric", metric_options, placeholder="Mean of all")
JUDGE.follow_problem()


@page.answer()
def answer(explorer: Explorer, selection: Selection) -> str:
    return summary(learner_table(explorer, selection))


@page.panel("Each learner's best model", leads=True, downloads=("csv", "latex"))
def ranking(explorer: Explorer, selection: Selection) -> View:
    found = learner_table(explorer, selection)
    table = found.by_metric()
    figure = score_heatmap(table, metric_names(explorer.registry), len(table) - len(found.learners))
    scale = f"Normalized: 0 is a baseline model and 1 the best single model. {found.basis}"
    caption = [scale, learner_key(table.index)]
    return View(figure, table.reset_index(names="Learner"), caption, least_width(table, 170))


@page.panel("Problem by problem", JUDGE, downloads=("csv", "latex"))
def problems(explorer: Explorer, selection: Selection, judge: str) -> View:
    found = learner_table(explorer, selection)
    table = found.by_problem(judge)
    figure = score_heatmap(table, {}, len(table) - len(found.learners))
    caption = (
        f"{_title(judge)} of each learner's best model. The next two views follow this metric too."
    )
    return View(figure, table.reset_index(names="Learner"), caption, 90 + 88 * table.shape[1])


@page.panel("All of a learner's models", JUDGE, span=6)
def spread(explorer: Explorer, selection: Selection, judge: str) -> View:
    table = spreads(explorer, selection, judge)
    caption = (
        f"How much the settings matter, over {int(table['models'].sum()):,} models. A box holds "
        "half of a learner's models, and its whiskers nine in ten."
    )
    return View(spread_figure(table, _title(judge)), table.reset_index(names="learner"), caption)


@page.panel("What calibration does", JUDGE, span=6)
def calibration(explorer: Explorer, selection: Selection, judge: str) -> View:
    effect = one_metric(calibration_effect(explorer, selection), judge).unstack("calibration")
    table = effect.reindex(learner_table(explorer, selection).learners)
    caption = "Each learner's best model without calibration and with each kind, on one scale."
    return View(calibration_figure(table, _title(judge)), table.reset_index(), caption)


@page.panel("How sure is the order?")
def ranks(explorer: Explorer, selection: Selection) -> View:
    shares = rank_shares(learner_table(explorer, selection).scores)
    figure = heatmap(
        shares.where(shares >= 0.005), SEQUENTIAL, (0, 1), form=".0%", titles=("Rank", "")
    )
    caption = (
        "How often each learner takes each rank in 1,000 resamples of the problems and metrics."
    )
    return View(figure, shares.reset_index(), caption, least_width(shares))


def _title(metric: str) -> str:
    return f"Normalized {metric}" if metric else "Mean normalized score"


@page.layout
def layout(query: Query) -> list[Any]:
    return [
        ranking.card(),
        problems.card(JUDGE.field(query)),
        spread.card(),
        calibration.card(),
        ranks.card(),
    ]
