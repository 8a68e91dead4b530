"""Scores by slice: one row per slice, and one panel per metric."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.plots.base import GRID, Figure, plain, short, short_apart
from metricspace.plots.palette import GREY, model_lines
from metricspace.wording import exact, number

GUTTER = 0.04
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "pentagon", "star", "hexagon", "bowtie")


def slices_figure(
    scores: pd.DataFrame, models: pd.DataFrame, metrics: Mapping[str, Metric], is_narrow: bool
) -> Figure:
    """Draw slices under their columns. A filled marker is significantly worse than the rest."""
    slices = scores.drop_duplicates("slice").set_index("slice")
    headings = pd.factorize(slices["column"])[0] + 1
    places = pd.Series(np.arange(len(slices)) + headings, slices.index)
    firsts = slices.drop_duplicates("column")
    ticks = {places[key] - 1: f"<b>{short(name, 24)}</b>" for key, name in firsts["column"].items()}
    ticks |= {places[row.Index]: _label(row, is_narrow) for row in slices.itertuples()}
    lines = int(places.max()) + 1

    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {
        "height": 110 + 19 * (len(models) // 2) + lines * (13 + 7 * len(models)),
        "yaxis": {
            "range": [lines - 0.4, -0.5],
            "tickvals": list(map(int, ticks)),
            "ticktext": list(ticks.values()),
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        "legend": {"y": 1, "yref": "container", "yanchor": "top", "x": 0, "xref": "container"},
        "shapes": [],
    }
    colours = [line["color"] for line in model_lines(models["learner"])]
    names = dict(zip(models.index, short_apart(models["name"]), strict=True))
    for model, threshold in models["threshold"].dropna().items():
        names[model] += f", threshold {exact(threshold)}"
    width = (1 + GUTTER) / len(metrics)
    for place, metric in enumerate(metrics.values()):
        suffix, own = str(place + 1) * bool(place), scores[scores["metric"] == metric.id]
        domain = [place * width, min((place + 1) * width - GUTTER, 1)]
        title = short(metric.name, 24) + ("" if metric.higher_is_better else " ↓")
        axis = {"domain": domain, "side": "top", "title": {"text": title}, "nticks": 5}
        layout[f"xaxis{suffix}"] = axis | {"anchor": "y", "zeroline": False, "fixedrange": True}
        layout["shapes"] += [_heading_rule(domain, places[key] - 1) for key in firsts.index]
        panel = {"xaxis": f"x{suffix}", "showlegend": not place}
        for order, (model, name) in enumerate(names.items()):
            marks = own[own["model"] == model]
            heights = marks["slice"].map(places) + 0.8 * ((order + 0.5) / len(models) - 0.5)
            trace = _marks(marks, heights, colours[order], SYMBOLS[order], metric)
            traces.append(trace | panel | {"name": name, "legendgroup": str(order)})
        traces.append(_constants(own.drop_duplicates("slice"), places) | panel)
    return {"data": traces, "layout": layout}


def _label(row: Any, is_narrow: bool) -> str:
    if is_narrow:
        return f"{short(row.value, 14)} <i>({row.rows:,})</i>"
    positives = "" if pd.isna(row.positives) else f", {row.positives:,.0f} pos."
    return f"{short(row.value, 24)}  <i>n = {row.rows:,}{positives}</i>"


def _marks(
    own: pd.DataFrame, heights: pd.Series, colour: str, symbol: str, metric: Metric
) -> dict[str, Any]:
    whiskers = {"array": own["high"] - own["score"], "arrayminus": own["score"] - own["low"]}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": own["score"].tolist(),
        "y": heights.tolist(),
        "marker": {
            "symbol": [symbol if worse else f"{symbol}-open" for worse in own["worse"]],
            "color": colour,
            "size": 8,
            "opacity": np.where(own["low"].isna(), 0.35, 1).tolist(),
            "line": {"width": 1.4, "color": colour},
        },
        "error_x": {key: each.fillna(0).tolist() for key, each in whiskers.items()}
        | {"color": colour, "thickness": 1.4, "width": 0},
        "text": [_hover(row, metric) for row in own.itertuples()],
        "customdata": [json.dumps({"model": x.model, "where": x.where}) for x in own.itertuples()],
        "hovertemplate": "%{text}<extra></extra>",
    }


def _constants(own: pd.DataFrame, places: pd.Series) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Constant model",
        "legendgroup": "constant",
        "x": own["constant"].tolist(),
        "y": own["slice"].map(places).tolist(),
        "marker": {"symbol": "line-ns-open", "size": 9, "color": GREY},
        "hovertemplate": "Constant model: %{x:.3f}<extra></extra>",
    }


def _hover(row: Any, metric: Metric) -> str:
    positives = "" if pd.isna(row.positives) else f", {row.positives:,.0f} positive"
    interval = plain(row.reason) or f"{number(row.low)} to {number(row.high)}"
    return (
        f"<b>{short(row.name, 60)}</b><br>{row.rows:,} rows{positives}<br>"
        f"{plain(metric.name)} {number(row.score)} ({interval})<br>"
        f"Other rows: {number(row.others)}{'<br>Significantly worse' * row.worse}"
    )


def _heading_rule(domain: list[float], place: int) -> dict[str, Any]:
    ends = {"xref": "paper", "x0": domain[0], "x1": domain[1], "y0": int(place), "y1": int(place)}
    return {"type": "line", **ends, "line": {"color": GRID, "width": 5}, "layer": "below"}
