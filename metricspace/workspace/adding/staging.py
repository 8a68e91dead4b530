"""Files that wait in the workspace, where every worker finds them, until the user confirms."""

import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from metricspace.disk import make_folder, storage_errors
from metricspace.errors import NotFoundError
from metricspace.workspace.explorer import Explorer

KEEP_HOURS = 6
MOST_WAITING = 50


@dataclass(frozen=True)
class StagedFile:
    path: Path
    name: str


def stage(explorer: Explorer, content: IO[bytes], name: str) -> str:
    """Store the file, and return the key that finds it again, which is too long to guess."""
    explorer.catalog.require_writable()
    key = secrets.token_hex(16)
    with storage_errors(explorer.catalog.workspace, "written"):
        make_folder(explorer.catalog.workspace)
        _forget_abandoned(make_folder(_folder(explorer, key).parent))
        folder = make_folder(_folder(explorer, key))
        try:
            with (folder / "content").open("wb") as target:
                shutil.copyfileobj(content, target)
            (folder / "name").write_bytes(name.encode(errors="replace"))
        except OSError:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    return key


def staged(explorer: Explorer, key: str) -> StagedFile:
    explorer.catalog.require_writable()
    folder = _folder(explorer, key)
    try:
        return StagedFile(folder / "content", (folder / "name").read_bytes().decode())
    except FileNotFoundError:
        raise _gone() from None


def discard(explorer: Explorer, *keys: str) -> None:
    explorer.catalog.require_writable()
    for key in filter(None, keys):
        shutil.rmtree(_folder(explorer, key), ignore_errors=True)


def discard_older(explorer: Explorer, timestamp: float) -> None:
    """Remove the files that were staged before this time."""
    for folder in explorer.catalog.workspace.glob("staging/*"):
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < timestamp:
                shutil.rmtree(folder, ignore_errors=True)


def _folder(explorer: Explorer, key: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{32}", key):
        raise _gone()
    return explorer.catalog.workspace / "staging" / key


def _gone() -> NotFoundError:
    return NotFoundError("The file was added already, or has waited too long. Choose it again.")


def _forget_abandoned(staging: Path) -> None:
    ages = {}
    for folder in staging.iterdir():
        with suppress(FileNotFoundError):
            ages[folder] = time.time() - folder.stat().st_mtime
    for place, folder in enumerate(sorted(ages, key=ages.__getitem__), start=1):
        if place >= MOST_WAITING or ages[folder] > KEEP_HOURS * 3600:
            shutil.rmtree(folder, ignore_errors=True)
