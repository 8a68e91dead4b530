"""The place of a few models: what they attain of their ranking, and what that implies."""

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, roc_curve

import metricspace
from benchmarks.likeness import held_out_repairs
from metricspace.analyses.attainment import from_predictions, study_models
from metricspace.analyses.predictions import gather_predictions
from metricspace.metrics.rows import Rows
from metricspace.tasks.calibration import logit, sigmoid
from metricspace.workspace.notebook import bundled_study
from tests.made_up import noisy_models

LABELS, MODELS = noisy_models(4000, true=0)
TRUE = MODELS["true"]
FAULTY = {
    "squeezed toward 0.5": sigmoid(logit(TRUE) / 5),
    "overconfident": sigmoid(logit(TRUE) * 5),
    "too high": sigmoid(logit(TRUE) + 2),
}


def placed(labels, models, **options):
    return metricspace.evaluate(labels, models, **options).model_map().table.set_index("name")


def test_the_shares_are_those_of_scikit_learns_parts():
    scores, rate = FAULTY["too high"], LABELS.mean()
    best = IsotonicRegression().fit_transform(scores, LABELS)
    skills = [rate * (1 - rate) - brier_score_loss(LABELS, each) for each in (scores, best)]
    fpr, tpr, _ = roc_curve(LABELS, scores)
    youden = (scores[LABELS] >= rate).mean() - (scores[~LABELS] >= rate).mean()
    found = from_predictions(Rows(LABELS), scores)
    assert found.calibration == pytest.approx(max(skills[0] / skills[1], 0))
    assert found.threshold == pytest.approx(youden / (tpr - fpr).max())


def test_each_fault_is_named_and_its_arrow_leads_to_the_calibrated_model():
    table = placed(LABELS, FAULTY | {"true": TRUE, "margins": logit(TRUE)})
    for fault in FAULTY:
        assert f"are {fault}. Platt scaling repaired" in table.at[fault, "remark"]
        assert table.at[fault, "x"] < 0.8
        assert table.at[fault, "to_x"] == pytest.approx(table.at["true", "x"], abs=0.02)
    assert np.isnan(table.at["true", "to_x"]) and table.at["margins", "x"] > 0.9


def test_neither_a_threshold_nor_a_harder_problem_moves_a_model():
    usual, clinical = (placed(LABELS, FAULTY, threshold=each) for each in (0.5, 0.1))
    assert usual[["x", "y"]].equals(clinical[["x", "y"]])
    random = np.random.default_rng(0)
    weak = sigmoid(random.normal(-2, 0.6, 20_000))
    hard = placed(random.random(20_000) < weak, {"weak": weak}).loc["weak"]
    assert hard["auc"] < 0.7 and min(hard["x"], hard["y"]) > 0.9


def test_pure_noise_is_not_placed():
    noise = np.random.default_rng(1).random((2, 4000))
    found = metricspace.evaluate(LABELS, {"a": noise[0], "b": noise[1]}).model_map()
    assert found.table["x"].isna().all() and "none can be placed" in found.summary
    assert found.plot().data


def test_the_studys_stored_curves_give_what_its_predictions_do():
    data = next(each for each in bundled_study() if each.problem.id == "adult")
    stored = study_models(bundled_study())
    ids = [each for each in data.predictions if each in stored.index][::4]
    found = gather_predictions(data, ids)
    for place, key in enumerate(ids):
        exact = from_predictions(found.test, found.model(place, found.test).scores)
        assert stored.at[key, "calibration"] == pytest.approx(exact.calibration, abs=0.01)
        assert stored.at[key, "threshold"] == pytest.approx(exact.threshold, abs=0.05)
    assert len(ids) > 5


def test_platt_scaling_repairs_most_faulty_models_on_each_problem_left_out():
    table = held_out_repairs(study_models(bundled_study()))
    assert len(table) == 7 and (table > 0.5).all(axis=None)
