"""Answers as JSON, in which an undefined value is null, and as CSV files."""

import json
from collections.abc import Iterator

import pandas as pd
from flask import Response

from metricspace.evaluation.result import json_ready
from metricspace.explorer.exports import to_csv

ROWS_A_PART = 10_000


def as_json(body: object, status: int = 200) -> Response:
    return Response(json.dumps(json_ready(body)), status, mimetype="application/json")


def as_csv(table: pd.DataFrame, name: str) -> Response:
    """Written as it is sent, so that a large download starts at once and is never held whole."""

    def parts() -> Iterator[str]:
        header = to_csv(table.head(0))
        yield header
        for start in range(0, len(table), ROWS_A_PART):
            yield to_csv(table.iloc[start : start + ROWS_A_PART]).removeprefix(header)

    response = Response(parts(), mimetype="text/csv")
    response.headers.set("Content-Disposition", "attachment", filename=f"{name}.csv")
    return response
