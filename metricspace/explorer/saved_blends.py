"""The blends of metrics that are saved in the workspace."""

from collections.abc import Mapping

from metricspace.errors import ConflictError, InputError, NotFoundError
from metricspace.explorer.explorer import Explorer
from metricspace.metrics.blends import blend
from metricspace.metrics.custom import check_metric_id
from metricspace.metrics.registry import Metric


def save_blend(explorer: Explorer, name: str, weights: Mapping[str, float]) -> Metric:
    metric_id = "-".join(name.split())
    if not metric_id:
        raise InputError("Give the blend a name first.")
    check_metric_id(metric_id)
    if metric_id.casefold() in map(str.casefold, explorer.registry):
        raise ConflictError(f"There is already a metric {metric_id}. Choose another name.")
    metric = blend(metric_id, metric_id, weights, explorer.registry)
    shares = {part.id: weight for part, weight in metric.parts}
    explorer.catalog.save_metric(metric_id, {"kind": "blend", "name": metric_id, "weights": shares})
    return metric


def saved_blends(explorer: Explorer) -> list[Metric]:
    saved = explorer.catalog.metric_definitions().items()
    return explorer.registry.select(key for key, how in saved if how["kind"] == "blend")


def delete_blend(explorer: Explorer, metric_id: str) -> None:
    if metric_id not in (metric.id for metric in saved_blends(explorer)):
        raise NotFoundError(f'There is no saved blend "{metric_id}".')
    explorer.catalog.delete_metric(metric_id)
