"""Run a study's tasks on this machine or on a Dask cluster.

A task gets all it needs as arguments and returns a table, so a worker needs no shared disk.
"""

import sys
import time
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from metricspace.errors import UnavailableError

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Task:
    """The call `work(shared, argument)`, where `shared` is the same for a whole stage."""

    key: str  # names its checkpoint
    title: str
    work: Callable[[Any, Any], pd.DataFrame]
    argument: Any
    effort: float = 1.0  # relative to the stage's other tasks, for the time left


@dataclass(frozen=True)
class Outcome:
    task: Task
    table: pd.DataFrame | None
    error: str = ""


Outcomes = Generator[Outcome, None, None]


class Workers(Protocol):
    def run(self, shared: object, tasks: Sequence[Task]) -> Outcomes:
        """Yield each task's outcome as it finishes."""


@dataclass(frozen=True)
class LocalWorkers:
    jobs: int = 1

    def run(self, shared: object, tasks: Sequence[Task]) -> Outcomes:
        parallel = Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
        try:
            yield from parallel(delayed(_attempt)(shared, task) for task in tasks)
        except BrokenExecutor as error:
            raise UnavailableError(
                "A worker was killed, perhaps for lack of memory. Finished fits are kept: "
                "run the same command again, with fewer --jobs."
            ) from error


@dataclass(frozen=True)
class ClusterWorkers:
    address: str

    def run(self, shared: object, tasks: Sequence[Task]) -> Outcomes:
        with self._connect() as client, warnings.catch_warnings():
            from distributed import as_completed

            # Sent as a task, which the scheduler can run again; scattered data dies with a worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = client.submit(_identity, shared, pure=False)
            pending = {client.submit(_attempt, sent, task, pure=False): task for task in tasks}
            for future in as_completed(pending, loop=client.loop):
                task = pending.pop(future)  # lets the cluster forget the result
                if future.status == "cancelled":
                    raise UnavailableError(
                        f"The Dask scheduler at {self.address} went away. Finished fits are kept: "
                        "run the same command again."
                    )
                error = future.exception()
                yield _failure(task, error) if error else future.result()

    def _connect(self) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise UnavailableError(
                'A cluster needs Dask. Install it with: pip install "dask[distributed]"'
            ) from None
        try:
            return Client(self.address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"No Dask scheduler answers at {self.address}: {error}"
            ) from error


def _attempt(shared: object, task: Task) -> Outcome:
    started = time.thread_time()
    try:
        with threadpool_limits(1):
            table = task.work(shared, task.argument)
    except Exception as error:  # one failed fit must not cost the other thousands
        return _failure(task, error)
    table.attrs = {"cpu_seconds": time.thread_time() - started, "peak_mb": _peak_megabytes()}
    return Outcome(task, table)


def _failure(task: Task, error: BaseException) -> Outcome:
    return Outcome(task, None, f"{type(error).__name__}: {error}")


def _identity(value: object) -> object:
    return value


def _peak_megabytes() -> float:
    if sys.platform == "win32":
        return 0.0
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10
