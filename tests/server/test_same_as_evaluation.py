"""Every analysis of `Evaluation` gives the same through the Client, and so through the API."""

import inspect
import threading

import numpy as np
import pandas as pd
import pytest
from werkzeug.serving import make_server

from metricspace import Client, Evaluation, evaluate
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings

RANDOM = np.random.default_rng(0)
LABELS = (RANDOM.random(400) < 0.3).astype(int)
MODELS = {
    f"m{number}": 1 / (1 + np.exp(1.5 - gap * LABELS - RANDOM.normal(size=400)))
    for number, gap in enumerate(np.linspace(1, 2.5, 6))
}
COLUMNS = {"site": RANDOM.choice(["east", "west"], 400)}
METRICS = ["AUC", "RMS", "ACC"]

# The arguments of each analysis, and the key under which the Client's answer has its table.
TABLES = {
    "intervals": ({"metrics": METRICS, "models": ["m0", "m1"], "calibration": "platt"}, "table"),
    "select": ({"min_precision": 0.5, "models": np.array(["m4", "m5"])}, "leaderboard"),
    "rows": ({"model": "m1", "where": {"site": "east"}, "fn_cost": 5}, "rows"),
    "slices": ({"models": "m1", "fn_cost": 5}, "slices"),
    "model_map": ({"metrics": METRICS}, "table"),
    "curves": ({"models": "m1", "kind": "decision"}, "table"),
    "learners": ({"metrics": METRICS}, "table"),
    "regret": ({"metrics": METRICS, "fn_cost": 5}, "table"),
    "diagnose": ({"model": "m1", "metrics": METRICS, "fn_cost": 5}, "table"),
    "ensemble": ({"metric": "RMS", "models": ["m3", "m4", "m5"], "fn_cost": 5}, "table"),
}
OF_OTHER_SHAPES = {"scores", "compare", "confusion", "metric_map", "correlations"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    application = create_server(Settings(workspace=tmp_path_factory.mktemp("same")))
    server = make_server("127.0.0.1", 0, application)
    threading.Thread(target=server.serve_forever).start()
    client = Client(f"http://127.0.0.1:{server.port}")
    try:
        client.add("yours", MODELS, labels=LABELS, ids=np.arange(400), columns=COLUMNS)
        yield client
    finally:
        server.shutdown()


@pytest.fixture(scope="module")
def ev():
    return evaluate(LABELS, MODELS, columns=COLUMNS)


def assert_same_numbers(records, table):
    expected = table.select_dtypes(["number", "bool"]).astype(float)
    assert expected.size
    actual = pd.DataFrame(records)[expected.columns].astype(float)
    assert actual.to_numpy() == pytest.approx(expected.to_numpy(), nan_ok=True)


def test_no_analysis_is_left_out():
    methods = {name for name, _ in inspect.getmembers(Evaluation) if not name.startswith("_")}
    assert methods - {"report", "save"} == {*TABLES, *OF_OTHER_SHAPES}


@pytest.mark.parametrize("name", TABLES)
def test_the_summary_and_the_table_are_the_same(client, ev, name):
    arguments, key = TABLES[name]
    expected, answer = getattr(ev, name)(**arguments), getattr(client, name)("yours", **arguments)
    assert answer["summary"] == expected.summary
    assert_same_numbers(answer[key], expected.table)
    if "rule" in answer:
        assert answer["rule"]["raw_threshold"] == pytest.approx(expected.rule["raw_threshold"])


def test_scores_are_the_same(client, ev):
    assert_same_numbers(client.scores("yours"), ev.scores().table)


def test_a_comparison_for_a_goal_is_the_same(client, ev):
    answer = client.compare("m0", "m5", ["ACC", "FSC"], problem="yours", fn_cost=5)
    expected = ev.compare("m0", "m5", metrics=["ACC", "FSC"], fn_cost=5)
    assert answer["summary"] == expected.summary
    assert_same_numbers(list(answer["metrics"].values()), expected.table)


def test_a_confusion_matrix_for_a_goal_is_the_same(client, ev):
    answer = client.confusion(client.scores("yours").at[1, "model"], fn_cost=5)
    assert answer["matrix"] == ev.confusion("m1", fn_cost=5).table.to_numpy().tolist()


@pytest.mark.parametrize("goal", [{}, {"fn_cost": 5}])
def test_the_metric_map_and_the_correlations_are_the_same(client, ev, goal):
    space = client.space("yours", metrics=METRICS, **goal)
    points = ev.metric_map(METRICS, **goal).table.set_index("metric")
    assert space["metrics"] == list(points.index)
    assert np.array(space["coordinates"]) == pytest.approx(points[["x", "y"]].to_numpy())
    answer = client.correlations("yours", metrics=METRICS, **goal)
    table = ev.correlations(METRICS, **goal).table.set_index("metric")
    assert set(answer["metrics"]) == set(table.index)
    expected = table.loc[answer["metrics"], answer["metrics"]]
    assert np.array(answer["matrix"]) == pytest.approx(expected.to_numpy())
