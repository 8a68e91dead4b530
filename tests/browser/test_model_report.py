import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from metricspace.tasks.calibration import logit, sigmoid
from metricspace.workspace.adding.imports import import_scores
from tests.made_up import add_problem, noisy_models

NAME = "<b>risk</b> %{x} *a*"


def layout(tab, panel):
    return tab.page.locator(f"#model-report-{panel} .js-plotly-plot").evaluate("p => p.layout")


def arrows(tab):
    return [each for each in layout(tab, "position")["annotations"] if each.get("axref") == "x"]


def test_one_click_adds_the_recommended_version_draws_its_move_and_downloads_it(tab, explorer):
    labels, models = noisy_models(2000, true=0)
    scores = {NAME: sigmoid(3 * logit(models["true"]))}
    (model,) = add_problem(explorer, labels, scores, fold=np.arange(2000) % 4)
    tab.open(f"/model/{model}")
    assert NAME in tab.text("h1")
    assert "is overconfident" in tab.text("#model-report-diagnosis")
    header = tab.text("#model-report-scores thead")
    assert all(each in header for each in ("95% CI", "Over 4 folds", "Constant model"))
    assert "Beats" not in header
    assert "Brier score" in tab.text("#model-report-scores tbody")
    assert "SAR" in tab.press("The paper's ten, or others").text("#model-report-scores tbody")
    assert tab.field("Metrics").is_visible()
    (arrow,) = arrows(tab)  # to where calibration would take it

    saved = pd.read_csv(io.BytesIO(tab.download("Add and download Platt scaling")))
    loss = log_loss(saved["label"], saved["score"])
    assert f"to {loss:.2f}." in tab.settle().text("#model-report-diagnosis")
    stars = tab.traces("model-report-position")[-1]
    assert len(stars["x"]) == 2 and max(stars["x"]) == pytest.approx(arrow["x"], abs=0.02)

    tab.press("Report")
    assert f"{NAME} + Platt" in tab.text("h1")
    assert "Platt scaling cut its log loss" in tab.text("#model-report-diagnosis")
    tab.page.go_back()
    assert "+ Platt" not in tab.settle().text("h1")
    assert explorer.catalog.problem("churn").models == 2


def test_a_rare_outcome_gets_log_axes_and_a_warning(tab, explorer):
    labels, models = noisy_models(4000, true=0)
    labels &= np.arange(4000) % 10 == 0
    (model,) = add_problem(explorer, labels, {"rare": models["true"] / 10}, name="Fraud")
    tab.open(f"/model/{model}")
    assert "accuracy says little" in tab.text("#model-report-diagnosis")
    assert {layout(tab, each)["xaxis"]["type"] for each in ("roc", "lift", "reliability")} == {
        "log"
    }


def test_a_bundled_model_gains_intervals_when_retrained(tab, explorer):
    models = explorer.catalog.table("telescope").models
    trees = models.query("learner == 'DT' and calibration == 'none' and not has_predictions")
    tab.open(f"/model/{trees.index[-1]}")
    assert "95% CI" not in tab.text("#model-report-scores")
    assert len(arrows(tab)) == 2

    tab.choose("Metrics", "All 24")
    assert tab.page.locator("#model-report-scores tbody tr").count() == 24
    tab.press("Retrain")
    tab.page.get_by_text("95% CI").wait_for()
    assert "95% band" in tab.settle().text("#model-report-reliability")
    table = tab.page.locator("#model-report-scores .text-table")
    assert table.evaluate("table => table.scrollWidth - table.clientWidth") == 0


def test_an_imported_row_shows_raw_beside_scaled(tab, explorer, tmp_path):
    text = "name,auc,f1,max_depth\na,0.90011,0.4,3\nb,0.90012,0.5,5\nc,0.90013,0.7,8"
    (tmp_path / "runs.csv").write_text(text)
    best = import_scores(explorer, tmp_path / "runs.csv", "Runs").models[-1]
    tab.open(f"/model/{best}")
    cells = tab.page.locator("#model-report-scores tr", has_text="AUC").locator("td")
    assert [float(each) for each in cells.all_inner_texts()[1:3]] == pytest.approx([0.90013, 1])
    assert "max_depth" in tab.text("#model-report-parameters")
    assert "is from a table of scores" in tab.text()


def test_an_unknown_model_gets_a_plain_message(tab):
    assert 'There is no model "adult.none"' in tab.open("/model/adult.none").text()
