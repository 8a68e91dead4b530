from dataclasses import replace

import pytest

from metricspace.analyses.compare import CompareParams, run
from metricspace.analyses.default_pair import default_pair
from metricspace.analyses.scope import Selection
from metricspace.errors import UnavailableError
from metricspace.workspace.studying.retraining import (
    retrain_and_keep,
    retrainable,
    start_retraining,
)
from tests.made_up import finished


def compare(explorer, pair):
    return explorer.run(run, Selection("telescope", metrics=("ACC",)), CompareParams(models=pair))


@pytest.fixture
def tree(explorer):
    """A model that is quick to train, and outside the shortlist."""
    models = explorer.catalog.table("telescope").models
    return models.query("learner == 'DT' and not has_predictions").index[0]


def test_a_retrained_model_gives_its_recorded_scores_and_can_be_compared(explorer, tree):
    pair = (default_pair(explorer.load("telescope"))[0], tree)
    with pytest.raises(UnavailableError, match="No predictions are stored") as refusal:
        compare(explorer, pair)
    assert refusal.value.needs == "retraining"
    assert [model.id for model in retrainable(explorer, pair)] == [tree]

    result = finished(explorer, start_retraining(explorer, pair)).result
    assert result["reproduced"]
    assert "gives its recorded scores" in result["message"]
    assert retrainable(explorer, pair) == []
    assert compare(explorer, pair).notices == []


def test_other_scores_than_the_recorded_are_told_then_and_in_every_comparison(explorer, tree):
    best = default_pair(explorer.load("telescope"))[0]
    models = explorer.catalog.table("telescope").models.query("learner == 'DT'")
    another = explorer.catalog.model(
        explorer.catalog.table("telescope").test["ACC"][models.index].idxmax()
    )
    drifted = replace(another, id=tree, scores=explorer.catalog.model(tree).scores)
    assert "does not give its recorded" in retrain_and_keep(explorer, drifted, lambda *_: None)
    (notice,) = compare(explorer, (best, tree)).notices
    assert "does not give its recorded scores: accuracy is" in notice
