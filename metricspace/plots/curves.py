"""ROC, precision-recall, lift and calibration curves of a few models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from metricspace.plots.base import RULE, figure, plain, short_apart
from metricspace.plots.palette import model_lines

UNIT = [-0.01, 1.01]
HEIGHT, LEGEND_ROW = 390, 19  # pixels


@dataclass(frozen=True)
class Kind:
    title: str
    x: str  # the columns of the curve's table
    y: str
    x_title: str
    y_title: str


KINDS = {
    "roc": Kind(
        "ROC",
        "false_positive_rate",
        "true_positive_rate",
        "False-positive rate",
        "True-positive rate",
    ),
    "precision_recall": Kind("Precision-recall", "recall", "precision", "Recall", "Precision"),
    "lift": Kind("Lift", "fraction", "lift", "Top fraction of rows", "Lift"),
    "reliability": Kind(
        "Calibration", "predicted", "observed", "Predicted probability", "Observed rate"
    ),
}


def curve_figure(
    curves: pd.DataFrame,
    models: pd.DataFrame,
    kind: str,
    positive_rate: float,
    histogram: pd.DataFrame | None = None,
    starred: Sequence[str] = (),
) -> go.Figure:
    """`curves` and `histogram` have a `model` column; `models` has name and learner by id."""
    axes = KINDS[kind]
    lines = dict(zip(models.index, model_lines(models["learner"]), strict=True))
    labels = dict(zip(models.index, short_apart(models["name"], 44), strict=True))
    chance_y = {"precision_recall": [positive_rate] * 2, "lift": [1, 1]}.get(kind, [0, 1])
    chance = {"color": RULE, "width": 1, "dash": "dot"}
    traces = [
        go.Scatter(
            x=[0, 1], y=chance_y, mode="lines", line=chance, hoverinfo="skip", showlegend=False
        )
    ]
    for model, curve in curves.groupby("model", sort=False):
        name = models.at[model, "name"]
        rows = "<br>%{customdata:,.0f} rows" if "rows" in curve else ""
        traces.append(
            go.Scatter(
                x=curve[axes.x],
                y=curve[axes.y],
                customdata=curve.get("rows"),
                mode="lines+markers" if rows else "lines",
                marker={"size": 5},
                line=lines[model] | {"width": 3.2 if model in starred else 1.8},
                name="★ " * (model in starred) + labels[model],
                legendgroup=model,
                hovertemplate=f"{plain(name)}<br>%{{x:.3f}}, %{{y:.3f}}{rows}<extra></extra>",
            )
        )
    y_range: dict[str, Any] = {"rangemode": "tozero"} if kind == "lift" else {"range": UNIT}
    drawn = figure(
        *traces,
        height=HEIGHT + LEGEND_ROW * (len(traces) - 1),
        xaxis={"title": {"text": axes.x_title}, "range": UNIT},
        yaxis={"title": {"text": axes.y_title}, **y_range},
        legend={"orientation": "v", "tracegroupgap": 0, "itemwidth": 40, "font": {"size": 11}},
        showlegend=True,
    )
    if histogram is not None:
        _add_histogram(drawn, histogram, lines)
    return drawn


def without_legend(drawn: go.Figure) -> go.Figure:
    """Hide a `curve_figure`'s legend, for a page that has one of its own.

    assets/display.js reads `meta`, and gives the legend back to a figure that is saved.
    """
    meta = {"legendHeight": drawn.layout.height - HEIGHT}
    return drawn.update_layout(showlegend=False, height=HEIGHT, meta=meta)


def _add_histogram(drawn: go.Figure, histogram: pd.DataFrame, lines: dict[str, Any]) -> None:
    for model, bins in histogram.groupby("model", sort=False):
        drawn.add_scatter(
            x=bins["score"],
            y=bins["rows"],
            yaxis="y2",
            mode="lines",
            line=lines[model] | {"width": 1.2, "shape": "hvh"},
            legendgroup=model,
            showlegend=False,
            hovertemplate="%{y:,.0f} rows near %{x:.2f}<extra></extra>",
        )
    rows: Sequence[float] = [0, 0.2]
    drawn.update_layout(
        xaxis_anchor="y2",
        yaxis_domain=[0.25, 1],
        yaxis2={"domain": rows, "title": {"text": "Rows"}, "rangemode": "tozero", "nticks": 3},
    )
