"""Select, Compare and Ensemble on a problem of many classes."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, log_loss

import metricspace
from components import goal
from components.pickers import METRICS, PROBLEM_ID
from components.tabs import TABS
from pages import ensemble, select
from tests.made_up import add_problem, finished, noisy_models
from tests.multiclass import CLASSES, class_probabilities, class_rows

ROWS = class_rows(400)
LABELS, SPLIT = np.array(CLASSES)[ROWS.targets], np.repeat(["validation", "test"], 200)
MODELS = {
    "too sure": class_probabilities(ROWS, 2, 1, sharpness=6).T,
    "weak": class_probabilities(ROWS, 0.7, 2).T,
    "said": np.array(CLASSES)[class_probabilities(ROWS, 1, 3).argmax(axis=0)],
}
OF_TWO_CLASSES = {"select-outcome", "select-thresholds"}


@pytest.fixture
def things(explorer):
    metricspace.evaluate(LABELS, MODELS, split=SPLIT).save("Things")
    models = explorer.load("things").table.models
    return dict(zip(models["name"], models.index, strict=True))


def offered(screen, control):
    return {each["value"] for each in screen[control.id]["data"] if not each.get("disabled")}


def test_select_gives_the_rule_and_the_calls_of_any_model(show, things):
    screen = show("/select?problem=things")
    rule = json.loads(screen.download("rule-json"))
    assert screen.text("select-answer").startswith("Ship “too sure”, with temperature scaling")
    assert f"Classes: {', '.join(CLASSES)}" in screen.text("select-rule")
    assert f"Temperature: {rule['calibrator']['temperature']:.2f}" in screen.text("select-rule")
    assert screen.text("select-board-body").endswith("said – –")

    screen.set(select.MODEL.id, value=things["said"])
    assert "Temperature" not in screen.text("select-rule")
    calls = pd.read_csv(io.StringIO(screen.download("select-matrix-csv")), index_col=0)
    assert calls.values.tolist() == confusion_matrix(LABELS[200:], MODELS["said"][200:]).tolist()


def test_what_takes_a_positive_class_comes_and_goes_with_the_problem(show, explorer, things):
    add_problem(explorer, *noisy_models(200, a=1, b=2))
    screen = show("/select?problem=things&goal=cost")
    assert "needs a positive class, and this problem has 5" in screen.text("select-board-state")
    screen.set(goal.KIND.id, value="metric")
    for problem in ("things", "churn", "things"):
        is_many = problem == "things"
        panels = set(screen.set(PROBLEM_ID, value=problem).panels())
        assert panels & {*OF_TWO_CLASSES, "select-matrix"} == (
            {"select-matrix"} if is_many else OF_TWO_CLASSES
        )
        assert ("need a positive class" in screen.text()) == is_many
        assert (offered(screen, goal.KIND) == {"probabilities", "metric"}) == is_many
        assert offered(screen, goal.METRIC) & {"TOP", "KS"} == {"TOP" if is_many else "KS"}
        assert screen.with_class("error") == []
    screen.set(TABS.id, value=select.SHIFTING.key)
    assert "This needs a binary problem, and this one has 5" in screen.text("select-prevalence")


def test_compare_takes_the_metrics_of_many_classes(show, things):
    screen = show("/compare?problem=things").set(METRICS.id, value=["All 20"])
    scores = pd.read_csv(io.StringIO(screen.download("compare-scores-csv")), index_col="name")
    assert len(scores.columns.drop(["model", "learner"])) == 20
    expected = log_loss(LABELS[200:], MODELS["weak"][200:]) / np.log(2)
    assert scores.at["weak", "MXE"] == pytest.approx(expected)
    assert "Top-3 accuracy" in screen.text("compare-scores-body")
    assert "DeLong's needs a binary problem" in screen.text("compare-tests")


@pytest.mark.slow
def test_an_ensemble_is_made_for_a_metric_of_many_classes_and_kept(show, explorer, things):
    screen = show("/ensemble?problem=things&target=FSW")
    finished(explorer, screen.set("search-start", n_clicks=1)[ensemble.SEARCH.job.id]["value"])
    screen.set("search-poll", n_intervals=1)
    assert screen.traces("ensemble-steps") and screen.with_class("error") == []
    assert json.loads(screen.download("ensemble-rule"))["classes"] == list(CLASSES)
    saved = pd.read_csv(io.StringIO(screen.download("ensemble-predictions")))
    assert list(saved["label"]) == list(LABELS)
    assert saved.iloc[:, -len(CLASSES) :].sum(axis=1).to_numpy() == pytest.approx(1)
    assert "Saved as Ensemble of" in screen.set("ensemble-save", n_clicks=1).text()


@pytest.mark.slow
@pytest.mark.parametrize("path", ["/select", "/compare", "/ensemble"])
def test_a_bundled_problem_fills_the_page(show, path):
    screen = show(f"{path}?problem=beans")
    assert screen.panels() and screen.with_class("unavailable") == []
    assert "“" in screen.text(f"{path[1:]}-answer")
