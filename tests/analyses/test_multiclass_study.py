"""The bundled study of many classes, and the answer that is drawn from it."""

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import accuracy_score, log_loss

import metricspace
from metricspace.analyses import findings, hierarchy, multiclass_map
from metricspace.analyses.findings import FindingsParams
from metricspace.analyses.hierarchy import _against_accuracy
from metricspace.analyses.multiclass_map import MulticlassMapParams
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.scope import Selection
from metricspace.locations import APP_FOLDER
from metricspace.space.two_samples import permutation_p
from metricspace.study.datasets import bundled_ids


@pytest.mark.parametrize("problem", bundled_ids(multiclass=True))
def test_each_problem_has_600_models_and_six_whose_predictions_give_their_scores(explorer, problem):
    data = explorer.load(problem)
    models = data.table.models.query("origin == 'study' and calibration == 'none'")
    assert len(models) >= 600 and models["learner"].nunique() == 11
    shipped, targets = models.index[models["has_predictions"]], data.rows["test"].targets
    assert len(shipped) >= 6
    for model in shipped[:6]:
        scores, stored = data.predictions[model]["test"].T, data.table.test.loc[model]
        assert stored["ACC"] == pytest.approx(accuracy_score(targets, scores.argmax(1)), abs=0.02)
        if scores[np.arange(len(targets)), targets].min() > 1e-6:  # above either's bound
            assert stored["MXE"] == pytest.approx(log_loss(targets, scores) / np.log(2), rel=1e-4)


def test_with_no_problem_named_the_study_is_still_that_of_two_classes(explorer):
    assert len(explorer.scope(Selection()).stored) == 7
    assert len(explorer.scope(Selection("all.many")).stored) == 5


def test_the_agreement_with_accuracy_is_spearmans(explorer):
    found = explorer.run(hierarchy.run, Selection()).table.set_index(["problem", "metric"])
    scores = metricspace.load_scores("crops")
    expected = spearmanr(scores["ACC"], -scores["SEV"]).statistic
    assert found.at[("Crops", "SEV"), "agreement"] == pytest.approx(expected)


def test_a_metric_that_is_accuracy_and_noise_carries_nothing_over():
    random = np.random.default_rng(0)
    skill, trait = random.random((2, 2000, 1))
    accuracy = skill + 0.05 * random.normal(size=(2000, 2))
    noisy = accuracy**3 + 0.1 * random.normal(size=(2000, 2))
    _, (nothing, something) = _against_accuracy(np.dstack([accuracy, noisy, noisy + trait]))
    assert abs(nothing) < 0.07 and something > 0.5


def test_two_sets_of_like_problems_seldom_differ_on_any_pair():
    random = np.random.default_rng(0)
    draws = random.normal(size=(60, 12, 45))
    assert sum(permutation_p(each[:7], each[7:]).min() < 0.05 for each in draws) <= 7
    moved = draws[0, 7:] + 8 * (np.arange(45) == 3)
    assert np.flatnonzero(permutation_p(draws[0, :7], moved) < 0.05).tolist() == [3]


def test_the_manual_gives_the_computed_answer(explorer):
    manual = " ".join((APP_FOLDER / "docs" / "many-classes.md").read_text(encoding="utf-8").split())
    results = [
        *(
            explorer.run(multiclass_map.run, Selection(), MulticlassMapParams(scaling=each))
            for each in ("normalized", "rank")
        ),
        explorer.run(hierarchy.run, Selection()),
        explorer.run(regret_matrix.run, Selection("all.many"), MatrixParams()),
    ]
    claims = explorer.run(findings.run, Selection(), FindingsParams(multiclass=True))
    for sentence in (claims.headline, claims.close_calls, *(each.summary for each in results)):
        assert sentence in manual
