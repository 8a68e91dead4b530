"""Choose a metric: what selecting by one loses on another, and a designer for a better one."""

from typing import Any

from components.page import Query
from components.tabs import TABS
from pages.choose import designer, regret
from pages.choose.heading import page


@page.layout
def layout(query: Query) -> list[Any]:
    further = regret.tabs(query) | {designer.TAB: designer.cards(query)}
    return [*regret.cards(query), TABS.holding(query, further)]
