"""Walks the dashboard's route map, so that no route, present or future, is left open."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import closing

import pytest

from metricspace.server.tokens import create_token
from metricspace.workspace.storage.catalog import Catalog
from tests.durability.uploads import PROBLEM, scores_of, send
from tests.live_server import environment, serving

PUBLIC = {"/healthz", "/sign-in"}
PRINT_ROUTES = """
import http.client
import json
from metricspace.server.launcher import load_dashboard
rules = load_dashboard().url_map.iter_rules()
print(json.dumps([[method, rule.rule] for rule in rules for method in rule.methods]))
"""


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("routes") / "workspace"


@pytest.fixture(scope="module")
def server(workspace):
    with serving(workspace, token="secret") as server:
        yield server


@pytest.fixture(scope="module")
def routes(server, workspace):
    """Each method of each route, with a path that names a real problem, model and split."""
    with server.client(headers={"Authorization": "Bearer secret"}) as client:
        model_id = send(client, 0).json()["models"][0]["id"]

    def example(variable):
        known = {"problem": PROBLEM, "model": model_id, "split": "test"}
        return next((value for word, value in known.items() if word in variable[0]), "x")

    output = subprocess.check_output(
        [sys.executable, "-c", PRINT_ROUTES], env=environment(workspace)
    )
    return [(method, re.sub("<.*?>", example, rule)) for method, rule in json.loads(output)]


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_the_token_guards_every_route_but_two(server, routes, headers):
    assert {("POST", "/_dash-update-component"), ("GET", "/api/v1/problems")} <= set(routes)
    with server.client(headers=headers) as client:
        unguarded = {path for verb, path in routes if client.request(verb, path).status_code != 401}
    assert unguarded == PUBLIC


def test_a_huge_upload_is_refused_before_it_is_sent(server):
    with closing(http.client.HTTPConnection(server.url.removeprefix("http://"))) as connection:
        path = f"/api/v1/problems/{PROBLEM}/models"
        connection.request("POST", path, headers={"Content-Length": str(10**10)})
        response = connection.getresponse()
        assert response.status == 413 and "256 MB" in json.load(response)["error"]


def test_no_route_gives_a_view_only_token_a_row_or_a_change(server, routes, workspace):
    token = create_token(workspace, "guest", view_only=True)
    before = Catalog(workspace).version()
    with server.client(headers={"Authorization": f"Bearer {token}"}) as client:
        assert send(client, 1).status_code == 403
        answers = {
            (verb, path): client.request(verb, path, json={"name": "changed"})
            for verb, path in routes
            if not path.startswith("/_")
        }
    assert Catalog(workspace).version() == before
    assert answers["GET", f"/api/v1/problems/{PROBLEM}/scores.csv"].status_code == 200
    assert answers["GET", f"/api/v1/problems/{PROBLEM}/data/test.csv"].status_code == 403
    assert [route for route, got in answers.items() if str(scores_of(0)[0]) in got.text] == []
    assert "guest 127.0.0.1 POST" in server.log.read_text()
