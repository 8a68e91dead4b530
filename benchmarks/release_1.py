"""Release 1's code, taken from git's history, to measure today's beside it."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from zipfile import ZipFile

COMMIT = "bc45ead"
MISSING = "Not measured against release 1: this copy has no git history."


@contextmanager
def release_1(module: str) -> Iterator[ModuleType | None]:
    """Import one of its modules, with its package under another name. None without history."""
    with TemporaryDirectory() as folder:
        archive = Path(folder, "source.zip")
        command = ["git", "archive", "-o", str(archive), COMMIT, "metricspace"]
        try:
            subprocess.run(command, cwd=Path(__file__).parents[1], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            yield None
            return
        with ZipFile(archive) as source:
            for name in (name for name in source.namelist() if name.endswith(".py")):
                path = Path(folder, name.replace("metricspace", "metricspace_1"))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(source.read(name).replace(b"metricspace", b"metricspace_1"))
        sys.path.append(folder)
        try:
            yield import_module(f"metricspace_1.{module}")
        finally:
            sys.path.remove(folder)


def best_seconds(
    work: dict[str, Callable[[], object]],
    clock: Callable[[], float] = time.perf_counter,
    rounds: int = 5,
) -> dict[str, float]:
    """Time each piece of work in turns, so that a busy moment is no one's disadvantage."""
    times = dict.fromkeys(work, float("inf"))
    for _ in range(rounds):
        for name, run in work.items():
            start = clock()
            run()
            times[name] = min(times[name], clock() - start)
    return times
