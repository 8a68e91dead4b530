"""The workspace's SQLite file: opening it, upgrading it, and transactions on it."""

import logging
import secrets
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from metricspace.disk import make_folder, storage_errors, sync
from metricspace.errors import StorageError
from metricspace.workspace.storage.migrations import MIGRATIONS, format_of, migrate

log = logging.getLogger(__name__)

DATABASE_FILE = "catalog.sqlite"
WAIT_SECONDS = 120


@dataclass(frozen=True)
class Database:
    """Each transaction has its own connection, so threads and forked workers share nothing."""

    workspace: Path

    @property
    def path(self) -> Path:
        return self.workspace / DATABASE_FILE

    def maintenance_lock(self, wait_seconds: float = WAIT_SECONDS) -> FileLock:
        """Make the lock to hold while migrating, removing files or taking a backup."""
        return FileLock(self.workspace / "maintenance.lock", timeout=wait_seconds)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Open one consistent view. A workspace that does not exist yet reads as empty."""
        with storage_errors(self.workspace, "read"), closing(self._open_to_read()) as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Open the one write transaction. On leaving, all of it is on disk, or else none."""
        with storage_errors(self.workspace, "written"):
            self.upgrade()
            with closing(_connect(self.path)) as db:
                db.execute("PRAGMA synchronous = FULL")
                db.execute("PRAGMA secure_delete = ON")
                db.execute("BEGIN IMMEDIATE")
                yield db
                db.execute("COMMIT")

    def copy_to(self, target: Path) -> None:
        """Make a consistent copy, which writers need not wait for."""
        with closing(_connect_to_read(self.path)) as db, closing(sqlite3.connect(target)) as copy:
            db.backup(copy)
        sync(target)

    def upgrade(self) -> None:
        """Create or migrate the database, once, however many processes start together."""
        if self.stored_format() == len(MIGRATIONS):
            return
        make_folder(self.workspace)
        with self.maintenance_lock():
            version = self.stored_format()
            if version == 0:
                self._create()
            elif version < len(MIGRATIONS):
                backup = make_folder(self.workspace / "backups") / f"format-{version}.sqlite"
                self.copy_to(backup)
                with closing(_connect(self.path)) as db:
                    migrate(db, self.workspace)
                log.info("Upgraded the workspace from format %d, saved as %s", version, backup)

    def stored_format(self) -> int:
        """Give the format on disk, or 0 if there is no database yet. A newer format is refused."""
        if not self.path.exists():
            return 0
        with closing(_connect_to_read(self.path)) as db:
            return check_format(db, f"The workspace {self.workspace}")

    def _create(self) -> None:
        draft = self.path.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            migrate(db, self.workspace)
            db.execute("PRAGMA journal_mode = WAL")
        draft.replace(self.path)
        sync(self.workspace)

    def _open_to_read(self) -> sqlite3.Connection:
        """Open the file, or a migrated copy in memory if its format is old. Reads never write."""
        if not self.path.exists():
            return _memory_copy(None, "").connect()
        db = _connect_to_read(self.path)
        if format_of(db) == len(MIGRATIONS):
            return db
        with closing(db):
            check_format(db, f"The workspace {self.workspace}")
            revision = read_revision(db, "")
        return _memory_copy(self.path, revision).connect()


class _MemoryCopy:
    """A database in memory, in the newest format: a copy of a file, or else an empty one."""

    def __init__(self, path: Path | None) -> None:
        self._uri = f"file:{secrets.token_hex(16)}?mode=memory&cache=shared"
        keeper = self.connect()  # the database lasts as long as any connection to it
        weakref.finalize(self, keeper.close)
        if path:
            with closing(_connect_to_read(path)) as db:
                db.backup(keeper)
        migrate(keeper, path.parent if path else Path())

    def connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._uri, uri=True, isolation_level=None, check_same_thread=False)
        db.row_factory = sqlite3.Row
        return db


@lru_cache(maxsize=2)
def _memory_copy(path: Path | None, revision: str) -> _MemoryCopy:
    """Copy and migrate a database once for each of its revisions."""
    return _MemoryCopy(path)


def read_revision(db: sqlite3.Connection, scope: str) -> str:
    """Read the value that changes with each write to a problem, or for "" with any write."""
    row = db.execute("SELECT revision FROM revisions WHERE scope = ?", [scope]).fetchone()
    return row["revision"] if row else "empty"


def check_format(db: sqlite3.Connection, subject: str) -> int:
    """Give a database's format, and refuse one that is empty or too new."""
    version = format_of(db)
    if version == 0:
        raise sqlite3.DatabaseError(f"{DATABASE_FILE} is empty or is not a catalog")
    if version > len(MIGRATIONS):
        raise StorageError(
            f"{subject} was made by a newer Metric Space (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}). Nothing was changed. Upgrade Metric Space to open it."
        )
    return version


def _connect(path: Path, options: str = "mode=rw") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{options}"
    db = sqlite3.connect(uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None)
    db.row_factory = sqlite3.Row
    try:
        format_of(db)  # SQLite opens its files at the first query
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
