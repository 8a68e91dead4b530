from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from metricspace import InputError, evaluate, load

LABELS, SCORES = pd.Series([0, 1, 0, 1]), [0.2, 0.7, 0.6, 0.4]


def rows_of(ev, split="test"):
    return ev._scope().problems[0].rows[split]


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_of_any_name_are_kept_apart_from_the_roles(table):
    columns = {"label": [1, 0, 1, 0], "group": list("aabb"), "weight": [0.0, 1.5, None, 2.0]}
    rows = rows_of(evaluate(LABELS, SCORES, columns=table(columns)))

    assert rows.labels.tolist() == [False, True, False, True]
    assert rows.groups is None and rows.weights is None
    assert list(rows.columns) == ["label", "group", "weight"]
    assert rows.take(np.array([3, 0])).columns["group"].tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (pd.DataFrame({"site": list("abcd")}).iloc[::-1], "different orders"),
        ({"site": list("abc")}, "site.* each of 4 rows"),
        (list("abcd"), "a table, or a dict"),
        (pd.DataFrame([[1, 2]] * 4, columns=["a", "a"]), "Several columns"),
    ],
)
def test_columns_that_cannot_be_paired_with_the_rows_are_refused(columns, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(LABELS, SCORES, columns=columns)


def test_a_study_offers_its_features_in_little_memory():
    columns = rows_of(load("adult")).columns

    assert {"age", "sex"} <= set(columns) and not {"id", "label", "split"} & set(columns)
    assert columns.memory_usage(deep=True).sum() < 30 * len(columns)


def test_dates_and_decimals_from_a_database_are_cut_at_their_quartiles():
    days = range(1, 21)
    columns = {"day": [date(2024, 1, day) for day in days], "fee": [Decimal(n) / 4 for n in days]}
    values = evaluate([0, 1] * 10, SCORES * 5, columns=columns).slices(metrics="ACC").table["value"]
    assert values[::4].tolist() == ["up to 2024-01-05", "up to 1.25"]
