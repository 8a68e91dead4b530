"""Run the slice and row analyses on a stored problem, within the user's access rights."""

from metricspace.analyses import rows, select, slices
from metricspace.analyses.compare.sides import MOST_MODELS
from metricspace.analyses.scope import Selection
from metricspace.analyses.thresholds import default_models
from metricspace.errors import ForbiddenError
from metricspace.metrics.goals import Goal
from metricspace.workspace.explorer import Explorer


def default_model_ids(
    explorer: Explorer, selection: Selection, goal: Goal | None, most: int = 1
) -> tuple[str, ...]:
    """Give `default_models`, sharing the cached selection with the Select page."""
    if goal:
        return (explorer.run(select.run, selection, select.SelectParams.of(goal)).model_id,)
    return default_models(explorer.scope(selection), None, most)


def run_slices(
    explorer: Explorer, selection: Selection, params: slices.SlicesParams, goal: Goal | None
) -> slices.SlicesResult:
    """Score slices. They are rounded for a user who may not see the models' predictions."""
    hides_rows = False
    if explorer.catalog.user.view_only:
        models = params.model or default_model_ids(
            explorer, Selection(selection.problem), goal, MOST_MODELS
        )
        ids = map(explorer.load(selection.problem).find, models)
        hides_rows = not all(map(explorer.catalog.may_see_predictions, ids))
    return explorer.run(slices.run, selection, params, goal, hides_rows)


def run_rows(
    explorer: Explorer, selection: Selection, params: rows.RowsParams, goal: Goal | None
) -> rows.RowsResult:
    """List rows, unless the token is view-only. A whole list is too large to cache."""
    if explorer.catalog.user.view_only:
        raise ForbiddenError("A view-only token shows aggregates, not single rows.")
    if goal and not params.model and params.kind != "labels":
        params = params.model_copy(
            update={"model": default_model_ids(explorer, selection, goal)[0]}
        )
    if params.top is None or params.top > rows.MOST_CACHED:
        return rows.run(explorer.scope(selection), params, goal)
    return explorer.run(rows.run, selection, params, goal)
