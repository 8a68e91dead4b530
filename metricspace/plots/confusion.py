"""A confusion matrix, its commonest mistakes, and each class's scores."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from metricspace.plots.base import Figure, plain, rule, short, short_apart
from metricspace.plots.heatmaps import heatmap
from metricspace.plots.palette import ACCENT, LOSSES, SEQUENTIAL

MISTAKE = LOSSES[-1][1]
LONGEST_LABEL = 24
LETTER_WIDTH, CELL_WIDTH = 7, 24  # pixels
RATES = {"recall": "Recall", "precision": "Precision", "f1": "F1"}


def confusion_figure(matrix: pd.DataFrame, paths: Sequence[tuple[str, ...]] = ()) -> Figure:
    """Write the counts, and colour each by its share of the true class. Rules part the branches."""
    counts, classes = matrix.to_numpy(np.float64), len(matrix)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    # Right calls run from 0 up and mistakes from 0 down. The root lets small mistakes show.
    colours = pd.DataFrame(np.where(np.eye(classes), shares, -np.sqrt(shares)))
    scale = [[(1 - at) / 2, colour] for at, colour in LOSSES[:0:-1]]
    scale += [[(1 + at) / 2, colour] for at, colour in SEQUENTIAL]
    height = int(np.clip(560 // classes, 21, 64))
    drawn = heatmap(colours, scale, (-1, 1), titles=("Called", "True class"), row_height=height)
    names = [short(name, 60) for name in matrix.index]
    drawn["data"][0] |= {
        "text": [[_count(each) for each in row] for row in counts],
        "textfont": {"size": 11 if classes <= 16 else 10, "color": "#0d1218"},
        "hovertext": [
            [
                f"<b>{true}</b> called <b>{called}</b><br>{_count(count) or 0} rows, {share:.1%}"
                for called, count, share in zip(names, *row, strict=True)
            ]
            for true, *row in zip(names, counts, shares, strict=True)
        ],
        "hovertemplate": "%{hovertext}<extra></extra>",
        "xgap": 1,
        "ygap": 1,
    }
    layout, longest = drawn["layout"], min(max(map(len, map(str, matrix.index))), LONGEST_LABEL)
    for axis in ("xaxis", "yaxis"):
        layout[axis]["ticktext"] = short_apart(matrix.index, LONGEST_LABEL)
    is_upright = longest > 2 and longest * classes > 50
    layout["xaxis"]["tickangle"] = -90 * is_upright
    layout["height"] += LETTER_WIDTH * longest * is_upright
    layout["shapes"] = [
        rule(axis, place + 0.5, width=3 if first[:1] != second[:1] else 1.5)
        for place, (first, second) in enumerate(pairwise(paths))
        for axis in "xy"
        if first != second
    ]
    return drawn


def least_width(names: pd.Index, columns: int) -> int:
    """Give the pixels that these labels need beside so many cells."""
    longest = min(max(len(str(name)) for name in names), LONGEST_LABEL)
    return 60 + LETTER_WIDTH * longest + CELL_WIDTH * columns


def worst_figure(mistakes: pd.DataFrame) -> Figure:
    """A bar a mistake, from a table with true, called, rows and share."""
    pairs = zip(mistakes["true"], mistakes["called"], strict=True)
    labels = [f"{short(true, 20)} → {short(called, 20)}" for true, called in pairs]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": mistakes["rows"].tolist(),
        "y": list(range(len(labels))),
        "text": [f"{share:.0%}" for share in mistakes["share"]],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": labels,
        "hovertemplate": "%{hovertext}<br>%{x:,.0f} rows, %{text} of the class<extra></extra>",
        "marker": {"color": MISTAKE},
    }
    across = {"title": {"text": "Rows, and their share of the true class"}, "fixedrange": True}
    layout = {"height": 80 + 22 * len(labels), "xaxis": across, "yaxis": _down(labels)}
    return {"data": [bars], "layout": layout | {"margin": {"r": 40}}}


def classes_figure(classes: pd.DataFrame) -> Figure:
    """A row a class and a panel a rate. A recall's mark is filled where it is really low."""
    labels = short_apart(classes.index, LONGEST_LABEL)
    layout: dict[str, Any] = {"height": 80 + 21 * len(labels), "yaxis": _down(labels)}
    traces = []
    for place, (rate, title) in enumerate(RATES.items()):
        value, low, high = (classes[rate + end] for end in ("", "_low", "_high"))
        suffix, is_weak = str(place + 1) * bool(place), classes["weak"] & (rate == "recall")
        layout[f"xaxis{suffix}"] = {
            "domain": [place * 0.35, place * 0.35 + 0.3],
            "title": {"text": title},
            "range": [max(np.nan_to_num(low.min()) - 0.05, -0.03), 1.06],
            "side": "top",
            "anchor": "y",
            "nticks": 3,
            "tickangle": 0,
            "zeroline": False,
            "fixedrange": True,
        }
        whiskers = {"array": (high - value).tolist(), "arrayminus": (value - low).tolist()}
        described = zip(classes.index, classes["rows"], value, low, high, strict=True)
        traces.append(
            {
                "mode": "markers",
                "xaxis": f"x{suffix}",
                "x": value.tolist(),
                "y": list(range(len(labels))),
                "marker": {
                    "symbol": np.where(is_weak, "circle", "circle-open").tolist(),
                    "color": np.where(is_weak, MISTAKE, ACCENT).tolist(),
                    "size": 8,
                },
                "error_x": whiskers | {"color": ACCENT, "thickness": 1.2, "width": 0},
                "text": [
                    f"<b>{plain(name)}</b>, {rows:,} rows<br>{title} {x:.3f} ({a:.3f} to {b:.3f})"
                    for name, rows, x, a, b in described
                ],
                "hovertemplate": "%{text}<extra></extra>",
                "showlegend": False,
            }
        )
    return {"data": traces, "layout": layout}


def _down(labels: list[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
    return ticks | {"range": [len(labels) - 0.5, -0.5], "zeroline": False, "fixedrange": True}


def _count(rows: float) -> str:
    if rows < 0.05:
        return ""
    return (
        f"{rows:.1f}" if rows < 0.95 else f"{rows:.0f}" if rows < 9999.5 else f"{rows / 1e3:.0f}k"
    )
