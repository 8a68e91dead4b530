"""Figures for selecting a model: the leaderboard, a parameter's effect, and each threshold's."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from metricspace.metrics.decisions import EVERY_ROW, NO_ROW, RATES
from metricspace.plots.base import figure, plain, rule, short_apart
from metricspace.plots.curves import curve_figure
from metricspace.plots.palette import ACCENT, FAMILIES, GREY, STAR, Style, model_lines
from metricspace.tasks.calibration import logit
from metricspace.wording import exact

ROW_HEIGHT = 22
FEW_THRESHOLDS = 12
STANDINGS = {
    "Selected": Style("", STAR, "star"),
    "Tied with the best": Style("", ACCENT, "circle"),
    "Other models": Style("", GREY, "circle-open"),
}
RATE_LINES = {
    "precision": {"color": ACCENT},
    "recall": {"color": FAMILIES["threshold"].colour, "dash": "dash"},
    "false-positive rate": {"color": FAMILIES["probability"].colour, "dash": "dot"},
}


def leaderboard_figure(
    table: pd.DataFrame, title: str, without_model: float, most: int
) -> go.Figure:
    """Draw the first rows of a table of model, value, low, high, tied and picked."""
    shown = table.head(most).assign(place=lambda rows: range(len(rows)))
    traces = []
    for trace, own in _by_standing(shown):
        whiskers = {"array": own["high"] - own["value"], "arrayminus": own["value"] - own["low"]}
        look = {"color": trace.marker.color, "thickness": 1.4, "width": 0}
        traces.append(
            trace.update(
                x=own["value"],
                y=own["place"],
                error_x=whiskers | look,
                hovertemplate="%{text}: %{x:.4g}<extra></extra>",
            )
        )
    names = {"tickvals": shown["place"], "ticktext": short_apart(shown["model"])}
    rest = f"; the first {most} of {len(table):,}" * (len(table) > most)
    rest += f". With no model: {without_model:.3g}" * bool(np.isfinite(without_model))
    return figure(
        *traces,
        height=110 + ROW_HEIGHT * len(shown),
        xaxis={"title": {"text": plain(f"{title}{rest}")}},
        yaxis=names | {"range": [len(shown) - 0.5, -0.5], "zeroline": False},
        showlegend=True,
    )


def parameter_figure(table: pd.DataFrame, values: pd.Series, title: str) -> go.Figure:
    """Plot each model's value against one of its parameters."""
    is_number = values.map(lambda each: isinstance(each, Real) and not isinstance(each, bool)).all()
    across = values.astype(float) if is_number else pd.Series(short_apart(values, 20), values.index)
    traces = [
        trace.update(
            x=across[own.index],
            y=own["value"],
            customdata=own.index,
            hovertemplate="%{text}<br>%{x}: %{y:.4g}<extra></extra>",
        )
        for trace, own in _by_standing(table.loc[values.index])
    ]
    is_log = is_number and across.min() > 0 and across.max() > 50 * across.min()
    kind = "log" if is_log else "linear" if is_number else "category"
    axis = {
        "title": {"text": plain(values.name)},
        "type": kind,
        "tickformat": "~g",
        "categoryorder": "category ascending",
    }
    return figure(
        *traces[::-1], xaxis=axis, yaxis={"title": {"text": plain(title)}}, showlegend=True
    )


def threshold_figure(table: pd.DataFrame, marked: float) -> go.Figure:
    """Draw the rates, and any cost, by threshold. A point's customdata is its threshold."""
    across, is_few = table["threshold"], len(table) <= FEW_THRESHOLDS
    shared = {"x": across, "customdata": list(map(exact, across))}
    shared |= {"mode": "lines+markers" if is_few else "lines"}
    shared |= {"hovertemplate": "%{y:.3g} at %{customdata}<extra>%{fullData.name}</extra>"}
    traces = [
        go.Scatter(y=table[rate], name=RATES[rate].name, line=line, **shared)
        for rate, line in RATE_LINES.items()
    ]
    layout: dict[str, Any] = {"yaxis": {"title": {"text": "Rate"}, "range": [0, 1.02]}}
    if "cost" in table:
        cost, title = table["cost"], "Cost per row"
        traces.append(go.Scatter(y=cost, name=title, line={"color": STAR}, yaxis="y2", **shared))
        # With unequal costs, one end of the curve would flatten all that matters.
        span = [0.9 * cost.min(), min(cost.max(), 2.5 * cost.min()) or cost.max()]
        layout["yaxis"]["domain"] = [0.42, 1]
        layout["yaxis2"] = {"title": {"text": title}, "domain": [0, 0.35], "range": span}

    # The scores of a rare class crowd near 0, where the threshold is.
    is_log = not is_few and 0 <= across.min() <= marked < across.max() / 20 and marked > 0
    axis: dict[str, Any] = {"title": {"text": "Threshold"}, "anchor": traces[-1].yaxis or "y"}
    if is_log:
        span = np.log10([marked / 30, across.max()]).tolist()
        axis |= {"type": "log", "range": span, "dtick": 1, "tickformat": "~g"}
    if EVERY_ROW < marked < NO_ROW:
        layout["shapes"] = [rule("x", marked, width=1.5) | {"yref": "paper"}]
        place = {"x": np.log10(marked) if is_log else marked, "y": 1, "yref": "paper"}
        look = {"yanchor": "top", "xanchor": "left", "showarrow": False}
        layout["annotations"] = [{"text": exact(marked), **place, **look}]
    return figure(*traces, height=420, xaxis=axis, **layout)


def decision_figure(curve: pd.DataFrame, name: str, marked: float) -> go.Figure:
    """Draw one model's decision curve, and mark its rule's threshold."""
    models = pd.DataFrame({"name": name, "learner": ""}, curve["model"].iloc[:1])
    prevalence = curve["net_benefit"].iloc[0]  # at a threshold of 0, every row is treated
    drawn = curve_figure(curve, models, "decision", prevalence)
    return drawn.update_layout(shapes=[rule("x", marked, width=1.5)])


def prevalence_figure(table: pd.DataFrame, title: str, own: float) -> go.Figure:
    """Draw a table of prevalence, model, name, value and picked, and mark the actual prevalence."""
    hover = "%{text}<br>%{y:.4g} at %{customdata:.2~p}<extra></extra>"

    def trace(rows: pd.DataFrame, **look: Any) -> go.Scatter:
        text = [plain(name) for name in rows["name"]]
        return go.Scatter(
            x=logit(rows["prevalence"]),
            customdata=rows["prevalence"],
            y=rows["value"],
            text=text,
            hovertemplate=hover,
            **look,
        )

    models = [own_rows for _, own_rows in table.groupby("model", sort=False)]
    lines = model_lines([""] * len(models))
    names = short_apart(rows["name"].iloc[0] for rows in models)
    traces = [
        trace(rows, mode="lines", name=name, line=line | {"width": 1.6})
        for rows, name, line in zip(models, names, lines, strict=True)
    ]
    picks = table[table["picked"]]
    colours = {
        rows["model"].iloc[0]: line["color"] for rows, line in zip(models, lines, strict=True)
    }
    stars = {"symbol": "star", "size": 13, "color": picks["model"].map(colours)}
    shares = table["prevalence"].unique()[::2]
    ticks = {"tickvals": logit(shares), "ticktext": [f"{100 * share:.3g}%" for share in shares]}
    return figure(
        *traces,
        trace(picks, mode="markers", marker=stars, showlegend=False),
        height=420,
        xaxis={"title": {"text": "Prevalence"}, "zeroline": False, **ticks},
        yaxis={"title": {"text": plain(title)}},
        shapes=[rule("x", float(logit(own)), width=1.5)],
        showlegend=True,
    )


def _by_standing(table: pd.DataFrame) -> Iterator[tuple[go.Scatter, pd.DataFrame]]:
    standing = np.select([table["picked"], table["tied"]], [0, 1], 2)
    for place, (name, style) in enumerate(STANDINGS.items()):
        if len(own := table[standing == place]):
            marker = {"color": style.colour, "symbol": style.symbol, "size": 8 if place else 15}
            text = [plain(model) for model in own["model"]]
            yield go.Scatter(mode="markers", name=name, marker=marker, text=text), own
