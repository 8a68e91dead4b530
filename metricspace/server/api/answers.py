"""Answers as JSON, in which an undefined value is null, and as CSV files."""

import io
import json
import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from flask import Response, send_file

from metricspace.explorer.exports import to_csv


def as_json(body: object, status: int = 200) -> Response:
    return Response(json.dumps(_plain(body)), status, mimetype="application/json")


def as_csv(table: pd.DataFrame, name: str) -> Response:
    content = io.BytesIO(to_csv(table).encode())
    return send_file(content, "text/csv", as_attachment=True, download_name=f"{name}.csv")


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | pd.Index):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
