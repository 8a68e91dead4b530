"""The writing half of the catalog. Every write is atomic, and on disk before it returns."""

import json
import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from metricspace.disk import storage_errors
from metricspace.errors import ConflictError, ForbiddenError, MetricSpaceError, NotFoundError
from metricspace.locations import DATA_FOLDER
from metricspace.problems.records import (
    ModelDetails,
    NewModel,
    Predictions,
    Problem,
    User,
    problem_of,
)
from metricspace.study.folder import StudyFolder
from metricspace.workspace.storage import encoding, files, scratch
from metricspace.workspace.storage.change import Change
from metricspace.workspace.storage.database import WAIT_SECONDS
from metricspace.workspace.storage.matching import holds_rows, same_settings
from metricspace.workspace.storage.migrations import change_problem_id
from metricspace.workspace.storage.names import checked_name, checked_note, new_problem_id
from metricspace.workspace.storage.reader import CatalogReader, find_problem, stored_problem
from metricspace.workspace.storage.snapshot import Snapshot

log = logging.getLogger(__name__)


class ProblemExistsError(ConflictError):
    """The name is taken, perhaps a moment ago by another worker.

    Models can still be added to `problem`, once they are aligned to its rows.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(f'There is already a problem "{problem.name}". Choose another name.')
        self.problem = problem


class SettingsChangedError(ConflictError):
    """A problem's settings changed while scores were being computed under the old ones."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(f'The settings of "{problem.name}" have just been changed. Try again.')


class Catalog(CatalogReader):
    _database: Snapshot

    def __init__(self, workspace: Path, *, data: Path = DATA_FOLDER, read_only: bool = False):
        super().__init__(workspace, data=data, read_only=read_only)
        self._database = Snapshot(self.workspace)

    def acting_as(self, user: User) -> Self:
        catalog = super().acting_as(user)
        catalog._database = Snapshot(self.workspace)
        return catalog

    def snapshot(self) -> AbstractContextManager[None]:
        """Make this thread's reads see one state of the workspace, until it writes."""
        return self._database.held()

    @property
    def writable(self) -> bool:
        return not (self.read_only or self.user.view_only)

    def require_writable(self) -> None:
        if self.read_only:
            raise ForbiddenError("This workspace is read-only (METRICSPACE_READ_ONLY is set).")
        if self.user.view_only:
            raise ForbiddenError("A view-only token cannot change anything.")

    def add_models(
        self,
        problem: Problem | str,
        models: Iterable[NewModel],
        *,
        rows: pd.DataFrame | None = None,
        metric_definitions: Mapping[str, Mapping[str, Any]] | None = None,
        warnings: Sequence[str] = (),
        settings_version: int = 0,
    ) -> list[str]:
        """Add to the problem of this id or name, or make a new `Problem` with its `rows`.

        Returns one id per model. One with the name and content of a stored model is that model.
        A new problem's id gets a suffix if it is taken, so read it from the models' ids.
        `warnings` stay with the problem, unless it is a bundled one. Models that join a problem
        are refused unless they were scored under its present `settings_version`.
        """
        self.require_writable()
        encoded = [(encoding.encode_model(model), model.predictions) for model in models]
        with self._change() as change:
            if isinstance(problem, str):
                joined = find_problem(self._read_problems(change.db), problem)
                problem_id = joined.id
                if joined.settings_version != settings_version:
                    raise SettingsChangedError(joined)
                if warnings and joined.origin != "bundled":
                    warnings = tuple(dict.fromkeys([*joined.warnings, *warnings]))
                    change.put_details(replace(joined, warnings=warnings))
            else:
                problem_id = self._make_problem(change, problem, rows)
            for metric, definition in (metric_definitions or {}).items():
                change.put_metric(metric, definition)
            ids = [change.put_model(problem_id, *model) for model in encoded]
            what = ids[0] if len(ids) == 1 else f"{len(ids)} models"
            change.describe(problem_id, f"added {what} to {problem_id}")
        return ids

    def revise_problem(
        self, problem: Problem, rows: pd.DataFrame | None, rescored: Mapping[str, NewModel] | None
    ) -> bool:
        """Store a problem's new settings, with any new rows and its models' new scores by id.

        Nothing is stored, and False is returned, if a model was added that is not among those.
        `rescored` is None where no score changes.
        """
        with self._change() as change:
            stored = encoding.decode_problem(self._added_problem(change.db, problem.id))
            if stored.settings_version != problem.settings_version:
                raise SettingsChangedError(stored)
            if rescored is not None:
                query = "SELECT id FROM models WHERE problem = ?"
                ids = [key for (key,) in change.db.execute(query, [problem.id])]
                if not rescored.keys() >= set(ids):
                    change.describe("", f"found new models in {problem.id}")
                    return False
                for model_id in ids:
                    change.put_scores(model_id, rescored[model_id])
            if rows is not None:
                change.update("problems", problem.id, rows_file=change.files.add_rows(rows))
            version = stored.settings_version + 1
            change.put_details(replace(problem, models=stored.models, settings_version=version))
            change.describe(problem.id, f"changed the settings of {problem.id}")
        return True

    def add_study(self, folder: Path) -> Problem:
        """Copy a finished study in. Its problem's id must be free: see `free_problem_id`."""
        with self._change() as change:
            problem = StudyFolder(folder).problem()
            self._require_free_name(change.db, problem.name)
            if problem.id in self._taken_ids(change.db):
                raise ConflictError(f'Another problem, perhaps in the bin, has id "{problem.id}".')
            change.put_problem(problem, study_folder=change.files.add_folder(folder))
            change.describe(problem.id, f"added the study {problem.id}")
        return problem

    def keep_predictions(self, model_id: str, predictions: Predictions) -> None:
        """Store the predictions of a study's model that was retrained."""
        with self._change() as change:
            source = self._source(change.db, model_id)
            if isinstance(source, sqlite3.Row):
                raise ConflictError(f'"{source["name"]}" is not a model of a study.')
            problem_id = source.model(model_id).problem
            change.db.execute(
                "INSERT OR REPLACE INTO kept_predictions VALUES (?, ?, ?)",
                [model_id, problem_id, change.files.add_predictions(predictions)],
            )
            change.describe(problem_id, f"kept the predictions of {model_id}")

    def update_model(
        self,
        model_id: str,
        *,
        name: str | None = None,
        learner: str | None = None,
        note: str | None = None,
    ) -> None:
        with self._change() as change:
            row = self._added_model(change.db, model_id)
            change.update(
                "models",
                model_id,
                name=row["name"] if name is None else checked_name(name),
                learner=row["learner"] if learner is None else checked_name(learner, "learner"),
                note=row["note"] if note is None else checked_note(note),
            )
            change.describe(row["problem"], f"edited {model_id}")

    def describe_models(self, problem_id: str, details: Mapping[str, ModelDetails]) -> None:
        """Set the learners and parameters of a problem's added models, by id: all, or none."""
        with self._change() as change:
            for model_id, new in details.items():
                row = self._added_model(change.db, model_id)
                change.update(
                    "models",
                    model_id,
                    learner=checked_name(new.learner or row["learner"], "learner"),
                    params=encoding.to_json(json.loads(row["params"]) | dict(new.params)),
                )
            change.describe(problem_id, f"described {len(details)} models of {problem_id}")

    def rename_problem(self, problem_id: str, name: str) -> None:
        with self._change() as change:
            self._added_problem(change.db, problem_id)
            self._require_free_name(change.db, name, apart_from=problem_id)
            change.update("problems", problem_id, name=checked_name(name))
            change.describe(problem_id, f"renamed the problem {problem_id}")

    def delete_model(self, model_id: str) -> None:
        with self._change() as change:
            row = self._added_model(change.db, model_id)
            change.update("models", model_id, binned_at=change.time)
            change.describe(row["problem"], f"moved {model_id} to the bin")

    def delete_problem(self, problem_id: str) -> None:
        with self._change() as change:
            self._added_problem(change.db, problem_id)
            change.update("problems", problem_id, binned_at=change.time)
            change.describe(problem_id, f"moved the problem {problem_id} to the bin")

    def restore_model(self, model_id: str) -> None:
        with self._change() as change:
            self._study(change.db, problem_of(model_id))  # its problem must not be in the bin
            if not change.update("models", model_id, binned_at=None):
                raise NotFoundError(f'There is no model "{model_id}" in the bin.')
            change.describe(problem_of(model_id), f"restored {model_id}")

    def restore_problem(self, problem_id: str) -> None:
        with self._change() as change:
            query = "SELECT name FROM problems WHERE id = ?"
            row = change.db.execute(query, [problem_id]).fetchone()
            if row is None:
                raise NotFoundError(f'There is no problem "{problem_id}" in the bin.')
            name = row["name"]
            while self._problem_named(change.db, name, apart_from=problem_id):
                name += " (restored)"
            change.update("problems", problem_id, name=name, binned_at=None)
            change.describe(problem_id, f"restored the problem {problem_id}")

    def empty_bin(self) -> None:
        """Erase what is in the bin for good. Its files go once no earlier request can need them."""
        with self._change() as change:
            binned = "problem IN (SELECT id FROM problems WHERE binned_at > '')"
            change.db.execute(f"DELETE FROM models WHERE binned_at > '' OR {binned}")
            change.db.execute(f"DELETE FROM kept_predictions WHERE {binned}")
            change.db.execute("DELETE FROM problems WHERE binned_at > ''")
            change.describe("", "emptied the bin")
        self.problems()  # drops the erased problems from memory
        if self._database.has_earlier_readers():
            threading.Thread(target=self._clear_when_unread, daemon=True).start()
        else:
            self.clear_leftovers(wait_seconds=WAIT_SECONDS)

    def save_metric(self, metric_id: str, definition: Mapping[str, Any]) -> None:
        with self._change() as change:
            change.put_metric(metric_id, definition)
            change.describe("", f"saved the metric {metric_id!r}")

    def delete_metric(self, metric_id: str) -> None:
        with self._change() as change:
            if not change.db.execute("DELETE FROM metrics WHERE id = ?", [metric_id]).rowcount:
                raise NotFoundError(f'There is no saved metric "{metric_id}".')
            change.describe("", f"deleted the metric {metric_id!r}")

    def scratch(self) -> AbstractContextManager[Path]:
        """Make a private temporary folder. If the process is killed, the next start removes it."""
        self.require_writable()
        return scratch.folder(self.workspace)

    def clear_leftovers(self, wait_seconds: float = 2) -> None:
        """Upgrade the format, and remove files that no record refers to, as a kill leaves them."""
        self.require_writable()
        with storage_errors(self.workspace, "written"):
            scratch.clear_abandoned(self.workspace)
            if not self._database.path.exists():
                return
            self._database.upgrade()
            # As the only writer, we cannot mistake another's unfinished file for a leftover.
            with self._database.maintenance_lock(wait_seconds), self._database.writing() as db:
                for name in {p.name for p in self._files.glob("*")} - files.referenced_files(db):
                    files.remove(self._files / name)

    def _clear_when_unread(self) -> None:
        """Remove erased files once every request that began before the erasure has ended."""
        try:
            while self._database.has_earlier_readers():
                time.sleep(0.5)
            self.clear_leftovers(wait_seconds=WAIT_SECONDS)
        except MetricSpaceError as error:
            log.warning("The bin's files stay until the next start. %s", error)

    @contextmanager
    def _change(self) -> Iterator[Change]:
        """Open a write. On success its files are synced, and the revisions are renewed."""
        self.require_writable()
        with self._database.writing() as db:
            change = Change(db, self.workspace, self.user.name)
            try:
                yield change
                change.files.sync()
                for scope in {"", change.problem_id}:
                    revision = secrets.token_hex(8)
                    db.execute("INSERT OR REPLACE INTO revisions VALUES (?, ?)", [scope, revision])
                self._unshadow_names(db)
            except BaseException:
                change.files.discard()
                raise
        log.info("%s %s", self.user.name, change.description)

    def _make_problem(self, change: Change, problem: Problem, rows: pd.DataFrame | None) -> str:
        """Store a new problem and give its id, or that of a stored one with its name and rows."""
        if existing := self._problem_named(change.db, problem.name):
            if existing.origin != problem.origin or not same_settings(existing, problem):
                raise ProblemExistsError(existing)
            if file := stored_problem(change.db, existing.id)["rows_file"]:
                stored = files.read_rows(self._files / file, existing.name)
                if rows is None or not holds_rows(stored, rows):
                    raise ProblemExistsError(existing)
            return existing.id
        problem_id = new_problem_id(problem.id or problem.name, self._taken_ids(change.db))
        rows_file = None if rows is None else change.files.add_rows(rows)
        change.put_problem(replace(problem, id=problem_id, models=0), rows_file=rows_file)
        return problem_id

    def _unshadow_names(self, db: sqlite3.Connection) -> None:
        """Give a new id to any problem whose id has become another problem's name.

        A renamed problem keeps its id, and ids are looked up before names.
        """
        query = """
            SELECT old.id, old.name FROM problems AS old JOIN problems AS new ON new.name = old.id
            WHERE new.id != old.id AND new.binned_at IS NULL AND old.binned_at IS NULL
        """
        for problem_id, name in db.execute(query).fetchall():
            names = {each for (each,) in db.execute("SELECT name FROM problems")}
            change_problem_id(db, problem_id, new_problem_id(name, self._taken_ids(db) | names))

    def _require_free_name(self, db: sqlite3.Connection, name: str, apart_from: str = "") -> None:
        if existing := self._problem_named(db, name, apart_from):
            raise ProblemExistsError(existing)

    def _added_model(self, db: sqlite3.Connection, model_id: str) -> sqlite3.Row:
        source = self._source(db, model_id)
        if isinstance(source, sqlite3.Row):
            return source
        name = source.model(model_id).name
        raise ForbiddenError(f'"{name}" is part of a study, so it cannot be changed or deleted.')

    def _added_problem(self, db: sqlite3.Connection, problem_id: str) -> sqlite3.Row:
        if problem_id in self._bundled:
            raise ForbiddenError("A bundled problem cannot be renamed or deleted.")
        return stored_problem(db, problem_id)
