import math

import numpy as np
import pytest
from scipy.stats import binomtest, norm

from metricspace.stats.significance import delong, holm, mcnemar


def delong_by_definition(labels, first, second):
    """DeLong, DeLong and Clarke-Pearson (1988), from the table of every pair of rows."""
    wins = np.array([(np.sign(s[labels, None] - s[~labels]) + 1) / 2 for s in (first, second)])
    covariance = sum(np.cov(part) / part.shape[1] for part in (wins.mean(1), wins.mean(2)))
    contrast = np.array([1, -1])
    z = contrast @ wins.mean(axis=(1, 2)) / math.sqrt(contrast @ covariance @ contrast)
    return 2 * norm.sf(abs(z))


@pytest.mark.parametrize("decimals", [0, 6])
def test_delong_follows_its_definition_with_and_without_ties(decimals):
    random = np.random.default_rng(0)
    labels = random.random(150) < 0.3
    first, second = (random.normal(size=(2, 150)) + np.outer([1.4, 0.8], labels)).round(decimals)
    expected = delong_by_definition(labels, first, second)
    assert delong(labels, first, second) == pytest.approx(expected)
    assert delong(labels, second, first) == pytest.approx(expected)


def test_delong_finds_no_difference_between_models_that_order_alike():
    scores = np.linspace(0.1, 0.9, 9)
    assert delong(np.arange(9) % 2 == 0, scores, scores**2) == 1


def test_delong_needs_two_rows_of_each_class():
    scores = np.linspace(0, 1, 9)
    assert math.isnan(delong(np.arange(9) == 3, scores, 1 - scores))


@pytest.mark.parametrize(("only_first", "only_second"), [(6, 16), (1, 0), (5, 5), (520, 430)])
def test_mcnemar_is_the_binomial_test_of_the_disagreements(only_first, only_second):
    counts = [only_first, only_second, 40, 7]
    first = np.repeat([True, False, True, False], counts)
    second = np.repeat([False, True, True, False], counts)
    expected = binomtest(only_first, only_first + only_second).pvalue
    assert mcnemar(first, second) == pytest.approx(expected)


def test_mcnemar_finds_no_difference_without_a_disagreement():
    right = np.array([True, False, True])
    assert mcnemar(right, right) == 1


def test_holm_steps_down_and_leaves_out_what_was_not_tested():
    adjusted = holm([0.04, np.nan, 0.01, 0.03, 0.005])
    np.testing.assert_allclose(adjusted, [0.06, np.nan, 0.03, 0.06, 0.02])
    np.testing.assert_allclose(holm([0.7, 0.9]), [1, 1])
