import numpy as np
import pandas as pd
import pytest

from tests.browser.test_upload import click, confirm, drop
from tests.multiclass import CLASSES, class_probabilities, class_rows

ROWS = class_rows(300)
LABELS, P = np.array(CLASSES)[ROWS.targets], class_probabilities(ROWS).T
ACCURACY = (P.argmax(axis=1) == ROWS.targets).mean()
TREE = pd.DataFrame({"kind": ["animal"] * 3 + ["plant"] * 2, "class": CLASSES})


def test_the_order_of_columns_a_hierarchy_and_a_second_file(tab, explorer):
    tab.open("/upload")
    drop(tab, pd.DataFrame(P[:, ::-1]).add_prefix("p").assign(id=range(300), label=LABELS))
    assert "contradict the order" in tab.text("#upload-preview")
    tab.field("The columns' classes, in order").fill("rose, oak")
    tab.page.keyboard.press("Enter")
    assert "the classes that were listed are" in tab.settle().text("#upload-preview")
    click(tab, "Undo my corrections")
    click(tab, "Use rose, oak, fox, dog, cat")
    assert f"5 classes, with no hierarchy. Accuracy: {ACCURACY:.3f}" in tab.text("#upload-preview")
    assert not tab.field("Threshold").count()

    drop(tab, TREE[1:], "hierarchy")
    assert 'leaves out "cat"' in tab.text("#upload-preview")
    drop(tab, TREE, "hierarchy")
    assert "a hierarchy of 2 levels" in tab.text("#upload-preview")
    confirm(tab, "Add 1 model", "**/model/mine.*")

    tab.open("/upload")
    drop(tab, pd.DataFrame(P, columns=CLASSES).add_prefix("rf_").assign(id=range(300))[::-1])
    assert tab.field("Add it to").input_value() == "mine"
    confirm(tab, "Add 1 model", "**/model/mine.*")
    scores = explorer.catalog.table("mine").test
    assert scores["ACC"].tolist() == pytest.approx([ACCURACY] * 2)

    tab.open("/upload")
    click(tab, "Settings of the problem mine")
    other = TREE.assign(kind=["pet"] * 2 + ["wild"] * 3).to_csv(index=False).encode()
    picker = tab.page.locator("#settings-tree-picker input")
    picker.set_input_files({"name": "tree.csv", "mimeType": "text/csv", "buffer": other})
    assert tab.settle().field("Hierarchy").input_value() == "The one in tree.csv"
    click(tab, "Save and score again")
    tab.page.get_by_text("Saved.").wait_for()
    assert explorer.catalog.problem("mine").rules.hierarchy[2] == ("wild",)
    assert (explorer.catalog.table("mine").test["DST"] != scores["DST"]).all()


def test_one_class_against_the_rest_and_back(tab):
    tab.open("/upload")
    drop(tab, pd.DataFrame(P, columns=CLASSES).assign(label=LABELS[::-1]))
    tab.choose("Positive class", "fox")
    assert f"Positives among the test rows: {(LABELS == 'fox').sum()}" in tab.text()
    assert tab.field("Threshold").count()
    tab.choose("Positive class", "None")
    assert "5 classes" in tab.text("#upload-preview")
