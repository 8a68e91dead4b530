"""Blends: weighted means of metrics, each rescaled to run from 0 (worst) to 1 (best)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isfinite

import numpy as np

from metricspace.errors import InputError
from metricspace.metrics.multiclass.class_scores import ClassTally
from metricspace.metrics.ranking import Floats, Ranking, Rules
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.rows import Size

Parts = tuple[tuple[Metric, float], ...]


def can_blend(metric: Metric) -> bool:
    return not metric.parts and (metric.id == "LFT" or all(map(isfinite, metric.range)))


def to_unit(
    metric: Metric, raw: Floats, rows: int, positives: float | Floats, rules: Rules
) -> Floats:
    """Rescale raw scores to run from 0 to 1. `positives` is their weighted count."""
    if metric.id == "MXE":
        return 2.0**-raw
    if metric.id == "LFT":
        # At best the top fraction holds every positive, or nothing but positives.
        return raw * np.maximum(positives, rules.top_rows(rows)) / (rows or np.nan)
    low, high = metric.range
    share = (raw - low) / (high - low)
    return share if metric.higher_is_better else 1 - share


def typical_class(totals: Floats, top: int) -> Floats:
    """Find the class size whose best possible lift is the mean of all the classes' best lifts.

    `totals` has each class's total weight on its last axis.
    """
    present = totals > 0
    return present.sum(axis=-1) / (present / np.maximum(totals, max(top, 1))).sum(axis=-1)


def lift_positives(size: Size, rules: Rules) -> float:
    """Return the `positives` argument of `to_unit` for a binary or multiclass split."""
    if not size.class_rows:
        return size.positive_weight
    return float(typical_class(np.array(size.class_shares) * size.rows, rules.top_rows(size.rows)))


def blend_scores(
    parts: Parts,
    raw_scores: Callable[[Metric], Floats],
    rows: int,
    positives: float | Floats,
    rules: Rules,
) -> Floats:
    """Compute a blend from its parts' raw scores. It is NaN wherever any part is."""
    terms = [w * to_unit(part, raw_scores(part), rows, positives, rules) for part, w in parts]
    return np.sum(terms, axis=0)


@dataclass(frozen=True)
class _Blend:
    """A blend's formula. Unlike a closure, it compares equal for equal blends."""

    parts: Parts

    def __call__(self, ranking: Ranking | ClassTally) -> Floats:
        if isinstance(ranking, ClassTally):
            positives = typical_class(ranking.actual, ranking.rules.top_rows(ranking.rows))
        else:
            positives = ranking.positives
        counts = ranking.rows, positives
        return blend_scores(self.parts, lambda part: part(ranking), *counts, ranking.rules)


def blend(metric_id: str, name: str, weights: Mapping[str, float], registry: Registry) -> Metric:
    """Build the metric that blends others with these weights, which are scaled to sum to 1."""
    if not all(isfinite(weight) and weight >= 0 for weight in weights.values()):
        raise InputError("A blend's weights must be numbers of 0 or more.")
    used = {part: weight for part, weight in weights.items() if weight > 0}
    if not used:
        raise InputError("A blend needs at least one metric with a weight above 0.")
    metrics = [registry[metric.source or metric.id] for metric in registry.select(used)]
    for metric in metrics:
        if not can_blend(metric):
            raise InputError(f"{metric.name} has no fixed range, so it cannot be blended.")

    total = sum(used.values())
    parts = tuple((m, w / total) for m, w in zip(metrics, used.values(), strict=True))
    recipe = ", ".join(f"{weight:.0%} {metric.in_sentence}" for metric, weight in parts)
    return Metric(
        metric_id,
        name,
        "combined",
        zero="population" if all(m.zero == "population" for m in metrics) else "constant",
        needs=tuple(sorted({need for metric in metrics for need in metric.needs})),
        summary=f"A blend of {recipe}.",
        compute=_Blend(parts),
        parts=parts,
        takes_weights=all(metric.takes_weights for metric in metrics),
    )
