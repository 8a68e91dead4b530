"""A slider over the thresholds that some scores allow, and the confusion matrices it moves."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.controls import Control
from metricspace.analyses.decisions import Span

PROBABILITIES = Span(low=0, high=1, digits=3, usual=0.5)


@dataclass(frozen=True)
class ThresholdSlider(Control):
    """Its value is None until one is chosen, since the usual threshold depends on the models."""

    def read(self, value: Any) -> float | None:
        try:
            return float(value) if isfinite(float(value)) else None
        except (TypeError, ValueError, OverflowError):
            return None

    def field(self, query: Mapping[str, str], span: Span = PROBABILITIES) -> Component:
        given = self.fitted(span, self.of(query))
        slider = dmc.Slider(id=self.id, thumbLabel=self.label, size="sm", **given)
        label = html.Span(self.label, className="label")
        return html.Div([label, slider], className="labelled slider threshold")

    def fitted(self, span: Span, value: float | None) -> dict[str, Any]:
        """The slider's properties for this span. A value outside it gives way to the usual one."""
        usable = value is not None and span.low <= value <= span.high
        ends = {"min": span.low, "max": span.high, "step": 10**-span.digits}
        return {**ends, "precision": span.digits, "value": value if usable else span.usual}


def confusion_matrices(counts: pd.DataFrame) -> Component:
    """From a table of letter, name, tp, fp, fn, tn and cost: a row a model."""
    return html.Div([_matrix(model) for model in counts.itertuples()], className="matrices")


def _matrix(model: Any) -> Component:
    def row(truth: str, *cells: tuple[int, str]) -> Component:
        counts = (html.Td(f"{count:,}", className=kind) for count, kind in cells)
        return html.Tr([html.Th(truth, scope="row"), *counts])

    title = html.Caption([html.B(model.letter), f" · {model.name}"], title=model.name)
    header = html.Tr([html.Td(), *(html.Th(f"Called {sign}", scope="col") for sign in "+−")])
    body = [
        row("Truly +", (model.tp, "right"), (model.fn, "wrong")),
        row("Truly −", (model.fp, "wrong"), (model.tn, "right")),
    ]
    cost = html.Tr([html.Th("Cost a row", scope="row"), html.Td(f"{model.cost:.4g}", colSpan=2)])
    return html.Table([title, html.Thead(header), html.Tbody([*body, cost])])
