"""ROC, precision-recall, lift, calibration, decision and coverage curves of a few models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from metricspace.plots.base import RULE, figure, plain, short_apart
from metricspace.plots.palette import GREY, model_lines, translucent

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
        "False positive rate",
        "True positive rate",
    ),
    "precision_recall": Kind("Precision-recall", "recall", "precision", "Recall", "Precision"),
    "lift": Kind("Lift", "fraction", "lift", "Top fraction of rows", "Lift"),
    "reliability": Kind(
        "Calibration", "predicted", "observed", "Predicted probability", "Observed rate"
    ),
    "decision": Kind(
        "Decision", "threshold", "net_benefit", "Threshold probability", "Net benefit"
    ),
    "coverage": Kind(
        "Coverage", "coverage", "error", "Coverage (share of rows predicted)", "Error rate"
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
    """Draw one kind of curve for each model.

    `curves` and `histogram` have a `model` column, and `models` has name and learner by id.
    """
    axes = KINDS[kind]
    lines = dict(zip(models.index, model_lines(models["learner"]), strict=True))
    labels = dict(zip(models.index, short_apart(models["name"], 44), strict=True))
    traces = list(_references(curves, kind, positive_rate))
    for model, curve in curves[curves["model"].isin(models.index)].groupby("model", sort=False):
        name = models.at[model, "name"]
        rows = "<br>%{customdata:,.0f} rows" if "rows" in curve else ""
        if "low" in curve:
            traces.append(_band(curve, lines[model]["color"]).update(legendgroup=model))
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
    x_range, y_range = _ranges(curves, kind, positive_rate)
    drawn = figure(
        *traces,
        height=HEIGHT + LEGEND_ROW * sum(trace.showlegend is not False for trace in traces),
        xaxis={"title": {"text": axes.x_title}, "range": x_range},
        yaxis={"title": {"text": axes.y_title}, "range": y_range, "rangemode": "tozero"},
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


def _references(curves: pd.DataFrame, kind: str, positive_rate: float) -> Iterator[go.Scatter]:
    """Draw what a model must beat: chance, or treating all rows or none."""
    if kind == "decision":
        defaults = curves[curves["model"] == ""].groupby("name")
        for (name, curve), dash in zip(defaults, ("solid", "dot"), strict=True):
            yield go.Scatter(
                x=curve["threshold"],
                y=curve["net_benefit"],
                mode="lines",
                line={"color": GREY, "width": 1.2, "dash": dash},
                name=name,
                hovertemplate=f"{name}<br>%{{x:.3f}}, %{{y:.3f}}<extra></extra>",
            )
    elif kind != "coverage":
        y = {"precision_recall": [positive_rate] * 2, "lift": [1, 1]}.get(kind, [0, 1])
        line = {"color": RULE, "width": 1, "dash": "dot"}
        yield go.Scatter(x=[0, 1], y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)


def _band(curve: pd.DataFrame, colour: str) -> go.Scatter:
    return go.Scatter(
        x=[*curve["predicted"], *curve["predicted"][::-1]],
        y=[*curve["low"], *curve["high"][::-1]],
        mode="lines",
        line={"width": 0},
        fill="toself",
        fillcolor=translucent(colour, 0.12),
        hoverinfo="skip",
        showlegend=False,
    )


def _ranges(
    curves: pd.DataFrame, kind: str, positive_rate: float
) -> tuple[list[float], list[float] | None]:
    if kind == "decision":  # no net benefit exceeds the prevalence, and treating all falls far
        return [0, curves["threshold"].max()], [-0.15 * positive_rate, 1.05 * positive_rate]
    return UNIT, None if kind in ("lift", "coverage") else UNIT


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
