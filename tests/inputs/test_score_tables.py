import json
import math
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from metricspace.errors import InputError
from metricspace.inputs.formats.limits import DEFAULT_LIMITS
from metricspace.inputs.formats.loading import load_table, table_from_frame
from metricspace.inputs.questions import Question
from metricspace.inputs.score_tables.columns import ROLES, as_details, understand_columns
from metricspace.inputs.score_tables.metric_names import parse_metric_name
from metricspace.inputs.score_tables.reading import read_score_table
from metricspace.inputs.score_tables.table_kind import looks_like_score_table
from metricspace.wording import Caution

FIXTURES = Path(__file__).parents[1] / "fixtures"
HARD_CASES = json.loads((FIXTURES / "misread_tables" / "expected.json").read_text())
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
    assert any("the sign is flipped" in notice for notice in found.notices)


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
        ("val_acc_epoch", "ACC"),
        ("val_auc_2", "AUC"),
        ("user_attrs_f1", "FSC"),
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
    with pytest.raises(Question, match="Accuracy runs from 0 to 1, but line 3 has 91"):
        read("model,accuracy\na,0.85\nb,91")


def test_two_columns_that_disagree_on_a_metric_are_a_question(read):
    text = "model,auc,roc_auc\na,0.8,0.7"
    with pytest.raises(Question, match='reads as ROC AUC, as "auc" does'):
        read(text)
    assert read(text, {"auc": "ignore"}).scores["test"]["AUC"].tolist() == [0.7]


def test_unknown_numbers_are_parameters_until_given_a_direction(read):
    text = "name,auc,profit,churn cost,trees\na,0.8,10,-3,5"
    assert read(text).models["params"][0] == {"profit": 10, "churn cost": -3, "trees": 5}
    (notice,) = read(text).notices
    assert notice.startswith('"profit", "churn cost" and "trees": not known as a metric')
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
        ("split,auc\ntrain,0.8", {}, "only rows of training scores"),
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
HEADERS += "eval_metric val neg mean x . split metric value fold val_auc test_auc loss state"
CELLS = ["", "0.5", "-1", "85", "1e999", "nan", "a", "platt", "{}", "{1: {2}}", "{(1,): 2}", "{'"]
CELLS += ["0", "auc", "f1", "test", "val", "train", "Total", "avg", "0.5 ± 1"]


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
        looks_like_score_table(table)
        found = read_score_table(table, understand_columns(table, {"*": rest}), DEFAULT_LIMITS)
        assert np.isfinite(found.scores["test"]).any(axis=1).all()
        assert found.models["name"].str.len().gt(0).all()


def test_an_infinite_score_is_undefined(read):
    found = read("model,auc,log_loss\na,0.8,inf\nb,0.7,0.5")
    assert np.isnan(found.scores["test"]["MXE"][0])
    assert '"log_loss": 1 infinite score left out.' in found.notices


@pytest.mark.parametrize("case", HARD_CASES, ids=lambda case: case["file"])
def test_tables_in_the_layouts_of_real_tools_need_no_options(read, case):
    found = read((FIXTURES / "misread_tables" / case["file"]).read_text())
    for metric, expected in case["scores"].items():
        scores = sorted(found.scores["test"][metric].dropna())
        assert scores == pytest.approx(sorted(expected), abs=1e-4)
    if "names" in case:
        assert found.models["name"].tolist() == case["names"]


# Written by MLflow 3.18, Optuna 5.1 and scikit-learn 1.9, from runs on generated data.
@pytest.mark.parametrize(
    ("file", "asked", "columns"),
    [
        ("sklearn_grid", (), {"AUC": "mean_test_roc_auc", "ACC": "mean_test_accuracy"}),
        ("mlflow_fits", (), {"FSC": "metrics.f1_score_X_test"}),
        ("mlflow_search", (), {"AUC": "metrics.mean_test_score"}),
        ("optuna_named", (), {"AUC": "values_auc", "BRI": "values_brier"}),
        ("optuna_grid", (), {"AUC": "value", "ACC": "user_attrs_val_accuracy"}),
        # These three do not say anywhere which metric they hold.
        ("sklearn_one_score", ("mean_test_score",), {"AUC": "mean_test_score"}),
        ("optuna_value", ("value",), {"AUC": "value"}),
        ("optuna_two_values", ("values_0", "values_1"), {"AUC": "values_0", "BRI": "values_1"}),
    ],
)
def test_real_exports(read, file, asked, columns):
    path = FIXTURES / "exported_tables" / f"{file}.csv"
    if asked:
        with pytest.raises(Question) as question:
            read(path.read_text())
        assert question.value.choices == asked
    found = read(path.read_text(), {name: key for key, name in columns.items() if asked})
    for metric, name in columns.items():
        expected = pd.read_csv(path)[name].dropna().tolist()
        assert found.scores["test"][metric].tolist() == pytest.approx(expected)
    assert any("PRUNED" in notice for notice in found.notices) == (file == "optuna_value")


def test_a_table_without_a_known_metric_is_asked_about_once(read):
    text = "name,trees,profit,cost\na,5,0.5,0.25\nb,9,0.7,0.5"
    with pytest.raises(Question) as asked:
        read(text)
    assert asked.value.choices == ("profit", "cost")
    assert read(text, {"profit": "higher"}).models["params"][0] == {"trees": 5, "cost": 0.25}


@pytest.mark.parametrize(
    ("text", "test", "validation"),
    [
        ("name,auc,val_auc\na,0.99,0.8", {"AUC": [0.8]}, None),
        ("name,auc,val_auc,loss,val_loss\na,0.7,0.8,5,4", {"AUC": [0.8], "loss": [4]}, None),
        ("name,auc,val_auc,test_auc\na,0.9,0.8,0.7", {"AUC": [0.7]}, {"AUC": [0.8]}),
        ("name,auc,val_auc\na,0.79,0.8", {"AUC": [0.79]}, {"AUC": [0.8]}),
        ("name,eval/auc,test/auc\na,0.8,0.7", {"AUC": [0.7]}, {"AUC": [0.8]}),
        ("name,loss,eval_loss\na,2,3", {"loss": [3]}, None),
        ("name,test_auc,val_f1\na,0.7,0.6", {"AUC": [0.7]}, {"FSC": [0.6]}),
        ("name,f1,val_auc\na,0.7,0.6", {"FSC": [0.7], "AUC": [0.6]}, None),
        ("name,best_val_auc,epoch/val_auc\na,0.9,0.8", {"AUC": [0.8]}, None),
        ("name,auc,roc_auc\na,0.9,\nb,,0.8", {"AUC": [0.9, 0.8]}, None),
        (
            "name,split,auc\na,val,0.9\nb,test,0.6\na,test,0.8\nb,val,0.7\na,train,1",
            {"AUC": [0.6, 0.8]},
            {"AUC": [0.7, 0.9]},
        ),
    ],
)
def test_each_score_goes_to_the_rows_that_it_was_measured_on(read, text, test, validation):
    scores = {split: frame.to_dict("list") for split, frame in read(text).scores.items()}
    assert (scores["test"], scores.get("validation")) == (test, validation)


def test_a_score_just_above_its_validation_score_is_a_question(read):
    text = "name,auc,val_auc\na,0.81,0.8"
    with pytest.raises(Question, match="a training or a test score"):
        read(text)
    assert read(text, {"*": "test"}).scores["test"]["AUC"].tolist() == [0.81]
    assert read(text, {"*": "ignore"}).scores["test"]["AUC"].tolist() == [0.8]


@pytest.mark.parametrize("text", ["name,val_auc\na,0.8", "name,split,auc\na,dev,0.8"])
def test_validation_scores_are_never_called_test_scores(read, text):
    found = read(text)
    assert found.how_read.startswith('Models: 1, named by "name". Validation scores: ROC AUC from')
    (warning,) = found.warnings
    assert isinstance(warning, Caution)
    assert "validation scores are shown in their place" in warning


@pytest.mark.parametrize(
    "text",
    [
        "metric,a,b\nAUC,0.9,0.8\nAccuracy (%),70,60",
        "remark,a,b,metric\ngood,0.9,0.8,AUC\nfair,0.7,0.6,ACC",
        ",a,b,Average\nroc_auc,0.9,0.8,0.85\nacc,0.7,0.6,0.65",
        "model,metric,value\na,auc,0.9\nb,auc,0.8\nb,acc,0.6\na,acc,0.7",
        ".metric,mean,std_err,name\nroc_auc,0.9,0.1,a\naccuracy,0.7,0.2,a\nroc_auc,0.8,0.3,b\n"
        "accuracy,0.6,0.4,b",
        "model,auc,acc\na,0.9,0.7\nb,0.8,0.6\nTotal,1.7,1.3",
        "model,auc,acc\na,0.9 ± 0.01,70 (2)\nb,0.8 +/- 0.02,60 (1.5)",
        "model,fold,seed,auc,acc\na,1,7,1,0.6\na,2,8,0.8,0.8\nb,1,7,0.8,0.6\nb,2,8,0.8,0.6",
        "model,precision,auc,acc\na,16,-0.9,0.7\nb,32,-0.8,0.6",
    ],
)
def test_the_same_scores_in_other_layouts(read, table_of, text):
    found = read(text)
    assert found.models["name"].tolist() == ["a", "b"]
    assert found.scores["test"].to_dict("list") == {
        "AUC": pytest.approx([0.9, 0.8]),
        "ACC": pytest.approx([0.7, 0.6]),
    }
    assert looks_like_score_table(table_of(text))


def test_a_model_called_average_is_kept_unless_it_is_the_average(read):
    assert len(read("model,auc\na,0.9\nb,0.8\nAverage,0.92").models) == 3
    assert len(read("model,auc\na,0.9\nb,0.8\nAverage,0.85").models) == 2


def test_folds_are_averaged_for_each_setting(read):
    text = "depth,fold,auc\n1,0,0.6\n1,1,0.8\n2,0,0.9\n2,1,0.9"
    found = read(text)
    assert found.models["name"].tolist() == ["depth=1", "depth=2"]
    assert found.scores["test"]["AUC"].tolist() == [0.7, 0.9]
    assert len(read(text, {"fold": "parameter"}).models) == 4


def test_a_zero_is_a_placeholder_only_where_no_model_could_score_it(read):
    scores = read("name,acc,auc,brier,f1\nsvm,0.8,0,0,0\nwrong,0,0,1,0\nright,1,1,0,1").scores
    assert scores["test"].fillna(-1).to_numpy().tolist() == [
        [0.8, -1, -1, 0],
        [0, 0, 1, 0],
        [1, 1, 0, 1],
    ]


def test_a_negative_loss_is_still_minimized(read):
    (loss,) = read("loss,depth\n-0.8,3\n-0.9,4").metrics
    assert (loss.id, loss.higher_is_better) == ("loss", False)


def test_a_parameter_does_not_say_what_a_sweep_optimized(read):
    with pytest.raises(Question):
        read("number,value,params_metric\n0,0.9,logloss\n1,0.8,logloss")


def test_a_models_cost_is_kept_among_its_details_unless_it_is_ignored():
    frame = pd.DataFrame({"model": ["a"], "predict_seconds": [0.2], "size_bytes": [900]})
    columns = understand_columns(table_from_frame(frame, "runs"), {"size_bytes": "ignore"})
    assert [column.role for column in as_details(columns)] == ["name", "parameter", "ignore"]


def test_a_parameter_that_is_nan_is_absent(read):
    table = read("name,max_depth,auc\ntree,3,0.8\nknn,nan,0.7")
    assert table.models["params"].tolist() == [{"max_depth": 3}, {}]
