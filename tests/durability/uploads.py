"""Numbered prediction files whose every value can be checked afterwards, and a way to crash."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import httpx
import numpy as np
import pandas as pd

import metricspace
from metricspace.workspace.storage.catalog import Catalog
from tests.live_server import serving

PROBLEM = "lab"
LABELS = np.arange(400) % 2


def scores_of(number):
    return (np.random.default_rng(number).integers(1, 700, len(LABELS)) + 300 * LABELS) / 1024


def send(client, number):
    frame = pd.DataFrame({"label": LABELS, f"model-{number}": scores_of(number)})
    file = ("predictions.csv", frame.to_csv(index_label="id"))
    fields = {"score": f"model-{number}"}
    return client.post(f"/api/v1/problems/{PROBLEM}/models", files={"file": file}, data=fields)


def whole_models(workspace):
    """The number of each stored model, after checking that all of it is there and right."""
    catalog = Catalog(workspace)
    numbers = []
    for model_id, name in catalog.table(PROBLEM).models["name"].items():
        numbers.append(int(name.removeprefix("model-")))
        sent = scores_of(numbers[-1])
        np.testing.assert_array_equal(catalog.predictions(model_id)["test"], sent)
        stored = catalog.model(model_id).scores["test"]["AUC"]
        np.testing.assert_allclose(stored, metricspace.score(LABELS, sent, metrics=["AUC"])["AUC"])
        assert catalog.curves(model_id) is not None
    return sorted(numbers)


def leftovers(workspace):
    """How many files belong to no model. The problem's rows are one file."""
    expected = Catalog(workspace).problem(PROBLEM).models + 1
    return len([*workspace.glob("files/*"), *workspace.glob("scratch/*")]) - expected


@dataclass(frozen=True)
class Crashes:
    acknowledged: set[int]
    stored: list[int]
    left_by_kills: int
    left_after_restarts: int


def kill_during_uploads(workspace, command, rounds, clients=4):
    """Each round, SIGKILL the server at a random moment while every client is uploading."""
    chance, numbers = random.Random(0), itertools.count()
    acknowledged, left_by_kills, left_after_restarts = set(), 0, 0

    def upload_until_killed(server, under_way):
        with server.client() as client, suppress(httpx.TransportError):
            for number in numbers:
                try:
                    assert send(client, number).status_code == 201, server.log.read_text()[-9000:]
                    acknowledged.add(number)
                finally:
                    under_way.set()

    for _ in range(rounds):
        with serving(workspace, command) as server, ThreadPoolExecutor(clients) as pool:
            left_after_restarts += leftovers(workspace) if acknowledged else 0
            under_way = threading.Event()
            running = [pool.submit(upload_until_killed, server, under_way) for _ in range(clients)]
            under_way.wait()
            time.sleep(chance.uniform(0, 0.5))
            server.kill()
            for client in running:
                client.result()
        left_by_kills += leftovers(workspace)
    with serving(workspace, command):
        left_after_restarts += leftovers(workspace)
    return Crashes(acknowledged, whole_models(workspace), left_by_kills, left_after_restarts)
