"""Cheap answers while ten people run heavy analyses: python -m benchmarks.crowding [SECONDS]"""

import os
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.visitor import Visitor
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.live_server import GUNICORN, WAITRESS, LiveServer, free_port, listening, serving
from tests.made_up import add_problem, noisy_models

PEOPLE, ROWS, MODELS = 10, 60_000, 24
CHEAP_ROUTES = ("/healthz", "/api/v1/problems", "/api/v1/space", "/api/v1/models/adult.ens-sel-auc")
CACHED_PAGES = ("/", "/correlations", "/learners")

Seconds = dict[str, list[float]]  # of each answer, by page or route


def work_hard(
    server: LiveServer, models: list[str], person: int, stop: threading.Event, done: list[int]
) -> None:
    """Ask for one new analysis after another, and note each in `done`. Two people are programs."""
    chance = random.Random(person)
    with server.client() as client:
        visitor = Visitor(client, until=stop)
        while not stop.is_set():
            first, second = chance.sample(models, 2)
            if person < 2:
                asked = {"a": first, "b": second}
                client.get("/api/v1/compare", params=asked, timeout=None).raise_for_status()
            elif person % 4 == 2:
                visitor.open("/select", f"problem=big&goal=cost&fp=1&fn={chance.randint(2, 999)}")
            elif person % 4 == 3:
                visitor.open(f"/model/{first}")
            else:
                visitor.open("/compare", f"problem=big&models={first},{second}")
            if not stop.is_set():
                done.append(person)


def cheap_answers(server: LiveServer, seconds: float) -> Seconds:
    """Time each answer to someone who opens cached pages and asks cheap routes."""
    end, times = time.monotonic() + seconds, defaultdict(list)
    with server.client() as client:
        visitor = Visitor(client)
        while not times or time.monotonic() < end:
            for page in CACHED_PAGES:
                times[page] += visitor.open(page)
                for route in CHEAP_ROUTES:
                    answer = client.get(route).raise_for_status()
                    times[route].append(answer.elapsed.total_seconds())
    return times


def describe(times: Seconds) -> str:
    every, slowest = np.concatenate(list(times.values())), max(times, key=lambda k: max(times[k]))
    return (
        f"{len(every)} answers, {(every <= 1).mean():.1%} within 1 s (95%), "
        f"median {np.median(every):.2f} s, slowest {every.max():.1f} s ({slowest})"
    )


def measure(
    name: str, command: list[str], workspace: Path, seconds: float, **settings: str
) -> None:
    labels, scores = noisy_models(ROWS, **{f"model {n}": n / 8 for n in range(MODELS)})
    models = list(add_problem(Explorer(Catalog(workspace)), labels, scores, name="Big"))
    stop, done = threading.Event(), list[int]()
    # The server is stopped first, which ends the requests that still wait for it.
    with ThreadPoolExecutor(PEOPLE) as pool, serving(workspace, command, **settings) as server:
        cheap_answers(server, 0)  # fills the cache
        print(f"{name}\n  idle:       {describe(cheap_answers(server, seconds / 6))}", flush=True)
        people = [pool.submit(work_hard, server, models, n, stop, done) for n in range(PEOPLE)]
        try:
            times = cheap_answers(server, seconds)
            for failed in (each for each in people if each.done()):
                failed.result()
        finally:
            stop.set()
        print(f"  ten people: {describe(times)}")
        print(f"  meanwhile {len(done)} heavy analyses ended, for {len(set(done))} of the people")
        print(f"  load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores", flush=True)


def main(folder: Path, seconds: float) -> None:
    measure("metricspace serve", WAITRESS, folder / "serve", seconds)
    measure("gunicorn", GUNICORN, folder / "gunicorn", seconds)
    if not shutil.which("redis-server"):
        print("gunicorn with Redis is left out: redis-server is not installed.")
        return
    port = free_port()
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with listening(redis, port, folder / "redis.log"):
        url = f"redis://127.0.0.1:{port}"
        measure("gunicorn with Redis", GUNICORN, folder / "shared", seconds, cache_url=url)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), float(sys.argv[1]) if sys.argv[1:] else 60)
