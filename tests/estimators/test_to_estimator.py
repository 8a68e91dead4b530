import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_predict, cross_validate
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from metricspace import InputError, evaluate, evaluate_estimators, validate
from metricspace.errors import UnavailableError
from metricspace.estimators.routing import route

DATA = make_classification(1200, n_informative=4, n_redundant=10, flip_y=0.1, random_state=0)
(X, NEW), (Y, NEW_Y) = (np.split(each, 2) for each in DATA)
X3, Y3 = make_classification(450, n_informative=5, n_classes=3, random_state=0)


@pytest.mark.parametrize("positive", ["ham", "spam"])
@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()])
def test_it_applies_the_rule_to_a_model_refitted_on_all_rows(model, positive):
    labels, column = np.array(["ham", "spam"])[Y], int(positive == "spam")
    pick = evaluate_estimators(model, X, labels, positive=positive).select(fn_cost=5)
    shipped, own = pick.to_estimator(), clone(model).fit(X, labels)
    if hasattr(own, "predict_proba"):
        scores = own.predict_proba(NEW)[:, column]
    else:
        scores = own.decision_function(NEW) * (1 if column else -1)
    assert pick.rule["calibrator"]["method"] != "none"
    assert shipped.classes_.tolist() == ["ham", "spam"]
    np.testing.assert_array_equal(shipped.predict(NEW) == positive, pick.predict(scores))
    np.testing.assert_allclose(shipped.predict_proba(NEW)[:, column], pick.predict_proba(scores))


@pytest.mark.parametrize("goal", [{"fn_cost": 5}, {"min_recall": 0.8}], ids=str)
def test_it_is_validated_on_features_by_its_own_predictions(goal):
    shipped = evaluate_estimators(GaussianNB(), X, Y).select(**goal).to_estimator()
    assert shipped.rule["calibrator"]["method"] != "none"
    values = validate(shipped, NEW_Y, NEW).table.set_index("measure")["value"]
    assert values["REC"] == pytest.approx(shipped.predict(NEW)[NEW_Y == 1].mean())
    with pytest.raises(ValueError, match="features"):
        validate(shipped, NEW_Y, shipped.predict_proba(NEW))


def test_it_survives_pickle_joblib_clone_and_a_pipeline(tmp_path):
    shipped = evaluate_estimators(GaussianNB(), X, Y).select(min_recall=0.8).to_estimator()
    joblib.dump(shipped, tmp_path / "model")
    piped = make_pipeline(FunctionTransformer(), shipped).fit(NEW, 1 - NEW_Y)
    copies = pickle.loads(pickle.dumps(shipped)), joblib.load(tmp_path / "model"), clone(piped)
    for copy in copies:
        np.testing.assert_array_equal(copy.predict_proba(NEW), shipped.predict_proba(NEW))
    assert is_classifier(piped) and get_scorer("roc_auc")(piped, NEW, NEW_Y) > 0.7


def test_a_bound_ships_the_very_models_that_were_cross_validated():
    tree = DecisionTreeClassifier(min_samples_leaf=20, max_features=5)
    pick = evaluate_estimators(tree, X, Y, cv=3).select(min_recall=0.7)
    shipped = pick.to_estimator()
    tree.set_params(random_state=0)
    folds = cross_validate(tree, X, Y, cv=3, return_estimator=True)["estimator"]
    by_fold = np.array([pick.predict(each.predict_proba(NEW)) for each in folds])
    expected = by_fold[route(NEW, [1, 1, 1]), np.arange(len(NEW))]
    np.testing.assert_array_equal(shipped.predict(NEW), expected)
    assert [shipped.predict(NEW[[row]])[0] for row in range(20)] == expected[:20].tolist()


def test_a_refitted_model_is_refused_for_a_bound_certified_out_of_fold():
    scores = cross_val_predict(GaussianNB(), X, Y, cv=3, method="predict_proba")
    pick = evaluate(Y, scores, folds=np.arange(len(Y)) % 3).select(min_recall=0.8)
    with pytest.raises(InputError, match="does not hold for a refitted model"):
        pick.to_estimator(GaussianNB().fit(X, Y))
    folds = cross_validate(GaussianNB(), X, Y, cv=3, return_estimator=True)["estimator"]
    assert repr(pick.to_estimator(folds)).endswith("folds=3)")


@pytest.mark.parametrize("method", ["predict_proba", "predict_log_proba", "decision_function"])
def test_the_users_own_model_is_asked_for_the_output_that_was_evaluated(method):
    model = LogisticRegression(tol=0.1).fit(NEW, NEW_Y)
    output = getattr(model, method)(X)
    pick = evaluate(Y, output).select(min_precision=0.7)
    np.testing.assert_array_equal(pick.to_estimator(model).predict(X), pick.predict(output))
    for estimator, cause in [(None, "pass the fitted"), (clone(model), "not a fitted")]:
        with pytest.raises(InputError, match=cause):
            pick.to_estimator(estimator)
    with pytest.raises(InputError, match="not among those of the estimator"):
        pick.to_estimator(clone(model).fit(X, Y + 5))


def test_there_is_no_estimator_without_a_rule():
    pick = evaluate_estimators(GaussianNB(), X, Y).select(min_precision=0.999)
    with pytest.raises(UnavailableError, match="no rule"):
        pick.to_estimator()


@pytest.mark.parametrize("data", [(X, Y), (X3, np.array([1, 2, 10])[Y3])])
def test_an_ensemble(data):
    models = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier(max_depth=4, random_state=0)}
    found = evaluate_estimators(models, *data, cv=3).ensemble("MXE")
    outputs = {name: clone(each).fit(*data).predict_proba(NEW) for name, each in models.items()}
    shipped, expected = found.to_estimator(), found.predict_proba(outputs)
    assert len(found.table) == 2
    np.testing.assert_array_equal(shipped.predict(NEW), found.predict(outputs))
    probabilities = shipped.predict_proba(NEW)
    np.testing.assert_allclose(
        probabilities[:, 1] if expected.ndim == 1 else probabilities, expected
    )


@pytest.mark.parametrize(
    "model", [RidgeClassifier(), OutputCodeClassifier(GaussianNB(), random_state=0)]
)
def test_multiclass_margins_and_labels(model):
    labels = np.array(["b", "c", "a"])[Y3]
    pick = evaluate_estimators(model, X3, labels, cv=3).select("ACC")
    shipped, own = pick.to_estimator(), clone(model).fit(X3, labels)
    np.testing.assert_array_equal(shipped.predict(NEW), own.predict(NEW))
    if hasattr(own, "decision_function"):
        logits = own.decision_function(NEW) / pick.rule["calibrator"]["temperature"]
        np.testing.assert_allclose(shipped.predict_proba(NEW), softmax(logits, axis=1), atol=1e-6)
    else:
        assert not hasattr(shipped, "predict_proba")


def test_one_class_against_the_rest():
    shipped = evaluate_estimators(GaussianNB(), X3, Y3, positive=2).select().to_estimator()
    assert shipped.classes_.tolist() == [False, True]
    assert shipped.score(X3, Y3 == 2) > 0.75


def test_a_row_keeps_its_fold_in_any_container():
    counts = np.random.default_rng(0).poisson(2, (3000, 8))
    folds, frame = route(counts, [3, 1]), pd.DataFrame(counts, columns=list("abcdefgh"))
    assert folds.mean() == pytest.approx(0.25, abs=0.03)
    for same in (counts / 1, counts.tolist(), sparse.csr_matrix(counts), frame.iloc[:, ::-1]):
        np.testing.assert_array_equal(route(same, [3, 1], list(frame)), folds)
    assert route([f"text {n}" for n in range(999)], [1, 1]).mean() == pytest.approx(0.5, abs=0.06)
