"""The route that checks a rule on new rows."""

from typing import Any

from flask import Blueprint, Response, request

from metricspace.analyses.rules import Rule
from metricspace.analyses.validation import analysis, new_rows
from metricspace.errors import InputError
from metricspace.inputs.predictions import load_with_labels
from metricspace.server.api import bodies
from metricspace.server.api.analysis_answers import Table
from metricspace.server.api.answers import as_json
from metricspace.server.api.describe import described
from metricspace.server.api.received import filename, reading_options, received
from metricspace.server.context import current_explorer, current_settings
from metricspace.workspace.validation import validate_problems

routes = Blueprint("validation", __name__)


class Validation(Table):
    is_met: bool
    """False if any measure is significantly worse, in any period."""
    slices: list[dict[str, Any]]
    """The main measure on each slice of the columns that `slice` names."""
    how_read: str
    """Which columns were read as the labels, the scores and the periods."""
    markdown: str
    """The summary and the overall measures, as Markdown."""


@routes.post("/validate")
@described(Validation, form=bodies.ValidationForm)
def validate() -> Response:
    """Check whether a rule still holds on a file of new rows, or on problems. Nothing is stored."""
    form, limits = request.form, current_settings().limits
    with received("rule", "file", "labels") as paths:
        rule, period = Rule.from_json(paths["rule"].read_bytes()), form.get("period", "")
        params = analysis.ValidateParams(
            every=form.get("every") or "auto",
            metrics=tuple(",".join(form.getlist("metrics")).replace(",", " ").split()),
        )
        if ("file" in paths) == bool(problems := form.getlist("problem")):
            raise InputError('Give the new rows either as "file" or as one or more of "problem".')
        if not problems:
            table, options = load_with_labels(
                paths["file"],
                reading_options(),
                filename=filename("file"),
                labels_path=paths.get("labels"),
                labels_filename=filename("labels"),
                limits=limits,
            )
            new = new_rows.from_table(rule, table, options, period, limits)
    if problems:
        return as_json(
            validate_problems(current_explorer(), rule, problems, period, params).as_json()
        )
    return as_json(analysis.run(rule, new, params).as_json())
