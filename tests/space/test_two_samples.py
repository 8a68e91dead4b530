import numpy as np
import pytest
from scipy.stats import permutation_test, ttest_ind

from metricspace.space.two_samples import permutation_p


def test_one_column_has_scipys_exact_p():
    first, second = np.random.default_rng(0).normal([[0], [1]], 1, (2, 5))

    def welch(a, b, axis):
        return np.abs(ttest_ind(a, b, axis=axis, equal_var=False).statistic)

    expected = permutation_test((first, second[:4]), welch, alternative="greater").pvalue
    assert permutation_p(first[:, None], second[:4, None]) == pytest.approx([expected])


def test_noise_in_many_columns_is_seldom_a_change_and_a_real_one_is_found():
    noise = np.random.default_rng(1).normal(size=(60, 12, 45))
    assert sum((permutation_p(each[:7], each[7:]) < 0.05).any() for each in noise) <= 6
    noise[0, 7:, 3] += 6
    assert np.flatnonzero(permutation_p(noise[0, :7], noise[0, 7:]) < 0.05).tolist() == [3]
