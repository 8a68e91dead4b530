"""A workspace as format 1 wrote it. Every later version must open it: never make it anew."""

import shutil
from pathlib import Path

import pytest

import metricspace
from metricspace.catalog.catalog import Catalog
from metricspace.explorer.explorer import Explorer
from tests.catalog.examples import upload
from tests.made_up import stored_labels

FROZEN = Path(__file__).parents[1] / "fixtures" / "workspace-1"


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
    binned = {entry.name: entry.id for entry in catalog.binned()}
    catalog.clear_leftovers()
    catalog.restore_model(binned["binned"])
    catalog.restore_problem(binned["Abandoned"])
    catalog.add_models("churn", [upload()])
    assert catalog.problem("churn").models == 5
    assert len(catalog.predictions(binned["binned"])["test"]) == 120
    assert len(catalog.rows("abandoned")) == 200
