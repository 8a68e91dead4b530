"""A selection's main views as one HTML file, which opens offline and holds no row of data."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from components.figures.base import CONFIG, template
from components.figures.heatmaps import correlation_heatmap
from components.figures.learners import score_heatmap
from components.figures.metric_maps import metric_map_figure
from components.figures.model_points import model_map_figure, thinned
from components.figures.regrets import regret_heatmap
from components.palette import LEARNERS
from components.selector_bar import CALIBRATION, SCALING
from components.widgets import metric_names, number
from metricspace.errors import UnavailableError
from metricspace.explorer.deciding import choosing
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.exploring import correlations, learners, metric_map, model_map
from metricspace.explorer.selection import (
    Selection,
    is_studied,
    selected_metrics,
    selected_problems,
)

WIDTH = 860
# With Plotly's own 5 MB, this keeps the file under 10 MB.
MOST_POINTS = 6_000


@dataclass(frozen=True)
class Section:
    answer: str
    note: str = ""
    figure: Any = None
    table: pd.DataFrame | None = None


def html_report(explorer: Explorer, selection: Selection) -> str:
    problems = selected_problems(explorer, selection)
    builders = {
        "Which metrics are alike?": _metric_map,
        "How strongly do they agree?": _correlations,
        "Where does each model lie?": _model_map,
        "Which method wins on which metric?": _learners,
        "If I select by one metric, what do I lose on another?": _regret,
        "Which model does each metric choose?": _chosen,
    }
    sections = {title: _section(build, explorer, selection) for title, build in builders.items()}
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"number": number, "figure": _figure_data}
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        title=problems[0].name if selection.problem else "The seven bundled problems",
        problems=problems,
        settings=_settings(selection, studied=is_studied(problems[0])),
        sections=sections,
        metrics=selected_metrics(explorer, selection),
        learners=LEARNERS if is_studied(problems[0]) else {},
        made=f"Metric Space {version('metricspace-explorer')}, {date.today()}",
        plotly=get_plotlyjs(),
        config=CONFIG,
    )


def _section(
    build: Callable[[Explorer, Selection], Section], explorer: Explorer, selection: Selection
) -> Section:
    try:
        return build(explorer, selection)
    except UnavailableError as reason:
        return Section(str(reason))


def _metric_map(explorer: Explorer, selection: Selection) -> Section:
    found, regions = (
        metric_map.metric_map(explorer, selection),
        metric_map.uncertainty(explorer, selection),
    )
    figure = metric_map_figure(found.points, explorer.registry, WIDTH, regions=regions)
    return Section(
        metric_map.summary(explorer, selection), f"Stress {found.stress:.3f}. {found.basis}", figure
    )


def _correlations(explorer: Explorer, selection: Selection) -> Section:
    found = correlations.correlations(explorer, selection)
    figure = correlation_heatmap(found.matrix, found.means, metric_names(explorer.registry))
    return Section(correlations.summary(found), f"Spearman. {found.basis}", figure)


def _model_map(explorer: Explorer, selection: Selection) -> Section:
    found = model_map.model_map(explorer, selection)
    drawn, thinning = thinned(found.models, most=MOST_POINTS)
    figure = model_map_figure(drawn, found.axes, explorer.registry, WIDTH)
    return Section(model_map.summary(found), f"{found.basis} {thinning}", figure)


def _learners(explorer: Explorer, selection: Selection) -> Section:
    found = learners.learner_table(explorer, selection)
    table = found.by_metric()
    figure = score_heatmap(table, metric_names(explorer.registry), len(table) - len(found.learners))
    return Section(learners.summary(found), str(found.basis), figure)


def _regret(explorer: Explorer, selection: Selection) -> Section:
    found = choosing.regrets(explorer, selection)
    return Section(
        choosing.summary(found), str(found.basis), regret_heatmap(found.matrix, explorer.registry)
    )


def _chosen(explorer: Explorer, selection: Selection) -> Section:
    table, how = choosing.chosen_models(explorer, selection)
    return Section("Raw test scores of the chosen models.", how, table=table.drop(columns="model"))


def _settings(selection: Selection, studied: bool) -> dict[str, str]:
    settings = {
        "Scaling of the maps": SCALING.options[selection.scaling],
        "Floor at −1": "On" if selection.floor else "Off",
        "Learners": ", ".join(selection.learners) or "All",
    }
    return settings | (
        {"Calibration": CALIBRATION.options[selection.calibration]} if studied else {}
    )


def _figure_data(figure: go.Figure | dict[str, Any]) -> dict[str, Any]:
    data = json.loads(to_json_plotly(figure))
    data["layout"]["template"] = template("light")
    return data
