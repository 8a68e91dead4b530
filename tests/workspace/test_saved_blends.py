import pytest

from metricspace.analyses.scope import Selection
from metricspace.errors import ConflictError
from metricspace.workspace.exports import score_table
from metricspace.workspace.saved_blends import delete_blend, save_blend, saved_blends


def test_a_blend_with_a_multiclass_metric_is_saved_and_scores_multiclass_problems(explorer):
    save_blend(explorer, "Mine", {"FSW": 3, "ACC": 1})
    scores = score_table(explorer, "beans")
    assert scores["Mine"].to_numpy() == pytest.approx(0.75 * scores["FSW"] + 0.25 * scores["ACC"])
    assert "Mine" not in [each.id for each in explorer.scope(Selection("adult")).available_metrics]

    assert [each.id for each in saved_blends(explorer)] == ["Mine"]
    assert delete_blend(explorer, "Mine")["weights"] == {"FSW": 0.75, "ACC": 0.25}


def test_a_blend_cannot_take_a_multiclass_metrics_id(explorer):
    with pytest.raises(ConflictError):
        save_blend(explorer, "FSW", {"ACC": 1})
