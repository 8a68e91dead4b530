import math
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from metricspace.errors import InputError
from metricspace.readers.limits import DEFAULT_LIMITS
from metricspace.readers.loading import load_table
from metricspace.readers.metric_names import parse_metric_name
from metricspace.readers.questions import Question
from metricspace.readers.score_columns import ROLES, looks_like_score_table, understand_columns
from metricspace.readers.score_tables import read_score_table

MLFLOW = """\
run_id,experiment_id,status,artifact_uri,start_time,end_time,metrics.f1,metrics.val_auc,\
metrics.test_auc,metrics.training_log_loss,metrics.f1_macro,params.max_depth,params.loss,\
tags.mlflow.runName,tags.mlflow.user,tags.estimator_name
a1,0,FINISHED,file:a,2024-01-01,2024-01-02,0.71,0.91,0.90,0.1,0.8,3,log,bold-ant,me,Forest
b2,0,FAILED,file:b,2024-01-01,,,,,,,9,log,shy-bee,me,Forest
c3,0,FINISHED,file:c,2024-01-01,2024-01-02,0.65,0.88,0.86,0.2,0.7,None,hinge,calm-cat,me,SGD
"""
AUTOGLUON = """\
,model,score_test,accuracy,log_loss,roc_auc,score_val,eval_metric,pred_time_test,fit_time,\
pred_time_val_marginal,stack_level,can_infer,fit_order
0,WeightedEnsemble_L2,0.93,0.87,-0.28,0.93,0.94,roc_auc,0.5,12.1,0.01,2,True,3
1,LightGBM,0.92,0.86,-0.30,0.92,0.925,roc_auc,0.1,2.5,0.02,1,True,1
"""
PYCARET = """\
,Model,Accuracy,AUC,Recall,Prec.,F1,Kappa,MCC,TT (Sec)
lr,Logistic Regression,0.7689,0.8047,0.5602,0.7208,0.6279,0.4641,0.4736,1.35
dummy,Dummy Classifier,0.6518,0.5,0.0,0.0,0.0,0.0,0.0,0.01
"""


@pytest.fixture
def table_of(tmp_path):
    def load(text):
        (tmp_path / "runs.csv").write_text(text, encoding="utf-8")
        return load_table(tmp_path / "runs.csv")

    return load


@pytest.fixture
def read(table_of):
    def read_text(text, roles=None):
        table = table_of(text)
        return read_score_table(table, understand_columns(table, roles), DEFAULT_LIMITS)

    return read_text


def search(scoring):
    features, labels = make_classification(200, 5, random_state=0)
    grid = {"tol": [0.01, 1.0], "fit_intercept": [True, False], "max_iter": [200]}
    found = GridSearchCV(
        LogisticRegression(), grid, scoring=scoring, refit=False, cv=3, return_train_score=True
    )
    return pd.DataFrame(found.fit(features, labels).cv_results_)


def test_cv_results_of_scikit_learn(read):
    results = search(["accuracy", "roc_auc", "neg_log_loss", "neg_brier_score", "f1_macro"])
    found = read(results.to_csv())
    assert found.scores.keys() == {"test"}
    assert found.scores["test"].to_dict("list") == {
        "ACC": results["mean_test_accuracy"].tolist(),
        "AUC": results["mean_test_roc_auc"].tolist(),
        "MXE": pytest.approx((-results["mean_test_neg_log_loss"] / math.log(2)).tolist()),
        "BRI": (-results["mean_test_neg_brier_score"]).tolist(),
        "f1_macro": results["mean_test_f1_macro"].tolist(),
    }
    assert found.models["params"].tolist() == results["params"].tolist()
    assert found.models["name"][0] == "fit_intercept=True tol=0.01"
    assert any("nats to bits" in notice for notice in found.notices)


def test_cv_results_with_one_unnamed_score_is_a_question(read):
    results = search("neg_log_loss")
    with pytest.raises(Question) as asked:
        read(results.to_csv(index=False))
    assert asked.value.choices == ("mean_test_score",)
    for answer in ("neg_log_loss", "MXE"):
        scores = read(results.to_csv(), {"MEAN_TEST_SCORE": answer}).scores["test"]
        assert scores["MXE"].tolist() == pytest.approx(-results["mean_test_score"] / math.log(2))


def test_mlflow_runs(read):
    found = read(MLFLOW)
    assert found.models[["name", "learner", "params"]].to_numpy().tolist() == [
        ["bold-ant", "Forest", {"max_depth": 3, "loss": "log"}],
        ["calm-cat", "SGD", {"max_depth": "None", "loss": "hinge"}],
    ]
    assert found.scores["test"].iloc[0].to_dict() == {"FSC": 0.71, "AUC": 0.9, "f1_macro": 0.8}
    assert found.scores["validation"].to_dict("list") == {"AUC": [0.91, 0.88]}
    assert "Left out 1 row without a score, the first at runs.csv, line 3." in found.notices


def test_autogluon_leaderboard(read):
    found = read(AUTOGLUON)
    assert found.models["name"].tolist() == ["WeightedEnsemble_L2", "LightGBM"]
    assert found.scores["test"].iloc[0].to_dict() == pytest.approx(
        {"AUC": 0.93, "ACC": 0.87, "MXE": 0.28 / math.log(2)}
    )
    assert found.scores["validation"].to_dict("list") == {"AUC": [0.94, 0.925]}


def test_pycaret_leaderboard(read):
    found = read(PYCARET)
    assert found.models["name"].tolist() == ["Logistic Regression", "Dummy Classifier"]
    assert list(found.scores["test"]) == ["ACC", "AUC", "REC", "PRE", "FSC", "KAP", "MCC"]


@pytest.mark.parametrize(
    ("header", "role"),
    [
        ("metrics.f1", "FSC"),
        ("F1-Score", "FSC"),
        ("test/ROC AUC", "AUC"),
        ("mean_test_neg_mean_squared_error", "BRI"),
        ("mean_absolute_error", "MAE"),
        ("Accuracy (%)", "ACC"),
        ("logloss", "log_loss"),
        ("f1_weighted", "higher"),
        ("mean_test_neg_hinge", "higher"),
        ("val_loss", "lower"),
        ("profit", ""),
        ("mean_test_score", ""),
    ],
)
def test_names_of_metrics(header, role):
    assert parse_metric_name(header).role == role


def test_percentages_become_fractions_but_a_mix_is_a_question(read):
    assert read("model,accuracy\na,85\nb,91.5").scores["test"]["ACC"].tolist() == [0.85, 0.915]
    with pytest.raises(Question, match="ACC runs from 0 to 1, but line 3 has 91"):
        read("model,accuracy\na,0.85\nb,91")


def test_two_columns_that_disagree_on_a_metric_are_a_question(read):
    text = "model,auc,roc_auc\na,0.8,0.7"
    with pytest.raises(Question, match='reads as AUC, as "auc" does'):
        read(text)
    assert read(text, {"auc": "ignore"}).scores["test"]["AUC"].tolist() == [0.7]


def test_unknown_metrics_are_asked_about_and_keep_their_direction(read):
    text = "name,auc,profit,churn cost,trees\na,0.8,10,-3,5"
    with pytest.raises(Question) as asked:
        read(text)
    assert asked.value.choices == ("profit", "churn cost", "trees")
    found = read(text, {"profit": "higher", "churn cost": "lower", "*": "parameter"})
    directions = {metric.id: metric.higher_is_better for metric in found.metrics}
    assert directions == {"AUC": True, "profit": True, "churn_cost": False}
    assert found.models["params"][0] == {"trees": 5}


def test_an_imported_metric_never_takes_a_standard_id(read):
    assert list(read("name,mae\na,31.5", {"mae": "lower"}).scores["test"]) == ["mae_lower"]


@pytest.mark.parametrize(
    ("text", "roles", "cause"),
    [
        ("model,auc\na,0.8\nb,failed", {}, 'line 3: "auc" is "failed"'),
        ("model,kernel\na,rbf\nb,poly", {}, "no column of scores"),
        ("model,auc\na,0.8", {"auc": "best"}, 'cannot be "best"'),
        ("model,auc\na,0.8", {"f1": "higher"}, 'no column "f1"'),
        ("dataset,model,auc\nx,a,0.8\n,b,0.7", {}, "line 3: the problem is blank"),
    ],
)
def test_refusals_name_their_cause(read, text, roles, cause):
    with pytest.raises(InputError, match=cause):
        read(text, roles)


def test_summaries_and_training_rows_are_not_models(read):
    found = read("model,split,auc\na,train,0.99\na,test,0.8\nb,test,0.7\nMean,test,0.75")
    assert found.scores["test"]["AUC"].tolist() == [0.8, 0.7]
    assert sum(notice.startswith("Left out 1 row") for notice in found.notices) == 2


HEADERS = "name model auc neg_log_loss val_loss params param_C dataset calibration score_val "
HEADERS += "eval_metric val neg mean x . split"
CELLS = ["", "0.5", "-1", "85", "1e999", "nan", "a", "platt", "{}", "{1: {2}}", "{(1,): 2}", "{'"]


@settings(max_examples=150)
@given(
    header=st.lists(st.sampled_from(HEADERS.split()), min_size=2, max_size=5),
    rows=st.lists(st.lists(st.sampled_from(CELLS), min_size=5, max_size=5), max_size=3),
    rest=st.sampled_from([*ROLES, "AUC"]),
)
def test_any_table_is_read_or_refused(tmp_path_factory, header, rows, rest):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    pd.DataFrame([row[: len(header)] for row in rows], columns=header).to_csv(path, index=False)
    with suppress(InputError):
        table = load_table(path)
        found = read_score_table(table, understand_columns(table, {"*": rest}), DEFAULT_LIMITS)
        assert np.isfinite(found.scores["test"]).any(axis=1).all()
        assert found.models["name"].str.len().gt(0).all()


def test_an_infinite_score_is_undefined(read):
    found = read("model,auc,log_loss\na,0.8,inf\nb,0.7,0.5")
    assert np.isnan(found.scores["test"]["MXE"][0])
    assert '"log_loss": 1 infinite score left out.' in found.notices


def test_score_tables_are_told_from_predictions(table_of):
    assert all(looks_like_score_table(table_of(text)) for text in (MLFLOW, AUTOGLUON, PYCARET))
    for text in ("id,score\n1,0.5", "label,auc\n1,0.5", "id,forest,net\n1,0.5,0.4"):
        assert not looks_like_score_table(table_of(text))
