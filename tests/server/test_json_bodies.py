import json

import pytest

from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings

ROUTES = ["/api/v1/models/any", "/api/v1/problems/any/settings"]


def patch(tmp_path, route, body):
    client = create_server(Settings(workspace=tmp_path)).test_client()
    return client.patch(route, data=body, content_type="text/plain")


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("depth", "encoding"), [(970, "utf-8"), (10**5, "utf-8"), (970, "utf-16")])
def test_deeply_nested_json_is_refused(tmp_path, route, depth, encoding):
    body = '{"note": ' + "[" * depth + "]" * depth + "}"
    answer = patch(tmp_path, route, body.encode(encoding))
    assert answer.status_code == 400 and "nested more than 100 deep" in answer.json["error"]


def test_brackets_in_text_are_no_nesting(tmp_path):
    body = json.dumps({"name": "\\", "note": '"[' * 500 + "{" * 500})
    assert "no model" in patch(tmp_path, ROUTES[0], body).json["error"].lower()


def test_json_that_would_fill_the_memory_is_refused(tmp_path):
    answer = patch(tmp_path, ROUTES[0], b"[" + b"[]," * 12_000_000 + b"[]]")
    assert answer.status_code == 413
