"""Records to and from the database's rows."""

import hashlib
import json
import sqlite3
from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from metricspace.problems.records import (
    JSON_COLUMNS,
    MODEL_COLUMNS,
    Model,
    NewModel,
    Predictions,
    Problem,
    ScoreTable,
)
from metricspace.workspace.storage.names import checked_name, checked_note

SPLITS = ("test", "validation")

# A split's scores are packed in the order of the row's `metrics`: exact, and quick to read in bulk.
_SCORE = np.dtype("<f8")

TABLE_QUERY = """
    SELECT id, name, learner, calibration, params, origin, parent,
        predictions_file IS NOT NULL AS has_predictions, undefined, output, rule,
        metrics, test, validation
    FROM models WHERE problem = ? AND binned_at IS NULL ORDER BY rowid
"""

# JSON that takes NumPy's numbers and arrays too.
to_json = json.JSONEncoder(default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x)).encode


def encode_problem(problem: Problem) -> str:
    """Write a problem as JSON, without its id and name, which have columns of their own."""
    return to_json({key: x for key, x in asdict(problem).items() if key not in ("id", "name")})


def decode_problem(row: sqlite3.Row) -> Problem:
    return Problem.from_dict(json.loads(row["details"]) | {"id": row["id"], "name": row["name"]})


def encode_model(model: NewModel) -> dict[str, Any]:
    """Give the values of the columns that depend on the model alone."""
    metrics = list(dict.fromkeys(key for scores in model.scores.values() for key in scores))
    row: dict[str, Any] = {
        "name": checked_name(model.name, "model's name"),
        "learner": checked_name(model.learner, "learner"),
        "calibration": model.calibration,
        "origin": model.origin,
        "parent": model.parent,
        "note": checked_note(model.note),
        **{column: to_json(dict(getattr(model, column))) for column in JSON_COLUMNS},
        "curves": None if model.curves is None else model.curves.to_bytes(),
        "metrics": to_json(metrics),
    }
    for split in SPLITS:
        scores = model.scores.get(split, {})
        values = np.array([scores.get(key, np.nan) for key in metrics], _SCORE)
        row[split] = values.tobytes() if scores else None
    return row | {"digest": _content_digest(model, row)}


def decode_model(row: sqlite3.Row) -> Model:
    metrics = json.loads(row["metrics"])
    plain = ("id", "problem", "name", "learner", "calibration", "origin", "parent", "note")
    return Model(
        **{column: row[column] for column in (*plain, "added_by", "added_at")},
        **{column: json.loads(row[column]) for column in JSON_COLUMNS},
        has_predictions=row["predictions_file"] is not None,
        scores={
            split: dict(zip(metrics, np.frombuffer(row[split], _SCORE).tolist(), strict=True))
            for split in SPLITS
            if row[split] is not None
        },
    )


def decode_table(answer: sqlite3.Cursor) -> ScoreTable:
    """Build a table from the rows of TABLE_QUERY."""
    names, rows = [name for name, *_ in answer.description], answer.fetchall()
    stored = dict.fromkeys(names, ()) | dict(zip(names, zip(*rows, strict=True), strict=False))
    index = pd.Index(stored["id"], dtype="str", name="model")
    kinds = dict.fromkeys(MODEL_COLUMNS, "str") | {"has_predictions": "bool"}
    models = pd.DataFrame({key: pd.array(stored[key], kind) for key, kind in kinds.items()}, index)

    by_layout: dict[str, list[int]] = defaultdict(list)
    for position, layout in enumerate(stored["metrics"]):
        by_layout[layout].append(position)
    metrics = pd.Index([key for text in by_layout for key in json.loads(text)], "str").unique()

    def scores(split: str) -> pd.DataFrame:
        values = np.full((len(rows), len(metrics)), np.nan)
        for layout, positions in by_layout.items():
            columns = metrics.get_indexer(json.loads(layout))
            scored = [position for position in positions if stored[split][position] is not None]
            packed = np.frombuffer(b"".join(stored[split][position] for position in scored), _SCORE)
            values[np.ix_(scored, columns)] = packed.reshape(len(scored), len(columns))
        return pd.DataFrame(values, index=index, columns=metrics)

    return ScoreTable(models, scores("test"), scores("validation"))


def _content_digest(model: NewModel, row: dict[str, Any]) -> str:
    """Hash a model's content, to tell one that is sent again from a new one of the same name."""
    if model.predictions:
        return predictions_digest(model.predictions)
    described = [row[column] for column in ("learner", "calibration", "params", "metrics", *SPLITS)]
    return hashlib.sha256(repr(described).encode()).hexdigest()[:32]


def predictions_digest(predictions: Predictions) -> str:
    digest = hashlib.sha256()
    for split in sorted(predictions):
        digest.update(split.encode())
        digest.update(np.ascontiguousarray(predictions[split], _SCORE).data)
    return digest.hexdigest()[:32]
