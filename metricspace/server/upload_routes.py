"""The routes behind the Upload page. They are not part of the public API."""

from flask import Blueprint, Response, request

from metricspace.errors import InputError
from metricspace.server.api.answers import as_csv, as_json
from metricspace.server.context import current_explorer
from metricspace.workspace.adding.holdings import all_predictions
from metricspace.workspace.adding.sample_files import sample_table
from metricspace.workspace.adding.staging import stage

upload_routes = Blueprint("upload", __name__, url_prefix="/upload")


@upload_routes.post("/files")
def stage_file() -> Response:
    explorer = current_explorer()
    explorer.catalog.require_writable()
    file = request.files.get("file")
    if file is None:
        raise InputError('The request has no multipart field "file".')
    return as_json({"key": stage(explorer, file.stream, file.filename or "file")}, 201)


@upload_routes.get("/samples/<name>.csv")
def download_sample(name: str) -> Response:
    return as_csv(sample_table(current_explorer(), f"{name}.csv"), name)


@upload_routes.get("/problems/<problem>/predictions.csv")
def download_predictions(problem: str) -> Response:
    explorer = current_explorer()
    problem_id = explorer.catalog.problem(problem).id
    response = Response(all_predictions(explorer, problem_id), mimetype="text/csv")
    filename = f"{problem_id}-predictions.csv"
    response.headers.set("Content-Disposition", "attachment", filename=filename)
    return response
