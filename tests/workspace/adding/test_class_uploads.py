import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from metricspace import InputError
from metricspace.inputs.options import ReadingOptions
from metricspace.workspace.adding.holdings import all_predictions
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.downloads import prediction_rows
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.exports import to_csv
from metricspace.workspace.problem_settings import change_settings
from metricspace.workspace.storage.catalog import Catalog
from tests.multiclass import CLASSES, HIERARCHY, class_probabilities, class_rows

ROWS = class_rows(160)
P = class_probabilities(ROWS).T
CASES = pd.DataFrame({"id": range(160), "split": np.resize(["validation", "test"], 160)})
TREE = "a,b,class\nanimal,pet,cat\nanimal,pet,dog\nanimal,,fox\nplant,,oak\nplant,,rose\n"


@pytest.fixture
def add(explorer, tmp_path):
    def add(problem, table, explorer=explorer, tree=None, **options):
        path, tree_path = tmp_path / "p.csv", tmp_path / "tree.csv"
        path.write_text(table if isinstance(table, str) else to_csv(table), "utf-8", newline="")
        tree_path.write_text(tree or "")
        told = ReadingOptions(**options)
        return add_predictions(explorer, path, problem, told, hierarchy_path=tree and tree_path)

    return add


def spread(prefix, values=P, classes=CLASSES):
    return pd.DataFrame(values, columns=classes).add_prefix(prefix)


def scores(explorer, problem):
    table = explorer.catalog.table(problem)
    return table.test.set_axis(table.models["name"])


def test_a_problem_survives_a_restart_a_second_upload_and_new_settings(explorer, add):
    labels, weights = np.array(CLASSES)[ROWS.targets], 1.0 + ROWS.targets
    first = CASES.assign(label=labels, n=weights).join(spread("rf_"))
    add("zoo", first, tree=TREE, slice="n")

    later = Explorer(Catalog(explorer.catalog.workspace))
    stored = later.catalog.problem("zoo")
    assert (stored.classes, stored.rules.hierarchy) == (CLASSES, HIERARCHY)
    shuffled = CASES[["id"]].join(spread("NET ").rename(columns=str.upper)).iloc[::-1, ::-1]
    add("zoo", shuffled, later, TREE)
    before = scores(later, "zoo")
    pd.testing.assert_series_equal(before.loc["NET"], before.loc["rf"], check_names=False)
    with pytest.raises(InputError, match='no column for "rose"'):
        add("zoo", shuffled.drop(columns="NET ROSE"), later)
    with pytest.raises(InputError, match="another hierarchy"):
        add("zoo", shuffled, later, TREE.replace("animal,,", "plant,,"))

    change_settings(later, later.catalog.problem("zoo"), {"weight": "n", "hierarchy": None})
    after = scores(later, "zoo")
    expected = log_loss(labels[1::2], P[1::2], sample_weight=weights[1::2]) / np.log(2)
    assert after["MXE"].tolist() == pytest.approx([expected] * 2)
    assert before["DST"].notna().all()
    assert after["DST"].isna().all()


@pytest.mark.parametrize("classes", [CLASSES, range(5), ["=1+1", "a b", "A b", "-1", "max"]])
def test_downloads_of_every_kind_of_model_read_back(explorer, add, classes):
    names = np.array(list(map(str, classes)))
    calls = names[P.argmax(axis=1)]
    table = CASES.assign(label=names[ROWS.targets])
    outputs = [
        {"bert_pred": calls},
        {"cnn_pred": calls, "cnn_confidence": P.max(axis=1)},
        spread("log_reg_prob_", P, names),
        spread("svm_", 3 * P - 1, names),
    ]
    for number, columns in enumerate(outputs):
        (model,) = add("zoo", table.assign(**columns)).models
        expected = scores(explorer, "zoo")
        copy = add(f"one {number}", prediction_rows(explorer, model)).problem
        pd.testing.assert_series_equal(
            scores(explorer, copy).iloc[0], expected.iloc[-1], check_names=False
        )
        if number:
            copy = add(f"all {number}", "".join(all_predictions(explorer, "zoo"))).problem
            pd.testing.assert_frame_equal(scores(explorer, copy), expected)
    assert list(expected.index) == ["bert", "cnn", "log_reg", "svm"]
