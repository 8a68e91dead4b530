"""A rule's measures over time, in a small plot each, against their expected ranges."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from metricspace.metrics.registry import Metric
from metricspace.plots.base import RULE, Figure, plain, short_apart
from metricspace.plots.palette import ACCENT, GREY, STAR, translucent
from metricspace.stats.draws import Interval

LEAST_WIDTH, ROW_HEIGHT = 270, 190  # pixels, of one plot with its title and ticks
TITLE_HEIGHT, TICKS_HEIGHT, LEGEND_HEIGHT = 24, 40, 44
GAP = 60  # pixels between two plots, for the ticks of the second
MOST_TICKS = 4
_MARKERS = {
    "": ("Value, with its 95% interval", ACCENT, "circle"),
    "worse": ("Significantly worse", STAR, "x"),
    "better": ("Significantly better", "#009e73", "diamond"),
}
_BAND = translucent(GREY, 0.25)
_BOUND = {"color": STAR, "width": 1.2, "dash": "dash"}


def validation_figure(
    table: pd.DataFrame,
    measures: Mapping[str, Metric],
    expected: Mapping[str, Interval],
    bounds: Mapping[str, float],
    width: int,
) -> Figure:
    """Draw a table of period, rows, measure, value, low, high and verdict."""
    count = len(table) // len(measures)
    across = min(max(width // (LEAST_WIDTH if count > 1 else 170), 1), len(measures))
    height = ROW_HEIGHT * -(-len(measures) // across)
    step = -(-count // MOST_TICKS)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"height": height + LEGEND_HEIGHT, "annotations": []}
    for place, (key, metric) in enumerate(measures.items()):
        own = table[table["measure"] == key].reset_index(drop=True)
        (row, column), suffix = divmod(place, across), str(place + 1) if place else ""
        x, y, span = f"x{suffix}", f"y{suffix}", [-0.5, count - 0.5]
        drawn = [*_references(span, metric, expected.get(key), bounds.get(key)), *_points(own)]
        traces += [each | {"xaxis": x, "yaxis": y} for each in drawn]
        layout[f"xaxis{suffix}"] = {
            "domain": [column / across, (column + 1) / across - GAP / width * (across > 1)],
            "anchor": y,
            "range": span,
            "tickvals": list(range(count))[::step] if count > 1 else [],
            "ticktext": short_apart(own["period"], 14)[::step],
            "tickfont": {"size": 10},
            "showgrid": False,
            "zeroline": False,
        }
        top, bottom = row * ROW_HEIGHT + TITLE_HEIGHT, (row + 1) * ROW_HEIGHT - TICKS_HEIGHT
        domain = [1 - bottom / height, 1 - top / height]
        layout[f"yaxis{suffix}"] = {"domain": domain, "anchor": x, "nticks": 5, "zeroline": False}
        title = {"text": f"<b>{plain(metric.name)}</b>", "showarrow": False, "x": 0, "y": 1}
        place_of = {"xref": f"{x} domain", "yref": f"{y} domain"}
        layout["annotations"].append(title | place_of | {"xanchor": "left", "yanchor": "bottom"})
    first = {each["name"]: place for place, each in reversed(list(enumerate(traces)))}
    for place, each in enumerate(traces):
        each |= {"legendgroup": each["name"], "showlegend": first[each["name"]] == place}
    return {"data": traces, "layout": layout}


def _references(
    span: list[float], metric: Metric, expected: Interval | None, bound: float | None
) -> list[dict[str, Any]]:
    line: dict[str, Any] = {"mode": "lines", "hoverinfo": "skip", "x": span}
    traces: list[dict[str, Any]] = []
    if expected:
        corners = {"x": span + span[::-1], "y": [expected.low] * 2 + [expected.high] * 2}
        look = {"fill": "toself", "fillcolor": _BAND, "line": {"width": 0}}
        traces.append(line | corners | look | {"name": "Expected (95% interval)"})
    if bound is not None:
        traces.append(line | {"y": [bound] * 2, "line": _BOUND, "name": "Bound"})
    if metric.ideal is not None:
        dotted = {"color": RULE, "width": 1.2, "dash": "dot"}
        traces.append(line | {"y": [metric.ideal] * 2, "line": dotted, "name": "Ideal"})
    return traces


def _points(table: pd.DataFrame) -> list[dict[str, Any]]:
    traces = []
    for verdict, own in table.groupby("verdict"):
        name, colour, symbol = _MARKERS[str(verdict)]
        whiskers = {"array": own["high"] - own["value"], "arrayminus": own["value"] - own["low"]}
        traces.append(
            {
                "x": own.index.tolist(),
                "y": own["value"].tolist(),
                "mode": "markers",
                "name": name,
                "marker": {"color": colour, "symbol": symbol, "size": 7},
                "error_y": {key: each.tolist() for key, each in whiskers.items()}
                | {"color": colour, "thickness": 1.2, "width": 0},
                "text": [f"{plain(x.period)}, {x.rows:,} rows" for x in own.itertuples()],
                "hovertemplate": "%{text}: %{y:.3f}<extra></extra>",
            }
        )
    return traces
