import multiprocessing
import os
import threading
import time

import numpy as np
import pytest

from metricspace.errors import BusyError, ForbiddenError, InputError, NotFoundError
from metricspace.problems.records import User
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import cancel_job, job_status, start_job
from metricspace.workspace.storage.catalog import Catalog
from tests.live_server import wait_until


def explorer_of(workspace, user="local", view_only=False):
    catalog = Catalog(workspace, data=workspace / "no-data")
    return Explorer(catalog.acting_as(User(user, view_only)))


@pytest.fixture
def explorer(tmp_path):
    return explorer_of(tmp_path)


def ended(explorer, job_id):
    wait_until(lambda: job_status(explorer, job_id).state != "running")
    return job_status(explorer, job_id)


def endless(report):
    while True:
        report(0.5, "Halfway")
        time.sleep(0.01)


def run_endless_job(workspace, ids):
    ids.put(start_job(explorer_of(workspace), "test", endless))
    threading.Event().wait()


@pytest.fixture
def other_worker(tmp_path):
    context = multiprocessing.get_context("spawn")
    ids = context.Queue()
    worker = context.Process(target=run_endless_job, args=(tmp_path, ids))
    worker.start()
    yield worker, ids.get(timeout=60)
    worker.kill()
    worker.join()


def test_a_job_gives_its_result(explorer):
    job = ended(explorer, start_job(explorer, "test", lambda report: {"n": np.int64(3)}))
    assert (job.state, job.fraction, job.result) == ("done", 1, {"n": 3})


@pytest.mark.parametrize(
    ("error", "shown"), [(InputError("Line 3."), "Line 3."), (KeyError("x"), "Something went")]
)
def test_a_failure_is_shown_in_words_for_the_user(explorer, error, shown):
    def fail(report):
        raise error

    job = ended(explorer, start_job(explorer, "test", fail))
    assert job.state == "failed" and job.error.startswith(shown)


def test_another_worker_follows_and_cancels_it(explorer, other_worker):
    _, job_id = other_worker
    wait_until(lambda: job_status(explorer, job_id).text == "Halfway")
    cancel_job(explorer, job_id)
    assert ended(explorer, job_id).state == "cancelled"


def test_a_job_whose_worker_is_killed_shows_as_failed(explorer, other_worker):
    worker, job_id = other_worker
    assert job_status(explorer, job_id).state == "running"
    worker.kill()
    worker.join()
    job = job_status(explorer, job_id)
    assert job.state == "failed" and "interrupted" in job.error


def test_jobs_are_limited_for_each_user_and_searches_leave_room_for_writes(explorer, tmp_path):
    def start_all(user, stores):
        own, ids = explorer_of(tmp_path, user, view_only=not stores), []
        with pytest.raises(BusyError) as refusal:
            for _ in range(10):
                ids.append(start_job(own, "test", endless, stores=stores))
                started.append(ids[-1])
        return len(ids), str(refusal.value).partition(" are")[0]

    started = []
    assert start_all("guest", stores=False) == (2, "2 jobs of yours")
    assert start_all("visitor", stores=False) == (1, "3 jobs")
    assert start_all("owner", stores=True) == (4, "4 jobs of yours")
    assert start_all("colleague", stores=True) == (2, "6 jobs")
    for job_id in started:
        cancel_job(explorer, job_id)
    assert {ended(explorer, job_id).state for job_id in started} == {"cancelled"}
    assert ended(explorer, start_job(explorer, "test", lambda report: {})).state == "done"


def test_a_view_only_user_neither_stores_nor_cancels_the_jobs_of_others(explorer, tmp_path):
    guest = explorer_of(tmp_path, "guest", view_only=True)
    with pytest.raises(ForbiddenError):
        start_job(guest, "test", lambda report: {})
    assert ended(guest, start_job(guest, "test", lambda report: {}, stores=False)).state == "done"
    others = ended(explorer, start_job(explorer, "test", lambda report: {}))
    with pytest.raises(ForbiddenError):
        cancel_job(guest, others.id)


@pytest.mark.parametrize("job_id", ["0" * 32, "../tokens", None])
def test_an_unknown_job_is_not_found(explorer, job_id):
    with pytest.raises(NotFoundError):
        job_status(explorer, job_id)


def test_a_job_survives_the_file_rules_of_windows(explorer, tmp_path, monkeypatch):
    """There, a file that a reader has open can be neither replaced nor removed."""

    def refuse(*arguments, **options):
        raise PermissionError(13, "The file is being used by another process")

    def work(report):
        for step in range(3):
            report(step / 3, "Working")
        return {"n": 1}

    old = ended(explorer, start_job(explorer, "test", work))
    for path in tmp_path.glob(f"jobs/job-{old.id}.jsonl"):
        os.utime(path, (0, 0))
    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, refuse)
    assert ended(explorer, start_job(explorer, "test", work)).result == {"n": 1}


def test_a_state_that_is_half_written_is_passed_over(explorer, tmp_path):
    job = ended(explorer, start_job(explorer, "test", lambda report: {"n": 1}))
    with (tmp_path / "jobs" / f"job-{job.id}.jsonl").open("a") as file:
        file.write('\n{"id": "')
    assert job_status(explorer, job.id) == job
