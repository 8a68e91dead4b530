"""Choose a metric: what selecting by one loses on another, and a designer for a better one."""

from typing import Any

from dash import html

from components.page import Query
from pages.choose import designer, regret
from pages.choose.heading import page


@page.layout
def layout(query: Query) -> list[Any]:
    return [*regret.cards(query), html.H2("Can I design a better metric?"), *designer.cards(query)]
