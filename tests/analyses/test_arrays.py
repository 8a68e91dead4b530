import doctest
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

import metricspace
from metricspace import errors
from metricspace.analyses import array_scores as arrays
from metricspace.metrics import custom
from metricspace.metrics.standard import TEN

LABELS = np.array([0, 1] * 60)
SCORES = np.linspace(0.1, 0.6, 120) + 0.3 * LABELS


def test_one_model_gives_a_series_and_several_a_row_each():
    one = metricspace.score(LABELS, SCORES)
    several = metricspace.score(LABELS, pd.DataFrame({"good": SCORES, "bad": 1 - SCORES}), jobs=2)
    assert tuple(one.index) == TEN
    assert list(several.index) == ["good", "bad"]
    np.testing.assert_allclose(several.loc["good"], one)
    assert several.at["bad", "AUC"] == pytest.approx(1 - one["AUC"])
    assert len(metricspace.score(LABELS, SCORES, metrics="all")) == 24


def test_a_score_just_outside_is_clipped_with_a_notice(caplog):
    result = metricspace.score(LABELS, np.append(SCORES[:-1], 1.00005))
    assert result.equals(metricspace.score(LABELS, np.append(SCORES[:-1], 1.0)))
    assert "1 score clipped" in result.attrs["notices"][0]
    assert "1 score clipped" in caplog.text


def test_margins_are_cut_at_zero_and_have_no_probability_metrics():
    result = metricspace.score(LABELS, 10 * (SCORES - 0.5))
    assert list(result.index[result.isna()]) == ["RMS", "MXE", "CAL", "SAR"]
    assert result["ACC"] == metricspace.score(LABELS, SCORES)["ACC"]
    assert "calibrate" in result.attrs["notices"][-1]


def test_other_scores_need_a_threshold_for_the_metrics_that_have_one():
    assert list(metricspace.score(LABELS, 100 * SCORES).dropna().index) == [
        "LFT",
        "AUC",
        "APR",
        "BEP",
    ]
    told = metricspace.score(LABELS, 100 * SCORES, threshold=50)
    assert told["FSC"] == metricspace.score(LABELS, SCORES)["FSC"]


def test_too_few_rows_give_nan_and_the_reason():
    result = metricspace.score([0, 1, 1], [0.2, 0.6, 0.9])
    assert list(result.index[result.isna()]) == ["LFT", "CAL"]
    assert "CAL undefined: it needs at least 100 rows, and there are 3." in result.attrs["notices"]


@pytest.mark.parametrize(
    ("labels", "scores", "options", "cause"),
    [
        ([1, 1], [0.1, 0.2], {}, "one class"),
        ([0, 1, 2], [0.1, 0.2, 0.3], {}, "one column per class"),
        ([1, 2], [0.1, 0.2], {}, "positive="),
        ([0, 1], [0.1, 0.2], {"positive": "ill"}, 'no class "ill"'),
        ([0, 1, None], [0.1, 0.2, 0.3], {}, "position 2: the label is missing"),
        ([0, 1], [0.1, np.nan], {}, 'position 1: .* is "nan"'),
        ([0, 1], [np.inf, 0.1], {}, 'position 0: .* is "inf"'),
        ([0, 1], ["a", "b"], {}, "Spell predicted classes"),
        ([0, 1], [0.1, 0.2, 0.3], {}, "2 rows in the labels and 3 in"),
        ([], [], {}, "no rows"),
        ([0, 1], [0.1, 0.2], {"metrics": ["ROC"]}, 'no metric "ROC"'),
        ([0, 1], [0.1, 0.2], {"top": 25}, "top fraction"),
        (pd.Series([0, 1], ["a", "b"]), pd.Series([0.9, 0.1], ["b", "a"]), {}, "different orders"),
    ],
)
def test_bad_input_names_its_cause(labels, scores, options, cause):
    with pytest.raises(ValueError, match=cause):
        metricspace.score(labels, scores, **options)


@pytest.mark.parametrize(
    ("ours", "theirs", "estimator"),
    [
        ("AUC", "roc_auc", LogisticRegression()),
        ("BRI", "neg_brier_score", LogisticRegression()),
        ("ACC", "accuracy", LinearSVC()),
    ],
)
def test_a_scorer_agrees_with_scikit_learns(ours, theirs, estimator):
    X, y = make_classification(200, random_state=0)
    scorer = pickle.loads(pickle.dumps(metricspace.scorer(ours)))
    np.testing.assert_allclose(
        cross_val_score(estimator, X, np.where(y, "spam", "ham"), scoring=scorer),
        cross_val_score(estimator, X, y, scoring=theirs),
    )


def test_a_scorer_that_needs_probabilities_says_so():
    X, y = make_classification(50, random_state=0)
    with pytest.raises(ValueError, match="predict_proba"):
        metricspace.scorer("SAR")(LinearSVC().fit(X, y), X, y)


def test_predict_proba_is_one_model_and_a_dict_has_a_row_a_model():
    both = np.column_stack([1 - SCORES, SCORES])
    one = metricspace.score(LABELS, SCORES)
    assert metricspace.score(LABELS, both).equals(one)
    assert metricspace.score(LABELS, {"a": both}).loc["a"].equals(one)
    assert list(metricspace.score(LABELS, pl.DataFrame({"a": SCORES})).index) == ["a"]


def test_swapped_classes_and_hard_predictions_are_pointed_out():
    models = {"good": SCORES, "flipped": 1 - SCORES, "hard": SCORES > 0.5}
    result = metricspace.score(LABELS, models, metrics="ACC")
    hard, swapped = result.attrs["notices"]
    assert list(result) == ["ACC"]
    assert hard.startswith('"hard": The scores are all 0 or 1.')
    assert swapped.startswith('The ROC AUC of "flipped" is well below 0.5')
    assert swapped.endswith("See positive=.")


def test_a_shuffled_index_is_refused_beside_a_default_one():
    shuffled = pd.Series(LABELS).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="different orders"):
        metricspace.score(shuffled, pd.Series(SCORES))


@pytest.mark.parametrize("function", [metricspace.score, metricspace.evaluate])
def test_a_threshold_in_percent_is_refused(function):
    with pytest.raises(ValueError, match=r"For 50%, give 0\.5"):
        function(LABELS, SCORES, threshold=50)


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
def test_a_scorer_takes_one_class_against_the_rest(estimator):
    X, y = make_classification(90, n_informative=4, n_classes=3, random_state=0)
    estimator.fit(X, y)
    scores = getattr(estimator, "predict_proba", estimator.decision_function)(X)[:, 1]
    expected = pytest.approx(roc_auc_score(y == 1, scores))
    assert metricspace.scorer("AUC", positive=1)(estimator, X, y) == expected
    assert metricspace.score(y, scores, positive=1)["AUC"] == expected
    with pytest.raises(ValueError, match="positive="):
        metricspace.scorer("MAE")(estimator, X, y)


@pytest.mark.parametrize("module", [arrays, custom, errors])
def test_the_examples_in_the_docstrings_run(module, monkeypatch):
    monkeypatch.setattr(custom, "_registered", {})
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
