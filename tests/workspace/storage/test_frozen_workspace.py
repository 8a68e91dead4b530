"""A workspace as format 1 wrote it. Every later version must open it: never make it anew."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import metricspace
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.problem_settings import change_settings
from metricspace.workspace.storage.backup import back_up, restore
from metricspace.workspace.storage.catalog import Catalog
from metricspace.workspace.storage.database import Database
from tests.made_up import stored_labels
from tests.workspace.storage.examples import upload

FROZEN = Path(__file__).parents[2] / "fixtures" / "workspace-1"


@pytest.fixture
def explorer(tmp_path):
    return Explorer(Catalog(shutil.copytree(FROZEN, tmp_path / "workspace")))


def test_its_problems_and_models_are_there(explorer):
    catalog = explorer.catalog
    added = [(p.name, p.origin, p.models) for p in catalog.problems() if p.origin != "bundled"]
    assert added == [("Churn", "predictions", 3), ("Leaderboard", "table", 3), ("Own", "study", 2)]
    [model] = catalog.added_models("older than 35")[1]
    described = (model.problem, model.learner, model.note, model.added_by)
    assert described == ("adult", "Rule", "A note", "ci")
    assert catalog.rows("churn")["group"].nunique() == 100
    assert catalog.table("own").test["AUC"].tolist() == [0.75, 0.5]
    assert catalog.predictions("own.dt-1")["test"].tolist() == upload().predictions["test"].tolist()


def test_stored_predictions_still_give_the_stored_scores_and_curves(explorer):
    catalog = explorer.catalog
    count, models = catalog.added_models()
    assert count == 4
    for model in models:
        labels, scores = (
            stored_labels(explorer, model.problem),
            catalog.predictions(model.id)["test"],
        )
        threshold = catalog.problem(model.problem).rules.threshold
        found = metricspace.score(labels, scores, threshold=threshold).to_dict()
        assert found == pytest.approx({key: model.scores["test"][key] for key in found})
        assert catalog.curves(model.id).positive_rate == pytest.approx(labels.mean())


def test_its_imported_metric_and_its_blend_keep_their_meaning(explorer):
    assert explorer.catalog.table("leaderboard").test["cost"].tolist() == [3, 1, 2.5]
    assert not explorer.registry["cost"].higher_is_better
    weights = {part.id: weight for part, weight in explorer.registry["Mix"].parts}
    assert weights == {"AUC": 0.75, "RMS": 0.25}


def test_its_bin_can_be_restored_and_more_can_be_added(explorer):
    catalog = explorer.catalog
    binned = {entry.name: entry.id for entry in catalog.bin_entries()}
    catalog.clear_leftovers()
    catalog.restore_model(binned["binned"])
    catalog.restore_problem(binned["Abandoned"])
    catalog.add_models("churn", [upload()])
    assert catalog.problem("churn").models == 5
    assert len(catalog.predictions(binned["binned"])["test"]) == 120
    assert len(catalog.rows("abandoned")) == 200


def stored_format(workspace):
    return Database(workspace).stored_format()


def everything(catalog):
    """Every added problem, with its scores."""
    own = [each for each in catalog.problems() if each.origin != "bundled"]
    return [(each, catalog.table(each.id).test.to_csv()) for each in own]


def test_it_is_read_as_it_is_until_the_first_write_which_changes_no_score(explorer):
    workspace = explorer.catalog.workspace
    before = everything(Catalog(workspace, read_only=True))
    assert everything(explorer.catalog) == before
    assert (len(before), stored_format(workspace)) == (3, 1)

    explorer.catalog.save_metric("new", {"kind": "imported", "name": "", "higher_is_better": True})
    assert stored_format(workspace) == 3
    assert everything(Catalog(workspace)) == before
    assert (workspace / "backups" / "format-1.sqlite").exists()


def test_its_backup_is_restored_whole(explorer, tmp_path):
    back_up(explorer.catalog.workspace, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "copy")
    assert stored_format(tmp_path / "copy") == 1
    assert everything(Catalog(tmp_path / "copy", read_only=True)) == everything(explorer.catalog)


def test_its_warning_about_weights_is_reworded(explorer):
    old = 'Weights are not supported yet, so every score is unweighted: "w" and "wt" was not used.'
    with closing(sqlite3.connect(explorer.catalog.workspace / "catalog.sqlite")) as db, db:
        warned = "json_set(details, '$.warnings', json_array('Other.', ?))"
        db.execute(f"UPDATE problems SET details = {warned} WHERE id != 'leaderboard'", [old])
    for problem in map(explorer.catalog.problem, ("churn", "own")):
        reworded = 'When this problem was added, "w" and "wt" was not read as sample weights.'
        assert problem.warnings == ("Other.", reworded)


def test_its_settings_can_be_changed_and_changed_back(explorer):
    before = explorer.catalog.table("churn").test
    change_settings(explorer, explorer.catalog.problem("churn"), {"prevalence": 0.02})
    assert (explorer.catalog.table("churn").test["APR"] < before["APR"]).all()
    change_settings(explorer, explorer.catalog.problem("churn"), {"prevalence": None})
    pd.testing.assert_frame_equal(explorer.catalog.table("churn").test, before, atol=1e-6)
