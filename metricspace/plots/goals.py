"""How well each metric agrees with a goal, as the goal's cost ratio or bound changes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure, metric_labels, plain, rule
from metricspace.plots.palette import STAR, metric_lines


def agreement_figure(
    correlations: pd.DataFrame,
    metrics: Mapping[str, Metric],
    steps: Sequence[float],
    title: str,
    step: float | None,
) -> Figure:
    """Draw a line per metric, from labelled steps × metrics. `step` marks the present goal."""
    labels = metric_labels(metrics, correlations.columns)
    traces: list[dict[str, Any]] = [
        {
            "x": list(range(len(steps))),
            "y": correlations[key].tolist(),
            "name": labels[key],
            "mode": "lines",
            "line": line | {"width": 3.5 if key == "ACC" else 1.6},
            "text": list(correlations.index),
            "hovertemplate": f"{plain(metrics[key].name)}, %{{text}}: %{{y:.2f}}<extra></extra>",
        }
        for key, line in metric_lines(metrics[key] for key in correlations).items()
    ]
    # One metric that is unrelated to every goal must not squeeze the others together.
    lowest = correlations.min().nsmallest(2 if correlations.shape[1] > 3 else 1).max()
    ticks = {"tickvals": list(range(len(steps))), "ticktext": list(correlations.index)}
    marked = [] if step is None else [float(np.interp(step, steps, range(len(steps))))]
    layout = {
        "height": 420,
        "xaxis": ticks
        | {"title": {"text": plain(title)}, "fixedrange": True, "zeroline": False}
        | {"range": [-0.4, len(steps) - 0.6]},
        "yaxis": {
            "title": {"text": "Rank correlation with the goal"},
            "range": [float(lowest) - 0.03, 1.005],
        },
        "shapes": [rule("x", place, color=STAR, width=1.5) for place in marked],
        "legend": {"itemwidth": 40},
    }
    return {"data": traces, "layout": layout}
