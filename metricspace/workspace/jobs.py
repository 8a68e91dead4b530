"""Jobs that a user starts, such as an upload. Any worker can follow or cancel one by its id.

Such a job appends each new state to a file, and holds a lock while it runs. The system frees a dead
process's locks, so a job that says it is running while its lock is free has lost its worker.
"""

import hashlib
import json
import logging
import re
import secrets
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from metricspace.disk import make_folder, storage_errors, try_lock
from metricspace.errors import BusyError, ForbiddenError, NotFoundError
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.failures import user_message
from metricspace.workspace.job_queue import Job, JobCancelled, Report, Run, Work
from metricspace.workspace.storage.encoding import to_json

__all__ = ["Job", "Report", "cancel_job", "job_status", "may_cancel", "start_job"]

log = logging.getLogger(__name__)

# Jobs that store and jobs that do not have slots of their own, so searches never block a write.
SLOTS = {"writes": 6, "reads": 3}
SLOTS_PER_USER = {"writes": 4, "reads": 2}
KEEP_SECONDS = 24 * 3600
SECONDS_BETWEEN_REPORTS = 0.2


def start_job(explorer: Explorer, kind: str, work: Work, *, stores: bool = True) -> str:
    """Run `work(report)` in the background, and give the job's id. The result is saved as JSON.

    Pass `stores=False` for work that changes nothing: view-only users may start that too.
    """
    catalog = explorer.catalog
    if stores:
        catalog.require_writable()
    job = Job(secrets.token_hex(16), kind, catalog.user.name, "running", text="Starting")
    path = _path(explorer, job.id)
    with storage_errors(catalog.workspace, "written"), ExitStack() as locks:
        make_folder(catalog.workspace)
        _forget_old_jobs(make_folder(path.parent))
        _take_slots(path.parent, job.user, stores, locks)
        if alive := try_lock(path.with_suffix(".lock")):
            locks.callback(alive.release)
        _append(path, job)
        Run(job, work, _Publisher(path)).start(then=locks.pop_all().close)
    log.info("%s started a job: %s", job.user, kind)
    return job.id


def job_status(explorer: Explorer, job_id: str) -> Job:
    path = _path(explorer, job_id)
    job = _last_state(path)
    if job.state == "running" and (lock := try_lock(path.with_suffix(".lock"))):
        lock.release()
        job = _last_state(path)  # it may have ended since the first look
        if job.state == "running":
            message = "The job was interrupted: its server process stopped, or the disk is full."
            return replace(job, state="failed", error=message)
    return job


def may_cancel(explorer: Explorer, job: Job) -> bool:
    user = explorer.catalog.user
    return job.user == user.name or not user.view_only


def cancel_job(explorer: Explorer, job_id: str) -> None:
    """Make a job stop at its next report."""
    path = _path(explorer, job_id)
    if not may_cancel(explorer, _last_state(path)):
        raise ForbiddenError("A view-only token cannot cancel another user's job.")
    with storage_errors(explorer.catalog.workspace, "written"):
        path.with_suffix(".cancel").touch()


class _Publisher:
    """Writes a job's state for the other workers, and stops the job when one of them asks."""

    def __init__(self, path: Path) -> None:
        self._path, self._written_at = path, 0.0

    def __call__(self, run: Run) -> None:
        if run.exception:
            run.job.error = user_message(run.exception)
        if run.job.state == "running":
            if self._path.with_suffix(".cancel").exists():
                raise JobCancelled
            if time.monotonic() - self._written_at < SECONDS_BETWEEN_REPORTS:
                return
        self._written_at = time.monotonic()
        with suppress(OSError):  # a job whose end cannot be written shows as interrupted
            _append(self._path, run.job)


def _take_slots(folder: Path, user: str, stores: bool, locks: ExitStack) -> None:
    """Take one of the user's own slots and one of the workspace's."""
    pool = "writes" if stores else "reads"
    own = f"{pool}-{hashlib.sha256(user.encode()).hexdigest()[:16]}"
    limits = (own, SLOTS_PER_USER[pool], " of yours"), (pool, SLOTS[pool], "")
    for name, slots, whose in limits:
        tries = (try_lock(folder / f"slot-{name}-{slot}.lock") for slot in range(slots))
        if (lock := next(filter(None, tries), None)) is None:
            raise BusyError(
                f"{slots} jobs{whose} are running already. Try again when one has finished."
            )
        locks.callback(lock.release)


def _forget_old_jobs(folder: Path) -> None:
    for path in folder.glob("job-*"):
        with suppress(FileNotFoundError, PermissionError):  # Windows keeps a file that is open
            if time.time() - path.stat().st_mtime > KEEP_SECONDS:
                path.unlink()


def _path(explorer: Explorer, job_id: str) -> Path:
    if not (isinstance(job_id, str) and re.fullmatch(r"[0-9a-f]{32}", job_id)):
        raise NotFoundError("There is no such job.")
    return explorer.catalog.workspace / "jobs" / f"job-{job_id}.jsonl"


def _append(path: Path, job: Job) -> None:
    # Windows refuses to replace a file that a reader has open, but lets it grow.
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" + to_json(vars(job)))


def _last_state(path: Path) -> Job:
    """Read the last complete line of a job's file, whose end may still be being written."""
    with suppress(FileNotFoundError):
        for line in reversed(path.read_bytes().splitlines()):
            with suppress(json.JSONDecodeError):
                return Job(**json.loads(line))
    raise NotFoundError("There is no such job. Results are kept for a day.")
