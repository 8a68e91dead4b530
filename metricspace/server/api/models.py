"""One model: read it, edit it, delete it, and download its predictions."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, request

from metricspace.analyses.placement import Placement, place
from metricspace.analyses.results.confusion import MOST_LISTED, ConfusionResult
from metricspace.analyses.rules import stored_rule
from metricspace.analyses.scope import Selection
from metricspace.errors import InputError
from metricspace.problems.records import Model
from metricspace.server.api.answers import as_csv, as_json
from metricspace.server.context import app_url, current_explorer
from metricspace.wording import file_name, quoted
from metricspace.workspace.downloads import prediction_rows
from metricspace.workspace.explorer import Explorer

EDITABLE = ("name", "learner", "note")

routes = Blueprint("models", __name__)


@routes.get("/models/<model>")
def get_model(model: str) -> Response:
    explorer, question = current_explorer(), ("model", model, app_url("/"))
    return as_json(explorer.remember(question, lambda: describe_models(explorer, [model])[0]))


@routes.patch("/models/<model>")
def edit_model(model: str) -> Response:
    explorer = current_explorer()
    explorer.catalog.require_writable()
    changes = request.form.to_dict() or request.get_json(force=True, silent=True)
    if not isinstance(changes, dict) or not changes or not changes.keys() <= set(EDITABLE):
        raise InputError(
            'Send a JSON object with any of "name", "learner" and "note", and no more.'
        )
    for field, value in changes.items():
        if not isinstance(value, str):
            raise InputError(f"The {field} must be text.")
    explorer.catalog.update_model(model, **changes)
    return as_json(describe_models(explorer, [model])[0])


@routes.delete("/models/<model>")
def delete_model(model: str) -> Response:
    current_explorer().catalog.delete_model(model)
    return Response(status=204)


@routes.get("/models/<model>/predictions.csv")
def download_predictions(model: str) -> Response:
    rows = prediction_rows(current_explorer(), model)
    return as_csv(rows, file_name(current_explorer().catalog.model(model).name, "predictions"))


@routes.get("/models/<model>/rule.json")
def download_rule(model: str) -> Response:
    explorer, stored = current_explorer(), current_explorer().catalog.model(model)
    explorer.catalog.require_rows_visible(stored.problem)  # an isotonic knot is a row's own score
    response = as_json(stored_rule(explorer.load(stored.problem), stored))
    response.headers.set(
        "Content-Disposition", "attachment", filename=f"{file_name(stored.name, 'rule')}.json"
    )
    return response


@routes.get("/models/<model>/confusion")
def get_confusion(model: str) -> Response:
    explorer, level = current_explorer(), request.args.get("level")
    if level and not (level.isdecimal() and len(level) < 10):
        raise InputError(f"level must be a whole number, 1 for the top, not {quoted(level)}.")
    stored = explorer.catalog.model(model)
    folded = int(level) if level else None
    found = explorer.run(ConfusionResult, Selection(stored.problem), stored.id, folded)
    answer = {
        "classes": found.classes.reset_index().to_dict("records"),
        "matrix": found.table.to_numpy(),
        "worst": found.worst.head(MOST_LISTED).to_dict("records"),
    }
    return as_json(answer | {"summary": found.summary, "notices": found.notices})


def describe_models(explorer: Explorer, model_ids: Sequence[str]) -> list[dict[str, Any]]:
    """Models of one problem."""
    models = [explorer.catalog.model(model_id) for model_id in model_ids]
    return list(map(_describe, models, place(explorer.scope_of(model_ids[0]), model_ids)))


def _describe(model: Model, placement: Placement) -> dict[str, Any]:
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
        "percentiles": placement.percentiles,
        "position": None if math.isnan(placement.position[0]) else placement.position,
        "neighbors": [asdict(neighbour) for neighbour in placement.neighbours],
        "report": app_url(f"/model/{model.id}"),
    }
