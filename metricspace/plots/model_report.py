"""One model's reliability curve, Brier score and margins, and its curves beside a rival's."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from metricspace.plots.base import RULE, figure, rule, short_apart
from metricspace.plots.curves import KINDS, UNIT, curve_figure
from metricspace.plots.palette import ACCENT, FAMILIES, GREY, STAR, translucent
from metricspace.stats.reliability import BrierParts
from metricspace.wording import exact

ORANGE, GREEN = FAMILIES["threshold"].colour, FAMILIES["probability"].colour
CHANCE = {"color": RULE, "width": 1, "dash": "dot"}
LOWEST_ON_LOG_AXIS = 1e-6
LONGEST_NAME = 30  # so that the legend fits a third of the page


def rival_figure(
    curves: pd.DataFrame, models: pd.DataFrame, kind: str, positive_rate: float, *, log: bool
) -> go.Figure:
    """Draw a model's curve in the colour of its star, beside at most one other model's."""
    drawn = curve_figure(curves, models, kind, positive_rate).update_layout(height=350)
    chance, *lines = drawn.data
    names = short_apart(models["name"], LONGEST_NAME)
    for line, name, colour in zip(lines, names, (STAR, ACCENT), strict=False):
        line.update(name=name, line_color=colour)
    if not log:
        return drawn

    # A rare outcome's curve does all its work in one corner, which a log axis stretches.
    axis = "y" if kind == "precision_recall" else "x"
    values = curves[getattr(KINDS[kind], axis)]
    lowest = max(values[values > 0].min() / 1.3, LOWEST_ON_LOG_AXIS)
    if axis == "x":
        steps = np.geomspace(lowest, 1, 40)
        chance.update(x=steps, y=steps if kind == "roc" else np.ones_like(steps))
    return drawn.update_layout({f"{axis}axis": _log_axis(lowest)})


def reliability_figure(
    curve: pd.DataFrame, band: pd.DataFrame | None, positive_rate: float, *, log: bool
) -> go.Figure:
    """Draw a curve of predicted and observed rates, with any band of predicted, low and high."""
    lowest = max(curve["predicted"].min(), positive_rate / 100) if log else 0.0
    # A rate of 0 has no place on a log axis, so it is drawn along the edge.
    curve = curve.clip(lower=lowest)
    line = {"mode": "lines", "hoverinfo": "skip"}
    traces = [go.Scatter(x=[lowest, 1], y=[lowest, 1], line=CHANCE, showlegend=False, **line)]
    if band is not None:
        band = band.clip(lower=lowest)
        traces.append(
            go.Scatter(
                x=[*band["predicted"], *band["predicted"][::-1]],
                y=[*band["high"], *band["low"][::-1]],
                fill="toself",
                fillcolor=translucent(ACCENT, 0.2),
                line={"width": 0},
                name="95% band",
                **line,
            )
        )
    traces.append(
        go.Scatter(
            x=curve["predicted"],
            y=curve["observed"],
            mode="lines+markers" if band is None or len(band) <= 10 else "lines",
            line={"color": ACCENT, "width": 2},
            name="Ten bins" if band is None else "Isotonic fit",
            hovertemplate="predicted %{x:.3g}<br>observed %{y:.3g}<extra></extra>",
        )
    )
    scale = _log_axis(lowest) if log else {"range": UNIT}
    return figure(
        *traces,
        height=340,
        xaxis={"title": {"text": KINDS["reliability"].x_title}, **scale},
        yaxis={"title": {"text": KINDS["reliability"].y_title}, **scale},
        legend={"traceorder": "reversed"},
    )


def brier_figure(parts: BrierParts) -> go.Figure:
    """Draw the Brier score's decomposition as a waterfall."""
    best = parts.uncertainty - parts.discrimination
    bars = [
        ("Uncertainty", 0, parts.uncertainty, GREY),
        ("− Discrimination", best, parts.discrimination, GREEN),
        ("+ Miscalibration", best, parts.miscalibration, ORANGE),
        ("= Brier score", 0, parts.brier, ACCENT),
    ]
    names, bases, sizes, colours = zip(*bars, strict=True)
    return figure(
        go.Bar(
            y=names,
            x=sizes,
            base=bases,
            orientation="h",
            marker={"color": colours},
            text=[f"{size:#.3g}" for size in sizes],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        ),
        height=340,
        xaxis={"range": [0, 1.4 * max(parts.uncertainty, parts.brier)]},
        yaxis={"autorange": "reversed", "ticklabelstandoff": 6},
        bargap=0.45,
    )


def margin_figure(margins: pd.DataFrame, threshold: float, *, log: bool) -> go.Figure:
    """Draw a histogram from a table of margin, positives and negatives."""
    bars = [
        go.Bar(
            x=margins["margin"],
            y=margins[kind],
            name=kind.capitalize(),
            marker={"color": colour, "pattern": {"shape": hatch, "size": 5, "fillmode": "overlay"}},
            hovertemplate=f"%{{y:,.0f}} {kind} near %{{x:.2f}}<extra></extra>",
        )
        for kind, colour, hatch in (("positives", ORANGE, "/"), ("negatives", ACCENT, ""))
    ]
    drawn = figure(
        *bars,
        height=340,
        barmode="group" if log else "stack",
        bargap=0.08,
        xaxis={"title": {"text": f"Margin from {exact(threshold)}"}},
        yaxis={"title": {"text": "Rows"}, **({"type": "log", "dtick": 1} if log else {})},
        legend={"traceorder": "normal"},
    )
    return drawn.add_shape(rule("x", 0, width=1.5))


def _log_axis(lowest: float) -> dict[str, object]:
    decades = [min(math.log10(lowest), -1) - 0.04, 0.02]
    return {"type": "log", "range": decades, "dtick": 1, "tickformat": "~g"}
