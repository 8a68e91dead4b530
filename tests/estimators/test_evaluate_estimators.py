import json

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedGroupKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import metricspace
from metricspace import InputError, evaluate_estimators

X, Y = make_classification(300, n_informative=4, flip_y=0.1, random_state=0)
PIPELINE = make_pipeline(StandardScaler(), LogisticRegression())


def auc(ev):
    return ev.scores("roc_auc").table["roc_auc"]


def test_a_search_gives_the_scores_of_cross_val_predict_with_its_parameters():
    search = GridSearchCV(PIPELINE, {"logisticregression__tol": [0.1, 0.0001]}, cv=3)
    ev = evaluate_estimators({"logistic": search, "bayes": GaussianNB()}, pd.DataFrame(X), Y)
    expected = cross_val_predict(PIPELINE, X, Y, cv=3, method="predict_proba")[:, 1]
    assert auc(ev)["logistic, tol=0.0001"] == pytest.approx(metrics.roc_auc_score(Y, expected))
    assert "retraining" in ev.intervals("AUC").rests_on

    table = metricspace.load_scores(ev.save("Sweep"))
    assert table["learner"].tolist() == ["logistic", "logistic", "GaussianNB"]
    params = pd.DataFrame(map(json.loads, table["params"]))
    assert params["logisticregression__tol"].tolist()[:2] == [0.1, 0.0001]
    assert (params[["fit_seconds", "predict_seconds", "size_bytes"]] > 0).all(axis=None)
    assert not hasattr(PIPELINE[-1], "coef_")


def test_a_random_search_has_the_settings_that_it_would_try():
    search = RandomizedSearchCV(LogisticRegression(), {"tol": stats.uniform()}, n_iter=2, cv=2)
    search.set_params(random_state=0)
    before = auc(evaluate_estimators(search, X, Y))
    assert auc(evaluate_estimators(search.fit(X, Y), X, Y)).equals(before)


@pytest.mark.parametrize(
    ("cv", "rows", "notice"),
    [
        (TimeSeriesSplit(4), 240, "60 rows that no fold tests"),
        (ShuffleSplit(1, test_size=100, random_state=0), 100, "200 rows"),
        (RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), 300, "more than once"),
    ],
)
def test_any_splitter(cv, rows, notice):
    ev = evaluate_estimators(GaussianNB(), X, Y, cv=cv, columns={"sign": X[:, 0] > 0})
    assert f"{rows} test rows" in repr(ev)
    assert notice in ev.notices[0]


def test_groups_stay_in_one_fold_and_weights_are_fitted_and_scored():
    groups, weights = np.arange(300) % 30, 1 + Y + np.arange(300) % 3
    models = [PIPELINE, KNeighborsClassifier()]
    ev = evaluate_estimators(models, X, Y, groups=groups, sample_weight=weights)
    how = {"groups": groups, "cv": StratifiedGroupKFold(), "method": "predict_proba"}
    fitting = {"logisticregression__sample_weight": weights}
    scores = cross_val_predict(PIPELINE, X, Y, params=fitting, **how)[:, 1]
    expected = metrics.roc_auc_score(Y, scores, sample_weight=weights)
    assert auc(ev)["LogisticRegression"] == pytest.approx(expected)
    assert '"KNeighborsClassifier" takes no sample_weight' in ev.notices[0]


def test_a_failed_fit_costs_only_its_model():
    ev = evaluate_estimators(GridSearchCV(LogisticRegression(), {"tol": [-1, 0.01]}), X, Y)
    assert list(auc(ev).index) == ["LogisticRegression, tol=0.01"]
    assert "tol=-1" in ev.notices[0] and "'tol' parameter" in ev.notices[0]


def test_fitted_models_are_scored_as_they_are_for_either_class():
    labels = np.array(["ham", "spam"])[Y]
    model = RidgeClassifier().fit(X[:150], labels[:150])
    rows = sparse.coo_matrix(X[150:])
    ev = evaluate_estimators(model, rows, labels[150:], cv="prefit", positive="ham")
    expected = metrics.f1_score(labels[150:], model.predict(X[150:]), pos_label="ham")
    assert ev.scores("f1").table.iloc[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "model", [GaussianNB(), RidgeClassifier(), OutputCodeClassifier(GaussianNB(), random_state=0)]
)
def test_multiclass_with_a_class_that_a_fold_never_trains_on(model):
    X, y = make_classification(200, n_informative=4, n_classes=3, random_state=0)
    y = np.array(["b", "c", "d"], dtype=object)[y]
    y[0] = "a"
    cv = [(np.arange(100), np.arange(100, 200)), (np.arange(100, 200), np.arange(100))]
    expected = metrics.f1_score(y, cross_val_predict(model, X, y, cv=cv), average="macro")
    ev = evaluate_estimators(model, X, y, cv=cv)
    assert ev.scores("f1_macro").table.iloc[0, 0] == pytest.approx(expected)


def test_a_grid_of_seeds_is_one_method():
    seeds = {"random_state": [0, 1, 2]}
    methods = {
        name: GridSearchCV(DecisionTreeClassifier(max_depth=depth, max_features=3), seeds, cv=2)
        for name, depth in {"A": 2, "B": 3}.items()
    }
    assert "3 seeds of “A”" in evaluate_estimators(methods, X, Y).compare("A", "B").rests_on


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"estimators": GaussianNB}, "not a scikit-learn estimator"),
        ({"estimators": {}}, "no estimators"),
        ({"y": Y[:10]}, "inconsistent numbers"),
        ({"y": X[:, 0]}, "regression"),
        ({"y": Y + 3}, "positive="),
        ({"cv": [(np.arange(200), np.arange(100, 300))]}, "also trains on"),
        ({"cv": "prefit"}, "No model could be evaluated.*NotFittedError"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        evaluate_estimators(**{"estimators": GaussianNB(), "X": X, "y": Y} | changes)


@pytest.mark.slow
def test_the_fits_run_on_a_dask_cluster():
    from distributed import Client, LocalCluster, get_task_stream

    search = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [2, 4, -1]}, cv=3)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster):
        with get_task_stream() as tasks, joblib.parallel_config("dask"):
            ev = evaluate_estimators(search, X, Y, n_jobs=-1)
        assert any("_try_fold" in task["key"] for task in tasks.data)
    assert auc(ev).equals(auc(evaluate_estimators(search, X, Y)))
    assert "max_depth=-1" in ev.notices[0]
