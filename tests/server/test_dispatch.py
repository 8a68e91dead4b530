import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from components.polling import Poll
from metricspace.analyses.scope import Selection
from metricspace.server.context import current_explorer
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.workspace.job_queue import JobPending
from tests.made_up import add_problem, noisy_models


@pytest.fixture
def server(explorer):
    return create_server(Settings(workspace=explorer.catalog.workspace))


def test_requests_for_one_analysis_share_its_job_and_then_its_cached_result(server):
    started, end, runs = threading.Event(), threading.Event(), []

    def heavy(scope):
        runs.append(scope.progress(0.25, "Resampling"))
        started.set()
        end.wait(60)
        return {"answer": 42}

    def route():
        return current_explorer().run(heavy, Selection("adult"))

    server.add_url_rule("/heavy", "heavy", route)
    with ThreadPoolExecutor() as pool:
        programs = [pool.submit(server.test_client().get, "/heavy") for _ in range(3)]
        started.wait(60)
        with server.test_request_context(), pytest.raises(JobPending) as pending, Poll.briefly():
            route()
        end.set()
    assert (pending.value.fraction, pending.value.text) == (0.25, "Resampling")
    assert [each.result().json for each in programs] == [{"answer": 42}] * 3
    assert (server.test_client().get("/heavy").json, len(runs)) == ({"answer": 42}, 1)


@pytest.mark.parametrize("erased", [False, True])
@pytest.mark.parametrize("route", ["", "/predictions.csv"])
def test_a_request_does_not_see_a_delete_that_overtakes_it(
    server, explorer, monkeypatch, route, erased
):
    model, _ = add_problem(explorer, *noisy_models(100, a=1, b=2))
    catalog, path = explorer.catalog, f"/api/v1/models/{model}{route}"
    before, read = server.test_client().get(path).text, type(catalog).model
    shutil.rmtree(catalog.workspace / "cache", ignore_errors=True)

    def read_then_delete(self, model_id):
        stored = read(self, model_id)
        monkeypatch.undo()
        catalog.delete_model(model)
        if erased:
            catalog.empty_bin()
        return stored

    monkeypatch.setattr(type(catalog), "model", read_then_delete)
    assert server.test_client().get(path).text == before
    assert server.test_client().get(path).status_code == 404
