import numpy as np
import pytest
from scipy import stats

from metricspace.stats.bootstrap import draw_problems
from metricspace.stats.draws import Draws
from metricspace.stats.verdicts import judge, lower_bounds, ranks_taken

NOISE = np.random.default_rng(0).normal(size=(10, 20_000))


def test_independent_differences_get_sidaks_correction_and_copies_none():
    values = np.full(10, 2.5)
    apart = judge(Draws(values, NOISE))
    assert apart.margin == pytest.approx(stats.norm.isf((1 - 0.95**0.1) / 2), abs=0.06)
    assert not apart.significant.any()
    copies = judge(Draws(values, NOISE[[0] * 10]))
    assert copies.p == pytest.approx(2 * stats.norm.sf(2.5), abs=0.003)


def test_with_few_units_it_is_students_test():
    sample = np.array([0.3, 1.2, -0.4, 0.9, 1.5, 0.7])
    draws, expected = (
        draw_problems(sample[:, None]),
        stats.ttest_1samp(sample, 0, alternative="greater"),
    )
    assert judge(draws).p == pytest.approx(2 * expected.pvalue, abs=0.008)
    assert lower_bounds(draws) == pytest.approx(expected.confidence_interval().low, abs=0.03)


def test_constant_and_undefined_differences_leave_the_others_alone():
    rare = np.arange(20_000) % 25 == 0
    noise = np.array([NOISE[0], np.zeros(20_000), np.where(rare, 1.0, np.nan)])
    found = judge(Draws(np.array([2.1, 0, 1]), noise))
    assert found.significant.tolist() == [True, False, False]
    assert found.tied.tolist() == [False, True, False]
    assert np.isnan(found.p[2])


def test_a_difference_that_bias_could_explain_is_not_significant():
    found = judge(Draws(np.array([2.5, -2.5]), NOISE[[0, 0]], bias=1))
    assert found.significant.tolist() == [False, True]


def test_the_growth_is_that_of_a_power_calculation():
    assert judge(Draws(np.ones(1), NOISE[:1])).growth == pytest.approx(7.85, rel=0.03)


def equal_models(random, models, units, metrics=1):
    """Resample models × metrics whose values are means of skewed losses, and truly equal."""
    shared = random.exponential(size=(units, 1, metrics))
    return draw_problems(shared + random.exponential(size=(units, models, metrics)))


@pytest.mark.parametrize(("models", "units", "metrics"), [(2, 100, 1), (2, 7, 1), (4, 100, 3)])
def test_a_winner_is_named_among_equals_one_time_in_twenty(models, units, metrics):
    random, (first, second) = np.random.default_rng(0), np.triu_indices(models, 1)
    named = []
    for _ in range(2000):
        draws = equal_models(random, models, units, metrics)
        named.append(judge((draws[first] - draws[second]).flattened()).significant.any())
    assert 0.03 < np.mean(named) < 0.065  # three standard errors above 5%


def test_the_gate_passes_an_equal_model_as_better_one_time_in_twenty():
    draws = equal_models(np.random.default_rng(0), 2, 100, metrics=3000)
    assert np.mean(lower_bounds(draws[0] - draws[1]) > 0) == pytest.approx(0.05, abs=0.013)


@pytest.mark.parametrize("units", [7, 200])
def test_the_shares_of_ranks_agree_with_the_verdict(units):
    random = np.random.default_rng(0)
    for lead in np.linspace(0, 5, 40) * (2 / units) ** 0.5:
        draws = draw_problems(random.normal(size=(units, 2)) + np.array([lead, 0]))
        share = ranks_taken(draws)[:, 0].max()
        assert share > 0.95 if judge(draws[:1] - draws[1:]).significant else share < 0.99
