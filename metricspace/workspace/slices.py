"""Slices of a stored problem, as far as the user may see them."""

from metricspace.analyses.results.slices import SlicesResult
from metricspace.analyses.scope import Selection
from metricspace.analyses.slices import FEWEST_FOR_VIEWERS
from metricspace.workspace.explorer import Explorer


def run_slices(
    explorer: Explorer, selection: Selection, by: tuple[str, ...], models: tuple[str, ...]
) -> SlicesResult:
    # An argument, so that it is part of the key of a result that users share.
    fewest_rows = FEWEST_FOR_VIEWERS if explorer.catalog.user.view_only else 1
    return explorer.run(SlicesResult, selection, by, models, fewest_rows)
