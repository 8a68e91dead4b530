"""The routes that list problems, download from them, add to them and change their settings."""

from typing import Literal

from flask import Blueprint, Response, request

from metricspace.errors import InputError
from metricspace.inputs.score_tables.columns import parse_roles
from metricspace.metrics.multiclass.hierarchy import as_paths
from metricspace.server.api import bodies
from metricspace.server.api.answers import as_csv, as_json
from metricspace.server.api.describe import CSV, described
from metricspace.server.api.models import describe_models
from metricspace.server.api.problem_answers import Added, Imported, Job, Problem
from metricspace.server.api.queries import Calibrated
from metricspace.server.api.received import filename, reading_options, received
from metricspace.server.context import current_explorer, current_settings
from metricspace.wording import listed
from metricspace.workspace.adding.columns import read_columns
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.downloads import split_rows
from metricspace.workspace.exports import score_table
from metricspace.workspace.jobs import job_status
from metricspace.workspace.problem_settings import SETTINGS, checked_settings, start_change

routes = Blueprint("problems", __name__)


@routes.get("/problems")
@described(list[Problem])
def list_problems() -> Response:
    """List the bundled problems, then the added ones."""
    return as_json(
        [
            {
                "id": problem.id,
                "name": problem.name,
                "models": problem.models,
                "origin": problem.origin,
                "description": problem.description,
                "positive": problem.positive,
                "classes": problem.classes,
                "hierarchy": as_paths(problem.rules.hierarchy, problem.classes) or None,
                "threshold": problem.rules.threshold,
                "top": problem.rules.top,
                "weight": problem.weight or None,
                "prevalence": problem.prevalence,
                "slices": problem.slices,
                "splits": {
                    split: {
                        "rows": size.rows,
                        "positives": None if problem.classes else size.positives,
                        "effective_rows": size.effective_size,
                    }
                    for split, size in problem.sizes.items()
                },
                "warnings": problem.warnings,
            }
            for problem in current_explorer().catalog.problems()
        ]
    )


class ScoresQuery(Calibrated):
    split: Literal["test", "validation"] = "test"
    """The rows that the scores were measured on."""


# A problem is given by its id or by its name, and a name may hold a slash.
@routes.get("/problems/<path:problem>/scores.csv")
@described(CSV)
def download_scores(problem: str, query: ScoresQuery) -> Response:
    """Download the raw scores, one row per model, uploads included."""
    explorer = current_explorer()
    problem_id = explorer.catalog.problem(problem).id
    table = score_table(
        explorer,
        problem_id,
        split=query.split,
        calibration=query.calibration,
        uploads=True,
    )
    return as_csv(table, f"{problem_id}-scores")


@routes.get("/problems/<path:problem>/data/<split>.csv")
@described(CSV)
def download_rows(problem: str, split: str) -> Response:
    """Download the rows of one split: id, the features and label."""
    explorer = current_explorer()
    problem_id = explorer.catalog.problem(problem).id
    return as_csv(split_rows(explorer, problem_id, split), f"{problem_id}-{split}")


@routes.post("/problems/<path:problem>/models")
@described(Added, 201, form=bodies.PredictionsForm)
def add_models(problem: str) -> Response:
    """Score and store a file of predictions. A new name makes a new problem."""
    explorer = current_explorer()
    if "hierarchy" in request.form:
        raise InputError("Send the hierarchy as a file: curl -F hierarchy=@tree.csv")
    with received("file", "labels", "hierarchy") as paths:
        added = add_predictions(
            explorer,
            paths["file"],
            problem,
            reading_options(),
            filename=filename("file"),
            labels_path=paths.get("labels"),
            labels_filename=filename("labels"),
            hierarchy_path=paths.get("hierarchy"),
            hierarchy_filename=filename("hierarchy"),
            name=request.form.get("name") or None,
            learner=request.form.get("learner") or None,
            note=request.form.get("note", ""),
            limits=current_settings().limits,
        )
    models = describe_models(explorer, added.models) if added.models else []
    answer = {"problem": added.problem, "models": models, "how_read": added.how_read}
    return as_json(answer | {"notices": added.notices}, 201)


@routes.post("/problems/<path:problem>/scores")
@described(Imported, 201, form=bodies.ScoreTableForm)
def import_table(problem: str) -> Response:
    """Import a table of models × metrics. A new name makes a new problem."""
    with received("file") as paths:
        imported = import_scores(
            current_explorer(),
            paths["file"],
            problem,
            parse_roles(request.form.getlist("column")),
            filename=filename("file"),
            sheet=request.form.get("sheet") or None,
            limits=current_settings().limits,
        )
    answer = {
        "problems": imported.problems,
        "models": len(imported.models),
        "how_read": imported.how_read,
        "columns": {column.name: column.meaning for column in imported.columns},
        "notices": imported.notices,
    }
    return as_json(answer, 201)


@routes.patch("/problems/<path:problem>/settings")
@described(Job, 202, json=bodies.SettingsChanges)
def change_settings(problem: str) -> Response:
    """Change a problem's settings. The job that is returned rescores its models."""
    explorer = current_explorer()
    explorer.catalog.require_writable()
    changes = request.get_json(force=True, silent=True)
    if not (isinstance(changes, dict) and changes):
        raise InputError(f"Send a JSON object with any of {listed([*SETTINGS, 'hierarchy'])}.")
    stored = explorer.catalog.problem(problem)
    settings = checked_settings(changes)
    return _job_response(start_change(explorer, stored, settings), 202)


@routes.post("/problems/<path:problem>/columns")
@described(Job, 202, form=bodies.ColumnsForm)
def add_columns(problem: str) -> Response:
    """Add weights or columns to slice by, matched by the rows' ids. A job stores them."""
    explorer, limits = current_explorer(), current_settings().limits
    explorer.catalog.require_writable()
    stored = explorer.catalog.problem(problem)
    options = reading_options()
    with received("file") as paths:
        columns = read_columns(explorer, paths["file"], stored, options, filename("file"), limits)
    settings = {name: each for name in SETTINGS if (each := getattr(options, name)) is not None}
    return _job_response(start_change(explorer, stored, settings, columns), 202)


@routes.get("/jobs/<job>")
@described(Job)
def get_job(job: str) -> Response:
    """Get a job's progress."""
    return _job_response(job, 200)


def _job_response(job_id: str, status: int) -> Response:
    job = job_status(current_explorer(), job_id)
    answer = {"id": job.id, "state": job.state, "fraction": job.fraction, "text": job.text}
    answer |= {"problem": job.result.get("problem"), "notices": job.result.get("notices", [])}
    return as_json(answer | {"error": job.error}, status)
