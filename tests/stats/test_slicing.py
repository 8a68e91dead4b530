import numpy as np
import pandas as pd
import pytest

from metricspace.stats.slicing import cut_column


def values_of(test, validation=()):
    splits = {"test": pd.Series(test)}
    splits |= {"validation": pd.Series(validation)} if len(validation) else {}
    cut = cut_column("x", splits)
    return [cut.values[code] for codes in cut.codes.values() for code in codes]


@pytest.mark.parametrize("rows", [13, 100, 101, 102, 103])
def test_numbers_are_cut_where_pandas_puts_their_quartiles(rows):
    numbers = pd.Series(np.random.default_rng(rows).normal(size=rows))
    codes = cut_column("x", {"test": numbers}).codes["test"]
    assert codes.tolist() == pd.qcut(numbers, 4, labels=False).tolist()


def test_other_splits_are_cut_where_the_test_rows_are():
    found = values_of(np.arange(1.0, 101), [-5.0, 25.0, 25.5, np.inf, np.nan])
    assert found[100:] == ["up to 25", "up to 25", "over 25 to 50", "over 75", "missing"]
    assert values_of(["a", "b"], ["b", "c"]) == ["a", "b", "b", "other"]


def test_a_number_that_most_rows_share_gets_its_own_slice():
    assert set(values_of([0] * 90 + list(range(1, 20)))) == {"up to 0", "over 0"}
    assert set(values_of([99] * 90 + list(range(20)))) == {"up to 19", "over 19"}


def test_a_few_numbers_truth_values_and_dates_are_worded_plainly():
    assert values_of([1.0, 2.0, np.nan, 20250.0]) == ["1", "2", "missing", "20250"]
    assert values_of([1.00001, 1.00002]) == ["1.00001", "1.00002"]
    assert values_of([True, False]) == ["True", "False"]
    assert values_of(pd.date_range("2024-01-01", periods=21))[0] == "up to 2024-01-06"


def test_past_twenty_values_the_rest_are_other_and_no_real_value_is_taken_for_it():
    common = [f"v{n}" for n in range(18)] + ["other", "missing"]
    found = values_of([*common, *common, "rare", "rarer", None, " "])
    assert found[:20] == common
    assert found[40:] == ["(other)", "(other)", "(missing)", "(missing)"]


def test_every_value_with_enough_rows_is_a_slice():
    sites = [f"s{n}" for n in range(30)]
    assert set(values_of([*sites * 20, "rare"])) == {*sites, "other"}


@pytest.mark.parametrize("form", ["%Y-%m", None])
def test_each_month_is_a_slice_however_few_its_rows(form):
    months = pd.date_range("2023-01-01", periods=24, freq="MS")
    found = values_of(months.strftime(form) if form else months)
    assert len(set(found)) == 24 and found[-1].startswith("2024-12")


def test_days_written_as_text_are_cut_in_the_order_of_time():
    days = pd.Categorical(pd.date_range("2024-01-01", periods=41).strftime("%Y-%m-%d"))
    assert values_of(days)[::40] == ["up to 2024-01-11", "over 2024-01-31"]
