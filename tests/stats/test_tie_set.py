import numpy as np
import pytest
from scipy.stats import norm

from metricspace.metrics.rows import Rows
from metricspace.stats.tie_set import resampled_sums, tie_set


def draws_about(merits, random, error=1.0):
    return merits + error * random.normal(size=(500, len(merits)))


@pytest.mark.parametrize("others", [[0], [0] * 19, [0] * 4 + [-6] * 15])
def test_the_best_is_in_the_set_95_times_in_100_and_no_more_often_than_it_must_be(others):
    random, truth = np.random.default_rng(0), np.array([0.0, *others])
    seen = truth + random.normal(size=(400, len(truth)))
    held = np.mean([tie_set(each, draws_about(each, random), 1000)[0] for each in seen])
    assert 0.925 <= held <= (0.975 if others == [0] * 19 else 1)


def test_two_models_are_parted_where_a_two_sided_test_parts_them_unless_the_groups_are_few():
    random, edge = np.random.default_rng(0), norm.ppf(0.975) * 2**0.5
    for gap, units, tied in [
        (0.85 * edge, 1000, True),
        (1.15 * edge, 1000, False),
        (1.15 * edge, 4, True),
    ]:
        merits = np.array([0, -gap])
        assert tie_set(merits, draws_about(merits, random), units).tolist() == [True, tied]


def test_copies_are_tied():
    draws = np.random.default_rng(0).normal(size=(500, 1)).repeat(3, axis=1)
    assert tie_set(np.zeros(3), draws, 1000).all()


def test_sums_vary_as_their_units_do():
    values = np.random.default_rng(0).normal(size=12_000)
    labels, groups = values > 0, np.arange(12_000) // 10
    sums = resampled_sums(Rows(labels), [values])
    assert sums[0, 0] == pytest.approx(values.sum())
    assert sums[1:].std() == pytest.approx(12_000**0.5, rel=0.1)
    repeated = resampled_sums(Rows(labels, groups), [values[groups]])
    assert repeated[1:].std() == pytest.approx(10 * 1200**0.5, rel=0.1)


def test_many_models_are_judged_alike_a_few_at_a_time(monkeypatch):
    random = np.random.default_rng(0)
    merits, draws = (
        np.linspace(-7, 0, 60),
        random.normal(size=(500, 60)) * random.uniform(1, 1.3, 60),
    )
    together = tie_set(merits, draws, 1000)
    assert together[-1] and not together[0]
    monkeypatch.setattr("metricspace.stats.tie_set._MODELS_AT_ONCE", 7)
    assert tie_set(merits, draws, 1000).tolist() == together.tolist()
