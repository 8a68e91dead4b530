"""The routes that read, edit or delete one model, and download its predictions or rule."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

from flask import Blueprint, Response, request

from metricspace.analyses import placement
from metricspace.analyses.placement import Placement, PlacementParams
from metricspace.analyses.stored_rules import stored_rule
from metricspace.errors import InputError
from metricspace.problems import records
from metricspace.server.api import bodies
from metricspace.server.api.analysis_answers import Rule
from metricspace.server.api.answers import Answer, Number, as_csv, as_json
from metricspace.server.api.describe import CSV, described
from metricspace.server.context import app_url, current_explorer
from metricspace.wording import file_name
from metricspace.workspace.downloads import prediction_rows
from metricspace.workspace.explorer import Explorer

routes = Blueprint("models", __name__)


class Neighbor(Answer):
    id: str
    name: str
    learner: str
    problem: str
    distance: Number


class Model(Answer):
    id: str
    name: str
    problem: str
    learner: str
    calibration: Literal["none", "platt", "isotonic", "temperature"]
    params: dict[str, Any]
    note: str
    has_predictions: bool
    scores: dict[str, Number]
    """Raw test scores, by metric id."""
    validation_scores: dict[str, Number] | None
    """Raw validation scores, by metric id."""
    undefined: dict[str, str]
    """By metric id, why a test score is null."""
    percentiles: dict[str, Number]
    """By metric id, its percentile among the problem's models. 100 is the best."""
    position: list[Number] | None
    """x and y on the model map."""
    neighbors: list[Neighbor]
    """The nearest models, nearest first."""
    report: str
    """The path of its page in the dashboard."""


@routes.get("/models/<model>")
@described(Model)
def get_model(model: str) -> Response:
    """Get a model's scores, its percentiles and the most similar models."""
    explorer, question = current_explorer(), ("model", model, app_url("/"))
    return as_json(explorer.remember(question, lambda: describe_models(explorer, [model])[0]))


@routes.patch("/models/<model>")
@described(Model, json=bodies.ModelChanges)
def edit_model(model: str) -> Response:
    """Change an added model's name, learner or note."""
    explorer = current_explorer()
    explorer.catalog.require_writable()
    changes = request.form.to_dict() or request.get_json(force=True, silent=True)
    if not isinstance(changes, dict) or not changes:
        raise InputError('Send a JSON object with any of "name", "learner" and "note".')
    checked = bodies.ModelChanges(**changes)
    explorer.catalog.update_model(model, **checked.model_dump(exclude_unset=True))
    return as_json(describe_models(explorer, [model])[0])


@routes.delete("/models/<model>")
@described(None, 204)
def delete_model(model: str) -> Response:
    """Move an added model to the bin."""
    current_explorer().catalog.delete_model(model)
    return Response(status=204)


@routes.get("/models/<model>/predictions.csv")
@described(CSV)
def download_predictions(model: str) -> Response:
    """Download a model's predictions, with the ids and labels of the rows."""
    rows = prediction_rows(current_explorer(), model)
    return as_csv(rows, file_name(current_explorer().catalog.model(model).name, "predictions"))


@routes.get("/models/<model>/rule.json")
@described(Rule)
def download_rule(model: str) -> Response:
    """Download the rule that deploys a calibrated model or a saved ensemble."""
    explorer, stored = current_explorer(), current_explorer().catalog.model(model)
    explorer.catalog.require_predictions_visible(stored.id)  # an isotonic knot is a row's score
    rule = stored_rule(explorer.load(stored.problem), stored)
    response = as_json({"name": stored.name} | rule.to_dict())
    response.headers.set(
        "Content-Disposition", "attachment", filename=f"{file_name(stored.name, 'rule')}.json"
    )
    return response


def describe_models(explorer: Explorer, model_ids: Sequence[str]) -> list[dict[str, Any]]:
    """Describe models of one problem, each in the shape of `Model`."""
    models = [explorer.catalog.model(model_id) for model_id in model_ids]
    params = PlacementParams(models=tuple(model_ids))
    return list(map(_describe, models, placement.run(explorer.scope_of(model_ids[0]), params)))


def _describe(model: records.Model, place: Placement) -> dict[str, Any]:
    return {
        "id": model.id,
        "name": model.name,
        "problem": model.problem,
        "learner": model.learner,
        "calibration": model.calibration,
        "params": model.params,
        "note": model.note,
        "has_predictions": model.has_predictions,
        "scores": model.scores["test"],
        "validation_scores": model.scores.get("validation"),
        "undefined": model.undefined,
        "percentiles": place.percentiles,
        "position": None if math.isnan(place.position[0]) else place.position,
        "neighbors": [asdict(neighbour) for neighbour in place.neighbours],
        "report": app_url(f"/model/{model.id}"),
    }
