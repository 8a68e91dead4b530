"""All slow work is a job: it has a key, runs on a thread of its own, and reports its progress.

Requests for the same key share one job. Jobs start in the order in which they were submitted, but
only a few heavy ones run at once, so that there is always time left for cheap requests.
"""

import contextvars
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal

from metricspace.errors import BusyError
from metricspace.wording import counted

HEAVY_SECONDS = 1.0  # of CPU time
MAX_HEAVY = 2
MAX_UNTIMED = 4  # for a kind not yet timed; above MAX_HEAVY, so that a cheap one is not held up
MAX_RUNNING = 12
MAX_WAITING_REQUESTS = 36
ABANDONED_SECONDS = 5  # a job that is not running is dropped when nobody has asked for this long

Report = Callable[[float, str], None]  # takes the fraction that is done, and what is being done
Work = Callable[[Report], Any]


@dataclass
class Job:
    id: str
    kind: str  # jobs of one kind are expected to take about as long
    user: str = ""
    state: Literal["queued", "running", "done", "failed", "cancelled"] = "queued"
    fraction: float = 0.0
    text: str = "Computing"
    result: Any = field(default_factory=dict)
    error: str = ""


class JobPending(BaseException):
    """The job has not ended: ask again. Not an Exception, so that no error handler swallows it."""

    def __init__(self, fraction: float, text: str) -> None:
        super().__init__(text)
        self.fraction, self.text = fraction, text


class JobCancelled(BaseException):
    """Stops a job from within a report. Not an Exception, for the same reason."""


@dataclass(eq=False)
class Run:
    """A job in the process that runs it. `on_change` is called at each report and at the end."""

    job: Job
    work: Work
    on_change: Callable[["Run"], None] = lambda run: None
    exception: Exception | None = None
    ended: threading.Event = field(default_factory=threading.Event)
    context: contextvars.Context = field(default_factory=contextvars.copy_context)
    waiting_requests: int = 0
    polled_at: float = -inf  # when it was last asked for, once it has been pending

    def start(self, then: Callable[[], None]) -> None:
        """Do the work on a new thread, and call `then` on that thread afterwards."""
        self.job.state = "running"
        threading.Thread(target=self.context.run, args=(self._execute, then), daemon=True).start()

    def _execute(self, then: Callable[[], None]) -> None:
        job = self.job
        try:
            job.result = self.work(self._report)
            job.state, job.fraction = "done", 1.0
        except JobCancelled:
            job.state = "cancelled"
        except Exception as error:
            job.state, self.exception = "failed", error
        finally:
            try:
                self.on_change(self)
            finally:
                then()
                self.ended.set()

    def _report(self, fraction: float, text: str) -> None:
        self.job.fraction, self.job.text = min(max(float(fraction), 0.0), 1.0), text
        self.on_change(self)


class JobQueue:
    """The jobs of one process whose results requests are waiting for."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs: dict[str, Run] = {}  # by job id, oldest first
        self._cpu_seconds: dict[str, float] = {}  # by kind, of its last job
        self._sweep = threading.Timer(0, self._advance)

    def result(self, job: Job, work: Work, timeout: float = inf) -> Any:
        """Submit a job, unless one with its id is there already, and wait for its result.

        Raises what the work raised, or `JobPending` after `timeout` seconds.
        """
        with self._lock:
            self._drop_abandoned()
            waiting = sum(each.waiting_requests for each in self._runs.values())
            if waiting >= MAX_WAITING_REQUESTS:
                if timeout == inf:
                    raise BusyError(f"{waiting} requests are waiting for analyses. Try again.")
                timeout = 0
            run = self._runs.setdefault(job.id, Run(job, self._timed(job.kind, work)))
            run.waiting_requests += 1
            self._start_next()
        has_ended = run.ended.wait(None if timeout == inf else timeout)
        with self._lock:
            run.waiting_requests -= 1
            # A page may need several results, and must find the first while it polls for the next.
            if not has_ended or (run.polled_at > -inf and not run.exception):
                run.polled_at = time.monotonic()
            if not has_ended:
                raise JobPending(run.job.fraction, self._progress_text(run))
            self._drop_abandoned()
        if run.exception:
            raise run.exception
        return run.job.result

    def _timed(self, kind: str, work: Work) -> Work:
        """Wrap work so that its CPU time is recorded.

        It may start threads, as a bootstrap does, so it is charged at least an equal share of the
        whole process's time.
        """

        def timed(report: Report) -> Any:
            own, whole, sharing = time.thread_time(), time.process_time(), len(self._running())
            result = work(report)
            share = (time.process_time() - whole) / max(sharing, len(self._running()))
            self._cpu_seconds[kind] = max(time.thread_time() - own, share)
            return result

        return timed

    def _start_next(self) -> None:
        for run in self._runs.values():
            if run.job.state == "queued" and self._has_room(run.job.kind):
                run.start(then=self._advance)

    def _advance(self) -> None:
        """Start the next jobs, and schedule a sweep of ended ones, which hold on to memory."""
        with self._lock:
            self._drop_abandoned()
            self._start_next()
            self._sweep.cancel()
            if any(run.polled_at > -inf for run in self._runs.values()):
                self._sweep = threading.Timer(ABANDONED_SECONDS, self._advance)
                self._sweep.daemon = True
                self._sweep.start()

    def _has_room(self, kind: str) -> bool:
        running = [run.job.kind for run in self._running()]
        if kind in running or len(running) >= MAX_RUNNING:
            return False
        limit = MAX_HEAVY if kind in self._cpu_seconds else MAX_UNTIMED
        return not self._is_heavy(kind) or sum(map(self._is_heavy, running)) < limit

    def _is_heavy(self, kind: str) -> bool:
        return self._cpu_seconds.get(kind, inf) >= HEAVY_SECONDS

    def _running(self) -> list[Run]:
        return [run for run in list(self._runs.values()) if run.job.state == "running"]

    def _drop_abandoned(self) -> None:
        """Drop queued and ended jobs that nobody waits for.

        Until then, a page that polls finds its job's outcome here, even if that is an error or a
        result that the cache could not keep.
        """
        since = time.monotonic() - ABANDONED_SECONDS
        for key, run in list(self._runs.items()):
            if run.job.state != "running" and not run.waiting_requests and run.polled_at < since:
                del self._runs[key]

    def _progress_text(self, run: Run) -> str:
        if run.job.state != "queued":
            return run.job.text
        runs = list(self._runs.values())
        earlier = [each for each in runs[: runs.index(run)] if each.job.state == "queued"]
        ahead = counted(len(earlier) + len(self._running()), "other job")
        return f"The server is busy. Waiting for {ahead}"
