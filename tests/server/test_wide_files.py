"""A file of as many models as the limits allow, on a real server under caps."""

import pytest

from benchmarks.visitor import Visitor
from tests.capped import cap, needs_caps, peak_bytes
from tests.live_server import serving
from tests.made_up import wide_file


@pytest.mark.slow
@needs_caps
def test_5_000_models_are_added_and_shown(tmp_path):
    with serving(tmp_path / "workspace") as server, server.client() as client:
        cap(server.process.pid, cpu_seconds=120)
        client.timeout = None  # the cap is on CPU time, which a busy machine leaves alone
        file = ("wide.csv", wide_file(5_000))
        answer = client.post("/api/v1/problems/wide/models", files={"file": file})
        assert answer.status_code == 201, answer.text
        assert [len(model["neighbors"]) for model in answer.json()["models"]] == [5] * 5_000

        visitor, texts = Visitor(client), []
        client.event_hooks["response"] = [lambda sent: texts.append(sent.read().decode())]
        for path in ("/", "/models", "/choose"):
            texts.clear()
            visitor.open(path, "problem=wide")
            visitor.open_other_tabs()
            assert any("5,000 models" in text for text in texts), path
        assert peak_bytes(server.process.pid) < 1.5e9
