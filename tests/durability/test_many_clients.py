"""Real servers under concurrent uploads, a backup, and SIGKILL."""

import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pandas as pd

from metricspace.workspace.storage.catalog import Catalog
from tests.durability.uploads import PROBLEM, kill_during_uploads, leftovers, send, whole_models
from tests.live_server import GUNICORN, WAITRESS, run_command, serving, wait_until

SCORES = f"/api/v1/problems/{PROBLEM}/scores.csv"


def listed(client):
    return pd.read_csv(io.StringIO(client.get(SCORES).raise_for_status().text))["name"].tolist()


def test_eight_clients_make_200_uploads_across_two_workers_while_others_read(tmp_path):
    workspace, finished = tmp_path / "workspace", threading.Event()
    # Each request opens a connection of its own, which either worker may take.
    headers = {"Connection": "close"}

    def upload(numbers):
        with server.client(headers=headers) as client:
            for number in numbers:
                assert send(client, number).status_code == 201
                assert f"model-{number}" in listed(client)

    def read(path):
        statuses = set()
        with server.client(headers=headers) as client:
            while not finished.wait(0.2):
                statuses.add(client.get(path).status_code)
        return statuses

    with serving(workspace, GUNICORN) as server, ThreadPoolExecutor(10) as pool:
        paths = ("/api/v1/problems", f"/api/v1/correlations?problem={PROBLEM}")
        readers = [pool.submit(read, path) for path in paths]
        try:
            list(pool.map(upload, [range(first, 200, 8) for first in range(8)]))
        finally:
            finished.set()
        for reader in readers:
            assert 200 in reader.result() and max(reader.result()) < 500
        with server.client(headers=headers) as client:
            cached = [client.get(paths[1]).json()["matrix"] for _ in range(6)]
            send(client, 200)
            assert all(client.get(paths[1]).json()["matrix"] not in cached for _ in range(6))

    assert server.log.read_text().count("Booting worker") == 2
    assert whole_models(workspace) == list(range(201))
    assert leftovers(workspace) == 0


def test_a_killed_server_loses_nothing_that_it_acknowledged(tmp_path):
    crashes = kill_during_uploads(tmp_path / "workspace", WAITRESS, rounds=3)
    assert crashes.acknowledged and crashes.acknowledged <= set(crashes.stored)
    assert len(crashes.stored) == len(set(crashes.stored))
    assert crashes.left_after_restarts == 0


def test_a_backup_taken_during_uploads_restores_elsewhere(tmp_path):
    workspace, copy, file = tmp_path / "workspace", tmp_path / "copy", tmp_path / "backup.zip"
    acknowledged, finished = [], threading.Event()

    def upload():
        with server.client() as client:
            while not finished.is_set():
                send(client, len(acknowledged)).raise_for_status()
                acknowledged.append(len(acknowledged))

    with serving(workspace) as server, ThreadPoolExecutor(1) as pool:
        uploading = pool.submit(upload)
        wait_until(lambda: len(acknowledged) >= 3 or uploading.done())
        before = len(acknowledged)
        backup = run_command(workspace, "backup", file)
        finished.set()
        uploading.result()

    assert (backup.returncode, backup.stderr) == (0, "")
    assert run_command(copy, "restore", file).returncode == 0
    restored = whole_models(copy)
    assert restored == acknowledged[: len(restored)] and before <= len(restored)
    assert len(acknowledged) > before
    original = Catalog(workspace).table(PROBLEM).test.iloc[: len(restored)]
    pd.testing.assert_frame_equal(Catalog(copy).table(PROBLEM).test, original)


def test_a_connection_outlasts_the_pause_between_two_clicks(tmp_path):
    with (
        serving(tmp_path / "workspace", GUNICORN) as server,
        closing(HTTPConnection(server.url.removeprefix("http://"))) as connection,
    ):
        for pause in (0, 4):
            time.sleep(pause)
            connection.request("GET", "/healthz")  # unlike httpx, this does not reconnect
            with connection.getresponse() as answer:
                assert answer.status == 200 and answer.read()
