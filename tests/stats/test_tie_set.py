import numpy as np
import pytest
from scipy.stats import norm

from metricspace.stats.draws import Draws
from metricspace.stats.tie_set import tie_set

NOISE = np.random.default_rng(1).normal(size=(60, 1000))


def about(merits, units=1000):
    return Draws(merits, NOISE[: len(merits)], units)


@pytest.mark.parametrize("others", [[0], [0] * 19, [0] * 4 + [-6] * 15])
def test_the_best_is_in_the_set_95_times_in_100_and_no_more_often_than_it_must_be(others):
    truth = np.array([0.0, *others])
    seen = truth + np.random.default_rng(0).normal(size=(1000, len(truth)))
    held = np.mean([tie_set(about(each))[0] for each in seen])
    assert 0.93 <= held <= (0.97 if others == [0] * 19 else 1)


def test_two_models_differ_where_a_two_sided_test_says_so_unless_the_groups_are_few():
    edge = norm.ppf(0.975) * 2**0.5
    for gap, units, tied in [(0.85, 1000, True), (1.15, 1000, False), (1.15, 4, True)]:
        assert tie_set(about(np.array([0, -gap * edge]), units)).tolist() == [True, tied]


def test_copies_are_tied():
    assert tie_set(Draws(np.zeros(3), NOISE[[0, 0, 0]])).all()


def test_many_models_are_judged_alike_a_few_at_a_time(monkeypatch):
    merits = about(np.linspace(-7, 0, 60))
    together = tie_set(merits)
    assert together[-1] and not together[0]
    monkeypatch.setattr("metricspace.stats.tie_set._MODELS_AT_ONCE", 7)
    assert tie_set(merits).tolist() == together.tolist()
