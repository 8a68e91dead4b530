"""Add predictions or a score table, and look after what was added."""

from typing import Any

from components.page import Page, Query
from components.upload.drop import drop_card
from components.upload.editing import CHANGES
from components.upload.holdings import holdings_card
from components.upload.review import review_place
from components.upload.rows import rows_card
from metricspace.analyses.scope import Selection
from metricspace.server.context import current_explorer
from metricspace.wording import counted, quoted
from metricspace.workspace.explorer import Explorer

page = Page("/upload", "Upload", "Where do your own models stand?", selectors=())


@page.answer(CHANGES)
def answer(explorer: Explorer, selection: Selection, version: str) -> str:
    count, latest = explorer.catalog.added_models(limit=1)
    if not latest:
        return "Add a model's predictions to see it scored on every metric and placed on the map."
    problem = explorer.catalog.problem(latest[0].problem)
    return (
        f"This workspace holds {counted(count, 'added model')}; "
        f"the latest is {quoted(latest[0].name)}, on {quoted(problem.name)}."
    )


@page.layout
def layout(query: Query) -> list[Any]:
    explorer = current_explorer()
    # A file under review goes first, where it is seen without scrolling.
    return [*review_place(), drop_card(explorer), rows_card(explorer, query), holdings_card()]
