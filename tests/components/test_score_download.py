import pytest
from sklearn.metrics import roc_auc_score

from components.model_report.cards import score_download
from metricspace.explorer.diagnosing.standings import standings, sureness
from tests.made_up import add_problem, noisy_models


def test_the_interval_follows_the_score_and_no_column_is_empty(explorer):
    labels, models = noisy_models(300, only=1)
    (model,) = add_problem(explorer, labels, models)
    table = score_download(standings(explorer, model), sureness(explorer, model))
    assert ", ".join(table) == "Metric, Test score, 95% low, 95% high, Constant model, Skill"
    score, low, high, constant, _ = table.set_index("Metric").loc["AUC"]
    assert low < score == pytest.approx(roc_auc_score(labels, models["only"]))
    assert score < high and constant == pytest.approx(0.5)


def test_an_undefined_score_comes_with_its_reason(explorer):
    labels, models = noisy_models(300, only=1)
    (model,) = add_problem(explorer, labels, {"margins": 9 * models["only"] - 4})
    table = score_download(standings(explorer, model), None).set_index("Metric")
    assert table["Why undefined"].notna().equals(table["Test score"].isna())
    assert table["Why undefined"].notna()["MXE"]
