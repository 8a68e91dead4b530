import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import STANDARD
from metricspace.space.ensemble import average, select_ensemble
from metricspace.tasks.calibration import sigmoid


def library(noises, rows=300, seed=0):
    """Models that see one signal, each through noise of its own."""
    random = np.random.default_rng(seed)
    signal = 2 * random.normal(size=rows)
    labels = random.random(rows) < sigmoid(signal)
    noise = random.normal(size=(len(noises), rows)) * np.array(noises)[:, None]
    return labels, sigmoid(signal + noise)


def select(labels, candidates, metric="RMS", **options):
    return select_ensemble(Rows(labels), candidates, STANDARD[metric], Rules(), **options)


def test_a_small_library_gets_the_plain_greedy_search():
    labels, candidates = library([1, 1.2, 1.5, 2, 6])

    def loss(members):
        return brier_score_loss(labels, candidates[members].mean(axis=0))

    path = [[]]
    for _ in range(51):
        path.append(min(([*path[-1], model] for model in range(5)), key=loss))
    best = min(path[1:], key=loss)
    expected = np.bincount(best, minlength=5) / len(best)
    np.testing.assert_allclose(select(labels, candidates).weights, expected)


def test_the_mix_beats_every_member_on_rows_it_never_saw():
    labels, candidates = library([2] * 30, rows=3000)
    weights = select(labels[:300], candidates[:, :300], "AUC").weights
    best_alone = max(roc_auc_score(labels[300:], scores[300:]) for scores in candidates)
    assert roc_auc_score(labels[300:], average(weights, candidates)[300:]) > best_alone + 0.03


def test_only_the_best_two_hundred_are_used_and_every_step_is_a_mean():
    labels, good = library([0.5] * 200, rows=100)
    steps = select(labels, np.vstack([1 - good[:40], good])).steps
    assert steps.shape == (51, 240)
    assert not steps[:, :40].any()
    np.testing.assert_allclose(steps.sum(axis=1), 1)
    # Twenty runs of five models each: no first weight is finer than a hundredth.
    np.testing.assert_allclose(steps[0] * 100, (steps[0] * 100).round(), atol=1e-9)
    assert np.count_nonzero(steps[0]) > 5


def test_a_model_that_adds_nothing_gets_no_weight():
    labels, candidates = library([0.3, 0.3])
    candidates[0] = 1 - candidates[0]
    assert select(labels, candidates).weights.tolist() == [0, 1]


def test_withholding_a_model_changes_the_mix_only_if_it_was_used():
    labels, candidates = library([1] * 24, rows=100)
    candidates[0] = 0.5 + 0.5 * ~labels
    weights = select(labels, candidates).weights
    np.testing.assert_array_equal(select(labels, candidates, without=0).weights, weights)
    assert select(labels, candidates, without=weights.argmax()).weights[weights.argmax()] == 0


def test_the_seed_settles_the_result_and_progress_runs_to_the_end():
    labels, candidates = library([1] * 20, rows=50)
    seen = []
    first = select(labels, candidates, progress=seen.append).weights
    np.testing.assert_array_equal(first, select(labels, candidates).weights)
    assert not np.array_equal(first, select(labels, candidates, seed=1).weights)
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)


def test_an_undefined_target_is_refused():
    with pytest.raises(UnavailableError, match="calibration error, and on these 60 rows"):
        select(*library([1, 1], rows=60), "CAL")


def test_a_mean_of_scores_at_the_threshold_stays_there():
    assert average(np.full(7, 1 / 7), np.tile([0.5, 1.0], (7, 1))).tolist() == [0.5, 1.0]
