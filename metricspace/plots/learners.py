"""Figures with one row per learner."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from metricspace.plots.base import RULE, Figure, figure, plain, rule, short_apart
from metricspace.plots.heatmaps import heatmap
from metricspace.plots.palette import (
    CALIBRATIONS,
    SEQUENTIAL,
    learner_name,
    learner_styles,
    translucent,
)

ROW_HEIGHT = 30


def score_heatmap(
    table: pd.DataFrame, names: dict[str, str], guests: int = 0, cells: pd.DataFrame | None = None
) -> Figure:
    """Draw learners × metrics or problems. The first `guests` rows are set apart by a line.

    `cells`, by learner and column, has the `models` to name on hover and the flag `constant`.
    """
    values = table.stack().dropna()
    span = (values.quantile(0.05), values.max()) if len(values) > 1 else (0, 1)
    names = names | {learner: learner_name(learner) for learner in table.index}
    drawn = heatmap(table, SEQUENTIAL, span, form=".3f", names=names, row_height=ROW_HEIGHT)
    drawn["layout"]["shapes"] = [rule("y", guests - 0.5, width=2)] if guests else []
    (trace,), described = drawn["data"], {} if cells is None else cells.to_dict("index")
    for (row, learner), (column, key) in product(enumerate(table.index), enumerate(table)):
        if (cell := described.get((learner, key))) and trace["text"][row][column]:
            trace["hovertext"][row][column] += "".join(
                f"<br>{plain(line)}" for line in cell["models"]
            )
            trace["text"][row][column] += "†" * cell["constant"]
    return drawn


def spread_figure(spreads: pd.DataFrame, title: str) -> go.Figure:
    """Draw a box plot from learners × (5%, 25%, median, 75%, 95%)."""
    styles = learner_styles(spreads.index)
    boxes = [
        go.Box(
            y=[place],
            lowerfence=[row["5%"]],
            q1=[row["25%"]],
            median=[row["median"]],
            q3=[row["75%"]],
            upperfence=[row["95%"]],
            orientation="h",
            line={"color": styles[learner].colour, "width": 1.5},
            fillcolor=translucent(styles[learner].colour, 0.3),
            hoverinfo="skip",
        )
        for place, (learner, row) in enumerate(spreads.iterrows())
    ]
    return figure(*boxes, **_rows(spreads.index, title), showlegend=False)


def calibration_figure(effect: pd.DataFrame, title: str) -> go.Figure:
    """Draw each learner's score in each calibration, from learners × calibrations."""
    places = list(range(len(effect)))
    ranges = go.Scatter(
        x=[end for _, row in effect.iterrows() for end in (row.min(), row.max(), None)],
        y=[end for place in places for end in (place, place, None)],
        mode="lines",
        line={"color": RULE, "width": 1},
        hoverinfo="skip",
        showlegend=False,
    )
    marks = [
        go.Scatter(
            x=effect[calibration],
            y=places,
            mode="markers",
            name=style.name,
            marker={"color": style.colour, "symbol": style.symbol, "size": 10, "opacity": 0.9},
            text=[plain(learner_name(learner)) for learner in effect.index],
            hovertemplate=f"%{{text}}<br>{style.name}: %{{x:.3f}}<extra></extra>",
        )
        for calibration, style in CALIBRATIONS.items()
        if calibration in effect
    ]
    return figure(ranges, *marks, **_rows(effect.index, title))


def _rows(learners: Iterable[str], title: str) -> dict[str, Any]:
    labels = short_apart(map(learner_name, learners), 24)
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "ticks": ""}
    return {
        "height": 90 + ROW_HEIGHT * len(labels),
        "xaxis": {"title": {"text": plain(title)}},
        "yaxis": ticks | {"range": [len(labels) - 0.5, -0.5], "zeroline": False, "showgrid": False},
    }
