"""A confusion matrix, its most common errors, each class's scores, and the losses of rows."""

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


def confusion_figure(
    matrix: pd.DataFrame, paths: Sequence[tuple[str, ...]] = (), at_threshold: str = ""
) -> Figure:
    """Draw the counts, coloured by their share of the true class, with lines between branches."""
    counts, classes = matrix.to_numpy(np.float64), len(matrix)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    # Correct cells run from 0 up and errors from 0 down. The root lets rare errors show.
    colours = pd.DataFrame(np.where(np.eye(classes), shares, -np.sqrt(shares)))
    scale = [[(1 - at) / 2, colour] for at, colour in LOSSES[:0:-1]]
    scale += [[(1 + at) / 2, colour] for at, colour in SEQUENTIAL]
    height = int(np.clip(560 // classes, 21, 64))
    titles = f"Predicted class{at_threshold}", "True class"
    drawn = heatmap(colours, scale, (-1, 1), titles=titles, row_height=height)
    names = [short(name, 60) for name in matrix.index]
    drawn["data"][0] |= {
        "text": [[_count(each) for each in row] for row in counts],
        "textfont": {"size": 11 if classes <= 16 else 10, "color": "#0d1218"},
        "hovertext": [
            [
                f"<b>{true}</b> predicted as <b>{called}</b><br>"
                f"{_count(count) or 0} rows, {share:.1%}"
                for called, count, share in zip(names, *row, strict=True)
            ]
            for true, *row in zip(names, counts, shares, strict=True)
        ],
        "hovertemplate": "%{hovertext}<extra></extra>",
        "meta": {"classes": list(matrix.index)},  # for a click, in the order drawn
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
    """Draw one bar per kind of error, from a table with true, called, rows and share."""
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
        "customdata": mistakes[["true", "called"]].to_numpy().tolist(),
        "hovertemplate": "%{hovertext}<br>%{x:,.0f} rows, %{text} of the class<extra></extra>",
        "marker": {"color": MISTAKE},
    }
    across = {"title": {"text": "Rows, and their share of the true class"}, "fixedrange": True}
    layout = {"height": 80 + 22 * len(labels), "xaxis": across, "yaxis": _down(labels)}
    return {"data": [bars], "layout": layout | {"margin": {"r": 40}}}


def classes_figure(classes: pd.DataFrame, at_threshold: str = "") -> Figure:
    """Draw each class's rates. A recall's marker is filled where it is significantly low."""
    labels = short_apart(classes.index, LONGEST_LABEL)
    layout: dict[str, Any] = {"height": 80 + 21 * len(labels), "yaxis": _down(labels)}
    layout |= footnote(at_threshold and f"Scored{at_threshold}", layout["height"])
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


def loss_figure(rows: pd.DataFrame) -> Figure:
    """Draw the loss of each listed row, in the order of the list."""
    text = [
        f"<b>{short(key, 60)}</b><br>Label {short(label)}, predicted {short(predicted)}"
        for key, label, predicted in zip(rows["id"], rows["label"], rows["predicted"], strict=True)
    ]
    points = {"mode": "markers", "x": list(range(1, len(rows) + 1)), "y": rows["loss"].tolist()}
    hover = {"text": text, "hovertemplate": "%{text}<br>Loss %{y:.3g}<extra></extra>"}
    axes = {"xaxis": {"title": {"text": "Place in the list"}}, "yaxis": {"title": {"text": "Loss"}}}
    return {
        "data": [points | hover | {"marker": {"color": MISTAKE}}],
        "layout": axes | {"height": 320},
    }


def footnote(text: str, height: int) -> dict[str, Any]:
    """Give the layout that puts a line of text under a figure, so that a saved image keeps it."""
    if not text:
        return {}
    note = {"text": text, "xref": "paper", "yref": "paper", "x": 1, "y": 0, "showarrow": False}
    note |= {"xanchor": "right", "yanchor": "top", "font": {"size": 11}}
    return {"annotations": [note], "margin": {"b": 22}, "height": height + 22}


def _down(labels: list[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels}
    return ticks | {"range": [len(labels) - 0.5, -0.5], "zeroline": False, "fixedrange": True}


def _count(rows: float) -> str:
    if rows < 0.05:
        return ""
    return (
        f"{rows:.1f}" if rows < 0.95 else f"{rows:.0f}" if rows < 9999.5 else f"{rows / 1e3:.0f}k"
    )
