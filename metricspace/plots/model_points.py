"""Figures with one point per model."""

import base64
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.plots.base import NARROW, RULE, Figure, cut_apart, plain, short
from metricspace.plots.labels import PADDING, Frame, label_annotations
from metricspace.plots.palette import ACCENT, SHADES, STAR, learner_styles
from metricspace.space.model_map import Axes, thin

MOST_POINTS = 25_000
MOST_NAMED_STARS = 6
MOST_LEGEND_ENTRIES = 16
# Below this SVG is quick enough, and exports as vectors.
WEBGL_FROM = 3_000
STRAYS_FROM = 1_000
CROWDED = 500
HALO = {"shadow": "auto"}  # in the colour that contrasts with the theme's ink
HEAD = 8  # an arrow's, in pixels


def thinned(
    models: pd.DataFrame, keep: pd.Index | None = None, most: int = MOST_POINTS
) -> tuple[pd.DataFrame, str]:
    """Thin the models to a number that can be drawn, and say so if any were left out."""
    placed = models.dropna(subset=["x", "y"])
    kept = thin(placed[["x", "y"]], most)
    if "starred" in placed:
        kept |= placed["starred"].to_numpy()
    if keep is not None:
        kept |= placed.index.isin(keep)
    if kept.all():
        return placed, ""
    return placed[kept], f"Thinned where crowded: {kept.sum():,} of {len(placed):,} are drawn."


def pair_scatter(models: pd.DataFrame, x_title: str, y_title: str) -> Figure:
    """Draw two metrics against each other, from a table of name, learner, x and y by model id."""
    hover = "%{text}<br>%{x:.4f}, %{y:.4f}<extra></extra>"
    layout = {
        "height": 480,
        "xaxis": {"title": {"text": plain(x_title)}} | _without_strays(models["x"]),
        "yaxis": {"title": {"text": plain(y_title)}} | _without_strays(models["y"]),
        "legend": {"itemsizing": "constant"},
        "showlegend": 1 < models["learner"].nunique() <= MOST_LEGEND_ENTRIES,
    }
    return {"data": _by_learner(models, hover), "layout": layout}


def model_map_figure(
    models: pd.DataFrame,
    axes: Axes,
    metrics: Mapping[str, Metric],
    width: int,
    *,
    shade: pd.Series | None = None,
    ringed: pd.Index | None = None,
    moves: Iterable[tuple[str, str]] = (),
    arrows: bool = True,
) -> Figure:
    """Draw the models of a `ModelMap`, coloured by learner or else by `shade`.

    `ringed` marks a Pareto front, and `moves` draws an arrow between each pair of models.
    A point's customdata is its model's id.
    """
    hover = "%{text}<extra></extra>"
    crowd, stars = models[~models["starred"]], models[models["starred"]]
    traces = _by_learner(crowd, hover) if shade is None else [_by_shade(crowd, shade, width)]
    if width <= NARROW and len(crowd) > CROWDED:
        for trace in traces:
            trace["marker"]["size"] *= 0.6
    if ringed is not None:
        ring = {"symbol": "circle-open", "size": 13, "color": STAR, "line": {"width": 1.5}}
        traces.append(
            _points(models[models.index.isin(ringed)], hover, ring, "Pareto front", models)
        )
    if len(stars):
        star = {"symbol": "star", "size": 21 if len(stars) < 50 else 10, "color": STAR}
        traces.append(
            _points(stars, hover, star | {"line": {"color": "#fff", "width": 1}}, "Starred", models)
            | {"meta": "★"}
        )

    places = models[["x", "y"]].to_numpy()
    # On a phone, labels and margins would leave the points no room.
    is_wide = width > NARROW
    tips = _arrow_tips(axes, places) if arrows and is_wide else axes.loadings.iloc[:0]
    left, right = 56 if is_wide else 50, 96 if shade is not None and is_wide else 8
    size = width - left - right, 500 if is_wide else 300
    frame = Frame.around(np.vstack([places, tips]), *size, padding=PADDING if is_wide else 8)
    named = stars.tail(MOST_NAMED_STARS if is_wide else 1)
    labels = label_annotations(
        np.vstack([named[["x", "y"]].to_numpy(), tips.to_numpy()]),
        cut_apart([*named["name"], *tips.index], 25),
        frame,
        hover=[*named["name"], *(metrics[metric].name for metric in tips.index)],
        clearance=[10] * len(named) + [3] * len(tips),
        crowd=crowd[["x", "y"]].to_numpy(),
    )
    pointers = [
        _move(*models.loc[[start, end], ["x", "y"]].to_numpy().tolist())
        for start, end in moves
        if start in models.index and end in models.index
    ]

    first, second = axes.explained
    entries = [trace["name"] for trace in traces if trace["showlegend"]]
    entries = entries if 1 < len(entries) <= MOST_LEGEND_ENTRIES else []
    entry_width = 7 * max(map(len, entries), default=0) + 6
    legend_rows = -(-len(entries) // max(frame.width // (entry_width + 46), 1))
    legend_rows += shade is not None and not is_wide  # the colour bar's
    # Margins that Plotly had to find for itself would make it draw every point twice.
    margin = {"l": left, "r": right, "t": 20 + 19 * legend_rows, "b": 46, "autoexpand": False}
    x_axis = {"title": {"text": f"First axis, {first:.0%} of the variance"}, "range": frame.x_range}
    y_axis = {"title": {"text": f"Second axis, {second:.0%}"}, "range": frame.y_range}
    layout = {
        "height": frame.height + margin["t"] + margin["b"],
        "margin": margin,
        "xaxis": x_axis | {"automargin": False},
        "yaxis": y_axis | {"automargin": False, "scaleanchor": "x"},
        "shapes": [_compass(tips.to_numpy(), frame)] if len(tips) else [],
        "annotations": [*pointers, *(label | {"font": label["font"] | HALO} for label in labels)],
        "legend": {"itemsizing": "constant", "entrywidth": entry_width},
        "showlegend": bool(entries),
    }
    return {"data": traces, "layout": layout}


def with_lasso(
    drawn: Figure, outline: Sequence[tuple[float, float]], hidden: Collection[str]
) -> Figure:
    """Draw an outline on a map of models, and hide the traces whose `meta` is among `hidden`."""
    path = "M" + "L".join(f"{x},{y}" for x, y in outline) + "Z"
    line = {"color": ACCENT, "width": 2, "dash": "dash"}
    drawn["layout"]["shapes"].append({"type": "path", "path": path, "line": line})
    for trace in drawn["data"]:
        trace["visible"] = "legendonly" if trace.get("meta") in hidden else True
    return drawn


def _without_strays(values: pd.Series) -> dict[str, Any]:
    """Limit an axis's range, so that a few outliers do not squeeze the others into a corner."""
    if len(values) < STRAYS_FROM:
        return {}
    low, high = values.quantile([0.005, 0.995])
    span = high - low
    low, high = max(values.min(), low - span / 2), min(values.max(), high + span / 2)
    return {"range": [low - span / 20, high + span / 20]} if span else {}


def _by_learner(models: pd.DataFrame, hover: str) -> list[dict[str, Any]]:
    styles = learner_styles(models["learner"].unique())
    if len(styles) > 4 * MOST_LEGEND_ENTRIES:  # one trace each would be slow and unreadable
        return [_points(models, hover, _dot(models) | {"color": RULE}, "Models", models)]
    own = models.groupby("learner", sort=False).indices
    return [
        _points(
            models.iloc[own[learner]],
            hover,
            _dot(models) | {"color": style.colour, "symbol": style.symbol},
            short(learner, 20),
            models,
        )
        | {"meta": learner}
        for learner, style in styles.items()
    ]


def _by_shade(models: pd.DataFrame, shade: pd.Series, width: int) -> dict[str, Any]:
    values = shade.reindex(models.index)
    low, high = np.nan_to_num(values.quantile([0.02, 0.98]).to_numpy())
    bar = {
        "title": {"text": plain(shade.name), "side": "right"},
        "thickness": 10,
        "outlinewidth": 0,
    }
    if width <= NARROW:
        bar |= {"orientation": "h", "y": 1, "yanchor": "bottom", "title": {"text": ""}}
    marker = {"color": _packed(values), "colorscale": SHADES, "cmin": low, "cmax": high}
    hover = f"%{{text}}<br>{plain(shade.name)}: %{{marker.color:.4f}}<extra></extra>"
    trace = _points(models, hover, _dot(models) | marker | {"colorbar": bar}, "", models)
    return trace | {"showlegend": False}


def _points(
    models: pd.DataFrame, hover: str, marker: dict[str, Any], name: str, among: pd.DataFrame
) -> dict[str, Any]:
    text = [plain(name) for name in models["name"].tolist()]
    if "problem_name" in among and among["problem_name"].nunique() > 1:
        places = {name: f"<br>{plain(name)}" for name in models["problem_name"].unique()}
        text = [a + places[b] for a, b in zip(text, models["problem_name"].tolist(), strict=True)]
    return {
        "type": "scattergl" if len(among) >= WEBGL_FROM else "scatter",
        "mode": "markers",
        "name": name,
        "showlegend": True,
        "x": _packed(models["x"]),
        "y": _packed(models["y"]),
        "text": text,
        "customdata": models.index.tolist(),
        "hovertemplate": hover,
        "marker": marker,
    }


def _dot(models: pd.DataFrame) -> dict[str, Any]:
    crowded = len(models) > CROWDED
    return {"size": 5 if crowded else 9, "opacity": 0.7 if crowded else 0.85, "line": {"width": 0}}


def _packed(values: pd.Series) -> dict[str, str]:
    """Encode an array in Plotly's binary form, which is a quarter of the size of JSON."""
    return {"dtype": "f4", "bdata": base64.b64encode(values.to_numpy("<f4").tobytes()).decode()}


def _arrow_tips(axes: Axes, places: np.ndarray) -> pd.DataFrame:
    """Compute the metrics' directions, at one length that takes their labels out of the crowd."""
    lengths = np.linalg.norm(axes.loadings, axis=1)
    directions = axes.loadings[lengths > 1e-9] / lengths[lengths > 1e-9, None]
    return directions * 0.38 * np.ptp(places, axis=0).max()


def _compass(tips: np.ndarray, frame: Frame) -> dict[str, Any]:
    """Draw arrows from the origin to the tips as one shape, since Plotly's own are slow."""
    pixel = (frame.high[0] - frame.low[0]) / frame.width
    strokes = []
    for tip in tips @ [1, 1j]:
        barbs = tip - HEAD * pixel * np.exp(1j * (np.angle(tip) + np.array([-0.35, 0.35])))
        end, left, right = (f"{point.real:.6g},{point.imag:.6g}" for point in (tip, *barbs))
        strokes.append(f"M0,0L{end}M{left}L{end}L{right}")
    line = {"color": "rgba(110,118,132,0.9)", "width": 1.2}
    return {"type": "path", "path": "".join(strokes), "line": line}


def _move(start: list[float], end: list[float]) -> dict[str, Any]:
    ends = {"ax": start[0], "ay": start[1], "x": end[0], "y": end[1]}
    look = {"arrowhead": 2, "arrowwidth": 2, "arrowcolor": STAR, "standoff": 7}
    return {"text": "", "axref": "x", "ayref": "y", **ends, **look}
