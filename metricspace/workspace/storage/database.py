"""The workspace's SQLite file: its format, its migrations, and transactions on it."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from metricspace.disk import make_folder, storage_errors, sync
from metricspace.errors import StorageError

log = logging.getLogger(__name__)

DATABASE_FILE = "catalog.sqlite"
WAIT_SECONDS = 120

# A step that alters no record. It only makes older releases refuse what they would misread.
SAME_TABLES = "SELECT 1"

# Script n takes a workspace from format n to n + 1. Append; never edit one that was released.
MIGRATIONS = [
    """
    -- A random value a problem, replaced by each write to it. The scope '' covers everything.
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
    CREATE TABLE metrics (id TEXT PRIMARY KEY, definition TEXT NOT NULL);
    """,
    # Format 2: weights, a prevalence and slice columns, in a problem's details and its rows file.
    SAME_TABLES,
]


@dataclass(frozen=True)
class Database:
    """Each transaction has its own connection, so threads and forked workers share nothing."""

    workspace: Path
    read_only: bool = False

    @property
    def path(self) -> Path:
        return self.workspace / DATABASE_FILE

    def maintenance_lock(self, wait_seconds: float = WAIT_SECONDS) -> FileLock:
        """Held while the format changes, files are removed, or a backup is taken."""
        return FileLock(self.workspace / "maintenance.lock", timeout=wait_seconds)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view. A workspace that does not exist yet reads as an empty one."""
        with storage_errors(self.workspace, "read"), closing(self._open_to_read()) as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """The only writer, in any process. On leaving, all is on disk, or else none of it."""
        with storage_errors(self.workspace, "written"):
            self.bring_up_to_date()
            with closing(_connect(self.path)) as db:
                db.execute("PRAGMA synchronous = FULL")
                db.execute("PRAGMA secure_delete = ON")
                db.execute("BEGIN IMMEDIATE")
                yield db
                db.execute("COMMIT")

    def copy_to(self, target: Path) -> None:
        """A consistent copy, which writers need not wait for."""
        with closing(_connect_to_read(self.path)) as db, closing(sqlite3.connect(target)) as copy:
            db.backup(copy)
        sync(target)

    def bring_up_to_date(self) -> None:
        """Create or migrate the database, once, however many processes start together."""
        if self.stored_format() == len(MIGRATIONS):
            return
        if self.read_only:
            raise StorageError(
                f"The workspace {self.workspace} has an older format, which read-only mode cannot "
                "upgrade. Start once without METRICSPACE_READ_ONLY."
            )
        make_folder(self.workspace)
        with self.maintenance_lock():
            found = self.stored_format()
            if found == 0:
                self._create()
            elif found < len(MIGRATIONS):
                backup = make_folder(self.workspace / "backups") / f"format-{found}.sqlite"
                self.copy_to(backup)
                with closing(_connect(self.path)) as db:
                    _migrate(db)
                log.info("Upgraded the workspace from format %d; it was saved as %s", found, backup)

    def stored_format(self) -> int:
        """0 if there is no database yet. A newer format is refused."""
        if not self.path.exists():
            return 0
        with closing(_connect_to_read(self.path)) as db:
            return check_format(db, f"The workspace {self.workspace}")

    def _create(self) -> None:
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            _migrate(db)
            db.execute("PRAGMA journal_mode = WAL")
        draft.replace(self.path)
        sync(self.workspace)

    def _open_to_read(self) -> sqlite3.Connection:
        if not self.path.exists():
            db = sqlite3.connect(":memory:", isolation_level=None)
            db.row_factory = sqlite3.Row
            _migrate(db)
            return db
        db = _connect_to_read(self.path)
        found = _format(db)
        if found <= len(MIGRATIONS) and set(MIGRATIONS[found:]) <= {SAME_TABLES}:
            return db
        db.close()
        self.bring_up_to_date()
        return _connect_to_read(self.path)


def check_format(db: sqlite3.Connection, subject: str) -> int:
    found = _format(db)
    if found == 0:
        raise sqlite3.DatabaseError(f"{DATABASE_FILE} is empty or is not a catalog")
    if found > len(MIGRATIONS):
        raise StorageError(
            f"{subject} was made by a newer Metric Space (format {found}; this one reads up to "
            f"{len(MIGRATIONS)}). Nothing was changed. Upgrade Metric Space to open it."
        )
    return found


def _connect(path: Path, options: str = "mode=rw") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{options}"
    db = sqlite3.connect(uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None)
    db.row_factory = sqlite3.Row
    try:
        _format(db)  # SQLite opens its files at the first query
    except sqlite3.Error:
        db.close()
        raise
    return db


def _connect_to_read(path: Path) -> sqlite3.Connection:
    try:
        return _connect(path)
    except sqlite3.OperationalError:
        # Even a reader creates the write-ahead log's index, which a full or read-only disk refuses.
        # While that log is empty, the main file holds everything and can be read by itself.
        write_ahead_log = path.with_name(f"{path.name}-wal")
        if write_ahead_log.exists() and write_ahead_log.stat().st_size:
            raise
        return _connect(path, "immutable=1")


def _format(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _migrate(db: sqlite3.Connection) -> None:
    steps = ";".join(MIGRATIONS[_format(db) :])
    db.executescript(f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {len(MIGRATIONS)}; COMMIT")
