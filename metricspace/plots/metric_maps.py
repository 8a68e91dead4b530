"""Maps with one point per metric, and the stress of each number of dimensions."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from metricspace.metrics.goals import BY_GOAL
from metricspace.metrics.registry import Metric
from metricspace.plots.base import GRID, NARROW, Figure, figure, plain, rule, short
from metricspace.plots.labels import NO_POINTS, Frame, label_annotations
from metricspace.plots.palette import ACCENT, FAMILIES, GOAL, GREY, STAR, Style, translucent

Metrics = Mapping[str, Metric]
SYMBOLS_IN_3D = {"hexagram": "cross", "cross": "x", "star": "diamond"}
TILT = 0.45  # radians
BOX = {
    "showticklabels": False,
    "showgrid": False,
    "zeroline": False,
    "fixedrange": True,
    "showline": True,
    "mirror": True,
    "linecolor": GRID,
}
UNLISTED: dict[str, Any] = {"hoverinfo": "skip", "showlegend": False}
HOVER = "%{hovertext}<extra></extra>"


def metric_map_figure(
    points: pd.DataFrame,
    metrics: Metrics,
    width: int,
    *,
    regions: pd.DataFrame | None = None,
    ringed: str = "",
    height: int = 560,
    also_framed: pd.DataFrame | None = None,
    path: pd.DataFrame | None = None,
) -> Figure:
    """Draw a point per metric, whose customdata is its id.

    `path` is the line that a goal follows. Its points are labelled by its index, unless blank.
    """
    extent = pd.concat([points, regions, also_framed, path]).to_numpy()
    frame = Frame.around(extent, width - 74, height if width > NARROW else 340)
    traces = [
        UNLISTED
        | outline.to_dict("list")
        | {"mode": "lines", "line": {"width": 0}, "fill": "toself"}
        | {"fillcolor": translucent(FAMILIES[metrics[metric].family].colour, 0.11)}
        for metric, outline in (() if regions is None else regions.groupby(level=0))
    ]
    if path is not None:
        line = {"line": {"color": STAR, "width": 1.5}, "marker": {"color": STAR, "size": 4}}
        traces.append(UNLISTED | path.to_dict("list") | line | {"mode": "lines+markers"})
    traces += _markers(points, metrics, 12)
    if ringed in points.index:
        ring = {"symbol": "circle-open", "size": 22, "color": STAR, "line": {"width": 1.5}}
        x, y = points.loc[ringed]
        traces.append(UNLISTED | {"x": [x], "y": [y], "marker": ring})
    # The goal has no label to make room for, so the other labels stay still when it moves.
    named = points.drop(BY_GOAL, errors="ignore")
    stops = named[:0] if path is None else path[path.index != ""]
    clearance = [12 if metric == ringed else 8 for metric in named.index] + [3] * len(stops)
    both = pd.concat([named, stops])
    crowd = NO_POINTS if path is None else path.to_numpy()
    labels = label_annotations(both.to_numpy(), both.index, frame, clearance=clearance, crowd=crowd)
    for label in labels[len(named) :]:
        label["font"] = {"size": 11, "color": STAR}
    layout = {
        "height": frame.height + (84 if width > NARROW else 104),
        "xaxis": {"range": frame.x_range, "zeroline": False, "title": {"text": "First dimension"}},
        "yaxis": {
            "range": frame.y_range,
            "zeroline": False,
            "scaleanchor": "x",
            "title": {"text": "Second dimension"},
        },
        "annotations": labels,
        "showlegend": True,
    }
    return {"data": traces, "layout": layout}


def metric_map_3d(points: pd.DataFrame, metrics: Metrics, width: int) -> go.Figure:
    """Draw the 3-D map. It opens from nearly above, the view for which its labels are placed."""
    traces = []
    for trace in _markers(points, metrics, 6):
        symbol = trace["marker"]["symbol"]
        trace["marker"]["symbol"] = SYMBOLS_IN_3D.get(symbol, symbol)
        traces.append(go.Scatter3d(**trace))
    x, y, z = points.to_numpy().T
    on_screen = np.column_stack([x, y * np.cos(TILT) + z * np.sin(TILT)])
    side = min(width, 480)
    labels = label_annotations(on_screen, points.index, Frame.around(on_screen, side, side, 70))
    axis = {"title": {"text": ""}, "showticklabels": False, "showspikes": False}
    scene = {
        "aspectmode": "data",
        "camera": {"eye": {"x": 0, "y": -2.1 * np.sin(TILT), "z": 2.1 * np.cos(TILT)}},
        "annotations": [
            label | place for label, place in zip(labels, points.to_dict("records"), strict=True)
        ],
        **dict.fromkeys(["xaxis", "yaxis", "zaxis"], axis),
    }
    return figure(*traces, height=620 if width > NARROW else 400, scene=scene)


def small_maps(points: pd.DataFrame, metrics: Metrics, width: int) -> Figure:
    """Draw one small map per problem, all to one scale, from (problem, metric) × (x, y)."""
    problems = points.index.unique("problem")
    columns = min(len(problems), max(1, width // 230))
    rows, title, gap = -(-len(problems) // columns), 26, 10
    cell = (width - gap * (columns - 1)) // columns
    frame = Frame.around(points.to_numpy(), cell, min(cell, 260), padding=16)
    height = rows * (frame.height + title)

    traces = []
    layout: dict[str, Any] = {"annotations": [], "showlegend": False, "height": height + 2}
    for place, problem in enumerate(problems):
        row, column = divmod(place, columns)
        left, top = (
            column * (cell + gap) / width,
            1 - (row * (frame.height + title) + title) / height,
        )
        suffix = str(place + 1) if place else ""
        x, y, own = f"x{suffix}", f"y{suffix}", points.loc[problem]
        across, up = [left, min(1, left + cell / width)], [max(0, top - frame.height / height), top]
        layout[f"xaxis{suffix}"] = BOX | {"domain": across, "range": frame.x_range, "anchor": y}
        layout[f"yaxis{suffix}"] = BOX | {
            "domain": up,
            "range": frame.y_range,
            "anchor": x,
            "scaleanchor": x,
        }
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in _markers(own, metrics, 8)]
        labels = label_annotations(own.to_numpy(), own.index, frame, clearance=5, font_size=10)
        heading = {"text": short(problem), "x": left, "y": top, "xref": "paper", "yref": "paper"}
        heading |= {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
        layout["annotations"] += [heading, *(label | {"xref": x, "yref": y} for label in labels)]
    return {"data": traces, "layout": layout | {"margin": dict.fromkeys("lrtb", 1)}}


def stress_figure(stress: pd.Series, shown: int, good: float) -> go.Figure:
    bars = go.Bar(
        x=stress.index,
        y=stress,
        marker_color=[
            ACCENT if count == shown else translucent(GREY, 0.6) for count in stress.index
        ],
        text=[f"{value:.3f}" for value in stress],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    top = max(stress.max(), good) * 1.15
    drawn = figure(
        bars,
        height=170,
        xaxis={"title": {"text": "Dimensions"}, "dtick": 1, "fixedrange": True},
        yaxis={"range": [0, top], "tickvals": [0, good], "showgrid": False, "fixedrange": True},
    )
    return drawn.add_shape(rule("y", good, dash="dot", width=1), layer="below")


def _markers(points: pd.DataFrame, metrics: Metrics, size: int) -> Iterator[dict[str, Any]]:
    families: dict[Style, list[str]] = {style: [] for style in (*FAMILIES.values(), GOAL)}
    places = points.to_dict("index")
    for metric in places:
        families[GOAL if metric == BY_GOAL else FAMILIES[metrics[metric].family]].append(metric)
    for style, ids in families.items():
        if ids:
            yield {
                **{axis: [places[metric][axis] for metric in ids] for axis in places[ids[0]]},
                "mode": "markers",
                "name": style.name,
                "marker": {
                    "color": style.colour,
                    "symbol": style.symbol,
                    "size": size * (1.6 if style is GOAL else 1),
                },
                "customdata": ids,
                "hovertext": [f"<b>{plain(key)}</b> {plain(metrics[key].name)}" for key in ids],
                "hovertemplate": HOVER,
            }
