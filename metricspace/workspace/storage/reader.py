"""The reading half of the catalog: the bundled study and the workspace, seen as one."""

import copy
import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, partial
from math import inf
from pathlib import Path
from typing import Any, Self, TypeVar

import pandas as pd

from metricspace.errors import ForbiddenError, NotFoundError
from metricspace.locations import DATA_FOLDER
from metricspace.metrics.curves import Summary, summary_from_bytes
from metricspace.problems.problem_data import OnDemand, ProblemData
from metricspace.problems.records import (
    BinEntry,
    Model,
    Predictions,
    Problem,
    ScoreTable,
    User,
    problem_of,
)
from metricspace.study.folder import StudyFolder, bundled_folders
from metricspace.workspace.storage import encoding, files, loading
from metricspace.workspace.storage.database import Database, read_revision
from metricspace.workspace.storage.memory import ProblemMemory
from metricspace.workspace.storage.names import new_problem_id, same_name

T = TypeVar("T")
# Gives a bundled problem's rows, from its id and the folder of downloads.
DatasetRows = Callable[[str, Path], pd.DataFrame]
# By problem id. That of "" changes with every write.
Revisions = dict[str, str]

_noted: ContextVar[tuple[Revisions, ...]] = ContextVar("noted", default=())


class CatalogReader:
    """Reads problems and models, and never creates the workspace or writes to it.

    What it returns is shared between requests: copy it before changing it.
    """

    def __init__(self, workspace: Path, *, data: Path = DATA_FOLDER, read_only: bool = False):
        self.workspace = Path(workspace).absolute()
        self.downloads = self.workspace / "downloads"
        self.runs = self.workspace / "runs"
        self.read_only = read_only
        self.user = User()
        self._files = self.workspace / files.FILES_FOLDER
        self._database = Database(self.workspace)
        self._bundled = {folder.problem().id: folder for folder in bundled_folders(data)}
        self.identity = _fingerprint(self.workspace, data)  # of the workspace and the bundled data
        self._listing = ProblemMemory()
        self._counts = ProblemMemory(limit=inf)
        self._tables = ProblemMemory(self._bundled)
        self._data = ProblemMemory(self._bundled)
        self._studies = ProblemMemory()
        self._frames = ProblemMemory()
        self._read_bundled = cache(lambda key, rows: self._study_data(self._bundled[key], rows))

    def acting_as(self, user: User) -> Self:
        """Give a catalog with this user's rights, which shares the memory of what was read."""
        catalog = copy.copy(self)
        catalog.user = user
        return catalog

    def version(self) -> str:
        """Give a text that changes with every write, from any process, and with the workspace."""
        with self._reading() as db:
            return f"{self.identity}-{read_revision(db, '')}"

    @contextmanager
    def noting_reads(self) -> Iterator[Revisions]:
        """Note the revision of each problem that is read within. Saved metrics are not noted."""
        revisions: Revisions = {}
        token = _noted.set((*_noted.get(), revisions))
        try:
            yield revisions
        finally:
            _noted.reset(token)

    def is_current(self, revisions: Revisions) -> bool:
        """Whether these problems are unchanged. This counts as reading them."""
        with self._database.reading() as db:
            return all(self._note(db, scope) == revision for scope, revision in revisions.items())

    def problems(self) -> list[Problem]:
        """List the bundled problems, and then the user's in the order they were added."""
        with self._reading() as db:
            return list(self._listed(db))

    def problem(self, id_or_name: str) -> Problem:
        with self._database.reading() as db:
            return self._find(db, id_or_name)

    def problem_named(self, name: str) -> Problem | None:
        """Find the problem that keeps a new one from taking this name."""
        with self._reading() as db:
            return self._problem_named(db, name)

    def free_problem_id(self, name: str) -> str:
        """Make an id that no other problem has, not even one in the bin."""
        with self._reading() as db:
            return new_problem_id(name, self._taken_ids(db))

    def table(self, problem_id: str) -> ScoreTable:
        with self._reading(problem_id) as db:
            return self._table(db, problem_id)

    def load(
        self, id_or_name: str, dataset_rows: DatasetRows, multiclass: bool = False
    ) -> tuple[ProblemData, ...]:
        """Load one problem, or with none named the bundled ones of a task, in one transaction."""
        with self._database.reading() as db:

            def read(problem: Problem) -> ProblemData:
                anew = partial(self._read_data, db, problem, dataset_rows)
                return self._data.get(problem.id, read_revision(db, problem.id), anew)

            if id_or_name:
                return (read(self._find(db, id_or_name)),)
            problems = (self._find(db, key) for key in self._bundled_ids(multiclass))
            return tuple(map(read, problems))

    def load_bundled(
        self, dataset_rows: DatasetRows, multiclass: bool = False
    ) -> tuple[ProblemData, ...]:
        """Load the bundled study of a task alone, without reading the workspace."""
        ids = self._bundled_ids(multiclass)
        return tuple(self._read_bundled(key, dataset_rows) for key in ids)

    def model(self, model_id: str) -> Model:
        with self._reading(problem_of(model_id)) as db:
            source = self._source(db, model_id)
            if isinstance(source, sqlite3.Row):
                return encoding.decode_model(source)
            model = source.model(model_id)
            return replace(model, has_predictions=True) if _kept_file(db, model_id) else model

    def curves(self, model_id: str) -> Summary | None:
        """Read a model's curves. A model that came as a row of scores has none."""
        with self._reading(problem_of(model_id)) as db:
            source = self._source(db, model_id)
        if isinstance(source, sqlite3.Row):
            return summary_from_bytes(source["curves"]) if source["curves"] else None
        return source.curves(model_id)

    def predictions(self, model_id: str) -> Predictions | None:
        with self._reading(problem_of(model_id)) as db:
            source, kept = self._source(db, model_id), _kept_file(db, model_id)
        if isinstance(source, sqlite3.Row):
            file = source["predictions_file"]
            return files.read_predictions(self._files / file, source["name"]) if file else None
        if kept:
            return files.read_predictions(self._files / kept, source.model(model_id).name)
        return source.predictions(model_id) if source.model(model_id).has_predictions else None

    def names_with(self, problem_id: str, predictions: Predictions) -> set[str]:
        """Name the added models that have these predictions, even if their file is damaged."""
        query = "SELECT name FROM models WHERE problem = ? AND digest = ?"
        with self._reading(problem_id) as db:
            rows = db.execute(query, [problem_id, encoding.predictions_digest(predictions)])
            return {row["name"] for row in rows}

    def rows(self, problem_id: str) -> pd.DataFrame | None:
        """Read a problem's table of rows. A bundled problem and a score table have none here."""
        with self._reading(problem_id) as db:
            if study := self._study(db, problem_id):
                return study.rows()
            row, revision = stored_problem(db, problem_id), read_revision(db, problem_id)
        if row["rows_file"] is None:
            return None
        read = partial(files.read_rows, self._files / row["rows_file"], row["name"])
        return self._frames.get(problem_id, revision, read).copy(deep=False)

    def every_prediction(self, problem_id: str) -> tuple[list[Model], Mapping[str, Predictions]]:
        """Give a problem's added models, oldest first and with the bin's, and their predictions."""
        with self._reading() as db:
            query = "SELECT * FROM models WHERE problem = ? ORDER BY rowid"
            rows = {row["id"]: row for row in db.execute(query, [problem_id])}

        def read(model_id: str) -> Predictions:
            row = rows[model_id]
            name = row["name"] + " (in the bin)" * bool(row["binned_at"])
            return files.read_predictions(self._files / row["predictions_file"], name)

        return list(map(encoding.decode_model, rows.values())), OnDemand(rows, read)

    def added_models(
        self, search: str = "", offset: int = 0, limit: int = 15
    ) -> tuple[int, list[Model]]:
        """Count the added models that match, and give one page of them, newest first.

        The rows of imported tables would bury the rest, so only a search finds them.
        """
        search = search.strip().casefold()
        query = """
            SELECT id, problem, name, learner, note FROM models
            WHERE binned_at IS NULL AND (? OR origin != 'import') ORDER BY rowid DESC
        """
        with self._reading() as db:
            names = {problem.id: problem.name for problem in self._read_problems(db)}
            matches = [
                key
                for key, problem, *texts in db.execute(query, [bool(search)])
                if problem in names and search in "\n".join([names[problem], *texts]).casefold()
            ]
            page = [_model_row(db, key) for key in matches[offset : offset + limit]]
        return len(matches), [encoding.decode_model(row) for row in page if row]

    def metric_definitions(self) -> dict[str, dict[str, Any]]:
        """Read the saved blends and imported metrics, by id, in the order they were added."""
        with self._database.reading() as db:
            rows = db.execute("SELECT id, definition FROM metrics ORDER BY rowid")
            return {metric: json.loads(definition) for metric, definition in rows}

    def bin_entries(self) -> list[BinEntry]:
        """List what can be restored, newest first. A deleted problem stands for all its models."""
        with self._reading() as db:
            names = {problem.id: problem.name for problem in self._read_problems(db)}
            problems = db.execute("SELECT id, name, binned_at FROM problems WHERE binned_at > ''")
            entries = [BinEntry("problem", key, name, name, when) for key, name, when in problems]
            entries += [
                BinEntry("model", key, name, names[problem], when)
                for key, name, problem, when in db.execute(
                    "SELECT id, name, problem, binned_at FROM models WHERE binned_at > ''"
                )
                if problem in names
            ]
        return sorted(entries, key=lambda entry: entry.binned_at, reverse=True)

    def bin_notices(self, name: str) -> list[str]:
        """Give a notice for a new problem, if one of the same name or id is in the bin."""
        binned = (entry for entry in self.bin_entries() if entry.kind == "problem")
        if not any(same_name(entry.name, name) or entry.id == name for entry in binned):
            return []
        return [
            f'The earlier problem "{name}" is in the bin, so a new one was made without its '
            "models. You can restore the earlier one on the Upload page."
        ]

    def may_see_rows(self, problem_id: str) -> bool:
        return not self.user.view_only or problem_id in self._bundled

    def may_see_predictions(self, model_id: str) -> bool:
        """Whether the user may see a model's predictions. A view-only user may see bundled ones."""
        if not self.user.view_only:
            return True
        with self._reading(problem_of(model_id)) as db:
            return problem_of(model_id) in self._bundled and not _model_row(db, model_id)

    def require_predictions_visible(self, *model_ids: str) -> None:
        if not all(map(self.may_see_predictions, model_ids)):
            raise ForbiddenError(
                "A view-only token shows aggregates, not the predictions of an added model."
            )

    def require_rows_visible(self, problem_id: str) -> None:
        if not self.may_see_rows(problem_id):
            raise ForbiddenError(
                "A view-only token shows aggregates, not the rows of an added problem."
            )

    @contextmanager
    def _reading(self, scope: str = "") -> Iterator[sqlite3.Connection]:
        """Read what concerns one problem, or by default the whole workspace."""
        with self._database.reading() as db:
            self._note(db, scope)
            yield db

    def _note(self, db: sqlite3.Connection, scope: str) -> str:
        """Give a revision, and record it for any enclosing `noting_reads`."""
        revision = read_revision(db, scope)
        for revisions in _noted.get():
            revisions.setdefault(scope, revision)
        return revision

    def _listed(self, db: sqlite3.Connection) -> list[Problem]:
        """List the problems. After any write, this also forgets what the write outdated."""

        def read() -> list[Problem]:
            problems = self._counted_problems(db)
            revisions = {each.id: read_revision(db, each.id) for each in problems}
            for memory in (self._counts, self._tables, self._data, self._studies, self._frames):
                memory.drop_outdated(revisions)
            return problems

        return self._listing.get("", read_revision(db, ""), read)

    def _find(self, db: sqlite3.Connection, id_or_name: str) -> Problem:
        problems = self._listed(db)
        # An id stays with its problem, while any other problem may come to have a name.
        self._note(db, id_or_name if any(each.id == id_or_name for each in problems) else "")
        return find_problem(problems, id_or_name)

    def _taken_ids(self, db: sqlite3.Connection) -> set[str]:
        added = (key for (key,) in db.execute("SELECT id FROM problems"))
        return {*self._bundled, *added}

    def _bundled_ids(self, multiclass: bool) -> list[str]:
        problems = (study.problem() for study in self._bundled.values())
        return [each.id for each in problems if bool(each.classes) == multiclass]

    def _problem_named(
        self, db: sqlite3.Connection, name: str, apart_from: str = ""
    ) -> Problem | None:
        for each in self._counted_problems(db):
            is_bundled_id = each.origin == "bundled" and each.id == name
            if each.id != apart_from and (same_name(each.name, name) or is_bundled_id):
                return each
        return None

    def _read_problems(self, db: sqlite3.Connection) -> list[Problem]:
        """Read the problems, without counting their added models."""
        rows = db.execute("SELECT * FROM problems WHERE binned_at IS NULL ORDER BY rowid")
        bundled = (study.problem() for study in self._bundled.values())
        return [*bundled, *map(encoding.decode_problem, rows)]

    def _counted_problems(self, db: sqlite3.Connection) -> list[Problem]:
        """Read the problems with their numbers of models. Only changed ones are counted again."""
        query = "SELECT count(*) FROM models WHERE problem = ? AND binned_at IS NULL"

        def added(key: str) -> int:
            revision = read_revision(db, key)
            return self._counts.get(key, revision, lambda: db.execute(query, [key]).fetchone()[0])

        problems = self._read_problems(db)
        return [replace(each, models=each.models + added(each.id)) for each in problems]

    def _study(self, db: sqlite3.Connection, problem_id: str) -> StudyFolder | None:
        """Open the study behind a problem, if it has one. An unknown problem is an error."""
        if problem_id in self._bundled:
            return self._bundled[problem_id]
        if not (folder := stored_problem(db, problem_id)["study_folder"]):
            return None
        read = partial(StudyFolder, self._files / folder, problem_id)
        return self._studies.get(problem_id, read_revision(db, problem_id), read)

    def _source(self, db: sqlite3.Connection, model_id: str) -> sqlite3.Row | StudyFolder:
        """Find an added model's row, or else the study that should have the model."""
        unknown = NotFoundError(f'There is no model "{model_id}".')
        try:
            study = self._study(db, problem_of(model_id))
        except NotFoundError:
            raise unknown from None
        row = _model_row(db, model_id)
        if row and row["binned_at"]:
            raise NotFoundError(f'"{row["name"]}" is in the bin. Restore it on the Upload page.')
        if source := row or study:
            return source
        raise unknown

    def _table(self, db: sqlite3.Connection, problem_id: str) -> ScoreTable:
        read = partial(loading.read_table, db, problem_id, self._study(db, problem_id))
        return self._tables.get(problem_id, read_revision(db, problem_id), read)

    def _read_data(
        self, db: sqlite3.Connection, problem: Problem, dataset_rows: DatasetRows
    ) -> ProblemData:
        """Load a problem. All file names are read now, so it never needs the database again."""
        table, revision = self._table(db, problem.id), read_revision(db, problem.id)
        data = ProblemData(problem, table, {}, {}, {})
        if study := self._study(db, problem.id):
            data = replace(self._study_data(study, dataset_rows), problem=problem, table=table)
        elif file := stored_problem(db, problem.id)["rows_file"]:
            read = partial(files.read_rows, self._files / file, problem.name)
            frame = partial(self._frames.get, problem.id, revision, read)
            data = replace(data, rows=loading.rows_by_split(problem, frame))
        data = loading.with_added_models(db, data, self._files)
        return replace(data, revision=f"{self.identity}-{revision}")

    def _study_data(self, study: StudyFolder, dataset_rows: DatasetRows) -> ProblemData:
        return loading.study_data(study, partial(dataset_rows, study.problem().id, self.downloads))


def find_problem(problems: list[Problem], id_or_name: str) -> Problem:
    """Find a problem by its id, or else by its name."""
    matches = [problem for problem in problems if problem.id == id_or_name]
    matches += [problem for problem in problems if same_name(problem.name, id_or_name)]
    if not matches:
        raise _no_problem(id_or_name)
    return matches[0]


def stored_problem(db: sqlite3.Connection, problem_id: str) -> sqlite3.Row:
    query = "SELECT * FROM problems WHERE id = ? AND binned_at IS NULL"
    if row := db.execute(query, [problem_id]).fetchone():
        return row
    raise _no_problem(problem_id)


def _no_problem(name: str) -> NotFoundError:
    return NotFoundError(
        f'There is no problem "{name}". If it was deleted, restore it from the bin on Upload.'
    )


def _model_row(db: sqlite3.Connection, model_id: str) -> sqlite3.Row | None:
    return db.execute("SELECT * FROM models WHERE id = ?", [model_id]).fetchone()


def _kept_file(db: sqlite3.Connection, model_id: str) -> str | None:
    row = db.execute("SELECT file FROM kept_predictions WHERE model = ?", [model_id]).fetchone()
    return row["file"] if row else None


def _fingerprint(workspace: Path, data: Path) -> str:
    stats = [path.stat() for path in sorted(data.glob("*/*"))]
    identity = (workspace, data, [(stat.st_size, stat.st_mtime_ns) for stat in stats])
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
