"""A real server whose disk, files or cache fail under it."""

import os
import resource
import shutil
import sys

import pytest
import redis

from tests.durability.uploads import PROBLEM, leftovers, send, whole_models
from tests.live_server import WAITRESS, free_port, listening, serving

VIEWS = (
    "/api/v1/problems",
    f"/api/v1/problems/{PROBLEM}/scores.csv",
    f"/api/v1/space?problem={PROBLEM}",
    f"/api/v1/correlations?problem={PROBLEM}",
)
MODELS = 12


def browse(client):
    return [client.get(path).raise_for_status().text for path in VIEWS]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A running server with some uploads, and what it shows when all is well."""
    workspace = tmp_path_factory.mktemp("filled") / "workspace"
    with serving(workspace) as server, server.client() as client:
        for number in range(MODELS):
            send(client, number).raise_for_status()
        yield server, client, workspace, browse(client)


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process with prlimit")
@pytest.mark.parametrize("room", [0, 1000])
def test_with_no_room_to_write_an_upload_is_refused_and_browsing_goes_on(filled, room):
    server, client, workspace, expected = filled
    shutil.rmtree(workspace / "cache", ignore_errors=True)
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        refused = send(client, MODELS)
        assert browse(client) == expected
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    assert refused.status_code == 507 and "Nothing was changed" in refused.json()["error"]
    assert whole_models(workspace) == list(range(MODELS)) and leftovers(workspace) == 0


def test_an_unwritable_workspace_refuses_uploads_and_can_be_browsed(filled, tmp_path):
    *_, original, expected = filled
    workspace = shutil.copytree(original, tmp_path / "workspace")
    for path in [workspace, *workspace.rglob("*")]:
        path.chmod(0o500)
    # Root writes anywhere, unless it gives up the right to.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    with serving(workspace, as_a_user + WAITRESS) as server, server.client() as client:
        refused = send(client, MODELS)
        assert browse(client) == expected
    assert refused.status_code == 507
    assert f"{workspace} cannot be written: Permission denied" in refused.json()["error"]


def test_a_damaged_prediction_file_affects_only_its_model(filled):
    _, client, workspace, expected = filled
    first, second, last = (send(client, n).json()["models"][0]["id"] for n in (0, 1, MODELS - 1))
    max((workspace / "files").iterdir(), key=os.path.getmtime).write_bytes(b"PAR1")

    refused = client.get("/api/v1/compare", params={"a": first, "b": last})
    assert f'"model-{MODELS - 1}" are damaged' in refused.json()["error"]
    assert client.get("/api/v1/compare", params={"a": first, "b": second}).status_code == 200
    assert browse(client) == expected
    send(client, MODELS - 1).raise_for_status()
    assert whole_models(workspace) == list(range(MODELS))


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_the_answers_are_the_same_with_redis_running_and_stopped(filled, tmp_path):
    *_, workspace, expected = filled
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        listening(command, port, tmp_path / "redis.log") as cache,
        serving(workspace, cache_url=f"redis://127.0.0.1:{port}") as server,
        server.client() as client,
    ):
        assert browse(client) == browse(client) == expected
        with redis.Redis("127.0.0.1", port) as connection:
            assert connection.info()["keyspace_hits"] > 0
        cache.kill()
        assert browse(client) == expected
    assert "Working without the cache" in server.log.read_text()


def test_the_answers_are_the_same_with_the_cache_corrupt_or_deleted(filled, tmp_path):
    *_, original, expected = filled
    workspace = shutil.copytree(original, tmp_path / "workspace", ignore=lambda *_: ["cache"])
    with serving(workspace) as server, server.client() as client:
        browse(client)
        entries = list((workspace / "cache").iterdir())
        assert len(entries) >= 2  # the two analyses
        for entry in entries:
            entry.write_bytes(entry.read_bytes()[:-9] + bytes(7) + entry.read_bytes()[-2:])
        assert browse(client) == expected
        shutil.rmtree(workspace / "cache")
        assert browse(client) == expected
