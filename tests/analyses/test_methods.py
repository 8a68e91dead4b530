import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from sklearn.metrics import roc_auc_score

import metricspace
from metricspace.analyses.methods import find_methods
from metricspace.errors import InputError
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.tasks.calibration import sigmoid


def runs(seed, lead=0.0, rows=4000, seeds=5):
    """Two methods whose runs differ in quality, as one long table."""
    random = np.random.default_rng(seed)
    signal = random.normal(size=rows)
    label = (random.random(rows) < sigmoid(2 * signal)).astype(int)
    tables = []
    for method, noise in {"A": 1.5 - lead, "B": 1.5}.items():
        for run in range(seeds):
            score = sigmoid(2 * signal + (noise + random.normal(0, 0.4)) * random.normal(size=rows))
            columns = {"id": range(rows), "method": method, "seed": run}
            tables.append(pd.DataFrame(columns | {"label": label, "score": score}))
    return pd.concat(tables, ignore_index=True)


def test_runs_are_of_one_learner_and_differ_only_by_a_seed():
    models = {
        "a": ("net", {"seed": 0, "width": 8, "fit_seconds": 1.2}),
        "b": ("net", {"seed": 1, "width": 8, "fit_seconds": 1.4}),
        "c": ("net", {"seed": 0, "width": 16}),
        "d": ("forest", {"model__random_state": 0}),
        "e": ("forest", {"model__random_state": 1}),
        "f": ("same seed", {"seed": 0}),
        "g": ("same seed", {"seed": 0}),
        "h": ("Uploaded", {"seed": 0}),
        "i": ("Uploaded", {"seed": 1}),
    }
    table = pd.DataFrame.from_dict(models, orient="index", columns=["learner", "params"])
    table = table.assign(params=table["params"].map(json.dumps), calibration="none")
    assert find_methods(table) == {"net, width=8": ["a", "b"], "forest": ["d", "e"]}


def test_methods_get_about_welchs_interval_where_seeds_dominate():
    table = runs(0)
    found = metricspace.read(table).compare("A", "B", metrics="AUC")
    aucs = table.groupby(["method", "seed"])[["label", "score"]].apply(
        lambda own: roc_auc_score(own["label"], own["score"])
    )
    low, high = ttest_ind(aucs["A"], aucs["B"], equal_var=False).confidence_interval()
    row = found.table.iloc[0]
    assert row["difference"] == pytest.approx((low + high) / 2, abs=1e-6)
    assert 0.95 < (row["high"] - row["low"]) / (high - low) < 1.2
    assert (row["first"], row["winner"]) == ("A", "")
    assert " seeds" in found.summary
    assert "5 seeds of “A” and 5 seeds of “B”" in found.rests_on


def test_single_runs_point_to_their_methods():
    ev = metricspace.read(runs(0, rows=200))
    (notice,) = ev.compare("A, seed=0", "B, seed=0", metrics="AUC").notices
    assert 'compare the methods: "A" and "B"' in notice
    with pytest.raises(InputError, match="twice"):
        ev.compare("A", "A, seed=1")


def test_the_gate_takes_the_methods_of_a_stored_problem(tmp_path):
    metricspace.read(runs(1, lead=1.4, rows=500)).save("Runs")
    client = create_server(Settings(workspace=tmp_path / "workspace")).test_client()
    answer = client.get("/api/v1/compare?a=A&b=B&metrics=AUC&require=better").json
    assert (answer["passed"], answer["seeds"], answer["tests"]) == (True, [5, 5], [])


def test_learners_averages_the_seeds_and_allows_for_them():
    table = runs(1)
    by_run = table.groupby(["method", "seed"])[["label", "score"]].apply(
        lambda run: roc_auc_score(run["label"], run["score"])
    )
    found = metricspace.read(table).learners("AUC")
    expected = (by_run.groupby("method").mean() - 0.5) / (by_run.max() - 0.5)
    scores = found.table.set_index("Learner")["AUC"]
    assert scores[["A", "B"]].tolist() == pytest.approx(expected.tolist(), abs=0.005)
    assert "not significantly different" in found.summary and "more seeds" in found.summary
    better = metricspace.read(runs(1, lead=1.2)).learners("AUC")
    assert better.summary.startswith("A is significantly better than B")
