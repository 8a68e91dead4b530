"""Temporary folders inside the workspace. One is in use for as long as its lock is held."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock

from metricspace.disk import make_folder, storage_errors, try_lock


@contextmanager
def folder(workspace: Path) -> Iterator[Path]:
    path = workspace / "scratch" / secrets.token_hex(16)
    with ExitStack() as cleanup:
        with storage_errors(workspace, "written"):
            make_folder(workspace)
            make_folder(path.parent)
            cleanup.callback(_remove, path)
            cleanup.enter_context(FileLock(path.with_suffix(".lock")))
            path.mkdir()
        yield path


def clear_abandoned(workspace: Path) -> None:
    for path in {each.with_suffix("") for each in workspace.glob("scratch/*")}:
        if lock := try_lock(path.with_suffix(".lock")):
            lock.release()
            _remove(path)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    path.with_suffix(".lock").unlink(missing_ok=True)
