"""Models' scores as dots with whiskers, in a small plot for each metric."""

import textwrap
from collections.abc import Mapping
from typing import Any

import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure, plain, rule, short_apart
from metricspace.plots.palette import FAMILIES

ACROSS = 4
TITLE_LETTERS = 24
ROW_HEIGHT = 20
GAP = 76  # pixels under a row of plots, for their axes


def scores_figure(scores: pd.DataFrame, metrics: Mapping[str, Metric], most: int) -> Figure:
    """Draw a table of model, metric, value, low and high. Of many models, the first so many."""
    columns = min(len(metrics), ACROSS)
    rows, models = -(-len(metrics) // columns), min(len(scores) // len(metrics), most)
    height = rows * (band := GAP + ROW_HEIGHT * (models + 1)) - GAP
    traces = []
    layout: dict[str, Any] = {"height": height + GAP, "showlegend": False, "shapes": []}
    for place, metric in enumerate(metrics.values()):
        own, suffix = (
            scores[scores["metric"] == metric.id].head(most),
            str(place + 1) if place else "",
        )
        (row, column), x, y = divmod(place, columns), f"x{suffix}", f"y{suffix}"
        style = FAMILIES[metric.family]
        whiskers = {"array": own["high"] - own["value"], "arrayminus": own["value"] - own["low"]}
        traces.append(
            {
                "x": own["value"].tolist(),
                "y": list(range(models)),
                "mode": "markers",
                "marker": {"color": style.colour, "symbol": style.symbol, "size": 7},
                "error_x": {key: each.tolist() for key, each in whiskers.items()}
                | {"color": style.colour, "thickness": 1.4, "width": 0},
                "text": [plain(name) for name in own["model"]],
                "hovertemplate": "%{text}: %{x:.4f}<extra></extra>",
                "xaxis": x,
                "yaxis": y,
            }
        )
        layout[f"xaxis{suffix}"] = {
            "domain": [column / columns, (column + 0.9) / columns],
            "title": {"text": _title(metric), "font": {"size": 12}},
            "anchor": y,
            "nticks": 4,
            "zeroline": False,
        }
        layout[f"yaxis{suffix}"] = {
            "domain": [
                1 - ((row + 1) * band - GAP) / height,
                1 - row * band / height,
            ],
            "range": [models - 0.5, -0.5],
            "tickvals": list(range(models)),
            "ticktext": short_apart(own["model"]),
            "showticklabels": column == 0,
            "anchor": x,
            "zeroline": False,
        }
        if metric.ideal is not None:
            line = rule("x", metric.ideal, dash="dot", width=1)
            layout["shapes"].append(line | {"xref": x, "yref": f"{y} domain"})
    return {"data": traces, "layout": layout}


def _title(metric: Metric) -> str:
    lines = textwrap.wrap(metric.name + " ↓" * (not metric.higher_is_better), TITLE_LETTERS)
    return "<br>".join(map(plain, lines))
