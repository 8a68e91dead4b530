"""A few models by how much of their ranking they attain, in front of the study's learners."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from metricspace.metrics.ranking import Floats
from metricspace.plots.base import NARROW, Figure, plain
from metricspace.plots.labels import Frame, label_annotations
from metricspace.plots.palette import STAR, learner_styles, translucent
from metricspace.wording import number

MARGIN = 0.04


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
                "symbol": ["star" if each else "circle" for each in stars],
                "size": [18 if each else 9 for each in stars],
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
    texts = [
        f"{m.name[: 22 if is_wide else 10]} · AUC {number(m.auc, 2)}" for m in models.itertuples()
    ]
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
        "xaxis": axis | {"title": {"text": "Attained in calibration"}},
        "yaxis": axis | {"title": {"text": "Attained at the threshold"}},
        "annotations": [*arrows, *labels],
        "shapes": [],
    }
    return {"data": traces, "layout": layout}
