"""Choose a metric: which to tune on for a goal, the regret matrix, and a designer of blends."""

from typing import Any

from components.page import Query
from components.tabs import TABS
from pages.choose import designer, goal, regret
from pages.choose.heading import page


@page.layout
def layout(query: Query) -> list[Any]:
    further = regret.tabs(query) | {designer.TAB: designer.cards(query)}
    return [*goal.cards(query), TABS.holding(query, further)]
