"""How an ensemble improves as models are added, and its members' weights."""

import pandas as pd
import plotly.graph_objects as go

from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure, figure, plain, short_apart
from metricspace.plots.palette import ACCENT, GREY, STAR

MOST_BARS = 14


def steps_figure(steps: pd.DataFrame, best_single: float, metric: Metric) -> go.Figure:
    """Draw a table of step, validation and test, with an axis for each of the two sets."""
    hover = "step %{x}: %{y:.5f}<extra></extra>"
    rival = go.Scatter(
        x=steps["step"].agg(["min", "max"]),
        y=[best_single] * 2,
        mode="lines",
        line={"color": STAR, "dash": "dot", "width": 1.5},
        name="Best single model",
        hovertemplate="best single model: %{y:.5f}<extra></extra>",
    )
    curves = [
        go.Scatter(
            x=steps["step"],
            y=steps[split],
            yaxis=axis,
            mode="lines",
            line={"color": colour},
            name=name,
            hovertemplate=hover,
        )
        for split, axis, colour, name in [
            ("validation", "y2", GREY, "Ensemble, on validation"),
            ("test", "y", ACCENT, "Ensemble, on test"),
        ]
    ]
    title = plain(metric.name) + ("" if metric.higher_is_better else " ↓")
    return figure(
        *curves,
        rival,
        height=400,
        xaxis={"title": {"text": "Models added"}},
        yaxis={"title": {"text": f"Test {title}"}, "domain": [0, 0.55]},
        yaxis2={"title": {"text": f"Validation {title}"}, "domain": [0.62, 1]},
    )


def weights_figure(members: pd.DataFrame) -> go.Figure:
    """Draw the members' weights, from a table of name and weight by model id, largest first."""
    shown = members.head(MOST_BARS)
    places = list(range(len(shown)))
    bars = go.Bar(
        x=shown["weight"],
        y=places,
        orientation="h",
        marker={"color": ACCENT, "line_width": 0},
        customdata=shown.index.tolist(),
        hovertext=[plain(name) for name in shown["name"]],
        hovertemplate="%{hovertext}<br>%{x:.1%}<extra></extra>",
    )
    names = {"tickvals": places, "ticktext": short_apart(shown["name"], 32)}
    return figure(
        bars,
        height=max(160, 64 + 24 * len(shown)),
        xaxis={"title": {"text": "Weight"}, "tickformat": ".0%", "nticks": 5},
        yaxis={**names, "autorange": "reversed", "tickfont": {"size": 11}, "ticklabelstandoff": 4},
    )


def with_rings(model_map: Figure, models: pd.DataFrame) -> Figure:
    """Ring these models on the map, over its points and under its stars."""
    crowd, stars = model_map["data"], []
    if crowd[-1]["marker"].get("symbol") == "star":
        crowd, stars = crowd[:-1], crowd[-1:]
    rings = {
        "type": crowd[0]["type"],
        "mode": "markers",
        "showlegend": False,
        "x": models["x"].tolist(),
        "y": models["y"].tolist(),
        "marker": {"symbol": "circle-open", "size": 14, "color": GREY, "line": {"width": 1.5}},
        "hoverinfo": "skip",
    }
    return model_map | {"data": [*crowd, rings, *stars]}
