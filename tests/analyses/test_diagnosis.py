import pytest
from sklearn.metrics import roc_auc_score

import metricspace
from tests.made_up import noisy_models


def test_the_interval_follows_the_score_and_no_column_is_empty():
    labels, models = noisy_models(300, only=1)
    table = metricspace.evaluate(labels, models).diagnose().table
    assert ", ".join(table) == "Metric, Test score, 95% low, 95% high, Constant model, Skill"
    score, low, high, constant, _ = table.set_index("Metric").loc["AUC"]
    assert low < score == pytest.approx(roc_auc_score(labels, models["only"]))
    assert score < high and constant == pytest.approx(0.5)


def test_an_undefined_score_comes_with_its_reason():
    labels, models = noisy_models(300, only=1)
    table = (
        metricspace.evaluate(labels, 9 * models["only"] - 4).diagnose().table.set_index("Metric")
    )
    assert table["Why undefined"].notna().equals(table["Test score"].isna())
    assert table["Why undefined"].notna()["MXE"]
