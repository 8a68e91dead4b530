"""Start-up, a worker's memory, and 20 users at once: python -m benchmarks.serving"""

import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.visitor import PATHS, Visitor
from metricspace.study.datasets import bundled_ids
from tests.live_server import GUNICORN, LiveServer, serving

USERS, SECONDS = 20, 60
PAUSE = (2, 6)  # the seconds for which a user looks at a page
CHANGES = [("problem", problem) for problem in bundled_ids()]
CHANGES += [("scaling", "rank"), ("scaling", "std"), ("learners", ["The original seven"])]
CHANGES += [("calibration", "platt"), ("calibration", "isotonic")]


def resident_mb(process: psutil.Process) -> float:
    return process.memory_info().rss / 1e6


def start_up(workspace: Path) -> float:
    start = time.perf_counter()
    with serving(workspace) as server, server.client() as client:
        client.get("/").raise_for_status()
        return time.perf_counter() - start


def starts(folder: Path) -> None:
    """The first may have to read the libraries from disk."""
    times = [start_up(folder / f"start-{each}") for each in range(5)]
    print(f"Start to first page, median    {np.median(times):6.1f} s    (4 s)")
    print(f"  the first of the five        {times[0]:6.1f} s")


def figures_and_memory(workspace: Path) -> None:
    with serving(workspace) as server, server.client() as client:
        visitor, start = Visitor(client), time.perf_counter()
        visitor.open("/")
        print(f"  then its figures, uncached   {time.perf_counter() - start:6.1f} s")
        for path in [*PATHS, "/model/adult.ens-sel-auc"]:
            visitor.open(path)
        memory = resident_mb(psutil.Process(server.process.pid))
        print(f"Memory after every page        {memory:6.0f} MB   (600 MB)")


def browse(server: LiveServer, seed: int) -> list[float]:
    """Opens a page, changes a selector or two, and moves on. Any failure is raised."""
    chance, end = random.Random(seed), time.monotonic() + SECONDS
    with server.client() as client:
        visitor, left = Visitor(client), 0
        while time.monotonic() < end:
            time.sleep(chance.uniform(*PAUSE))
            if left:
                visitor.select(*chance.choice(CHANGES))
                left -= 1
            else:
                path = chance.choice(PATHS)
                visitor.open(path)
                left = 0 if path in ("/upload", "/findings", "/metrics") else chance.randint(1, 2)
        return [seconds for seconds, _ in visitor.answers]


def crowd(workspace: Path) -> None:
    with serving(workspace, GUNICORN) as server, ThreadPoolExecutor(USERS) as pool:
        for name, first in (("empty cache", 0), ("the next minute", USERS)):
            users = pool.map(lambda seed: browse(server, seed), range(first, first + USERS))
            times = np.concatenate(list(users))
            print(
                f"{USERS} users, {name}: {len(times)} answers, no error, "
                f"{(times <= 1).mean():.1%} within 1 s (95%), "
                f"95% within {np.quantile(times, 0.95):.2f} s"
            )
        workers = psutil.Process(server.process.pid).children()
        print(f"The larger worker then holds {max(map(resident_mb, workers)):.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        starts(Path(folder))
        figures_and_memory(Path(folder) / "alone")
        crowd(Path(folder) / "crowd")
