"""The Python API: what it takes, and that it gives what the other surfaces give."""

import doctest
import inspect
import io
import os
import sqlite3
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score

import metricspace
from metricspace.analyses import diagnosis, evaluation, result
from metricspace.analyses.diagnosis import DiagnosisParams
from metricspace.analyses.scope import Selection
from metricspace.errors import UnavailableError
from metricspace.plots.base import plain
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.workspace import exports, notebook
from tests.made_up import noisy_models

LABELS, MODELS = noisy_models(600, **{f"noise {level}": level / 4 for level in range(12)})
SPLIT = np.where(np.arange(600) < 200, "validation", "test")
LEARNERS = {name: {"learner": f"L{place % 3}", "depth": place} for place, name in enumerate(MODELS)}
ANALYSES = {
    "scores": lambda ev: ev.scores(),
    "intervals": lambda ev: ev.intervals("AUC"),
    "compare": lambda ev: ev.compare("noise 0", "noise 9", metrics=["AUC", "RMS"]),
    "metric_map": lambda ev: ev.metric_map(),
    "correlations": lambda ev: ev.correlations(),
    "model_map": lambda ev: ev.model_map(),
    "curves": lambda ev: ev.curves(),
    "learners": lambda ev: ev.learners(),
    "regret": lambda ev: ev.regret(),
    "diagnose": lambda ev: ev.diagnose("noise 3", "AUC"),
    "ensemble": lambda ev: ev.ensemble("RMS", ["noise 5", "noise 6"]),
}


@pytest.fixture(scope="module")
def ev():
    return metricspace.evaluate(LABELS, MODELS, split=SPLIT, models=LEARNERS)


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
def test_any_table_gives_scikit_learns_values_under_its_names(table):
    peers = {
        "roc_auc": roc_auc_score,
        "log_loss": log_loss,
        "average_precision": average_precision_score,
    }
    found = metricspace.evaluate(pl.Series(LABELS), table(MODELS)).scores(list(peers)).table
    assert list(found.index) == list(MODELS)
    for name, peer in peers.items():
        assert found[name].tolist() == pytest.approx([peer(LABELS, p) for p in MODELS.values()])


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=ANALYSES)
def test_a_saved_problem_gives_the_same_result_as_in_memory(ev, analysis):
    here = analysis(ev)
    assert not os.path.exists(os.environ["METRICSPACE_WORKSPACE"])  # noqa: PTH110
    stored = analysis(metricspace.load(ev.save("Churn")))
    ids = ["model", "problem"] if "name" in here.table else []
    pd.testing.assert_frame_equal(
        *(each.table.drop(columns=ids, errors="ignore") for each in (here, stored))
    )
    assert here.summary == stored.summary
    assert here.summary.split()[0] in repr(here)
    assert "<table" in here._repr_html_()
    assert here.plot().layout.title.text == plain(here.title)


def test_the_routes_give_pythons_numbers(ev, tmp_path):
    ev.save("Churn")
    client = create_server(Settings(workspace=tmp_path / "workspace")).test_client()
    answer = client.get("/api/v1/compare?a=noise 0&b=noise 9&metrics=AUC,RMS").json
    ours = ANALYSES["compare"](ev)
    assert answer["summary"] == ours.summary
    assert answer["metrics"] == ours.table.set_index("metric")[
        ["difference", "low", "high"]
    ].to_dict("index")
    matrix = client.get("/api/v1/regret?problem=Churn").json["matrix"]
    assert matrix == ev.regret().table.set_index("Select by").to_numpy().tolist()
    ev.save("Twin")
    assert "Name the problem" in client.get("/api/v1/compare?a=noise 0&b=noise 9").json["error"]
    assert client.get("/api/v1/compare?a=noise 0&b=noise 9&problem=Twin").status_code == 200


def test_saving_keeps_learners_and_parameters_and_can_be_repeated(ev, explorer):
    assert ev.save("Churn") == ev.save("Churn") == "churn"
    model = explorer.load("churn").model("noise 4")
    assert (model.learner, model.params) == ("L1", {"depth": 4})
    assert explorer.catalog.problem("churn").models == 12
    with pytest.raises(metricspace.InputError, match="already a problem"):
        metricspace.evaluate(~LABELS, MODELS).save("Churn")


def test_an_analysis_never_opens_the_database(ev, explorer, monkeypatch):
    scope = explorer.scope(Selection(ev.save("Churn")))
    monkeypatch.setattr(sqlite3, "connect", lambda *_, **__: pytest.fail("opened the database"))
    assert "ROC AUC" in diagnosis.run(scope, DiagnosisParams(model="noise 3")).summary


def test_a_figure_names_its_models_metrics_and_axes(ev):
    forest = ANALYSES["compare"](ev).plot()
    assert forest.data[0].name == "noise 0 against noise 9"
    assert list(forest.layout.yaxis.ticktext) == ["ROC AUC", "Root mean squared error ↓"]
    for drawn in (forest, ev.metric_map().plot(), ev.model_map().plot(), ev.curves().plot()):
        assert drawn.layout.xaxis.title.text
    assert list(ev.scores("AUC").plot().layout.yaxis.ticktext) == list(MODELS)


def test_a_name_stays_text_in_a_notebook():
    found = metricspace.evaluate(LABELS, {"<img src=x>": MODELS["noise 0"]}).diagnose()
    assert (
        "<img"
        not in found.plot().to_json()
        + metricspace.evaluate(LABELS, {"<img>": LABELS}).scores()._repr_html_()
    )


@pytest.mark.parametrize(
    ("scores", "words"),
    [(1 - MODELS["noise 0"], "swapped"), (MODELS["noise 0"].round(), "all 0 or 1")],
)
def test_the_commands_notices_come_with_every_result(scores, words):
    assert words in metricspace.evaluate(LABELS, scores).scores().notices[0]


SHUFFLED = pd.Series(MODELS["noise 0"]).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"predictions": SHUFFLED}, r"x.loc\[y_true.index\].*to_numpy"),
        ({"groups": SHUFFLED}, "different orders"),
        ({"predictions": {"a": np.append(np.nan, SHUFFLED[1:])}}, 'position 0: .* "a" is "nan"'),
        ({"split": ["train"] * 600}, "only training rows"),
        ({"split": np.where(LABELS, "test", "validation")}, "only one class"),
        ({"folds": [1, 2]}, "600 rows in the labels and 2 in folds"),
        ({"groups": [None] * 600}, "position 0: the group is missing"),
        ({"models": {"noise 0": {"learner": "A"}}}, 'no row for "noise 1"'),
    ],
)
def test_bad_input_is_refused_by_its_cause(arguments, words):
    with pytest.raises(metricspace.InputError, match=words):
        metricspace.evaluate(pd.Series(LABELS), **{"predictions": MODELS} | arguments)


def test_an_unknown_model_is_refused_with_the_names(ev):
    with pytest.raises(metricspace.InputError, match=r'no model "forest"\. Choose from "noise 0"'):
        ev.compare("noise 0", "forest")


def test_read_takes_files_and_tables_of_both_kinds(tmp_path):
    table = pd.DataFrame({"churn": np.where(LABELS, "left", "stayed"), **MODELS})
    table.to_csv(tmp_path / "p.csv", index=False)
    expected = metricspace.evaluate(LABELS, MODELS).scores().table
    for source in (tmp_path / "p.csv", table, pl.from_pandas(table)):
        found = metricspace.read(source, label="churn", positive="left").scores().table
        pd.testing.assert_frame_equal(found, expected)
    with pytest.raises(metricspace.InputError, match=r"positive=\.\.\."):
        metricspace.read(table, label="churn")

    leaderboard = metricspace.read(pd.read_csv(io.StringIO(expected.to_csv())))
    pd.testing.assert_frame_equal(leaderboard.scores().table, expected)
    assert (
        metricspace.load(leaderboard.save("Board")).regret().summary == leaderboard.regret().summary
    )
    with pytest.raises(UnavailableError, match="table of scores"):
        leaderboard.compare("noise 0", "noise 1")


def test_it_imports_no_dash_and_nothing_heavy_until_used():
    program = (
        "import sys, metricspace; assert 'numpy' not in sys.modules\n"
        "metricspace.evaluate([0, 1], [0.2, 0.7]).curves().plot()\n"
        "assert not {'dash', 'flask', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    "module", [evaluation, result, notebook, exports], ids=lambda m: m.__name__
)
def test_the_docstrings_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner, names = (
        doctest.DocTestRunner(optionflags=doctest.ELLIPSIS),
        {"metricspace": metricspace},
    )
    for test in doctest.DocTestFinder().find(module, extraglobs=names):
        test.globs |= names
        runner.run(test, clear_globs=False)
        names |= test.globs  # a method's example goes on from its class's
    assert runner.tries and not runner.failures


def test_every_public_name_has_an_example():
    public = [getattr(metricspace, name) for name in metricspace.__all__ if name != "__version__"]
    public += [each for name, each in vars(metricspace.Evaluation).items() if name[0] != "_"]
    assert [each for each in public if "Examples\n--------\n" not in inspect.getdoc(each)] == []
