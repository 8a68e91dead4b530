"""Tables of numbers as annotated heatmaps."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from metricspace.plots.base import RULE, Figure, plain, rule, short_apart
from metricspace.plots.palette import DIVERGING, STAR
from metricspace.space.correlation import Dendrogram

CELL_WIDTH = 40
LABEL_WIDTH = 190
HEADER_HEIGHT = 50
SLANTED = {"tickangle": -50, "ticklabeloverflow": "allow"}


def heatmap(
    table: pd.DataFrame,
    colours: Sequence[Any],
    span: tuple[float, float],
    *,
    form: str = ".2f",
    names: Mapping[str, str] | None = None,
    titles: tuple[str, str] = ("", ""),
    row_height: int = 30,
) -> Figure:
    """Draw each cell's number on its colour.

    `names` replace ids in the labels, and `titles` are those of the columns and of the rows. A
    cell's customdata is its [row, column].
    """
    names = names or {}
    rows, columns = list(map(str, table.index)), list(map(str, table.columns))
    values = table.to_numpy(np.float64)
    hover = [
        [f"{plain(names.get(r, r))}<br>{plain(names.get(c, c))}" for c in columns] for r in rows
    ]
    cells = {
        "type": "heatmap",
        "z": values.tolist(),
        "text": [
            ["" if isnan(v) else f"{v:z{form}}".replace("-", "−") for v in row] for row in values
        ],
        "texttemplate": "%{text}",
        "textfont": {"size": 11, "color": "#0d1218"},
        "hovertext": hover,
        "hovertemplate": "%{hovertext}<br><b>%{z:.4f}</b><extra></extra>",
        "hoverongaps": False,
        "customdata": [[[row, column] for column in columns] for row in rows],
        "colorscale": colours,
        "zmin": span[0],
        "zmax": span[1],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    down, along = ([names.get(key, key) for key in ids] for ids in (rows, columns))
    slants = along != columns and max(map(len, along)) > 10
    across = _axis(along, titles[0], 26 if slants else 14)
    across |= {"side": "top", "range": [-0.5, len(columns) - 0.5]}
    # Plotly cuts slanted labels off rather than shrink a low plot further.
    cells_height = max(row_height * len(rows), 90 * slants)
    layout = {
        "height": HEADER_HEIGHT + 90 * slants + 24 * bool(titles[0]) + cells_height,
        "xaxis": across | (SLANTED if slants else {}),
        "yaxis": _axis(down, titles[1], 40) | {"range": [len(rows) - 0.5, -0.5]},
    }
    return {"data": [cells], "layout": layout}


def with_marked_cell(drawn: Figure, row: str, column: str) -> Figure:
    """Frame one cell of a heatmap, if it has that cell."""
    for y, cells in enumerate(drawn["data"][0]["customdata"]):
        if [row, column] in cells:
            x = cells.index([row, column])
            edges = {"x0": x - 0.5, "x1": x + 0.5, "y0": y - 0.5, "y1": y + 0.5}
            frame = {"type": "rect", "line": {"color": STAR, "width": 3}, **edges}
            drawn["layout"].setdefault("shapes", []).append(frame)
    return drawn


def least_width(table: pd.DataFrame, labels: int = LABEL_WIDTH, cell: int = CELL_WIDTH) -> int:
    """Compute the width in pixels below which a heatmap's numbers would touch."""
    return labels + cell * table.shape[1]


def correlation_heatmap(
    matrix: pd.DataFrame, means: pd.Series, names: Mapping[str, str], tree: Dendrogram | None = None
) -> Figure:
    order = tree.order if tree else list(matrix.index)
    table = pd.concat([matrix.loc[order, order], means[order].rename("Mean")], axis=1)
    rows = 42 if len(order) <= 12 else 28
    drawn = heatmap(table, DIVERGING, (-1, 1), names=names, row_height=rows)
    drawn["layout"]["shapes"] = [rule("x", len(order) - 0.5, width=2)]
    if tree:
        forks = {
            "x": [height for _, heights in tree.branches for height in (*heights, None)],
            "y": [place for places, _ in tree.branches for place in (*places, None)],
            "xaxis": "x2",
            "mode": "lines",
            "line": {"color": RULE, "width": 1.5},
            "hoverinfo": "skip",
            "showlegend": False,
        }
        drawn["data"].append(forks)
        drawn["layout"]["xaxis"]["domain"] = [0, 0.88]
        drawn["layout"]["xaxis2"] = {"domain": [0.885, 1], "visible": False, "fixedrange": True}
    return drawn


def _axis(labels: list[str], title: str, most: int) -> dict[str, Any]:
    # Cells stand at whole numbers, so that labels which look like numbers or dates stay labels.
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": short_apart(labels, most),
        "title": {"text": title},
        "ticks": "",
        "ticklabelstandoff": 4,
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }
