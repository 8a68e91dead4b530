import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as reference
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

import metricspace
from metricspace import InputError, evaluate, score, scorer
from metricspace.inputs.arrays import read_arrays
from metricspace.inputs.hierarchy_file import hierarchy_from
from metricspace.study.learners.linear import logistic_regression
from tests.multiclass import CLASSES, HIERARCHY, class_probabilities, class_rows

ROWS = class_rows(200)
Y = np.array(CLASSES)[ROWS.targets]
P = class_probabilities(ROWS).T
CALLS = np.array(CLASSES)[P.argmax(axis=1)]
PARENTS = {"cat": "pet", "dog": "pet", "pet": "animal", "fox": "animal"}
PARENTS |= {"oak": "plant", "rose": "plant"}


def named(pattern, values=P):
    return pd.DataFrame(values, columns=[pattern.format(name) for name in CLASSES]).iloc[:, ::-1]


@pytest.mark.parametrize(
    "predictions",
    [
        P,
        P.tolist(),
        pd.DataFrame(P),
        pl.DataFrame(P),
        pd.Series(list(P)),
        np.log(P),
        named("{}"),
        named("P({})"),
        named("{}_prob").rename(columns=str.upper),
        named("logit_{}", np.log(P) + 3),
        pl.from_pandas(named(".pred_{}")),
        named("{}").to_dict("list"),
        named("{}").to_dict("records"),
    ],
)
def test_every_form_of_scores_gives_scikit_learns_values(predictions):
    found = score(Y, predictions, metrics=["log_loss", "roc_auc_ovr"])
    expected = reference.log_loss(Y, P), reference.roc_auc_score(Y, P, multi_class="ovr")
    assert found.tolist() == pytest.approx(expected)


def test_bare_columns_follow_classes_and_a_class_may_have_no_row():
    kept, order = Y != "dog", [4, 2, 0, 1, 3]
    expected = reference.log_loss(Y[kept], P[kept], labels=CLASSES)
    told = score(Y[kept], P[kept][:, order], metrics="log_loss", classes=np.array(CLASSES)[order])
    assert told.item() == pytest.approx(expected)
    assert score(Y[kept], named("p_{}")[kept], metrics="log_loss").item() == pytest.approx(expected)
    one = score(Y, P[:, order], metrics="AUC", classes=np.array(CLASSES)[order], positive="fox")
    assert one.item() == pytest.approx(reference.roc_auc_score(Y == "fox", P[:, 2]))


def test_several_models_by_prefix_and_calls():
    table = pd.concat([named("rf_{}"), named("net_{}", P[::-1])], axis=1).assign(vote=CALLS)
    found = score(Y, table, metrics=["ACC", "AUC"])
    assert list(found.index) == ["rf", "net", "vote"]
    assert found["ACC"]["vote"] == found["ACC"]["rf"] == pytest.approx((CALLS == Y).mean())
    assert np.isnan(found["AUC"]["vote"])
    confident = pd.DataFrame({"label": CALLS, "score": P.max(axis=1)})
    assert score(Y, confident, metrics="ECE").item() == score(Y, P, metrics="ECE").item()


def test_classes_that_differ_only_in_case_stay_apart_if_each_has_a_column():
    labels = {"label": ["a", "A", "b", "c"]}
    given = read_arrays(pd.DataFrame(np.eye(4), columns=["a", "A", "b", "c"]), labels)
    assert given.classes == ("A", "a", "b", "c")
    assert (given.scores[0].argmax(axis=0) == given.rows["label"]).all()
    assert read_arrays(["a", "a", "b", "c"], labels).classes == ("A", "b", "c")


def test_single_precision_is_kept():
    assert read_arrays(P.astype(np.float32), {"label": Y}).scores.dtype == np.float32


@pytest.mark.parametrize(
    ("y_true", "predictions", "options", "message"),
    [
        (Y, named("p_{}").drop(columns="p_fox"), {}, 'no column for "fox"'),
        (Y, P[:, :4], {}, "4 columns .* 5 classes"),
        (Y, pd.DataFrame(P[:, ::-1], columns=list("vwxyz")), {}, '"v", .* cannot be matched'),
        (Y, P[:, 0], {}, "positive="),
        (Y, ROWS.targets, {}, "Spell predicted classes as the labels are"),
        (ROWS.targets + 1, ROWS.targets, {}, 'holds "0"'),
        (Y, P, {"classes": list("abcde")}, "the classes that were listed"),
        (Y, P, {"threshold": 0.3}, "needs a positive class"),
        (Y, P, {"hierarchy": {"cat": "pet"}}, 'leaves out "dog"'),
        (Y, P, {"hierarchy": PARENTS, "positive": "cat"}, "three or more classes"),
    ],
)
def test_refusals_name_the_cause(y_true, predictions, options, message):
    with pytest.raises(InputError, match=message):
        score(y_true, predictions, **options)


def test_forms_of_a_hierarchy():
    paths = [(*above, name) for above, name in zip(HIERARCHY, CLASSES, strict=True)]
    upward = [(n, path[-1], [*path[:-1], None][1], path[0]) for n, path in enumerate(paths)]
    children = {"animal": ["pet", "fox"], "pet": ["cat", "dog"], "plant": ["oak", "rose"]}
    for given in (
        PARENTS,
        children,
        pd.DataFrame([(*path, None)[:3] for path in paths]),
        pd.DataFrame(upward, columns=["id", "class", "kind", "kingdom"]),
        pd.DataFrame(PARENTS.items(), columns=["child", "parent"]).iloc[:, ::-1],
        pd.DataFrame(PARENTS.items(), columns=["node", "above"]),
    ):
        assert hierarchy_from(given, CLASSES) == HIERARCHY


@pytest.mark.parametrize("name", ["accuracy", "f1_macro", "neg_log_loss", "roc_auc_ovo"])
def test_scorer_agrees_with_scikit_learn(name):
    X, y = load_iris(return_X_y=True)
    ours, theirs = (
        cross_val_score(logistic_regression(0.01), X, y, cv=2, scoring=each, error_score="raise")
        for each in (scorer(name), name)
    )
    assert ours == pytest.approx(theirs)


def test_scorer_takes_margins_and_a_hierarchy():
    fitted = LinearSVC().fit(P, Y)
    expected = score(Y, fitted.decision_function(P), hierarchy=PARENTS)
    assert scorer("AUC")(fitted, P, Y) == expected["AUC"]
    assert scorer("DST", hierarchy=PARENTS)(fitted, P, Y) == -expected["DST"] < 0


def test_an_evaluation_is_saved_and_loaded_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("METRICSPACE_WORKSPACE", str(tmp_path))
    split = np.resize(["validation", "test"], len(Y))
    models = {"soft": P, "hard": CALLS}
    ev = evaluate(Y, models, split=split, hierarchy=PARENTS)
    ev.save("Things")
    ids = ["ACC", "MXE", "HFS"]
    table = metricspace.load("Things").scores(ids).table
    pd.testing.assert_frame_equal(table, ev.scores(ids).table)
    expected = (CALLS == Y)[1::2].mean()
    assert table["ACC"].tolist() == pytest.approx([expected] * 2)
