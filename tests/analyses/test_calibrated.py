import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

import metricspace
from metricspace.analyses.calibrated import calibrated, fold_predictions
from metricspace.analyses.folds import problem_folds
from metricspace.analyses.learners.scores import calibration_effect, learner_table
from metricspace.analyses.scope import Selection
from metricspace.errors import StorageError
from metricspace.problems.problem_data import OnDemand
from metricspace.tasks.calibration import logit, sigmoid
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.exports import score_table
from tests.made_up import add_problem, in_memory, noisy_models

LABELS, MODELS = noisy_models(900, best=0.1, fair=1, poor=2)
MODELS["best"] = sigmoid(logit(MODELS["best"]) + 3)  # as if trained with class weights
MODELS["margin"] = logit(MODELS["poor"]) + MODELS["fair"]


@pytest.mark.parametrize("validation", [0, 300])
@pytest.mark.parametrize("calibration", ["platt", "isotonic"])
def test_a_model_is_calibrated_as_its_report_would_and_counts_once(
    explorer, calibration, validation
):
    ids = add_problem(explorer, LABELS, MODELS, validation=validation)
    version = add_calibrated(explorer, ids[0], calibration)
    stored = explorer.load("churn")
    shown = explorer.scope(Selection("churn", calibration=calibration)).data
    for split, scores in stored.model(version).scores.items():
        assert shown.model(ids[0]).scores[split] == pytest.approx(scores, abs=1e-6)
    assert shown.predictions[ids[0]]["test"] == pytest.approx(stored.predictions[version]["test"])
    assert shown.model(version).scores == stored.model(version).scores
    table = score_table(explorer, "churn", calibration=calibration, uploads=True)
    assert table["model"].tolist() == list(ids)
    assert set(table["calibration"]) == {calibration}
    assert len(score_table(explorer, "churn")) == len(ids) + 1


def test_isotonic_is_fitted_on_the_validation_rows():
    data = in_memory(LABELS, MODELS, validation=300).with_selection(calibration="isotonic").data
    fit = IsotonicRegression(out_of_bounds="clip").fit(MODELS["margin"][:300], LABELS[:300])
    expected = fit.predict(MODELS["margin"][300:])
    assert data.predictions["margin"]["test"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("calibration", ["platt", "isotonic"])
def test_the_reporting_rows_labels_never_reach_a_rounds_scores(calibration):
    folds = np.arange(len(LABELS)) % 3

    def first_round(labels):
        data = in_memory(labels, MODELS, fold=folds).with_selection(calibration=calibration).data
        return dict(fold_predictions(data, problem_folds(data)[0][0]))["best"]

    scores = first_round(LABELS)
    assert np.array_equal(scores, first_round(LABELS ^ (folds == 0)))
    assert not np.array_equal(scores, first_round(LABELS ^ (folds == 1)))


@pytest.mark.parametrize("validation", [0, 300])
def test_the_effect_of_calibration_agrees_with_the_ranking(validation):
    scope = in_memory(LABELS, MODELS, validation=validation).with_selection(calibration="platt")
    effect = calibration_effect(scope).xs("Uploaded", level="learner")
    assert effect.loc["platt"].tolist() == pytest.approx(list(learner_table(scope).scores.iloc[0]))
    assert effect.at["platt", "RMS"] > effect.at["none", "RMS"] + 0.1
    assert effect.equals(
        calibration_effect(scope.with_selection(calibration="default")).xs("Uploaded", level=1)
    )


def test_every_result_says_that_it_is_calibrated():
    ev = metricspace.evaluate(LABELS, MODELS)
    assert ev.scores("MXE").table["MXE"].idxmin() == "fair"
    assert ev.scores("MXE", calibration="platt").table["MXE"].idxmin() == "best"
    names = ("scores", "metric_map", "correlations", "model_map", "curves", "learners", "regret")
    results = [getattr(ev, name)(calibration="platt") for name in names]
    results.append(ev.compare("best", "fair", metrics="MXE", calibration="platt"))
    assert results[-1].table["winner"].tolist() == ["best"]
    for result in results:
        assert "Platt scaling, cross-fitted on the test rows" in result.caption
    assert "with Platt calibration" in results[1].to_latex()


def test_a_damaged_file_costs_only_its_own_model():
    data = in_memory(LABELS, MODELS).data

    def damaged(model_id):
        raise StorageError("Damaged.")

    predictions = OnDemand(["poor"], damaged).over(data.predictions)
    shown = calibrated(replace(data, predictions=predictions), "platt")
    assert shown.table.test["AUC"].isna().tolist() == [False, False, True, False]
    assert "The predictions of 1 model cannot be read." in shown.problem.warnings


def test_the_calibrated_problem_is_kept_only_as_long_as_the_stored_one():
    data = in_memory(LABELS, MODELS).data
    kept = weakref.ref(calibrated(data, "platt"))
    assert kept() is calibrated(data, "platt")
    del data
    gc.collect()
    assert kept() is None
