"""Where does a model fail? On which classes, and on which slices of the rows."""

from typing import Any

from components.by_task import has_many_classes
from components.page import Query
from components.selector_bar import PROBLEM
from components.tabs import TABS
from components.widgets import toolbar
from metricspace.analyses.scope import Selection
from metricspace.workspace.explorer import Explorer
from pages.errors import classes, slices
from pages.errors.heading import MODELS, page


@page.answer(TABS, classes.LEVEL, *slices.CHOICES)
def answer(
    explorer: Explorer, selection: Selection, tab: str, level: str, picked: Any, *others: Any
) -> str:
    if tab == classes.TAB.key:
        return classes.confusion(explorer, selection, picked, level).summary
    return slices.sliced(explorer, selection, picked, *others).summary


@page.layout
def layout(query: Query) -> list[Any]:
    cards = {classes.TAB: classes.cards(query), slices.TAB: slices.cards(query)}
    first = classes.TAB if has_many_classes(PROBLEM.of(query)) else slices.TAB
    return [toolbar(MODELS.field(query)), TABS.holding(query, cards, first)]
