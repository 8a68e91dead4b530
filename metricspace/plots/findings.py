"""A claim's figures, the shuffled control, and our scores over published ones."""

import textwrap
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from metricspace.plots.base import RULE, Figure, figure, plain, rule
from metricspace.plots.heatmaps import heatmap
from metricspace.plots.palette import ACCENT
from metricspace.wording import number

_SERIES = ((ACCENT, "circle"), ("#e69f00", "square"), ("#009e73", "diamond"))
_DIFFERENCES = [[0, "#f0a869"], [0.5, "#f7f9fb"], [1, "#74b4e0"]]
_ROW_HEIGHT = 19
PAIR_WIDTH = 82  # pixels for a cell with two numbers


def claim_plot(
    figures: pd.DataFrame, measure: str, focus: Collection[str] = (), limit: float | None = None
) -> go.Figure:
    """Draw a dot plot with one marker per column. Rows in focus are bold; the limit is dashed."""
    # Wrapped, so that the labels leave room for the plot on a phone.
    wrapped = {row: "<br>".join(map(plain, textwrap.wrap(str(row), 24))) for row in figures.index}
    labels = [f"<b>{text}</b>" if row in focus else text for row, text in wrapped.items()]
    row_height = _ROW_HEIGHT + 13 * any("<br>" in label for label in labels)
    several = figures.shape[1] > 1
    is_count = all(pd.api.types.is_integer_dtype(kind) for kind in figures.dtypes)
    traces = [
        go.Scatter(
            x=values,
            y=np.arange(len(labels)) + 0.18 * (place - (figures.shape[1] - 1) / 2),
            mode="markers",
            name=str(series),
            marker={
                "color": _SERIES[place][0],
                "symbol": _SERIES[place][1],
                "size": 9,
                "opacity": [1 if row in focus or not focus else 0.5 for row in figures.index],
            },
            cliponaxis=False,
            hovertext=labels,
            hovertemplate=f"%{{hovertext}}: %{{x:{'d' if is_count else '.3f'}}}"
            + ("" if several else "<extra></extra>"),
        )
        for place, (series, values) in enumerate(figures.items())
    ]
    drawn = figure(
        *traces,
        height=76 + 24 * several + row_height * max(len(labels), 4),
        showlegend=several,
        xaxis={
            "title": {"text": "<br>".join(textwrap.wrap(measure, 26)), "font": {"size": 12}},
            "fixedrange": True,
            "dtick": 1 if is_count else None,
        },
        yaxis={
            "tickvals": list(range(len(labels))),
            "ticktext": labels,
            "ticklabelstandoff": 8,
            "range": [len(labels) - 0.5, -0.5],
            "zeroline": False,
            "fixedrange": True,
        },
    )
    if limit is not None:
        drawn.add_shape(rule("x", limit, dash="dash", width=1.5))
    return drawn


def control_figure(control: pd.DataFrame, names: Mapping[str, str]) -> go.Figure:
    """Plot each pair's shuffled distance against its real one, one series per scaling."""
    traces = [
        go.Scatter(
            x=pairs["real"],
            y=pairs["shuffled"],
            mode="markers",
            name=str(scaling),
            marker={"color": color, "symbol": symbol, "size": 7, "opacity": 0.75},
            hovertext=[f"{names[first]} and {names[second]}" for _, first, second in pairs.index],
            hovertemplate="%{hovertext}: %{x:.2f}, shuffled %{y:.2f}",
        )
        for (scaling, pairs), (color, symbol) in zip(
            control.groupby("scaling"), _SERIES, strict=False
        )
    ]
    reach = 1.08 * control.max().max()
    axis = {"range": [0, reach], "fixedrange": True}
    drawn = figure(
        *traces,
        height=300,
        showlegend=True,
        xaxis={"title": {"text": "Real distance"}, **axis},
        yaxis={"title": {"text": "Shuffled distance"}, **axis},
    )
    return drawn.add_shape(
        type="line", x0=0, y0=0, x1=reach, y1=reach, line={"color": RULE, "dash": "dot"}
    )


def paired_heatmap(
    ours: pd.DataFrame,
    theirs: pd.DataFrame,
    advantage: pd.DataFrame,
    reach: float,
    names: Mapping[str, str],
    digits: int = 2,
) -> Figure:
    """Draw cells that read "ours / theirs", blue where ours is better and darkest at `reach`."""
    drawn = heatmap(advantage, _DIFFERENCES, (-reach, reach), names=names, row_height=26)
    text = [
        [f"<b>{number(a, digits)}</b> / {number(b, digits)}" for a, b in zip(*rows, strict=True)]
        for rows in zip(ours.to_numpy(), theirs.to_numpy(), strict=True)
    ]
    hover = "%{hovertext}<br>%{text}<br>Our advantage: %{z:.3f}<extra></extra>"
    drawn["data"][0] |= {"text": text, "hovertemplate": hover}
    return drawn
