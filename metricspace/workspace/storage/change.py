"""One write in progress: an open transaction, and the files that belong to it."""

import json
import secrets
import sqlite3
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from metricspace.problems.records import NewModel, Predictions, Problem
from metricspace.workspace.storage import encoding
from metricspace.workspace.storage.files import FILES_FOLDER, NewFiles, is_intact
from metricspace.workspace.storage.names import checked_name


class Change:
    def __init__(self, db: sqlite3.Connection, workspace: Path, author: str) -> None:
        self.db = db
        self.files = NewFiles(workspace)
        self.time = datetime.now(UTC).isoformat(timespec="seconds")
        self.problem_id = ""
        self.description = ""
        self._folder = workspace / FILES_FOLDER
        self._author = author

    def describe(self, problem_id: str, description: str) -> None:
        """Record which problem was changed, and what to write in the log."""
        self.problem_id, self.description = problem_id, description

    def put_problem(self, problem: Problem, **columns: str | None) -> None:
        name = checked_name(problem.name, "problem's name")
        details = encoding.encode_problem(problem)
        self._insert("problems", id=problem.id, name=name, details=details, **columns)

    def put_details(self, problem: Problem) -> None:
        self.update("problems", problem.id, details=encoding.encode_problem(problem))

    def put_scores(self, model_id: str, model: NewModel) -> None:
        """Replace a model's scores and curves, and its predictions too if `model` has any."""
        row = encoding.encode_model(model)
        columns = {key: row[key] for key in ("metrics", *encoding.SPLITS, "undefined", "curves")}
        if model.predictions:
            file = self.files.add_predictions(model.predictions)
            columns |= {"predictions_file": file, "digest": row["digest"], "rule": row["rule"]}
        self.update("models", model_id, **columns)

    def put_model(
        self, problem_id: str, row: dict[str, Any], predictions: Predictions | None
    ) -> str:
        stored = self.db.execute(
            "SELECT * FROM models WHERE problem = ? AND digest = ? AND name = ?",
            [problem_id, row["digest"], row["name"]],
        ).fetchone()
        if stored:
            # Sending a model again takes it out of the bin, and repairs its file.
            model_id, file = stored["id"], stored["predictions_file"]
            if predictions and not is_intact(self._folder / file):
                file = self.files.add_predictions(predictions)
            details = _updated_details(stored, row)
            self.update("models", model_id, binned_at=None, predictions_file=file, **details)
            return model_id
        model_id = f"{problem_id}.{secrets.token_hex(7)}"
        self._insert(
            "models",
            id=model_id,
            problem=problem_id,
            added_by=self._author,
            added_at=self.time,
            predictions_file=self.files.add_predictions(predictions) if predictions else None,
            **row,
        )
        return model_id

    def put_metric(self, metric_id: str, definition: Mapping[str, Any]) -> None:
        self.db.execute(
            "INSERT INTO metrics VALUES (?, ?) "
            "ON CONFLICT (id) DO UPDATE SET definition = excluded.definition",
            [checked_name(metric_id, "metric's name"), encoding.to_json(dict(definition))],
        )

    def update(self, table: Literal["problems", "models"], key: str, **columns: object) -> bool:
        """Set a record's columns, and tell whether there is such a record."""
        assignments = ", ".join(f"{column} = ?" for column in columns)
        statement = f"UPDATE {table} SET {assignments} WHERE id = ?"
        return self.db.execute(statement, [*columns.values(), key]).rowcount > 0

    def _insert(self, table: Literal["problems", "models"], **columns: object) -> None:
        slots = ", ".join("?" * len(columns))
        statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({slots})"
        self.db.execute(statement, list(columns.values()))


def _updated_details(stored: sqlite3.Row, sent: Mapping[str, Any]) -> dict[str, str]:
    """Give the columns to update when a model is sent again. What is left out stays as it was."""
    conversions = {column: sent[column] for column in ("output", "rule") if sent[column] != "{}"}
    if sent["origin"] not in ("upload", "import"):
        return conversions
    return conversions | {
        "learner": stored["learner"] if sent["learner"] == NewModel.learner else sent["learner"],
        "note": sent["note"] or stored["note"],
        "params": encoding.to_json(json.loads(stored["params"]) | json.loads(sent["params"])),
    }
