import numpy as np
import pandas as pd
import pytest

from metricspace.study.encoding import encode

SPLIT = ["train"] * 4 + ["test", "validation"]


def encoded(**columns):
    return encode(pd.DataFrame({"id": list("abcdef"), "split": SPLIT, "label": 1} | columns))


def test_numbers_are_scaled_by_the_training_rows_alone():
    examples = encoded(x=[1.0, 1.0, 5.0, 5.0, 103.0, 7.0])
    assert examples.train[:, 0].tolist() == [-1, -1, 1, 1]
    assert examples.unseen[:, 0].tolist() == [2, 50]  # validation comes first


def test_a_missing_value_gets_the_median_and_an_indicator():
    examples = encoded(x=[2.0, 4.0, 6.0, np.nan, np.inf, 4.0])
    assert examples.train[:, 1].tolist() == [0, 0, 0, 1]
    assert examples.train[3, 0] == pytest.approx(0)
    assert examples.unseen.tolist() == [[0, 0], [0, 1]]


def test_a_category_unseen_in_training_is_all_zeros():
    examples = encoded(x=["b", "a", "a", "b", "new", "b"])
    assert examples.unseen.tolist() == [[0, 1], [0, 0]]


def test_columns_that_do_not_vary_in_training_are_dropped():
    examples = encoded(constant=[3, 3, 3, 3, 4, 5], empty=np.nan, group=list("aabbcc"))
    assert examples.train.shape == (4, 0)


def test_enormous_values_stay_finite():
    examples = encoded(x=[1e200, -1e200, 3e200, 0.0, 1e308, -1e308])
    assert np.isfinite(examples.unseen).all()
    assert examples.train[:, 0].std() == pytest.approx(1)
