"""Figures of what choosing by a metric loses."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from metricspace.metrics.registry import Metric
from metricspace.plots.base import GRID, Figure, figure, metric_names, plain, short
from metricspace.plots.heatmaps import heatmap
from metricspace.plots.palette import FAMILIES, LOSSES, metric_lines

Metrics = Mapping[str, Metric]


def regret_heatmap(matrix: pd.DataFrame, metrics: Metrics) -> Figure:
    # One reckless metric must not bleach all the other cells.
    high = max(matrix.stack().quantile(0.85), 0.01)
    titles = ("Lose this much on", "Select by")
    return heatmap(
        matrix,
        LOSSES,
        (0, high),
        form=".3f",
        names=metric_names(metrics),
        titles=titles,
        row_height=34,
    )


def advice_figure(advice: pd.DataFrame, metrics: Metrics) -> go.Figure:
    """From choosing metrics × (mean, worst, worst_on), the best first."""
    places = list(range(len(advice)))
    colours = [FAMILIES[metrics[metric].family].colour for metric in advice.index]
    means = go.Bar(
        x=advice["mean"],
        y=places,
        orientation="h",
        name="Mean",
        marker_color=colours,
        showlegend=False,
        hovertemplate="Mean %{x:.3f}<extra></extra>",
    )
    worst = go.Bar(
        x=advice["worst"],
        y=places,
        orientation="h",
        marker_color=GRID,
        showlegend=False,
        text=[f"{row.mean:.3f} · worst {row.worst:.3f}" for row in advice.itertuples()],
        textposition="outside",
        textfont={"size": 11},
        customdata=[plain(metrics[metric].name) for metric in advice["worst_on"]],
        hovertemplate="Worst %{x:.3f}, on %{customdata}<extra></extra>",
    )
    ticks = {
        "tickvals": places,
        "ticktext": [short(metrics[each].name, 26) for each in advice.index],
    }
    return figure(
        worst,
        means,
        height=60 + 30 * len(advice),
        barmode="overlay",
        xaxis={
            "title": {"text": "Regret"},
            "range": [0, 1.75 * advice["worst"].max() or 1],
            "showgrid": False,
        },
        yaxis=ticks
        | {
            "autorange": "reversed",
            "ticks": "",
            "zeroline": False,
            "showgrid": False,
            "ticklabelstandoff": 6,
        },
    )


def robustness_figure(regrets: pd.DataFrame, metrics: Metrics) -> go.Figure:
    """From validation rows × choosing metrics."""
    lines = [
        go.Scatter(
            x=regrets.index,
            y=regrets[key],
            name=short(metrics[key].name, 26),
            mode="lines+markers",
            line=line | {"width": 1.8},
            marker={"symbol": FAMILIES[metrics[key].family].symbol, "size": 6},
            hovertemplate=f"{plain(metrics[key].name)}, %{{x:,}} rows: %{{y:.3f}}<extra></extra>",
        )
        for key, line in metric_lines(metrics[each] for each in regrets).items()
    ]
    rows = {"title": {"text": "Validation rows"}, "type": "log", "autorange": "reversed"}
    return figure(
        *lines,
        height=430,
        xaxis=rows | {"tickvals": regrets.index, "tickformat": ","},
        yaxis={"title": {"text": "Mean regret"}, "rangemode": "tozero"},
        legend={"itemwidth": 40},
    )
