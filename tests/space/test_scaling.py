import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata, zscore

from metricspace.space.population import in_calibration
from metricspace.space.scaling import SCALINGS
from tests.space.populations import population, scaled

NAN = np.nan


def test_normalized_runs_from_each_metrics_own_zero_to_the_best():
    models = population(
        {"ACC": [0.9, 0.85], "RMS": [0.2, 0.4], "FSC": [1 / 3, 1], "CAL": [0.1, 0.3]}
    )
    assert_allclose(scaled(models).values, [[1, 1, 0, 1], [0.5, 0, 1, -1]], atol=1e-12)


def test_std_and_rank_agree_with_scipy():
    losses = [0.3, 0.1, 0.3, 0.25, 0.9]
    models = population({"RMS": losses})
    assert_allclose(scaled(models, "std").values["RMS"], -zscore(losses))
    assert_allclose(scaled(models, "rank").values["RMS"], -zscore(rankdata(losses)), atol=1e-12)


def test_skill_places_a_lone_model_and_leaves_out_what_needs_a_population():
    found = scaled(population({"ACC": [0.9], "LFT": [2.5], "RMS": [0.1], "CAL": [0.05]}), "skill")
    assert_allclose(found.values, [[0.5, 0.5, 0.75]])
    assert list(found.left_out) == ["CAL"]


def test_clipping_can_be_turned_off_and_marks_what_it_changed():
    models = population({"RMS": [0.3, 0.9]})
    assert_allclose(scaled(models).values["RMS"], [1, -1])
    assert list(scaled(models).is_clipped[:, 0]) == [False, True]
    assert_allclose(scaled(models, floor=False).values["RMS"], [1, -5])


@pytest.mark.parametrize("best", [0.7, 0.8, float(np.float32(0.8))])
def test_a_best_model_no_better_than_the_baseline_makes_the_mean_the_zero(best):
    found = scaled(population({"ACC": [best, 0.6]}))
    assert_allclose(found.values["ACC"], [1, -1])
    assert found.unbeaten == ("ACC",)


@pytest.mark.parametrize("scaling", ["normalized", "std", "rank"])
def test_constant_and_undefined_metrics_are_left_out_and_named(scaling):
    found = scaled(
        population({"ACC": [0.9] * 3, "RMS": [NAN] * 3, "AUC": [0.6, NAN, 0.9]}), scaling
    )
    assert found.left_out == {"ACC": "the same for every model", "RMS": "undefined"}
    assert list(found.values["AUC"].isna()) == [False, True, False]
    assert scaled(population({"AUC": [0.9]}), scaling).values.shape == (1, 0)


@pytest.mark.parametrize("scaling", SCALINGS)
def test_a_non_member_changes_nothing_and_can_beat_every_member(scaling):
    alone = scaled(population({"AUC": [0.6, 0.7, 0.9]}), scaling).values
    visited = scaled(
        population({"AUC": [0.6, 0.7, 0.9, 0.99]}, member=[True] * 3 + [False]), scaling
    )
    assert visited.values[:3].equals(alone)
    assert visited.values.at[3, "AUC"] > alone["AUC"].max()


def test_the_default_calibration_is_platt_for_svms_only():
    models = pd.DataFrame(
        {"learner": ["SVM", "SVM", "DT", "DT"], "calibration": ["none", "platt"] * 2}
    )
    assert list(in_calibration(models, "default")) == [False, True, True, False]
