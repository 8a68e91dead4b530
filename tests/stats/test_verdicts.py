import numpy as np
import pytest
from scipy import stats

from metricspace.stats.verdicts import judge, lower_bounds

DRAWS = np.random.default_rng(0).normal(size=(20_000, 10))


def test_independent_differences_get_sidaks_correction_and_copies_none():
    values = np.full(10, 2.5)
    apart = judge(values, DRAWS, 10**6)
    assert apart.reach == pytest.approx(stats.norm.isf((1 - 0.95**0.1) / 2), abs=0.06)
    assert not apart.shown.any()
    copies = judge(values, DRAWS[:, [0] * 10], 10**6)
    assert copies.p == pytest.approx(2 * stats.norm.sf(2.5), abs=0.003)


def test_with_few_units_it_is_students_test():
    sample = np.array([0.3, 1.2, -0.4, 0.9, 1.5, 0.7])
    draws = np.random.default_rng(0).choice(sample, (20_000, 6)).mean(axis=1, keepdims=True)
    value, expected = (
        sample.mean(keepdims=True),
        stats.ttest_1samp(sample, 0, alternative="greater"),
    )
    assert judge(value, draws, 6).p == pytest.approx(2 * expected.pvalue, abs=0.005)
    assert lower_bounds(value, draws, 6) == pytest.approx(
        expected.confidence_interval().low, abs=0.01
    )


def test_biased_constant_and_undefined_differences_leave_the_others_alone():
    rare = np.arange(20_000) % 25 == 0
    draws = np.column_stack([DRAWS[:, 0] + 50, np.zeros(20_000), np.where(rare, 1.0, np.nan)])
    found = judge(np.array([2.1, 0, 1]), draws, 10**6)
    assert found.shown.tolist() == [True, False, False]
    assert found.tied.tolist() == [False, True, False]
    assert np.isnan(found.p[2])


def test_the_growth_is_that_of_a_power_calculation():
    (growth,) = judge(np.ones(1), DRAWS[:, :1], 10**6).growth
    assert growth == pytest.approx(7.85, rel=0.03)
