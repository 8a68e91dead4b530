"""Which classes does a model confuse?"""

from typing import Any

from components.page import Query
from components.panels import View
from components.pickers import Dropdown
from components.tabs import Tab
from metricspace.analyses import confusion
from metricspace.analyses.confusion import (
    MOST_LISTED,
    ConfusionParams,
    ConfusionResult,
    class_groups,
    levels,
)
from metricspace.analyses.scope import Selection
from metricspace.analyses.thresholds import with_threshold
from metricspace.plots.confusion import least_width
from metricspace.workspace.explorer import Explorer
from pages.errors.heading import SUBJECT, page, read_subject
from pages.errors.rows import open_rows_on_click

UNFOLDED = "classes"
ORDERS = {"hierarchy": "The hierarchy", "confusion": "What is confused"}
RATES_WIDTH = 6  # in cells of the matrix


def _levels(explorer: Explorer, problem_id: str) -> dict[str, str]:
    if not problem_id or not (count := levels(problem := explorer.catalog.problem(problem_id))):
        return {}
    sizes = {level: len(class_groups(problem, level)[0]) for level in range(count, 0, -1)}
    merged = {str(level): f"Level {level}: {size:,} groups" for level, size in sizes.items()}
    return {UNFOLDED: f"{len(problem.classes):,} classes", **merged}


def _orders(explorer: Explorer, problem: str) -> dict[str, str]:
    return ORDERS if _levels(explorer, problem) else {}


TAB = Tab("classes", "By class")
LEVEL = Dropdown("level", "Merge to", _levels, default=UNFOLDED, hides=True)
ORDER = Dropdown("order", "Order by", _orders, default="hierarchy", hides=True)
LEVEL.follow_problem()
ORDER.follow_problem()


@page.panel(
    "Confusion matrix",
    ORDER,
    LEVEL,
    *SUBJECT,
    span=7,
    leads=True,
    downloads=("csv", "latex"),
    tab=TAB,
)
def matrix(explorer: Explorer, selection: Selection, order: str, *chosen: Any) -> View:
    result = counted(explorer, selection, *chosen)
    figure = result.figure(by_hierarchy=order == "hierarchy")
    if not result.fits_a_matrix:
        caption = (
            f"The {MOST_LISTED} most common errors. Click a bar for its rows. {result.full_caption}"
        )
        return View(figure, result.worst, caption, result=result)
    caption = (
        f"Colour is the share of the true class. Click a cell for its rows. {result.full_caption}"
    )
    table = result.table.reset_index(names="True class", allow_duplicates=True)
    width = least_width(result.table.index, len(table))
    return View(figure, with_threshold(table, result.threshold), caption, width, result)


@page.panel("Each class's scores", LEVEL, *SUBJECT, span=5, tab=TAB)
def rates(*chosen: Any) -> View:
    result = counted(*chosen)
    caption = "With 95% intervals. A filled marker is significantly below the other classes."
    if not result.fits_a_matrix:
        caption += f" These {MOST_LISTED} have the lowest recall; the download has all."
    table = with_threshold(result.classes.reset_index(), result.threshold)
    return View(
        result.classes_figure(), table, caption, least_width(result.classes.index, RATES_WIDTH)
    )


def counted(explorer: Explorer, selection: Selection, level: str, *asked: Any) -> ConfusionResult:
    """Count the first model's errors. A level that was picked for another problem is ignored."""
    subject = read_subject(explorer, selection.problem, asked)
    is_merged = level != UNFOLDED and level in _levels(explorer, selection.problem)
    params = ConfusionParams(model=subject.models[0], level=int(level) if is_merged else None)
    return explorer.run(confusion.run, subject.selection, params, subject.goal)


def cards(query: Query) -> list[Any]:
    return [matrix.card(LEVEL.field(query), ORDER.field(query)), rates.card()]


open_rows_on_click(matrix, "openCell", LEVEL.state)
