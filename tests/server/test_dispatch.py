import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from metricspace.analyses.scope import Selection
from metricspace.server import dispatch
from metricspace.server.context import current_explorer
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from tests.made_up import add_problem, noisy_models

IMPATIENT = {"Prefer": "respond-async"}


@pytest.fixture
def server(explorer):
    return create_server(Settings(workspace=explorer.catalog.workspace))


def test_a_page_is_told_the_progress_while_a_program_waits_for_the_answer(server, monkeypatch):
    monkeypatch.setattr(dispatch, "PATIENCE_SECONDS", 0)
    started, end, runs = threading.Event(), threading.Event(), []

    def heavy(scope):
        runs.append(scope.progress(0.25, "Resampling"))
        started.set()
        end.wait(60)
        return {"answer": 42}

    def get(**headers):
        return server.test_client().get("/heavy", headers=headers)

    server.add_url_rule(
        "/heavy", "heavy", lambda: current_explorer().run(heavy, Selection("adult"))
    )
    with ThreadPoolExecutor() as pool:
        programs = [pool.submit(get) for _ in range(3)]
        started.wait(60)
        told = get(**IMPATIENT)
        end.set()
    assert (told.status_code, told.json) == (202, {"text": "Resampling", "fraction": 0.25})
    assert [each.result().json for each in programs] == [{"answer": 42}] * 3
    assert (get(**IMPATIENT).json, len(runs)) == ({"answer": 42}, 1)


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
