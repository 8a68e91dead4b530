"""Weights, a prevalence and slice columns on the Upload page."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from tests.browser.test_upload import click, confirm, drop
from tests.made_up import noisy_models

LABELS, MODELS = noisy_models(400, forest=0.5)
WEIGHTS = np.where(LABELS, 1, 10)
PEOPLE = pd.DataFrame({"id": range(400), "weight": WEIGHTS, "site": ["north", "south"] * 200})
TABLE = PEOPLE.assign(label=LABELS * 1, forest=MODELS["forest"], surname="Doe")
WEIGHTED = pytest.approx(average_precision_score(LABELS, MODELS["forest"], sample_weight=WEIGHTS))


@pytest.fixture(autouse=True)
def forget_the_problem(explorer):
    yield
    explorer.catalog.delete_problem("mine")
    explorer.catalog.empty_bin()


def save(tab):
    click(tab, "Save and score again")
    tab.page.get_by_text("Saved.").wait_for()
    return tab.settle()


def test_the_question_of_weights_is_answered_and_a_slice_is_ticked(tab, explorer):
    drop(tab.open("/upload"), TABLE)
    assert '"weight" may hold sample weights' in tab.text("#upload-preview")
    click(tab, "Use weight as sample weights")
    tab.page.get_by_role("checkbox", name="site").click()
    tab.settle().page.reload()
    tab.page.locator(".how-read").wait_for()
    assert 'Weights: "weight". Slices: "site".' in tab.settle().text("#upload-preview")
    confirm(tab, "Add 1 model", "**/model/mine.*")
    assert 'Rows are weighted by "weight"' in tab.text()
    assert explorer.catalog.table("mine").test["APR"].item() == WEIGHTED
    assert list(explorer.rows("mine")) == ["id", "split", "label", "weight", "slice:site"]


def test_weights_are_added_later_and_a_prevalence_is_set(tab, explorer):
    drop(tab.open("/upload"), TABLE)
    click(tab, "Leave out weight")
    confirm(tab, "Add 1 model", "**/model/mine.*")

    click(tab.open("/upload"), "Settings of the problem mine")
    tab.page.locator("#settings-columns-picker input").set_input_files(
        {"name": "people.csv", "mimeType": "text/csv", "buffer": PEOPLE[::-1].to_csv().encode()}
    )
    tab.page.get_by_text('Columns to keep for error analysis, from "people.csv"').wait_for()
    tab.field("Weights").click(force=True)
    tab.page.get_by_role("option", name="weight, from the file").click()
    assert "Scored 1 model again." in save(tab).text("body")
    assert explorer.catalog.table("mine").test["APR"].item() == WEIGHTED

    click(tab.open("/upload"), "Settings of the problem mine")
    tab.field("Prevalence in deployment").fill("2%")
    save(tab)
    assert "a prevalence of 2%" in tab.open("/curves?problem=mine").text()
    assert "Scores assume a prevalence" not in tab.choose("Problem", "Adult").text()
