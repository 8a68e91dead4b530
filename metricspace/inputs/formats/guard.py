"""Run a reader in a child process, which is ended if it takes too much memory or time.

A few kilobytes of Parquet, xlsx or gzip can expand to gigabytes, inside libraries that cannot be
interrupted. The child is a fresh interpreter: forking is unsafe in a threaded server, and
`multiprocessing` would run the user's script again. It is kept for the next file, because starting
it takes longer than reading a small one.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import psutil

from metricspace.errors import MetricSpaceError

T = TypeVar("T")

_POLL_SECONDS = 0.005
_MOST_IDLE_BYTES = 300 * 2**20
# By the parent's process id, since a forked process must not share its parent's child.
_idle: dict[int, "_Child"] = {}


class OverBudgetError(Exception):
    """The call passed its memory or time, or crashed, as Rust does when it cannot allocate."""


def run_guarded(call: Callable[[], T], memory_bytes: int, cpu_seconds: float) -> T:
    """Run `call`, which must be picklable, in the child. What it raises is raised here."""
    child = _idle.pop(os.getpid(), None)
    if child is not None and child.popen.poll() is not None:
        child.stop()
        child = None
    child = child or _Child()
    result, error = child.run(call, memory_bytes, cpu_seconds)
    if child.memory() > _MOST_IDLE_BYTES or _idle.setdefault(os.getpid(), child) is not child:
        child.stop()
    if error:
        kind, args, attributes = error
        raised = kind.__new__(kind, *args)  # pickle would call __init__ with too few arguments
        vars(raised).update(attributes)
        raise OverBudgetError if isinstance(raised, MemoryError) else raised
    return cast(T, result)


class _Child:
    def __init__(self) -> None:
        paths = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=sys.prefix,  # Windows cannot delete a folder that a process works in
            env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.requests = cast(IO[bytes], self.popen.stdin)
        self.answers = cast(IO[bytes], self.popen.stdout)
        # On Windows, a virtual environment's python.exe only launches the real process.
        for line in self.answers:
            if line.startswith(b"pid "):
                self.process = psutil.Process(int(line[4:]))
                return
        self.popen.communicate()
        raise MetricSpaceError(f"The process that reads files did not start: {sys.executable}.")

    def run(self, call: Callable[[], Any], memory_bytes: int, cpu_seconds: float) -> Any:
        with ThreadPoolExecutor(1) as pool:
            try:
                self._limit_allocations(memory_bytes)
                deadline = self._cpu_time() + cpu_seconds
                answer = pool.submit(self._exchange, call)
                while not wait([answer], _POLL_SECONDS).done:
                    if self.memory() > memory_bytes or self._cpu_time() > deadline:
                        raise OverBudgetError
                return answer.result()
            except (EOFError, OSError, pickle.UnpicklingError, psutil.NoSuchProcess):
                self.stop()
                raise OverBudgetError from None
            except BaseException:
                self.stop()
                raise

    def memory(self) -> int:
        return int(self.process.memory_info().rss)

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.popen.wait()
        for pipe in (self.requests, self.answers):
            with suppress(OSError):
                pipe.close()

    def _exchange(self, call: Callable[[], Any]) -> Any:
        _send(call, self.requests)
        return pickle.load(self.answers)

    def _cpu_time(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))

    def _limit_allocations(self, memory_bytes: int) -> None:
        """Have the kernel limit the child's memory too, in case the parent stalls or is killed."""
        if hasattr(self.process, "rlimit"):
            hard = self.process.rlimit(psutil.RLIMIT_DATA)[1]
            soft = 2 * memory_bytes + 2**31  # allocators reserve far more than they use
            if hard == psutil.RLIM_INFINITY or soft < hard:
                self.process.rlimit(psutil.RLIMIT_DATA, (soft, hard))


@atexit.register
def _stop_idle_child() -> None:
    if child := _idle.pop(os.getpid(), None):
        child.stop()


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe, protocol=5)  # this protocol writes large buffers without a copy
    pipe.flush()


def _answer(call: Callable[[], Any]) -> tuple[Any, Any]:
    try:
        return call(), None
    except Exception as error:
        return None, (type(error), error.args, vars(error))


def _serve() -> None:
    """Answer calls in the child, until the parent closes the pipe or dies."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not mix with the answers
    answers.write(b"\npid %d\n" % os.getpid())
    answers.flush()
    with suppress(EOFError):
        while True:
            _send(_answer(pickle.load(sys.stdin.buffer)), answers)


if __name__ == "__main__":
    _serve()
