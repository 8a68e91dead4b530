"""The forest plot of a comparison."""

from collections.abc import Mapping
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from metricspace.plots.base import GRID, NARROW, RULE, figure, plain, short_apart
from metricspace.plots.curves import LEGEND_ROW
from metricspace.plots.palette import model_lines
from metricspace.wording import about, listing, number, significant

LEGEND = {"orientation": "v", "tracegroupgap": 0, "itemwidth": 40, "font": {"size": 11}}


def forest_plot(
    differences: pd.DataFrame, models: pd.DataFrame, names: Mapping[str, str], width: int
) -> go.Figure:
    """Draw the first model against each other one. Every metric has a scale of its own."""
    rows = _forest_rows(differences, models)
    metrics, rivals = rows.drop_duplicates("metric"), len(models) - 1
    lines, traces = _lines(models), []
    is_wide = width > NARROW
    named = pd.Series(short_apart(models["name"], 56 if is_wide else 32), models.index)
    against = f"{named.iloc[0]}{' ' if is_wide else '<br>'}against"
    for rival, own in rows.groupby("second", sort=False):
        colour, name = lines[rival]["color"], named[rival]
        whisker = {"array": own["right"] - own["x"], "arrayminus": own["x"] - own["left"]}
        traces.append(
            go.Scatter(
                x=own["x"],
                y=own["y"],
                mode="markers",
                name=f"{against} {name}",
                marker={"color": colour, "size": 9, "line": {"width": 1.5, "color": colour}},
                marker_symbol=np.where(own["winner"] == "", "circle-open", "circle"),
                error_x={**whisker, "color": colour, "thickness": 1.6, "width": 3},
                text=[
                    f"{plain(names[row.metric])}<br>{row.text}{_unsettled(row)}"
                    for row in own.itertuples()
                ],
                hovertemplate=f"{against} {name}<br>%{{text}}<extra></extra>",
            )
        )
    axis = {
        "range": [len(metrics) - 0.5, -0.5],
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }
    labels = [
        "<br>".join(map(plain, wrap(names[m], 26 if is_wide else 15))) + ("" if up else " ↓")
        for m, up in metrics[["metric", "higher_is_better"]].to_numpy()
    ]
    right, left, *_ = short_apart(models["name"], 40) if is_wide else ("First", "Other")
    left = left if rivals == 1 else "Other"
    drawn = figure(
        *traces,
        height=100
        + LEGEND_ROW * rivals * (2 - is_wide)
        + len(metrics) * (40 - 15 * is_wide + 14 * rivals),
        xaxis={
            "range": [-1.08, 1.08],
            "showgrid": False,
            "zerolinecolor": RULE,
            "fixedrange": True,
            "title": {"text": "Difference" + ", each metric on its own scale" * is_wide},
        },
        xaxis_tickvals=[-0.6, 0, 0.6],
        xaxis_ticktext=[f"{left}<br>← is better", "0" * is_wide, f"{right}<br>is better →"],
        xaxis_tickangle=0,
        yaxis={
            **axis,
            "ticklabelstandoff": 6,
            "tickvals": list(range(len(metrics))),
            "ticktext": labels,
        },
        shapes=[_band(place) for place in range(0, len(metrics), 2)],
        legend=LEGEND,
        showlegend=True,
    )
    # Plotly draws an axis only if a trace uses it.
    drawn.add_scatter(x=[None], y=[None], yaxis="y2", showlegend=False)
    figures = rows["text" if is_wide else "brief"]
    beside = {"overlaying": "y", "side": "right", "ticklabelstandoff": 6, "tickfont": {"size": 11}}
    return drawn.update_layout(
        yaxis2={**axis, **beside, "tickvals": rows["y"], "ticktext": figures}
    )


def _forest_rows(differences: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    rows = differences[differences["first"] == models.index[0]]
    ends = rows[["difference", "low", "high"]]
    reach = ends.abs().max(axis=1).groupby(rows["metric"]).transform("max").replace(0, 1)
    placed = ends.mul(np.where(rows["higher_is_better"], 1, -1) / reach, axis=0)
    rival = models.index.get_indexer(rows["second"])
    digits = np.clip(1 - np.floor(np.log10(reach.fillna(1))), 4, 7).astype(int)
    figures = [
        [number(end, places) for end in row]
        for row, places in zip(ends.to_numpy(), digits, strict=True)
    ]
    brief = np.where(rows["difference"].notna(), [value for value, _, _ in figures], "undefined")
    return rows.assign(
        x=placed["difference"],
        left=placed[["low", "high"]].min(axis=1),
        right=placed[["low", "high"]].max(axis=1),
        y=pd.factorize(rows["metric"])[0] + rival / len(models) - 0.5,
        brief=brief,
        text=np.where(
            rows["low"].notna(), ["{} ({} to {})".format(*row) for row in figures], brief
        ),
    )


def _unsettled(row: Any) -> str:
    """Say on hover how large a difference without a winner may be, and what would show it."""
    if row.winner or row.tied or np.isnan(row.margin):
        return ""
    largest = significant(abs(row.difference) + row.margin)
    counts = {"seeds": row.seeds_needed, "rows": row.rows_needed}
    lacking = [f"{about(count)} {noun}" for noun, count in counts.items() if not np.isnan(count)]
    advice = f"<br>Detecting the observed one would take about {listing(lacking)}" * bool(lacking)
    return f"<br>Not significant: a difference of up to {largest} is possible{advice}"


def _band(place: int) -> dict[str, Any]:
    corners = {"xref": "paper", "x0": 0, "x1": 1, "y0": place - 0.5, "y1": place + 0.5}
    return {
        "type": "rect",
        **corners,
        "fillcolor": GRID,
        "opacity": 0.45,
        "line_width": 0,
        "layer": "below",
    }


def _lines(models: pd.DataFrame) -> dict[str, dict[str, Any]]:
    return dict(zip(models.index, model_lines(models["learner"]), strict=True))
