from pathlib import Path

import pandas as pd

from tests.browser.test_upload import confirm, drop
from tests.made_up import add_problem, noisy_models

EXPORTS = Path(__file__).parents[1] / "fixtures" / "exported_tables"


def test_an_optuna_study_brings_one_question(tab, explorer):
    drop(tab.open("/upload"), EXPORTS / "optuna_value.csv")
    assert 'Say which metric is in "value"' in tab.text("#upload-preview")
    tab.choose("Role of value", "ROC AUC")
    assert 'Test scores: ROC AUC from "value"' in tab.text("#upload-preview")
    confirm(tab, "Add 4 models", "**/models?problem=optuna_value")
    assert explorer.catalog.table("optuna_value").test["AUC"].max().round(4) == 0.8291


def test_a_table_of_settings_finds_its_models(tab, explorer):
    labels, models = noisy_models(50, Oak=1, Elm=0.5)
    oak, _ = add_problem(explorer, labels, models, name="Trees")
    table = pd.DataFrame({"name": ["Oak", "Elm", "Ash"], "learner": "Tree", "depth": [2, 4, 8]})
    assert drop(tab.open("/upload"), table).field("Add it to").input_value() == "Trees"
    assert 'no added model named "Ash"' in tab.text("#upload-preview")
    confirm(tab, "Describe 2 models", "**/select?problem=trees")
    described = explorer.catalog.model(oak)
    assert (described.learner, described.params) == ("Tree", {"depth": 2})
