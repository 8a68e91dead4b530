"""The blends of metrics that are saved in the workspace."""

import re
from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from metricspace.errors import ConflictError, InputError, NotFoundError
from metricspace.metrics.blends import blend
from metricspace.metrics.registry import Metric, Registry
from metricspace.wording import quoted
from metricspace.workspace.explorer import Explorer, blend_parts
from metricspace.workspace.storage.names import checked_name

LONGEST_ID = 24
HEADINGS = ("Learner", "Mean", "Worst")  # other columns of the tables that have a column per metric


def save_blend(explorer: Explorer, name: str, weights: Mapping[str, float]) -> Metric:
    if not name.strip():
        raise InputError("Give the blend a name first.")
    name = checked_name(name)
    metrics = blend_parts(explorer.registry)
    metric_id = _free_id(name, metrics)
    metric = blend(metric_id, name, weights, metrics)
    shares = {part.id: weight for part, weight in metric.parts}
    explorer.catalog.save_metric(metric_id, {"kind": "blend", "name": name, "weights": shares})
    return metric


def saved_blends(explorer: Explorer) -> list[Metric]:
    saved = explorer.catalog.metric_definitions().items()
    return explorer.registry.select(key for key, how in saved if how["kind"] == "blend")


def delete_blend(explorer: Explorer, metric_id: str) -> dict[str, Any]:
    """Delete a blend, and give its `name` and `weights`, with which it can be saved again."""
    if metric_id not in (metric.id for metric in saved_blends(explorer)):
        raise NotFoundError(f'There is no saved blend "{metric_id}".')
    definition = explorer.catalog.metric_definitions()[metric_id]
    explorer.catalog.delete_metric(metric_id)
    return definition


def _free_id(name: str, metrics: Registry) -> str:
    """Make an id that no metric has. Long names that begin alike get a number."""
    whole, taken = _id_of(name), {key.casefold() for key in metrics}
    names = {metric.name.casefold() for metric in metrics.values()}
    if name.casefold() in names or (whole.casefold() in taken and len(whole) < LONGEST_ID - 1):
        raise ConflictError(f"There is already a metric named {quoted(name)}. Choose another name.")
    numbered = (f"{whole[: LONGEST_ID - 1 - len(str(n))]}-{n}" for n in count(2))
    return next(each for each in chain([whole], numbered) if each.casefold() not in taken)


def _id_of(name: str) -> str:
    """Make a metric's id from the words of its name.

    Ids are column names, so one that could clash, such as "model" or "Mean", is put in capitals.
    """
    words = "-".join(re.findall(r"\w+", name))
    if (words.islower() and "-" not in words) or words in HEADINGS:
        words = words.upper()
    return (words if words[:1].isalpha() else f"Blend-{words}")[:LONGEST_ID].rstrip("-")
