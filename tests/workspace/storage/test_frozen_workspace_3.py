"""The same models as formats 2 and 3 wrote them. Never make these workspaces anew.

Each has a Platt and an isotonic version, and an ensemble whose main member was then deleted.
`sweep_outputs.csv` holds what the three uploaded models gave for the test rows.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metricspace.analyses.stored_rules import stored_rule
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.backup import back_up, restore
from metricspace.workspace.storage.catalog import Catalog

FIXTURES = Path(__file__).parents[2] / "fixtures"
OUTPUTS = pd.read_csv(FIXTURES / "sweep_outputs.csv")
ROC_AUC = {
    "net_logit": 0.749439,
    "forest": 0.800645,
    "net_logit + Platt": 0.749439,
    "forest + isotonic": 0.796296,
    "Ensemble": 0.829125,
}


@pytest.fixture(params=["read only", "writable", "from a backup"])
def open_frozen(request, tmp_path):
    def open_frozen(name):
        workspace = shutil.copytree(FIXTURES / name, tmp_path / "workspace")
        if request.param == "from a backup":
            back_up(workspace, tmp_path / "backup.zip")
            restore(tmp_path / "backup.zip", workspace := tmp_path / "restored")
        catalog = Catalog(workspace, read_only=request.param == "read only")
        if catalog.writable:
            catalog.clear_leftovers()  # as at a server's start
        return Explorer(catalog)

    return open_frozen


@pytest.mark.parametrize("name", ["workspace-2-ensembles", "workspace-3"])
def test_each_rule_turns_the_models_outputs_into_the_stored_scores(open_frozen, name):
    explorer = open_frozen(name)
    sweep, pets = explorer.load("sweep"), explorer.load("pets")
    scores = sweep.table.test["AUC"].rename(sweep.table.models["name"])
    assert scores.to_dict() == pytest.approx(ROC_AUC, abs=1e-6)
    members = sweep.model("Ensemble").params["members"]
    assert members == "tree (56.7%), forest (33.3%), net_logit + Platt (10%)"

    for data, model, output in [
        (sweep, "net_logit + Platt", OUTPUTS["net_logit"]),
        (sweep, "forest + isotonic", OUTPUTS["forest"]),
        (sweep, "Ensemble", OUTPUTS),
        (pets, "net + temperature", pets.predictions[pets.find("net")]["test"].T),
    ]:
        rule, stored = stored_rule(data, data.model(model)), data.predictions[data.find(model)]
        np.testing.assert_allclose(rule.predict_proba(output).T, stored["test"], atol=1e-6)


def test_format_3_keeps_goals_dates_text_tables_blends_and_studies(open_frozen):
    explorer = open_frozen("workspace-3")
    sweep = explorer.load("sweep")
    rule = stored_rule(sweep, sweep.model("Ensemble"))
    assert (rule.goal.arguments["fn_cost"], rule.threshold) == (3, pytest.approx(0.25, abs=0.005))
    first = sweep.rows["test"].columns.iloc[0]
    assert (pd.Timestamp(first["date"]), first["text"]) == (
        pd.Timestamp(2026, 5, 1),
        "message 120",
    )
    assert explorer.catalog.table("leaderboard").test["AUC"].tolist() == [0.7, 0.9]
    assert explorer.catalog.table("own").test["AUC"].tolist() == [0.75, 0.5]
    weights = {part.id: weight for part, weight in explorer.registry["Ours"].parts}
    assert weights == {"AUC": 0.75, "RMS": 0.25}
