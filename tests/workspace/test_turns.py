import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from metricspace.errors import BusyError
from metricspace.workspace import turns as turns_module
from metricspace.workspace.turns import NotReady, Task, Turns
from tests.live_server import wait_until


@pytest.fixture
def turns():
    return Turns()


def at_once(turns, key, kind=None):
    """The key if the task gets its turn without waiting, and else what it is told."""
    try:
        return turns.take(Task(key, kind), lambda: None, lambda: key, patience=0)
    except NotReady as work:
        return work.text


@contextmanager
def running(turns, *tasks):
    started, end = threading.Semaphore(0), threading.Event()

    def compute():
        started.release()
        end.wait()

    threads = [
        threading.Thread(target=turns.take, args=(task, lambda: None, compute), daemon=True)
        for task in tasks
    ]
    try:
        for thread in threads:
            thread.start()
            assert started.acquire(timeout=60)
        yield
    finally:
        end.set()
    for thread in threads:
        thread.join(60)


def test_work_that_proved_heavy_shares_two_lanes_and_other_work_passes_it(turns, monkeypatch):
    at_once(turns, 0, "light")
    clock = iter(range(0, 1000, 5))
    with monkeypatch.context() as slowly:
        slowly.setattr(turns_module.time, "thread_time", lambda: next(clock))
        for kind in "abc":
            at_once(turns, 0, kind)
    with running(turns, Task(1, "a"), Task(2, "b")):
        assert at_once(turns, 3, "c") == "The server is busy. Waiting for 2 other tasks"
        assert [at_once(turns, 4, kind) for kind in ("light", "untried", None)] == [4, 4, 4]
    assert at_once(turns, 3, "c") == 3


def test_work_is_heavy_though_other_threads_do_it(turns, monkeypatch):
    def spin():
        while time.thread_time() < 0.1:
            pass

    def in_a_thread():
        with ThreadPoolExecutor() as pool:
            pool.submit(spin).result()

    monkeypatch.setattr(turns_module, "HEAVY_SECONDS", 0.05)
    for kind in "abc":
        turns.take(Task(0, kind), lambda: None, in_a_thread)
    with running(turns, Task(1, "a"), Task(2, "b")):
        assert "busy" in at_once(turns, 3, "c")


def test_a_kind_runs_one_at_a_time_and_untried_kinds_four(turns):
    with running(turns, Task(1, "a")):
        assert "busy" in at_once(turns, 2, "a")
        with running(turns, *(Task(kind, kind) for kind in "bcd")):
            assert "busy" in at_once(turns, 3, "e")


def test_who_has_asked_for_long_goes_first_unless_they_left(turns, monkeypatch):
    monkeypatch.setattr(turns_module, "OVERDUE_SECONDS", 0)
    with running(turns, Task(1, "a")):
        at_once(turns, "early", "a")
        at_once(turns, "gone", "a")
    turns._seconds.clear()
    assert "busy" in at_once(turns, "late", "a")
    assert at_once(turns, "early", "a") == "early"
    turns._seconds.clear()
    monkeypatch.setattr(turns_module, "ABANDONED_SECONDS", 0)
    assert at_once(turns, "late", "a") == "late"


def test_a_task_that_waits_for_an_inner_one_holds_nothing(turns, monkeypatch):
    monkeypatch.setattr(turns_module, "MOST_RUNNING", 1)
    assert turns.take(Task("panel"), lambda: None, lambda: at_once(turns, "result")) == "result"


def test_a_cached_result_does_not_queue_for_the_lock(turns):
    with ThreadPoolExecutor() as pool, turns._changed:
        assert pool.submit(turns.take, Task(1, "a"), lambda: "kept", None).result(60) == "kept"


def test_light_work_wakes_only_those_who_wait_for_it(turns, monkeypatch):
    woken = []
    monkeypatch.setattr(turns._changed, "notify_all", lambda: woken.append(True))
    at_once(turns, "panel")
    assert not woken
    with running(turns, Task("panel")):
        assert at_once(turns, "panel") == "Computing"
    assert len(woken) == 1
    at_once(turns, "result", "a")
    assert len(woken) == 2


def test_a_failure_frees_its_turn(turns):
    with pytest.raises(ZeroDivisionError):
        turns.take(Task(1, "a"), lambda: None, lambda: 1 / 0)
    assert at_once(turns, 1, "a") == 1


def test_only_so_many_threads_wait(turns, monkeypatch):
    monkeypatch.setattr(turns_module, "MOST_WAITING", 1)
    arguments = Task(1), lambda: None, lambda: 1
    with running(turns, Task(1)):
        threading.Thread(target=turns.take, args=arguments, daemon=True).start()
        wait_until(lambda: turns._waiting)
        with pytest.raises(BusyError):
            turns.take(*arguments)
        with pytest.raises(NotReady):
            turns.take(*arguments, patience=600)
