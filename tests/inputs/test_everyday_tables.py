"""Score tables as people keep them: odd names for metrics, training logs and regressions."""

import json
import re
from pathlib import Path

import pytest

import metricspace
from metricspace.cli.import_table import _how_to_answer
from metricspace.errors import InputError
from metricspace.inputs.formats.limits import DEFAULT_LIMITS
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.questions import Question
from metricspace.inputs.score_tables.columns import understand_columns
from metricspace.inputs.score_tables.reading import read_score_table
from metricspace.inputs.score_tables.table_kind import looks_like_score_table

FOLDER = Path(__file__).parents[1] / "fixtures" / "everyday_tables"
CASES = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture
def read(tmp_path):
    def read(text, roles=None):
        (tmp_path / "runs.csv").write_text(text, encoding="utf-8")
        table = load_table(tmp_path / "runs.csv")
        return read_score_table(table, understand_columns(table, roles), DEFAULT_LIMITS)

    return read


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_everyday_tables(read, case):
    path = FOLDER / case["file"]
    assert looks_like_score_table(load_table(path))
    if "refusal" in case:
        with pytest.raises(InputError, match=case["refusal"]):
            read(path.read_text(encoding="utf-8"))
        return
    found = read(path.read_text(encoding="utf-8"))
    assert found.models["name"].tolist() == list(case["scores"])
    for row, expected in enumerate(case["scores"].values()):
        scores = found.scores["test"].iloc[row]
        assert scores[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("number,value_roc_auc\n0,0.8", {"AUC": [0.8]}),
        ("name,val_sparse_categorical_accuracy\na,0.8", {"ACC": [0.8]}),
        ("name,Acc@1,Acc@5\na,80,95", {"ACC": [0.8], "acc_5": [95]}),
        ("name,x_acc,y_acc\na,0.8,0.7", {"x_acc": [0.8], "y_acc": [0.7]}),
        ("name,acc,robust_acc\na,0.8,0.4", {"ACC": [0.8], "robust_acc": [0.4]}),
        ("name,x_train_acc,x_test_acc\na,0.9,0.8", {"ACC": [0.8]}),
        ("name,x_balanced_accuracy,x_pr_auc\na,0.8,0.7", {"BAC": [0.8], "x_pr_auc": [0.7]}),
        ("name,f1_spam,worst_acc\na,0.8,0.7", {"f1_spam": [0.8], "worst_acc": [0.7]}),
        ("name,auc,grad_acc,delta_f1,baseline_acc\na,0.8,16,0.1,0.5", {"AUC": [0.8]}),
        ("step,loss,eval_f1\n1,0.5,\n1,,0.7", {"FSC": [0.7]}),
        ("step,loss,acc,val_acc\n1,0.5,0.9,\n1,,,0.7", {"ACC": [0.7]}),
        ("name,eval_f1,eval_loss,test_acc\na,0.6,0.5,0.7", {"ACC": [0.7]}),
        ("epoch,phase,acc\n1,train,0.9\n1,val,0.7", {"ACC": [0.7]}),
        ("model,dataset,acc\na,Train,0.9\na,Test,0.7", {"ACC": [0.7]}),
        ("name,auc,rmse\na,0.8,0.3", {"AUC": [0.8], "RMS": [0.3]}),
        ("name,auc,mse,r2\na,0.8,,\nb,,0.3,0.5", {"AUC": [0.8]}),
        ("method,metric,metric_error\na,accuracy,0.1\na,rmse,30", {"ACC": [0.9]}),
    ],
)
def test_names_and_values_settle_the_scores(read, text, scores):
    assert read(text).scores["test"].to_dict("list") == scores


@pytest.mark.parametrize(
    "text",
    [
        "model,RMSE,MAE\na,31.5,20.25",
        "model,test_r2,val_loss,trees\na,0.8,0.3,5",
        ",forest,boosting\nTest RMSE,8380.5,6407.5",
        "model,mape,price_rmse\na,0.1,0.5",
        "model,score_val,eval_metric\na,-31.5,root_mean_squared_error",
    ],
)
def test_regression_is_refused_by_name(read, tmp_path, text):
    with pytest.raises(InputError, match="scores of regression models"):
        read(text)
    assert looks_like_score_table(load_table(tmp_path / "runs.csv"))


@pytest.mark.parametrize(
    "text",
    [
        "name,value\na,0.8",
        "name,profit,cost\na,120.5,-3.5\nb,-2.5,4.5",
        "name,acc\na,0.85\nb,91",
        "name,acc,f1\na,0.85,0.5\nb,91,0.5",
        "name,auc,roc_auc\na,0.8,0.7",
        "name,auc,val_auc\na,0.81,0.8",
        "name,mse\na,0.2",
        "epoch,loss\n1,0.9\n2,0.8",
    ],
)
def test_every_answer_that_is_offered_works(read, text):
    with pytest.raises(Question) as asked:
        read(text)
    advice = _how_to_answer(asked.value)
    column, roles = re.search(r'"(.+)=ROLE", where ROLE can be (.+?)\.', advice).groups()
    for role in roles.split(" or "):
        assert len(read(text, {column: role}).models)


def test_validation_scores_are_not_captioned_as_test_scores(tmp_path):
    (path := tmp_path / "runs.csv").write_text("name,val_auc\na,0.8\nb,0.7")
    assert metricspace.read(path).scores().title == "Imported scores"
