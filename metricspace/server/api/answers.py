"""Answers as JSON, in which an undefined value is null, and as CSV files."""

import json

import pandas as pd
from flask import Response

from metricspace.analyses.results.result import json_ready
from metricspace.workspace.exports import csv_parts


def as_json(body: object, status: int = 200) -> Response:
    return Response(json.dumps(json_ready(body)), status, mimetype="application/json")


def as_csv(table: pd.DataFrame, name: str) -> Response:
    """Written as it is sent, so that a large download starts at once and is never held whole."""
    response = Response(csv_parts(table), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.csv")
    return response
