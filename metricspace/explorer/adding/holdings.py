"""All that a user added to a problem, as one file."""

from collections import Counter
from collections.abc import Iterator

from metricspace.errors import UnavailableError
from metricspace.explorer.downloads import prediction_rows
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.exports import to_csv


def all_predictions(explorer: Explorer, problem_id: str) -> Iterator[str]:
    """A long CSV that can be added again as it is, a model at a time since it may be huge."""
    explorer.catalog.require_rows_visible(problem_id)
    models = explorer.catalog.table(problem_id).models
    names = models.loc[models["has_predictions"] & (models["origin"] != "study"), "name"]
    if names.empty:
        raise UnavailableError("No predictions have been added to this problem.")
    for model_id in names.index:
        explorer.catalog.predictions(model_id)  # once streaming, a damaged file could not be named

    def pieces() -> Iterator[str]:
        seen: Counter[str] = Counter()
        for model_id, name in names.items():
            rows = prediction_rows(explorer, str(model_id))
            rows.insert(0, "model", f"{name} ({seen[name] + 1})" if seen[name] else name)
            text = to_csv(rows)
            yield text.partition("\n")[2] if seen else text
            seen[name] += 1

    return pieces()
