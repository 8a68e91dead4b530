"""Decides whose turn it is to compute, so that heavy work leaves threads and time for the rest.

Work runs on the thread of the first request that wants it. Others wait for its result, or are told
to ask again. Work of one kind runs one at a time, and kinds that proved heavy share two lanes.
"""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from math import inf
from typing import TypeVar

from metricspace.errors import BusyError
from metricspace.wording import counted

HEAVY_SECONDS = 1.0  # of CPU time
HEAVY_LANES = 2
UNTRIED_LANES = 4  # more, or heavy work would hold up whatever is asked for the first time
MOST_RUNNING = 12
MOST_WAITING = 36
# Whoever asks now and then would always lose to a thread that waits, so in time it goes first.
OVERDUE_SECONDS = 10
ABANDONED_SECONDS = 5

Value = TypeVar("Value")


class NotReady(BaseException):
    """The work is under way or queued: ask again. No handler of failures may swallow this."""

    def __init__(self, text: str, fraction: float | None = None) -> None:
        super().__init__(text)
        self.text, self.fraction = text, fraction


@dataclass(eq=False)
class Task:
    key: Hashable  # equal for tasks with the same result
    kind: Hashable = None  # equal for tasks that take about as long; None for light work
    text: str = "Computing"
    fraction: float | None = None
    is_awaited: bool = False  # by a task of the same key
    first_asked: float = field(default_factory=time.monotonic)
    last_asked: float = field(default_factory=time.monotonic)

    def report(self, fraction: float, text: str) -> None:
        self.fraction, self.text = fraction, text


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running: dict[int, Task] = {}  # by thread
        self._queued: dict[Hashable, Task] = {}  # by key
        self._seconds: dict[Hashable, float] = {}  # by kind, of its last run
        self._waiting = 0
        self._finished = 0

    def take(
        self,
        task: Task,
        recall: Callable[[], Value | None],
        compute: Callable[[], Value],
        patience: float = inf,
    ) -> Value:
        """Recall a result, or compute it when its turn comes.

        Raises `NotReady` after waiting for `patience` seconds. A task within another takes the
        outer one's place, so nothing is held while it waits.
        """
        thread, deadline = threading.get_ident(), time.monotonic() + patience
        finished = self._finished
        # Without the lock, for which a crowd of waiting threads may be queuing.
        if (result := recall()) is not None:
            return result
        outer = self._hand_over(thread, None)
        try:
            while not self._start(thread, task, finished, deadline):
                finished = self._finished
                if (result := recall()) is not None:
                    return result
            return self._timed(task, compute)
        finally:
            self._hand_over(thread, outer)

    def _hand_over(self, thread: int, task: Task | None) -> Task | None:
        """Set what a thread is running, and give what it was.

        Light tasks come and go with every request that is sent again, so the waiting threads are
        woken only if one of them may gain by it.
        """
        with self._changed:
            was_full = len(self._running) >= MOST_RUNNING
            previous = self._running.pop(thread, None)
            if previous and (previous.kind is not None or previous.is_awaited or was_full):
                self._finished += 1
                self._changed.notify_all()
            if task:
                self._running[thread] = task
            return previous

    def _start(self, thread: int, task: Task, finished: int, deadline: float) -> bool:
        """Start the task, or else wait a while. It may be done if any other has finished."""
        with self._changed:
            if finished != self._finished:
                return False
            now = time.monotonic()
            self._queued = {
                key: each
                for key, each in self._queued.items()
                if now - each.last_asked < ABANDONED_SECONDS
            }
            twin = next((each for each in self._running.values() if each.key == task.key), None)
            if twin:
                twin.is_awaited = True
            else:
                queued = self._queued.setdefault(task.key, task)
                queued.last_asked = now
                if self._has_room(queued, now):
                    del self._queued[task.key]
                    self._running[thread] = task
                    return True

            is_full = self._waiting >= MOST_WAITING
            if is_full and deadline == inf:
                raise BusyError(f"{MOST_WAITING} requests are waiting for analyses. Try again.")
            if is_full or now >= deadline:
                raise NotReady(twin.text, twin.fraction) if twin else self._in_line(queued)
            self._waiting += 1
            self._changed.wait(min(deadline - now, 1))
            self._waiting -= 1
            return False

    def _has_room(self, task: Task, now: float) -> bool:
        if len(self._running) >= MOST_RUNNING:
            return False
        if task.kind is None:
            return True
        ahead = list(self._running.values())
        if self._is_heavy(task):
            overdue = min(task.first_asked, now - OVERDUE_SECONDS)
            ahead += [each for each in self._queued.values() if each.first_asked < overdue]
        kinds = {each.kind: self._is_heavy(each) for each in ahead}
        lanes = HEAVY_LANES if task.kind in self._seconds else UNTRIED_LANES
        return task.kind not in kinds and (not self._is_heavy(task) or sum(kinds.values()) < lanes)

    def _is_heavy(self, task: Task) -> bool:
        return task.kind is not None and self._seconds.get(task.kind, inf) >= HEAVY_SECONDS

    def _in_line(self, task: Task) -> NotReady:
        earlier = [each for each in self._queued.values() if each.first_asked < task.first_asked]
        ahead = sum(map(self._is_heavy, [*self._running.values(), *earlier]))
        others = counted(ahead, "other task") if ahead else "other work"
        return NotReady(f"The server is busy. Waiting for {others}")

    def _timed(self, task: Task, compute: Callable[[], Value]) -> Value:
        """Compute, and note the CPU time taken. Work may start threads, as a bootstrap does, so
        it is charged at least an equal share of the whole process's time."""
        own, whole, sharing = time.thread_time(), time.process_time(), len(self._running)
        result = compute()
        if task.kind is not None:
            share = (time.process_time() - whole) / max(sharing, len(self._running))
            self._seconds[task.kind] = max(time.thread_time() - own, share)
        return result
