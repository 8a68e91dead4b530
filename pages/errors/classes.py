"""Which classes does a model confuse?"""

from typing import Any

from components.page import Query
from components.panels import View
from components.pickers import Pick
from components.tabs import Tab
from metricspace.analyses.confusion import levels
from metricspace.analyses.results.confusion import MOST_LISTED, ConfusionResult
from metricspace.analyses.scope import Selection
from metricspace.analyses.slices import default_models
from metricspace.metrics.multiclass.hierarchy import fold
from metricspace.plots.confusion import least_width
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models
from pages.errors.heading import MODELS, page

UNFOLDED = "classes"
ORDERS = {"hierarchy": "The hierarchy", "confusion": "What is confused"}
RATES_WIDTH = 6  # in cells of the matrix


def _levels(explorer: Explorer, problem: str) -> dict[str, str]:
    if not problem or not (count := levels(data := explorer.load(problem))):
        return {}
    paths, names = data.problem.rules.hierarchy, list(data.problem.classes)
    sizes = {level: len(fold(paths, names, level)[0]) for level in range(count, 0, -1)}
    folded = {str(level): f"Level {level}: {size:,} groups" for level, size in sizes.items()}
    return {UNFOLDED: f"{len(names):,} classes", **folded}


def _orders(explorer: Explorer, problem: str) -> dict[str, str]:
    return ORDERS if _levels(explorer, problem) else {}


TAB = Tab("classes", "By class")
LEVEL = Pick("level", "Fold to", _levels, default=UNFOLDED, hides=True)
ORDER = Pick("order", "Order by", _orders, default="hierarchy", hides=True)
LEVEL.follow_problem()
ORDER.follow_problem()

Ids = tuple[str, ...]


@page.panel(
    "Confusions", MODELS, LEVEL, ORDER, span=7, leads=True, downloads=("csv", "latex"), tab=TAB
)
def matrix(explorer: Explorer, selection: Selection, picked: Ids, level: str, order: str) -> View:
    found = confusion(explorer, selection, picked, level)
    figure = found.figure(by_hierarchy=order == "hierarchy")
    caption = f"{found.title}{', the first of those picked' * (len(picked) > 1)}. "
    if not found.fits_a_matrix:
        caption += f"The classes are too many for a matrix: these are the {MOST_LISTED} commonest "
        return View(figure, found.worst, f"{caption}mistakes. {found.caption}", result=found)
    caption += f"Colour is the share of the true class: blue if right. {found.caption}"
    table = found.table.reset_index(names="True class", allow_duplicates=True)
    return View(figure, table, caption, least_width(found.table.index, len(table)), found)


@page.panel("Each class's scores", MODELS, LEVEL, span=5, tab=TAB)
def rates(explorer: Explorer, selection: Selection, picked: Ids, level: str) -> View:
    found = confusion(explorer, selection, picked, level)
    caption = (
        "Recall is the share of a class that is called rightly, and precision the share of its "
        "calls that are right, with 95% intervals. A filled mark is really below the other "
        "rows, allowing for all the classes."
    )
    if not found.fits_a_matrix:
        caption += f" These {MOST_LISTED} have the lowest recall; the download has all."
    width = least_width(found.classes.index, RATES_WIDTH)
    return View(found.classes_figure(), found.classes.reset_index(), caption, width)


def confusion(explorer: Explorer, selection: Selection, picked: Ids, level: str) -> ConfusionResult:
    """A level that was picked for another problem is passed over."""
    require_models(explorer, selection.problem, picked)
    model = (picked or default_models(explorer.load(selection.problem)))[0]
    is_folded = level != UNFOLDED and level in _levels(explorer, selection.problem)
    return explorer.run(ConfusionResult, selection, model, int(level) if is_folded else None)


def cards(query: Query) -> list[Any]:
    return [matrix.card(LEVEL.field(query), ORDER.field(query)), rates.card()]
