"""Check that a retrained model gives the scores that the study recorded."""

import math
from collections.abc import Mapping

import numpy as np

from metricspace.metrics.multiclass.standard import MULTICLASS_METRICS
from metricspace.metrics.standard import STANDARD
from metricspace.problems.records import Model

# Recorded scores are float32.
TOLERANCE = 1e-5


def describe_mismatch(model: Model, scores: Mapping[str, float]) -> str:
    """Describe the test score that is furthest from the record, or nothing if all agree."""
    recorded = model.scores["test"]
    gaps = {
        metric: np.nan_to_num(abs(score - recorded[metric]), nan=math.inf)
        for metric, score in scores.items()
        if metric in recorded
        and not np.isclose(score, recorded[metric], TOLERANCE, TOLERANCE, equal_nan=True)
    }
    if not gaps:
        return ""
    worst = max(gaps, key=lambda metric: gaps[metric])
    metric = STANDARD.get(worst) or MULTICLASS_METRICS.get(worst)
    name = metric.in_sentence if metric else worst
    return (
        f"does not give its recorded scores: {name} is {scores[worst]:.5f}, not "
        f"{recorded[worst]:.5f}. Other library versions or another processor can cause this"
    )
