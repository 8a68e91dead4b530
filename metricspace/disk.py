"""Crash-safe writing, file locks, and readable messages for disk errors."""

import errno
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from metricspace.errors import BusyError, StorageError


@contextmanager
def storage_errors(workspace: Path, verb: str) -> Iterator[None]:
    """Report a failure of the disk or the database as "The workspace cannot be <verb>: why"."""
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # a fault in the code, not in the disk
    except (OSError, sqlite3.DatabaseError) as error:
        if isinstance(error, Timeout) or getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
            raise BusyError("The workspace is busy, perhaps with a backup. Try again.") from error
        if is_disk_full(error):
            cause = "the disk is full"
        else:
            cause = getattr(error, "strerror", None) or str(error)
        raise StorageError(
            f"The workspace {workspace} cannot be {verb}: {cause}. Nothing was changed."
        ) from error


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT) or "No usable temporary" in str(error)
    return getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")


def make_folder(path: Path) -> Path:
    """Create a folder that only its owner can enter: rows may be confidential."""
    if not path.is_dir():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        sync(path.parent)
    return path


def sync(path: Path) -> None:
    """Wait until a file's content, or a folder's list of names, is on the disk."""
    if os.name == "nt" and path.is_dir():
        return  # Windows cannot open a folder
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a private temporary file, which atomically replaces `target` on success."""
    draft = target.with_name(f".{secrets.token_hex(8)}.draft")
    draft.touch(mode=0o600)
    try:
        yield draft
        sync(draft)
        draft.replace(target)
        sync(target.parent)
    finally:
        draft.unlink(missing_ok=True)


def try_lock(path: Path) -> BaseFileLock | None:
    """Acquire the lock, or give None if it is taken. Any thread may release it."""
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock
