import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import STANDARD
from metricspace.space.blend_search import blend_regrets, candidate_weights, least_worst
from metricspace.space.rankings import learner_scores, rank_learners
from metricspace.space.regret import best_to_select_by, regret, regret_of_draws
from metricspace.space.robustness import drawn_winners
from metricspace.space.trials import trial
from tests.space.populations import metrics_of, population

# Normalized on test, AUC is 1, 0.5, 0.75, 0.25 and RMS is 0, 1, 0.5, 0.25.
MODELS = population(
    test={"AUC": [0.9, 0.7, 0.8, 0.6], "RMS": [0.4, 0.2, 0.3, 0.35]},
    validation={"AUC": [0.5, 0.9, 0.9, 0.6], "RMS": [0.1, 0.2, 0.3, 0.25]},
    learners=["A", "A", "B", "B"],
)
TRIAL = trial(MODELS, metrics_of(MODELS))


def test_learners_are_chosen_on_validation_and_reported_on_test():
    table = rank_learners(learner_scores([TRIAL]))
    assert list(table.index) == ["B", "A"]
    assert_allclose(table, [[0.75, 0.25], [0.5, 0]], atol=1e-12)


def test_models_that_tie_on_validation_share_the_regret():
    assert_allclose(regret([TRIAL]), [[1 - 0.625, 1 - 0.75], [0, 1]], atol=1e-12)


def test_fewer_candidates_keep_the_whole_populations_scale():
    only_b = trial(MODELS, metrics_of(MODELS), MODELS.of_learners(["B"]))
    assert_allclose(regret([only_b]), [[0, 0], [0.5, 0.25]], atol=1e-12)


def test_the_advice_follows_what_is_cared_for():
    assert best_to_select_by(regret([TRIAL]), ["AUC"]).index[0] == "RMS"
    both = best_to_select_by(regret([TRIAL]), ["AUC", "RMS"]).iloc[0]
    assert (both.name, both["mean"], both["worst_on"]) == ("AUC", pytest.approx(0.3125), "AUC")


def test_each_draw_counts_once_however_many_tie_in_it():
    drawn = pd.DataFrame({"rows": 100, "metric": "AUC", "draw": [0, 1, 1], "model": [0, 1, 3]})
    assert regret_of_draws(TRIAL, drawn).at[(100, "AUC"), "AUC"] == pytest.approx(0.625 / 2)


def test_all_tied_winners_of_each_draw_are_kept():
    labels = np.arange(300) % 3 == 0
    predictions = np.array([labels * 0.9, labels * 0.6, ~labels * 1.0])
    found = drawn_winners(
        Rows(labels), predictions, "abc", STANDARD.select(["AUC", "RMS"]), Rules()
    )
    counts = found.groupby(["metric", "model"]).size().to_dict()
    assert counts == {("AUC", "a"): 40, ("AUC", "b"): 40, ("RMS", "a"): 40}


def test_the_search_finds_the_compromise_that_no_single_metric_chooses():
    scores = np.array([[1, 0], [0, 1], [0.8, 0.8]])
    weights = candidate_weights(2, 50)
    regrets = blend_regrets(scores, scores, weights)
    assert_allclose(regrets[:2], [[0, 1], [1, 0]])
    assert_allclose(regrets[least_worst([regrets])], [0.2, 0.2])
