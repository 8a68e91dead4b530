"""Back up a workspace to a zip file, and restore it. Tokens and fetched data are left out."""

import os
import re
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from filelock import Timeout

from metricspace.disk import make_folder, replacing, storage_errors, sync
from metricspace.errors import ConflictError, InputError, NotFoundError
from metricspace.workspace.storage import scratch
from metricspace.workspace.storage.database import DATABASE_FILE, Database, check_format
from metricspace.workspace.storage.files import FILES_FOLDER, is_intact, referenced_files

_MEMBER = re.compile(rf"{re.escape(DATABASE_FILE)}|{FILES_FOLDER}(/\w[\w.-]*)+", re.ASCII)
# The database goes out first and comes in last, so that it never refers to files that are absent.
_CONTENT = (DATABASE_FILE, f"{DATABASE_FILE}-wal", f"{DATABASE_FILE}-shm", FILES_FOLDER)


@dataclass(frozen=True)
class Contents:
    problems: int
    models: int
    damaged: tuple[str, ...] = ()  # files that were missing, or failed their checksum
    replaced: Path | None = None  # where a restore put what was there before


def back_up(workspace: Path, target: Path) -> Contents:
    """Write a workspace to a zip file. Uploads may go on: the database is copied at one instant."""
    database = Database(workspace)
    if not database.path.exists():
        raise NotFoundError(f"Nothing has been added to {workspace}, so there is nothing to save.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}.")
    if target.exists() and target.stat().st_size and not _is_backup(target):
        raise ConflictError(f"{target} exists and is not a backup, so it was left alone.")
    with ExitStack() as stack:
        with storage_errors(workspace, "backed up"):
            database.stored_format()
            stack.enter_context(_files_kept(database))
        with _new_file(target) as file, zipfile.ZipFile(file, "w") as archive:
            with tempfile.TemporaryDirectory() as folder:
                copy = Path(folder, DATABASE_FILE)
                with storage_errors(workspace, "backed up"):
                    database.copy_to(copy)
                    with closing(sqlite3.connect(copy)) as db:
                        (problems, models), names = _count(db), sorted(referenced_files(db))
                archive.write(copy, DATABASE_FILE, zipfile.ZIP_DEFLATED)
            stored = [workspace / FILES_FOLDER / name for name in names]
            for path in (member for each in stored for member in [each, *each.rglob("*")]):
                if path.is_file():
                    archive.write(path, path.relative_to(workspace).as_posix())
        damaged = tuple(path.name for path in stored if not (path.is_dir() or is_intact(path)))
    return Contents(problems, models, damaged)


def restore(source: Path, workspace: Path, *, replace: bool = False) -> Contents:
    """Unpack a backup into a workspace. It is checked first, and nothing is erased."""
    if not source.exists():
        raise NotFoundError(f"There is no file {source}.")
    if not _is_backup(source):
        raise InputError(f"{source} is not a Metric Space backup, or it is cut short.")
    _require_room(workspace, replace)
    with scratch.folder(workspace) as draft, storage_errors(workspace, "written"):
        problems, models = _unpack(source, draft)
        with Database(workspace).maintenance_lock():
            _require_room(workspace, replace)
            replaced = _move_aside(workspace)
            _move_content(draft, workspace, _CONTENT[::-1])
    return Contents(problems, models, replaced=replaced)


@contextmanager
def _new_file(target: Path) -> Iterator[IO[bytes]]:
    """Yield a file that takes the place of `target` once it is complete.

    Where the file system allows, it has no name until then, so that a kill leaves nothing behind.
    """
    with ExitStack() as stack:
        try:
            folder = os.open(target.parent, os.O_RDONLY)
            stack.callback(os.close, folder)
            descriptor = os.open(target.parent, os.O_TMPFILE | os.O_RDWR, 0o600)
        except (AttributeError, OSError):
            with replacing(target) as draft, draft.open("wb") as file:
                yield file
            return
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
            with replacing(target) as draft:
                draft.unlink()
                os.link(f"/proc/self/fd/{descriptor}", draft.name, dst_dir_fd=folder)


@contextmanager
def _files_kept(database: Database) -> Iterator[None]:
    """Keep the workspace's files from being removed."""
    with ExitStack() as stack:
        try:
            stack.enter_context(database.maintenance_lock())
        except Timeout:
            raise
        except OSError:
            pass  # a workspace that refuses a lock file needs its backup all the more
        yield


def _is_backup(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, IsADirectoryError), zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        return DATABASE_FILE in names and all(_MEMBER.fullmatch(name) for name in names)
    return False


def _is_occupied(workspace: Path) -> bool:
    return any((workspace / name).exists() for name in _CONTENT)


def _require_room(workspace: Path, replace: bool) -> None:
    if _is_occupied(workspace) and not replace:
        raise ConflictError(
            f"{workspace} already holds a workspace. Restore into another with --workspace, "
            "or stop its server and add --force."
        )


def _unpack(source: Path, folder: Path) -> tuple[int, int]:
    try:
        with zipfile.ZipFile(source) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > shutil.disk_usage(folder).free:
                raise InputError(f"{source} unpacks to {size / 2**20:,.0f} MB, more than is free.")
            archive.extractall(folder)
        with closing(sqlite3.connect(folder / DATABASE_FILE)) as db:
            check_format(db, f"The backup {source}")
            if (verdict := db.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            counts = _count(db)
    except (zipfile.BadZipFile, zlib.error, EOFError, sqlite3.DatabaseError) as error:
        raise InputError(f"{source} is damaged ({error}). Nothing was changed.") from None
    for path in folder.rglob("*"):
        sync(path)
    return counts


def _move_aside(workspace: Path) -> Path | None:
    if not _is_occupied(workspace):
        return None
    prefix = f"replaced-{datetime.now(UTC):%Y-%m-%d}-"
    aside = Path(tempfile.mkdtemp(prefix=prefix, dir=make_folder(workspace / "backups")))
    _move_content(workspace, aside, _CONTENT)
    return aside


def _move_content(source: Path, target: Path, names: tuple[str, ...]) -> None:
    for name in names:
        if (source / name).exists():
            (source / name).replace(target / name)
    sync(target)


def _count(db: sqlite3.Connection) -> tuple[int, int]:
    return db.execute("SELECT (SELECT count(*) FROM problems), count(*) FROM models").fetchone()
