from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from metricspace.space.correlation import METHODS, cluster, correlate, disagreement, smallest_cover

RANDOM = np.random.default_rng(0)
TIED = pd.DataFrame(
    (RANDOM.normal(size=(90, 1)) + RANDOM.normal(size=(90, 4))).round(), columns=list("abcd")
)
GAPPY = TIED.mask(RANDOM.random(TIED.shape) < 0.2)


@pytest.fixture(autouse=True, params=[0, 1000], ids=["by sorting", "by bits"])
def way_of_counting(request, monkeypatch):
    monkeypatch.setattr("metricspace.space.pairs.MOST_FOR_BITS", request.param)


@pytest.mark.parametrize("method", METHODS)
def test_correlations_are_those_of_pandas_averaged_over_problems(method):
    expected = (TIED.corr(method) + GAPPY.corr(method)) / 2
    assert_allclose(correlate([TIED, GAPPY], method), expected)


@pytest.mark.parametrize("method", METHODS)
def test_a_problem_on_which_a_metric_is_constant_or_absent_does_not_count_for_it(method):
    found = correlate([TIED, GAPPY.assign(a=1.0).drop(columns="b"), TIED[:1]], method)
    assert_allclose(found.loc[["a", "b"]], TIED.corr(method).loc[["a", "b"]])


def test_disagreement_is_the_share_of_opposed_pairs():
    pairs = list(combinations(GAPPY[["a", "b"]].dropna().to_numpy(), 2))
    expected = np.mean([(first - second).prod() < 0 for first, second in pairs])
    assert disagreement([GAPPY]).at["a", "b"] == pytest.approx(expected)


def matrix(size, pairs):
    values = np.eye(size)
    for a, b in pairs:
        values[a, b] = values[b, a] = 0.95
    return pd.DataFrame(values)


def test_the_cover_is_the_smallest_where_greed_would_fail():
    # 0 covers the most, yet 1 and 2 alone cover all.
    links = [(1, 3), (1, 4), (1, 7), (2, 5), (2, 6), (2, 8), (1, 0)] + [
        (0, n) for n in (3, 4, 5, 6)
    ]
    assert set(smallest_cover(matrix(9, links), 0.9)) == {1, 2}
    assert smallest_cover(matrix(9, links), 0.96).nunique() == 9


def test_clustering_puts_alike_metrics_side_by_side():
    order = cluster(matrix(4, [(0, 2), (1, 3)])).order
    assert {frozenset(order[:2]), frozenset(order[2:])} == {frozenset({0, 2}), frozenset({1, 3})}
