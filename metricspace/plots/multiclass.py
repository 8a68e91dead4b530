"""The two maps over each other, and the hierarchical metrics against accuracy."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure, plain, rule
from metricspace.plots.metric_maps import metric_map_figure
from metricspace.plots.palette import FAMILIES, GREY

PANELS = {
    "agreement": "Rank correlation<br>with accuracy",
    "carried_over": "Residual<br>correlation",
}


def moved_map_figure(
    before: pd.DataFrame,
    after: pd.DataFrame,
    metrics: Mapping[str, Metric],
    width: int,
    regions: pd.DataFrame | None,
) -> Figure:
    """Draw the new map, with a line to each metric from an open mark at its old place."""
    drawn = metric_map_figure(after, metrics, width, regions=regions, also_framed=before)
    moves: list[dict[str, Any]] = []
    for metric in after.index.intersection(before.index):
        style = FAMILIES[metrics[metric].family]
        marker = {"symbol": f"{style.symbol}-open", "size": [10, 0], "color": style.colour}
        moves.append(
            {
                **{axis: [before.at[metric, axis], after.at[metric, axis]] for axis in "xy"},
                "mode": "lines+markers",
                "marker": marker | {"opacity": 1},
                "line": {"color": style.colour, "width": 1.2},
                "hovertemplate": [
                    f"<b>{plain(metrics[metric].name)}</b>, binary<extra></extra>",
                    "",
                ],
                "showlegend": False,
            }
        )
    key = {
        "x": [None],
        "y": [None],
        "mode": "markers",
        "name": "Binary position",
        "marker": {"symbol": "circle-open", "size": 10, "color": GREY},
    }
    return drawn | {"data": [*moves, *drawn["data"], key]}


def hierarchy_figure(table: pd.DataFrame) -> Figure:
    """Draw two correlations with their intervals, one row per problem and metric."""
    labels = [f"{plain(row.problem)}: {plain(row.metric)}" for row in table.itertuples()]
    places, colour = list(range(len(table))), FAMILIES["hierarchical"].colour
    down = {"tickvals": places, "ticktext": labels, "range": [len(places) - 0.5, -0.5]}
    layout: dict[str, Any] = {
        "height": 95 + 30 * len(places),
        "yaxis": down | {"zeroline": False, "fixedrange": True},
        "shapes": [],
    }
    traces = []
    for place, (column, title) in enumerate(PANELS.items()):
        suffix = "2" * place
        value, low, high = (table[column + end] for end in ("", "_low", "_high"))
        layout[f"xaxis{suffix}"] = {
            "domain": [0.53 * place, 0.53 * place + 0.47],
            "range": [min(low.min(), 0) - 0.05, 1.05],
            "title": {"text": title, "font": {"size": 12}},
            "anchor": "y",
            "fixedrange": True,
        }
        layout["shapes"].append(rule("x", 0, width=1) | {"xref": f"x{suffix}"})
        whiskers = {"array": (high - value).tolist(), "arrayminus": (value - low).tolist()}
        traces.append(
            {
                "mode": "markers",
                "xaxis": f"x{suffix}",
                "x": value.tolist(),
                "y": places,
                "marker": {"color": colour, "size": 8},
                "error_x": whiskers | {"color": colour, "thickness": 1.4, "width": 0},
                "hovertemplate": "%{x:.3f}<extra></extra>",
                "showlegend": False,
            }
        )
    return {"data": traces, "layout": layout}
