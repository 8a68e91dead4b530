"""One state of the workspace for many reads, whatever others write meanwhile."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from metricspace.disk import storage_errors
from metricspace.workspace.storage.database import Database


class _Held(threading.local):
    """Other threads, such as a job that outlives its request, read the present state."""

    transaction: ExitStack | None = None
    db: sqlite3.Connection | None = None


@dataclass(frozen=True)
class Snapshot(Database):
    """While it is held, reads share one transaction. A write of its own starts the next."""

    _held: _Held = field(default_factory=_Held)

    @contextmanager
    def held(self) -> Iterator[None]:
        if self._held.transaction:
            yield
            return
        with ExitStack() as self._held.transaction:
            try:
                yield
            finally:
                self._held.transaction = self._held.db = None

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        held = self._held
        if held.transaction is None:
            with super().reading() as db:
                yield db
            return
        held.db = held.db or held.transaction.enter_context(super().reading())
        with storage_errors(self.workspace, "read"):
            yield held.db

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        if self._held.transaction:
            self._held.transaction.close()
            self._held.db = None
        with super().writing() as db:
            yield db

    def has_earlier_readers(self) -> bool:
        """Whether any process still reads a state from before the last write."""
        with super().reading() as db:
            db.execute("COMMIT")
            # SQLite copies its log into the main file only as far as the oldest reader has come.
            busy, logged, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        return bool(busy) or copied < logged
