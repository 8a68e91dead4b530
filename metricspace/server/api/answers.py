"""Write responses as JSON, in which an undefined value is null, or as CSV."""

import json

import pandas as pd
from flask import Response
from pydantic import BaseModel, ConfigDict

from metricspace.analyses.result import json_ready
from metricspace.workspace.exports import csv_parts

Number = float | None  # null where it is undefined
Matrix = list[list[Number]]


def as_json(body: object, status: int = 200) -> Response:
    plain = body.model_dump() if isinstance(body, BaseModel) else body
    return Response(json.dumps(json_ready(plain)), status, mimetype="application/json")


def as_csv(table: pd.DataFrame, name: str) -> Response:
    """Stream a table as CSV, so that a large download starts at once and needs little memory."""
    response = Response(csv_parts(table), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.csv")
    return response


class Answer(BaseModel):
    """The schema of a JSON response. The docstring under a field is its description."""

    model_config = ConfigDict(use_attribute_docstrings=True)
