"""A few models against their own best calibration and threshold, over the study's learners."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metricspace.metrics.ranking import Floats
from metricspace.plots.base import NARROW, Figure, cut_apart, plain
from metricspace.plots.labels import Frame, label_annotations
from metricspace.plots.palette import STAR, learner_styles, translucent
from metricspace.wording import number

MARGIN = 0.04
MOST_NAMED = 3  # good models lie close together, so more are numbered


def attainment_figure(models: pd.DataFrame, regions: Mapping[str, Floats], width: int) -> Figure:
    """Draw models that have name, auc, x, y, to_x, to_y and `starred`. Customdata is the id."""
    traces: list[dict[str, Any]] = [
        {
            "x": regions[learner][:, 0].tolist(),
            "y": regions[learner][:, 1].tolist(),
            "name": style.name,
            "mode": "lines",
            "line": {"color": translucent(style.colour, 0.7), "width": 1},
            "fill": "toself",
            "fillcolor": translucent(style.colour, 0.07),
            "hoverinfo": "skip",
        }
        for learner, style in learner_styles(regions).items()
    ]
    stars = models["starred"].tolist()
    traces.append(
        {
            "x": models["x"].tolist(),
            "y": models["y"].tolist(),
            "mode": "markers",
            "showlegend": False,
            "cliponaxis": False,
            "marker": {
                "symbol": ["star" if is_starred else "circle" for is_starred in stars],
                "size": [18 if is_starred else 9 for is_starred in stars],
                "color": STAR,
            },
            "customdata": models.index.tolist(),
            "text": [f"{plain(m.name)}<br>ROC AUC {number(m.auc)}" for m in models.itertuples()],
            "hovertemplate": "%{text}<br>Calibration %{x:.0%}, threshold %{y:.0%}<extra></extra>",
        }
    )
    is_wide = width > NARROW
    height = 400 if is_wide else 300
    frame = Frame(np.full(2, -MARGIN), np.full(2, 1 + MARGIN), width - 70, height)
    is_crowded = len(models) > MOST_NAMED
    texts = cut_apart(models["name"], (28 if is_wide else 18) * (2 if is_crowded else 1))
    if is_wide:
        texts = [
            f"{name} · ROC AUC {number(auc, 2)}"
            for name, auc in zip(texts, models["auc"], strict=True)
        ]
    key = [_key(texts)] if is_crowded else []
    texts = [str(place + 1) for place in range(len(texts))] if is_crowded else texts
    points = models[["x", "y"]].to_numpy()
    labels = label_annotations(points, texts, frame, clearance=10, font_size=11) if texts else []
    arrow = {"text": "", "axref": "x", "ayref": "y", "arrowhead": 2, "arrowcolor": STAR}
    arrows = [
        arrow | {"ax": m.x, "ay": m.y, "x": m.to_x, "y": m.to_y, "arrowwidth": 1.5}
        for m in models.dropna(subset="to_x").itertuples()
    ]
    axis = {"range": frame.x_range, "tickformat": ".0%", "zeroline": False}
    legend_rows = -(-len(regions) // max(frame.width // 190, 1))
    layout = {
        "height": height + 70 + 19 * legend_rows,
        "xaxis": axis | {"title": {"text": "Brier skill, % of best recalibration"}},
        "yaxis": axis | {"title": {"text": "Youden's J, % of best threshold"}},
        "annotations": [*arrows, *labels, *key],
        "shapes": [],
    }
    return {"data": traces, "layout": layout}


def _key(texts: Sequence[str]) -> dict[str, Any]:
    """List the numbered models at the bottom right, where hardly any model lies."""
    lines = (f"<b>{place + 1}</b> {plain(text)}" for place, text in enumerate(texts))
    corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 0.04, "xanchor": "right"}
    style = {"yanchor": "bottom", "align": "left", "showarrow": False, "font": {"size": 11}}
    return {"text": "<br>".join(lines)} | corner | style
