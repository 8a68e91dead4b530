"""Figures of the regret of selecting by a metric."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from metricspace.metrics.registry import Metric
from metricspace.plots.base import (
    GRID,
    Figure,
    figure,
    metric_labels,
    metric_names,
    plain,
    rule,
    short_apart,
)
from metricspace.plots.heatmaps import heatmap
from metricspace.plots.palette import ACCENT, FAMILIES, LOSSES, metric_lines

Metrics = Mapping[str, Metric]
WORSE = "#e0762a"
ADVICE_WIDTH = 440  # the least that leaves room for the labels of `advice_figure`


def regret_heatmap(matrix: pd.DataFrame, metrics: Metrics) -> Figure:
    # One very poor metric must not wash out the colours of the others.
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


def goal_regret_figure(table: pd.DataFrame, measure: str) -> go.Figure:
    """Draw each row's `regret` with its interval, labelled by `by`. The best comes first."""
    # One very poor metric must not squeeze the others against the axis.
    reach = min(table["high"].max(), 4 * table["high"].quantile(0.75)) or table["high"].max()
    reach = max(np.nan_to_num(reach), 1e-6)
    labels = short_apart(table["by"], 26)
    traces = [
        go.Scatter(
            x=own["regret"].clip(upper=reach),
            y=own.index,
            mode="markers+text",
            text=[f"{each:.3g} →" if each > reach else "" for each in own["regret"]],
            textposition="top left",
            marker={"color": WORSE if is_worse else ACCENT, "size": 9},
            error_x={
                "array": own["high"] - own["regret"].clip(upper=reach),
                "arrayminus": (own["regret"].clip(upper=reach) - own["low"]).clip(lower=0),
                "width": 0,
            },
            customdata=own[["regret", "low", "high"]].to_numpy().tolist(),
            hovertemplate="%{customdata[0]:.4f} (%{customdata[1]:.4f} to %{customdata[2]:.4f})"
            "<extra></extra>",
        ).update(marker_symbol="square" if is_worse else "circle")
        for is_worse, own in table.reset_index(drop=True).groupby("significant")
    ]
    lowest = max(np.nan_to_num(table["low"].min()), -reach / 2)
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "zeroline": False}
    return figure(
        *traces,
        height=70 + 30 * len(labels),
        showlegend=False,
        shapes=[rule("x", 0, width=1)],
        xaxis={
            "title": {"text": f"Regret ({plain(measure)})"},
            "range": [lowest - reach / 30, 1.05 * reach],
        },
        yaxis=ticks | {"range": [len(labels) - 0.5, -0.7], "ticklabelstandoff": 6},
    )


def advice_figure(advice: pd.DataFrame, metrics: Metrics) -> go.Figure:
    """Draw each selecting metric's `mean` and `worst` regret as bars, the best first."""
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
    ticks = {"tickvals": places, "ticktext": list(metric_labels(metrics, advice.index).values())}
    return figure(
        worst,
        means,
        height=60 + 30 * len(advice),
        barmode="overlay",
        xaxis={
            "title": {"text": "Regret"},
            "range": [0, 1.9 * advice["worst"].max() or 1],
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
    """Draw each selecting metric's regret against the size of the validation set."""
    labels = metric_labels(metrics, regrets.columns)
    lines = [
        go.Scatter(
            x=regrets.index,
            y=regrets[key],
            name=labels[key],
            mode="lines+markers",
            line=line | {"width": 1.8},
            marker={"symbol": FAMILIES[metrics[key].family].symbol, "size": 6},
            hovertemplate=f"{plain(metrics[key].name)}, %{{x:,}} rows: %{{y:.3f}}<extra></extra>",
        )
        for key, line in metric_lines(metrics[key] for key in regrets).items()
    ]
    rows = {"title": {"text": "Validation rows"}, "type": "log", "autorange": "reversed"}
    return figure(
        *lines,
        height=430,
        xaxis=rows | {"tickvals": regrets.index, "tickformat": ","},
        yaxis={"title": {"text": "Mean regret"}, "rangemode": "tozero"},
        legend={"itemwidth": 40},
    )
