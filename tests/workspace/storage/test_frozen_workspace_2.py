"""A workspace as format 2 wrote it. Every later version must open it: never make it anew."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import log_loss

from metricspace.workspace.explorer import Explorer
from metricspace.workspace.problem_settings import change_settings
from metricspace.workspace.storage.catalog import Catalog

FROZEN = Path(__file__).parents[2] / "fixtures" / "workspace-2"


@pytest.fixture
def explorer(tmp_path):
    return Explorer(Catalog(shutil.copytree(FROZEN, tmp_path / "workspace")))


def test_its_settings_and_slices_are_there_in_read_only_mode_too(explorer):
    explorer = Explorer(Catalog(explorer.catalog.workspace, read_only=True))
    data = explorer.load("fraud")
    problem, columns = data.problem, data.rows["test"].columns
    assert (problem.weight, problem.prevalence, problem.rules.threshold) == ("n", 0.02, 0.3)
    assert (problem.models, problem.sizes["test"].rows, len(columns)) == (3, 79, 80)
    assert columns["site"].value_counts().to_dict() == {"south": 27, "east": 27, "north": 25}
    assert columns["weight"].tolist() == [*range(50, 90)] * 2
    assert explorer.catalog.problem("unanswered").warnings == (
        'When this problem was added, "weight" was not read as sample weights.',
    )
    assert explorer.catalog.table("own").test["AUC"].tolist() == [0.75, 0.5]


def test_its_scores_and_curves_are_those_of_its_weights_at_its_prevalence(explorer):
    data, rows = explorer.load("fraud"), explorer.rows("fraud").query("split == 'test'")
    shares = rows["weight"] / rows.groupby("label")["weight"].transform("sum")
    weights = shares * np.where(rows["label"], 0.02, 0.98)
    for model_id, stored in data.table.test["MXE"].items():
        scores = data.predictions[model_id]["test"]
        expected = log_loss(rows["label"], scores, sample_weight=weights) / np.log(2)
        assert stored == pytest.approx(expected)
        assert data.curves[model_id].positive_rate == pytest.approx(0.02, rel=1e-4)


def test_its_earlier_weights_can_be_gone_back_to(explorer):
    change_settings(explorer, explorer.catalog.problem("fraud"), {"weight": "first"})
    assert explorer.rows("fraud")["weight"].tolist() == [1, 2] * 60
