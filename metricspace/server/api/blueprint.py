"""The API's routes, gathered under /api."""

from flask import Blueprint, Response, current_app, request
from werkzeug.exceptions import MethodNotAllowed

from metricspace.errors import NotFoundError
from metricspace.server.api import analyses, error_analysis, models, problems, validation
from metricspace.server.api.answers import Answer, as_json
from metricspace.server.api.describe import described, openapi_document
from metricspace.server.context import app_url

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")

api = Blueprint("api", __name__, url_prefix="/api")
for _routes in (
    problems.routes,
    models.routes,
    analyses.routes,
    error_analysis.routes,
    validation.routes,
):
    api.register_blueprint(_routes, url_prefix="/v1")


@api.get("/v1/openapi.json")
@described(Answer)
def openapi() -> Response:
    """Get this document."""
    return as_json(openapi_document(app_url("/")))


@api.route("/", defaults={"rest": ""}, methods=_METHODS)
@api.route("/<path:rest>", methods=_METHODS)
def unknown(rest: str) -> Response:
    """Answer 404 or 405. Dash would answer any path with the dashboard's page and a 200."""
    routes = current_app.url_map.bind("")
    allowed = [each for each in _METHODS if routes.match(request.path, each)[0] != request.endpoint]
    if allowed:
        raise MethodNotAllowed(allowed, f"This route takes {' and '.join(allowed)} only.")
    raise NotFoundError(
        f"There is no route /api/{rest}. They are listed at {app_url('/api/v1/openapi.json')}."
    )
