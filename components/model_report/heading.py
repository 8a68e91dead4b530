"""The top of a model's report: what the model is, where to go from it, and what it lacks."""

from contextlib import suppress
from typing import Any

from dash import html
from dash.development.base_component import Component

from components.model_report.cards import download_link
from components.widgets import address, link, message, model_link
from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.standings import best_rival
from metricspace.analyses.stored_rules import has_rule
from metricspace.errors import NotFoundError
from metricspace.plots.palette import LEARNERS
from metricspace.problems.records import Model
from metricspace.workspace.downloads import is_downloadable
from metricspace.workspace.explorer import Explorer


def report_heading(explorer: Explorer, model: Model) -> list[Component]:
    return [
        html.P("Model report", className="eyebrow"),
        html.H1(f"How good is “{model.name}”?"),
        html.P([html.Span(each) for each in _about(explorer, model)], className="report-about"),
        *([html.P(model.note, className="report-note")] if model.note else []),
        html.P(_links(explorer, model), className="report-links"),
        *_lacks(explorer, model),
    ]


def _about(explorer: Explorer, model: Model) -> list[Any]:
    learner = LEARNERS[model.learner].name if model.learner in LEARNERS else model.learner
    about: list[Any] = [f"Problem: {explorer.catalog.problem(model.problem).name}"]
    about.append(f"Learner: {learner}")
    if model.parent:
        with suppress(NotFoundError):  # it may be in the bin
            parent = explorer.catalog.model(model.parent)
            about.append([f"{METHODS[model.calibration]} of ", model_link(parent.id, parent.name)])
    if model.added_at:
        author = "" if model.added_by == "local" else f" by {model.added_by}"
        about.append(f"Added {model.added_at[:10]}{author}")
    return about


def _links(explorer: Explorer, model: Model) -> list[Component]:
    links = [link("All models of this problem", "/models", problem=model.problem)]
    if model.origin != "import" and (rival := best_rival(explorer.load(model.problem), model.id)):
        pair = f"{model.id},{rival[0]}"
        links.append(link("Compare with the best", "/compare", problem=model.problem, models=pair))
    if model.has_predictions:
        links.append(link("Where does it fail?", "/errors", problem=model.problem, models=model.id))
    if is_downloadable(explorer, model):
        links.append(download_link(model.id, "Download predictions", "Download predictions"))
        if has_rule(explorer.load(model.problem), model):
            href = address(f"/api/v1/models/{model.id}/rule.json")
            links.append(html.A("Download the rule", href=href, download=""))
    return links


def _lacks(explorer: Explorer, model: Model) -> list[Component]:
    if model.origin == "import":
        upload = link("Add the predictions", "/upload")
        needs = " for intervals, curves and calibration: this model is from a table of scores."
        return [message([upload, needs])]
    if not explorer.load(model.problem).has_labels:
        fetch = link("Get the data set", "/upload", problem=model.problem)
        needs = " for intervals and the calibration slope: its labels are not bundled."
        return [message([fetch, needs])]
    if not model.has_predictions and model.origin != "study":
        return [message("Its predictions are not stored, so it has no intervals.")]
    return []
