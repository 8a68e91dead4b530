"""What every figure shares: its frame, its two themes, and text that stays text."""

import base64
import html
import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly

from metricspace.metrics.registry import Metric

FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"
GRID = "rgba(128,136,150,0.18)"
RULE = "rgba(128,136,150,0.6)"
CLEAR = "rgba(0,0,0,0)"
NARROW = 520  # pixels
HEADING_HEIGHT = 82  # with one line of subtitle
LINE_HEIGHT, LETTER_WIDTH = 15, 6.4  # of a subtitle

# A figure of many points or cells is a plain dict: checking them takes longer than drawing them.
Figure = dict[str, Any]
PlotlyFigure: TypeAlias = go.Figure
Drawn: TypeAlias = PlotlyFigure | Figure

CONFIG: Any = {
    "displaylogo": False,
    "showSendToCloud": False,
    "displayModeBar": False,
    "responsive": True,
}
BLANK = {
    "layout": {
        "xaxis": {"visible": False},
        "yaxis": {"visible": False},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
    }
}


def figure(*traces: Any, height: int = 380, **layout: Any) -> go.Figure:
    """Make a figure without a template. The panel adds the template of the reader's theme."""
    return go.Figure(list(traces), {"template": {}, "height": height, **layout})


def rule(axis: str, at: float, **line: Any) -> dict[str, Any]:
    """Make a line across the plot, at this value of `axis` ("x" or "y")."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1}
    look = {"type": "line", "line": {"color": RULE, **line}}
    return look | ends | {f"{other}ref": f"{other} domain"}


def plain(text: object) -> str:
    """Escape a user's text, since Plotly interprets some HTML, and %{…} in templates."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def short(text: object, most: int = 36) -> str:
    """Escape a text, and cut it in the middle to fit a legend or an axis."""
    return plain(_cut(str(text), most))


def short_apart(texts: Iterable[object], most: int = 36) -> list[str]:
    """Escape and shorten names as `short` does, but keep different names distinct."""
    return list(map(plain, cut_apart(texts, most)))


def cut_apart(texts: Iterable[object], most: int) -> list[str]:
    """Shorten names without escaping them. Those that would then be equal keep the words that
    differ. If that is not enough they are abbreviated, and as a last resort numbered."""
    names = list(map(str, texts))
    labels = {name: _cut(name, most) for name in names}
    for group in _alike(labels):
        words = [re.findall(r"[^\s,()/]+", name) for name in group]
        shared = set.intersection(*map(set, words))
        for name, own in zip(group, words, strict=True):
            rest = " ".join(word for word in own if word not in shared)
            labels[name] = _cut(f"{name[: max(most - len(rest) - 2, 0)]}… {rest}", most)
    for name in chain(*_alike(labels)):
        labels[name] = _abbreviated(name, most)
    for place, name in enumerate(chain(*_alike(labels)), 1):
        labels[name] = f"{_cut(name, most - 4)} #{place}"
    return [labels[name] for name in names]


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def _abbreviated(text: str, most: int) -> str:
    """Shorten the longest words until the text fits, which keeps its numbers."""
    for letters in range(most, 1, -1):
        shorter = re.sub(rf"([^\W\d_]{{{letters}}})[^\W\d_]{{2,}}", r"\1…", text)
        if len(shorter) <= most:
            return shorter
    return _cut(text, most)


def _alike(labels: Mapping[str, str]) -> list[list[str]]:
    """Group the names that share a label."""
    groups = defaultdict(list)
    for name, label in labels.items():
        groups[label].append(name)
    return [group for group in groups.values() if len(group) > 1]


def template(theme: str) -> dict[str, Any]:
    ink, paper = ("#d5d9e0", "#1d2026") if theme == "dark" else ("#2b313b", "#ffffff")
    axis = {
        "gridcolor": GRID,
        "zerolinecolor": GRID,
        "linecolor": RULE,
        "automargin": True,
        "ticklabelstandoff": 3,  # or the two axes' first labels touch
        "title": {"standoff": 10},
    }
    wire = "#454b57" if theme == "dark" else "#c9ced6"  # 3-D lines cannot be translucent
    depth = {"gridcolor": wire, "zerolinecolor": wire, "showbackground": False}
    layout = {
        "font": {"family": FONT, "size": 12, "color": ink},
        "paper_bgcolor": paper,
        "plot_bgcolor": CLEAR,
        "margin": {"l": 8, "r": 12, "t": 12, "b": 8},
        "xaxis": axis,
        "yaxis": axis,
        "scene": {"xaxis": depth, "yaxis": depth, "zaxis": depth},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": paper, "font": {"color": ink, "family": FONT}, "align": "left"},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "bgcolor": CLEAR},
        "modebar": {"bgcolor": CLEAR, "color": RULE, "activecolor": ink},
    }
    return {"layout": layout}


def metric_labels(metrics: Mapping[str, Metric], ids: Collection[str]) -> dict[str, str]:
    """Shorten these metrics' names for a legend or an axis, by id."""
    return dict(zip(ids, short_apart((metrics[key].name for key in ids), 26), strict=True))


def metric_names(metrics: Mapping[str, Metric]) -> dict[str, str]:
    return {metric.id: metric.name for metric in metrics.values()}


def standalone(drawn: Drawn, title: str, subtitle: str, width: int) -> go.Figure:
    """Give a figure the heading, theme and size that a page would, for use outside one."""
    if isinstance(drawn, dict):
        drawn = drawn | {"data": list(map(_unpacked, drawn.get("data", ())))}
    whole = go.Figure(drawn).update_layout(template=template("light"), width=width)
    # A legend or an axis may sit above the plot, so the margin grows to hold them and the title.
    legend = whole.layout.legend.orientation == "v" and sum(
        t.showlegend is not False for t in whole.data
    )
    above = 50 if whole.layout.xaxis.side == "top" else 19 * legend or 24
    lines = textwrap.wrap(subtitle, int(width / LETTER_WIDTH))
    heading_height = HEADING_HEIGHT + LINE_HEIGHT * len(lines[1:])
    top = heading_height + (whole.layout.margin.t or above)
    caption = {"text": "<br>".join(map(plain, lines)), "font": {"size": 11}}
    heading = {"text": plain(title), "subtitle": caption, "font": {"size": 15}}
    place = {
        "x": 0.01,
        "y": 1 - 22 / (height := whole.layout.height + heading_height),
        "yanchor": "top",
    }
    return whole.update_layout(title=heading | place, height=height, margin_t=top)


def _unpacked(part: Any) -> Any:
    """Turn a trace's binary arrays into NumPy's, which every version of Plotly takes."""
    if not isinstance(part, dict):
        return part
    if "bdata" in part:
        return np.frombuffer(base64.b64decode(part["bdata"]), f"<{part['dtype']}")
    return {key: _unpacked(each) for key, each in part.items()}


def as_json(drawn: Drawn) -> Figure:
    """Give a figure in the light theme as plain values, for a page that draws it by itself."""
    data = json.loads(to_json_plotly(drawn))
    data["layout"]["template"] = template("light")
    return data


def plotly_script() -> str:
    from plotly.offline import get_plotlyjs  # it imports IPython, where that is installed

    return get_plotlyjs()
