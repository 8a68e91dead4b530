import threading
import time
from contextlib import contextmanager

import pytest

from metricspace.errors import BusyError
from metricspace.workspace import job_queue
from metricspace.workspace.job_queue import Job, JobPending, JobQueue
from tests.live_server import wait_until


@pytest.fixture
def queue():
    return JobQueue()


def poll(queue, key, kind, work=None):
    """Give the job's result, or what a page is told while the job is queued."""
    for timeout in (0, 60):
        try:
            return queue.result(Job(key, kind), work or (lambda report: key), timeout)
        except JobPending as pending:
            if "busy" in pending.text:
                return pending.text
    raise TimeoutError(key)


@contextmanager
def running(queue, *kinds):
    end = threading.Event()
    for kind in kinds:
        with pytest.raises(JobPending, match="Computing"):
            queue.result(Job(f"running {kind}", kind), lambda report: end.wait(60), 0)
    try:
        yield
    finally:
        end.set()


def test_two_heavy_jobs_run_at_once_and_other_jobs_pass_them(queue, monkeypatch):
    def spin():
        while time.thread_time() < 0.06:
            pass

    def heavy(report):  # on another thread, as a bootstrap works
        thread = threading.Thread(target=spin)
        thread.start()
        thread.join()

    monkeypatch.setattr(job_queue, "HEAVY_SECONDS", 0.05)
    poll(queue, "first", "light")
    for kind in "abc":
        poll(queue, kind, kind, heavy)
    with running(queue, "a", "b"):
        assert poll(queue, "third", "c") == "The server is busy. Waiting for 2 other jobs"
        assert [poll(queue, kind, kind) for kind in ("light", "untimed")] == ["light", "untimed"]
    assert queue.result(Job("third", "c"), None) == "third"


def test_a_kind_runs_one_at_a_time_and_untimed_kinds_four(queue):
    with running(queue, "a"):
        assert "busy" in poll(queue, "second", "a")
        with running(queue, *"bcd"):
            assert "busy" in poll(queue, "fifth", "e")


def test_jobs_start_in_order_unless_they_were_abandoned(queue, monkeypatch):
    started = []
    with running(queue, "a"):
        for key in ("early", "abandoned", "late"):
            poll(queue, key, "a", lambda report, key=key: started.append(key))
        queue._runs["abandoned"].polled_at -= job_queue.ABANDONED_SECONDS
    queue.result(Job("late", "a"), None)
    assert started == ["early", "late"]


def test_a_page_that_polls_gets_the_failure_without_a_second_run(queue):
    end, runs = threading.Event(), []

    def fail(report):
        runs.append(end.wait(60))
        raise ValueError("It broke.")

    with pytest.raises(JobPending):
        queue.result(Job("key", "a"), fail, 0)
    end.set()
    for _ in range(2):
        with pytest.raises(ValueError, match="It broke"):
            queue.result(Job("key", "a"), fail)
    assert len(runs) == 1 and poll(queue, "next", "a") == "next"


def test_a_result_that_was_delivered_is_not_kept(queue):
    assert [queue.result(Job("key", "a"), lambda report, n=n: n) for n in (1, 2)] == [1, 2]


def test_an_idle_queue_lets_go_of_a_result_that_no_page_came_back_for(queue, monkeypatch):
    monkeypatch.setattr(job_queue, "ABANDONED_SECONDS", 0.2)
    with running(queue, "a"):
        pass
    wait_until(lambda: not queue._runs)


def test_only_so_many_requests_wait(queue, monkeypatch):
    monkeypatch.setattr(job_queue, "MAX_WAITING_REQUESTS", 1)
    job = Job("running a", "a")
    with running(queue, "a"):
        threading.Thread(target=queue.result, args=(job, None), daemon=True).start()
        wait_until(lambda: queue._runs[job.id].waiting_requests)
        with pytest.raises(BusyError):
            queue.result(job, None)
        with pytest.raises(JobPending):
            queue.result(job, None, timeout=600)
