"""The controls of the metric designer: one slider per metric, and the saved blends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from components.controls import Control, read_text
from components.widgets import attributes, metric_label
from metricspace.analyses.blends import Weights
from metricspace.metrics.registry import Metric

STARTING_FROM_SAR = (("ACC", 0.5), ("AUC", 0.5), ("RMS", 0.5))
MOST_PARTS = 60


@dataclass(frozen=True)
class BlendWeights(Control):
    """All the sliders as one value of the address, such as ACC:0.5,AUC:1."""

    @property
    def id(self) -> dict[str, str]:
        return {"key": self.key, "prop": self.prop, "default": as_text(STARTING_FROM_SAR)}

    def read(self, value: Any) -> Weights:
        try:
            pairs = (item.split(":") for item in read_text(value).split(",")[:MOST_PARTS])
            weights = {metric: float(weight) for metric, weight in pairs}
        except ValueError:
            return STARTING_FROM_SAR
        return tuple((m, min(w, 1.0)) for m, w in weights.items() if isfinite(w) and w > 0)

    def field(self, query: Mapping[str, str]) -> Component:
        return dcc.Input(id=self.id, type="hidden", value=as_text(self.of(query)))


def as_text(weights: Weights) -> str:
    return ",".join(f"{metric}:{weight:g}" for metric, weight in weights)


def sliders(metrics: Sequence[Metric], weights: Weights) -> list[Component]:
    return [
        html.Div(
            [
                metric_label(metric),
                dmc.Slider(
                    id={"weight": metric.id},
                    value=dict(weights).get(metric.id, 0),
                    min=0,
                    max=1,
                    step=0.05,
                    size="sm",
                    updatemode="drag",
                    thumbLabel=f"Weight of {metric.name}",
                ),
            ],
            className="weight",
        )
        for metric in metrics
    ]


def saved_list(blends: Sequence[Metric], may_delete: bool) -> list[Component]:
    def delete(metric: Metric) -> Component:
        label = attributes(aria_label=f"Delete {metric.name}")
        return html.Button("Delete", id={"delete-blend": metric.id}, className="quiet", **label)

    return [
        html.P([html.B(blend.name), f" {blend.summary} ", delete(blend) if may_delete else None])
        for blend in blends
    ]
