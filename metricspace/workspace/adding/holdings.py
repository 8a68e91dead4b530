"""Export all the predictions that a user added to a problem, as one file."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, islice

from metricspace.errors import UnavailableError
from metricspace.metrics.multiclass.columns import column_names
from metricspace.metrics.multiclass.kinds import kind_of
from metricspace.workspace.downloads import prediction_rows
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.exports import csv_parts


def all_predictions(explorer: Explorer, problem_id: str) -> Iterator[str]:
    """Stream a long CSV that can be added again, one model at a time since it may be huge."""
    # The download outlasts its request, so it needs a snapshot of its own.
    pieces = _pieces(Explorer(explorer.catalog.acting_as(explorer.catalog.user)), problem_id)
    return chain([next(pieces)], pieces)  # once streaming, a refusal could not be told


def _pieces(explorer: Explorer, problem_id: str) -> Iterator[str]:
    with explorer.catalog.snapshot():
        explorer.catalog.require_rows_visible(problem_id)
        models = explorer.catalog.table(problem_id).models
        names = models.loc[models["has_predictions"] & (models["origin"] != "study"), "name"]
        if names.empty:
            raise UnavailableError("No predictions have been added to this problem.")
        classes, kinds = explorer.catalog.problem(problem_id).classes, set()
        for model_id in names.index:
            predictions = explorer.catalog.predictions(model_id)  # refuses a damaged file
            if classes and predictions:
                kinds.add(kind_of(predictions["test"]))
        outputs = column_names(kinds, classes)
        for model_id, name in zip(names.index, _distinct(names.tolist()), strict=True):
            rows = prediction_rows(explorer, model_id)
            rows.insert(0, "model", name)
            # A model leaves empty the columns that only other kinds of model need.
            rows = rows.reindex(columns=[*rows.columns.difference(outputs, sort=False), *outputs])
            yield from islice(csv_parts(rows), int(model_id != names.index[0]), None)


def _distinct(names: Sequence[str]) -> Iterator[str]:
    """Number each repeated name, passing over the numbers that other names have."""
    taken, seen = set(names), set()
    for name in names:
        if name in seen:
            numbered = (f"{name} ({number})" for number in count(2))
            name = next(each for each in numbered if each not in taken)
            taken.add(name)
        seen.add(name)
        yield name
