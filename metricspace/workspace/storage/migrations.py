"""The workspace's formats. Migration n takes a database from format n to format n + 1.

Append to `MIGRATIONS`, and never change one that was released. A migration writes only to
the database and always gives the same result, since a reader applies it to a copy in memory.
"""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path

from metricspace.problems.upgrade import upgrade_problem
from metricspace.workspace.storage.files import FILES_FOLDER
from metricspace.workspace.storage.names import new_problem_id, same_name
from metricspace.workspace.storage.rule_migration import add_rules

_FORMAT_1_TABLES = """
    -- A random value per problem, replaced by each write to it. The scope '' covers everything.
    CREATE TABLE revisions (scope TEXT PRIMARY KEY, revision TEXT NOT NULL);
    CREATE TABLE problems (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, details TEXT NOT NULL,
        rows_file TEXT, study_folder TEXT, binned_at TEXT
    );
    CREATE TABLE models (
        id TEXT NOT NULL UNIQUE, problem TEXT NOT NULL, name TEXT NOT NULL, digest TEXT NOT NULL,
        learner TEXT NOT NULL, calibration TEXT NOT NULL, params TEXT NOT NULL,
        origin TEXT NOT NULL, parent TEXT NOT NULL, note TEXT NOT NULL, undefined TEXT NOT NULL,
        added_by TEXT NOT NULL, added_at TEXT NOT NULL, binned_at TEXT, predictions_file TEXT,
        metrics TEXT NOT NULL, test BLOB, validation BLOB, curves BLOB
    );
    CREATE INDEX models_by_content ON models (problem, digest);
    CREATE INDEX models_by_problem ON models (problem, binned_at);
    -- Predictions of a study's models that were retrained here.
    CREATE TABLE kept_predictions (
        model TEXT PRIMARY KEY, problem TEXT NOT NULL, file TEXT NOT NULL
    );
    CREATE TABLE metrics (id TEXT PRIMARY KEY, definition TEXT NOT NULL)
"""

# Bundled problems whose ids and names a user's problem could have before format 3.
_MULTICLASS_PROBLEMS = ("beans", "crops", "frogs", "letters", "satellite")


def _to_format_1(db: sqlite3.Connection) -> None:
    for statement in _FORMAT_1_TABLES.split(";"):
        db.execute(statement)


def _to_format_2(db: sqlite3.Connection) -> None:
    """Change nothing: format 2 only allows more in a problem's details and in its rows file."""


def _to_format_3(db: sqlite3.Connection) -> None:
    """Add each model's output and rule, and give every problem an id and a name of its own."""
    db.execute("ALTER TABLE models ADD COLUMN output TEXT NOT NULL DEFAULT '{}'")
    db.execute("ALTER TABLE models ADD COLUMN rule TEXT NOT NULL DEFAULT '{}'")
    reworded = ["the model gives calls,", "the model gives only predicted labels,"]
    db.execute("UPDATE models SET undefined = replace(undefined, ?, ?)", reworded)
    problems = db.execute("SELECT id, name, details FROM problems ORDER BY rowid").fetchall()
    ids = {*_MULTICLASS_PROBLEMS, *(problem_id for problem_id, _, _ in problems)}
    names = [*_MULTICLASS_PROBLEMS, *(name for _, name, _ in problems)]
    for problem_id, name, details in problems:
        if any(same_name(name, bundled) for bundled in _MULTICLASS_PROBLEMS):
            while any(same_name(name, taken) for taken in names):
                name += " (yours)"
            names.append(name)
        details = json.dumps(upgrade_problem(json.loads(details)))
        update = "UPDATE problems SET name = ?, details = ? WHERE id = ?"
        db.execute(update, [name, details, problem_id])
        if problem_id in _MULTICLASS_PROBLEMS:
            change_problem_id(db, problem_id, new_problem_id(problem_id, ids))


def change_problem_id(db: sqlite3.Connection, old: str, new: str) -> None:
    """Change a problem's id, and with it the ids of its models wherever they are stored."""
    ensembles = "SELECT id, params FROM models WHERE problem = ? AND origin = 'ensemble'"
    for model_id, text in db.execute(ensembles, [old]).fetchall():
        params = json.loads(text)
        if weights := params.get("weights"):  # by id, in an ensemble that has no stored rule
            params["weights"] = {new + key.removeprefix(old): w for key, w in weights.items()}
            db.execute("UPDATE models SET params = ? WHERE id = ?", [json.dumps(params), model_id])
    for statement in (
        "UPDATE problems SET id = :new WHERE id = :old",
        "UPDATE OR REPLACE revisions SET scope = :new WHERE scope = :old",
        "UPDATE models SET parent = :new || substr(parent, :dot) "
        "WHERE problem = :old AND parent > ''",
        "UPDATE models SET id = :new || substr(id, :dot), problem = :new WHERE problem = :old",
        "UPDATE kept_predictions SET model = :new || substr(model, :dot), problem = :new "
        "WHERE problem = :old",
    ):
        db.execute(statement, {"old": old, "new": new, "dot": len(old) + 1})


MIGRATIONS: list[Callable[[sqlite3.Connection], object]] = [
    _to_format_1,
    _to_format_2,
    _to_format_3,
]


def format_of(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: sqlite3.Connection, workspace: Path) -> None:
    """Bring a workspace's database, or a copy of it, to the newest format in one transaction."""
    db.execute("BEGIN IMMEDIATE")
    old_format = format_of(db)
    for migration in MIGRATIONS[old_format:]:
        migration(db)
    if old_format in (1, 2):  # last, because it reads the records with today's code
        add_rules(db, workspace / FILES_FOLDER)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    db.execute("COMMIT")
