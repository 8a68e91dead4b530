import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, log_loss

from metricspace.errors import InputError, StorageError, UnavailableError
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.ensembles import save_ensemble, start_search
from metricspace.workspace.problem_settings import change_settings
from metricspace.workspace.storage.catalog import SettingsChangedError
from tests.made_up import add_problem, finished, noisy_models

LABELS, MODELS = noisy_models(600, forest=0.3, net=1.5, late=1)
WEIGHTS = np.where(LABELS, 1.0, 10.0)


@pytest.fixture
def ids(explorer):
    return add_problem(explorer, LABELS, {k: MODELS[k] for k in ("forest", "net")}, weight=WEIGHTS)


def change(explorer, report=lambda fraction, text: None, **settings):
    return change_settings(explorer, explorer.catalog.problem("churn"), settings, report=report)


def upload(explorer, folder, **how):
    pd.DataFrame({"label": LABELS, "score": MODELS["late"]}).to_csv(
        folder / "late.csv", index=False
    )
    return add_predictions(explorer, folder / "late.csv", "churn", **how).models[0]


def assert_scored_as(explorer, weights, threshold=0.5):
    for model_id, scores in explorer.catalog.table("churn").test.iterrows():
        predicted = explorer.catalog.predictions(model_id)["test"]
        right = accuracy_score(LABELS, predicted >= threshold, sample_weight=weights)
        assert scores["ACC"] == pytest.approx(right)
        assert scores["MXE"] * np.log(2) == pytest.approx(
            log_loss(LABELS, predicted, sample_weight=weights)
        )
        rate = explorer.catalog.curves(model_id).positive_rate
        assert rate == pytest.approx(np.average(LABELS, weights=weights), rel=1e-4)


def at(prevalence):
    return np.where(LABELS, prevalence / LABELS.sum(), (1 - prevalence) / (~LABELS).sum())


def test_every_kind_of_model_is_scored_again_even_in_the_bin(explorer, ids):
    version = add_calibrated(explorer, ids[1], "platt")
    search = finished(explorer, start_search(explorer, ids, "RMS"))
    save_ensemble(explorer, search.id, name="Mix")
    explorer.catalog.delete_model(ids[1])
    assert change(explorer, prevalence=0.3, threshold=0.2)[0] == "Scored 4 models again."
    explorer.catalog.restore_model(ids[1])

    assert_scored_as(explorer, at(0.3), threshold=0.2)
    calibrated = explorer.catalog.predictions(version)["test"]
    assert np.average(calibrated, weights=at(0.3)) == pytest.approx(0.3, abs=0.02)
    assert add_calibrated(explorer, ids[1], "platt") == version


def test_weights_that_are_turned_off_can_be_turned_on_again(explorer, ids):
    before = explorer.catalog.table("churn").test
    change(explorer, weight=None)
    assert_scored_as(explorer, None)
    with pytest.raises(InputError, match='Choose from "weight"'):
        change(explorer, weight="height")
    change(explorer, weight="weight")
    pd.testing.assert_frame_equal(explorer.catalog.table("churn").test, before)


def test_a_threshold_on_points_spares_probabilities(explorer):
    add_problem(explorer, LABELS, {"points": 100 * MODELS["net"], "forest": MODELS["forest"]})
    change(explorer, threshold=40)
    right = [np.mean((MODELS[k] >= cut) == LABELS) for k, cut in (("net", 0.4), ("forest", 0.5))]
    assert explorer.catalog.table("churn").test["ACC"].tolist() == pytest.approx(right)


def test_a_damaged_model_stops_the_change_whole(explorer, ids):
    files = set(explorer.catalog.workspace.glob("files/*"))
    late = upload(explorer, explorer.catalog.workspace)
    (set(explorer.catalog.workspace.glob("files/*")) - files).pop().write_bytes(b"damaged")
    with pytest.raises(StorageError, match='"late" are damaged'):
        change(explorer, prevalence=0.3)
    explorer.catalog.delete_model(late)
    assert explorer.catalog.problem("churn").prevalence is None
    assert_scored_as(explorer, WEIGHTS)


def once_storing(action):
    """A report that acts when all is scored and nothing is stored yet."""
    done = []
    return lambda fraction, text: text == "Storing" and not done and done.append(action())


def test_an_upload_that_lands_during_the_change_is_scored_again(explorer, ids, tmp_path):
    change(explorer, once_storing(lambda: upload(explorer, tmp_path)), prevalence=0.3)
    assert explorer.catalog.problem("churn").models == 3
    assert_scored_as(explorer, at(0.3))


def test_an_upload_that_the_change_overtakes_is_scored_again(explorer, ids, tmp_path):
    upload(explorer, tmp_path, report=once_storing(lambda: change(explorer, prevalence=0.3)))
    assert explorer.catalog.problem("churn").models == 3
    assert_scored_as(explorer, at(0.3))


def test_of_two_changes_at_once_the_later_is_refused(explorer, ids):
    with pytest.raises(SettingsChangedError):
        change(explorer, once_storing(lambda: change(explorer, prevalence=0.3)), threshold=0.1)
    assert_scored_as(explorer, at(0.3))


def test_a_study_says_why_it_cannot_be_scored_again(explorer):
    with pytest.raises(UnavailableError, match="only a few of its models"):
        change_settings(explorer, explorer.catalog.problem("adult"), {"prevalence": 0.02})
