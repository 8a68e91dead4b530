"""Background jobs. A job runs in a thread of one worker, and any worker can follow or cancel it.

Its state is a file, and its thread holds a lock. The system frees a dead process's locks, so a job
that says it is running while its lock is free has lost its worker.
"""

import contextvars
import hashlib
import json
import logging
import re
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import Any, Literal

from metricspace.disk import make_folder, replacing, storage_errors, try_lock
from metricspace.errors import BusyError, ForbiddenError, NotFoundError
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.failures import user_message
from metricspace.workspace.storage.encoding import to_json

log = logging.getLogger(__name__)

# Jobs that store and jobs that do not have slots of their own, so searches never block a write.
MAX_RUNNING = {"writes": 6, "reads": 3}
MAX_RUNNING_A_USER = {"writes": 4, "reads": 2}
KEEP_SECONDS = 24 * 3600
SECONDS_BETWEEN_REPORTS = 0.2

Report = Callable[[float, str], None]
Work = Callable[[Report], dict[str, Any]]


@dataclass(frozen=True)
class Job:
    id: str
    kind: str
    user: str
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    fraction: float = 0.0
    text: str = "Starting"
    result: dict[str, Any] = field(default_factory=dict)
    error: str = ""


class _Cancelled(BaseException):
    """Not an Exception, so that work which catches its own failures cannot swallow it."""


def start_job(explorer: Explorer, kind: str, work: Work, *, stores: bool = True) -> str:
    """Run `work(report)` in the background. Its result must be fit for JSON.

    Say `stores=False` for work that changes nothing: view-only users may start that too.
    """
    catalog = explorer.catalog
    if stores:
        catalog.require_writable()
    job = Job(secrets.token_hex(16), kind, catalog.user.name)
    with storage_errors(catalog.workspace, "written"), ExitStack() as locks:
        folder = make_folder(make_folder(catalog.workspace) / "jobs")
        _forget_old_jobs(folder)
        _take_slots(folder, job.user, stores, locks)
        path = folder / f"job-{job.id}.json"
        if alive := try_lock(path.with_suffix(".lock")):
            locks.callback(alive.release)
        _save(path, job)
        arguments = (_run, path, job, work, locks.pop_all())
    explorer.patience = inf  # a job cannot ask again, nor may the request that started it
    threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True).start()
    log.info("%s started a job: %s", job.user, kind)
    return job.id


def job_status(explorer: Explorer, job_id: str) -> Job:
    path = _path(explorer, job_id)
    job = _load(path)
    if job.state == "running" and (lock := try_lock(path.with_suffix(".lock"))):
        lock.release()
        job = _load(path)  # it may have ended since the first look
        if job.state == "running":
            message = "The job was cut off: its server process stopped, or the disk is full."
            return replace(job, state="failed", error=message)
    return job


def may_cancel(explorer: Explorer, job: Job) -> bool:
    user = explorer.catalog.user
    return job.user == user.name or not user.view_only


def cancel_job(explorer: Explorer, job_id: str) -> None:
    """The job stops at its next report."""
    path = _path(explorer, job_id)
    if not may_cancel(explorer, _load(path)):
        raise ForbiddenError("A view-only token cannot cancel another user's job.")
    with storage_errors(explorer.catalog.workspace, "written"):
        path.with_suffix(".cancel").touch()


def _run(path: Path, job: Job, work: Work, locks: ExitStack) -> None:
    saved_at = 0.0

    def report(fraction: float, text: str) -> None:
        nonlocal job, saved_at
        if path.with_suffix(".cancel").exists():
            raise _Cancelled
        job = replace(job, fraction=min(max(float(fraction), 0.0), 1.0), text=text)
        if time.monotonic() - saved_at > SECONDS_BETWEEN_REPORTS:
            _save(path, job)
            saved_at = time.monotonic()

    with locks, suppress(OSError):  # a job whose end cannot be saved shows as cut off
        try:
            result = work(report)
            _save(path, replace(job, state="done", fraction=1.0, result=result))
        except _Cancelled:
            _save(path, replace(job, state="cancelled"))
        except Exception as error:
            _save(path, replace(job, state="failed", error=user_message(error)))


def _take_slots(folder: Path, user: str, stores: bool, locks: ExitStack) -> None:
    """Take one of the user's own slots and one of the workspace's."""
    pool = "writes" if stores else "reads"
    own = f"{pool}-{hashlib.sha256(user.encode()).hexdigest()[:16]}"
    limits = (own, MAX_RUNNING_A_USER[pool], " of yours"), (pool, MAX_RUNNING[pool], "")
    for name, most, whose in limits:
        tries = (try_lock(folder / f"slot-{name}-{slot}.lock") for slot in range(most))
        if (lock := next(filter(None, tries), None)) is None:
            raise BusyError(
                f"{most} jobs{whose} are running already. Try again when one has finished."
            )
        locks.callback(lock.release)


def _forget_old_jobs(folder: Path) -> None:
    for path in [*folder.glob("job-*"), *folder.glob(".*.draft")]:
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > KEEP_SECONDS:
                path.unlink()


def _path(explorer: Explorer, job_id: str) -> Path:
    if not (isinstance(job_id, str) and re.fullmatch(r"[0-9a-f]{32}", job_id)):
        raise NotFoundError("There is no such job.")
    return explorer.catalog.workspace / "jobs" / f"job-{job_id}.json"


def _save(path: Path, job: Job) -> None:
    with replacing(path) as draft:
        draft.write_text(to_json(vars(job)))


def _load(path: Path) -> Job:
    try:
        return Job(**json.loads(path.read_text()))
    except FileNotFoundError:
        raise NotFoundError("There is no such job. Results are kept for a day.") from None
