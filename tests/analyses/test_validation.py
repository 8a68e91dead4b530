import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import precision_score, recall_score, roc_auc_score

import metricspace
from metricspace import InputError, validate
from metricspace.analyses.validation.periods import group_periods
from tests.cohorts import MONTHS, cohort, drifting


@pytest.fixture(scope="module")
def rule():
    return metricspace.evaluate(*cohort(6000, seed=0)).select(min_recall=0.8).rule


def by_measure(result, period="all"):
    return result.table[result.table["period"] == period].set_index("measure")


def test_a_steady_rule_holds_and_its_values_are_scikit_learns(rule):
    labels, scores = cohort(3000, seed=1)
    result = validate(rule, labels, scores)
    table, predicted = by_measure(result), scores >= rule["raw_threshold"]
    assert " ".join(result.table) == "period rows measure value low high expected verdict"
    assert result.is_met and result.summary.startswith("No measure is significantly worse")
    assert table.loc[["REC", "PRE", "npv", "AUC", "prevalence"], "value"].tolist() == pytest.approx(
        [
            recall_score(labels, predicted),
            precision_score(labels, predicted),
            precision_score(~labels, ~predicted),
            roc_auc_score(labels, scores),
            labels.mean(),
        ]
    )
    assert table.at["REC", "expected"] == rule["expected"]["measures"]["REC"]["value"]
    assert (table["low"] < table["value"]).all() and (table["value"] < table["high"]).all()
    assert {"calibration_intercept", "calibration_slope", "observed_over_expected"} < {*table.index}


def test_a_drift_is_dated_and_explained(rule):
    rows = drifting()
    result = validate(rule, rows["label"], rows["model"], periods=rows["date"])
    since = rows[rows["date"] >= "2025-09"]
    recall = recall_score(since["label"], since["model"] >= rule["raw_threshold"])
    assert not result.is_met
    assert result.summary.startswith(f"Recall fell to {recall:.3f} (95% CI")
    assert result.summary.endswith(
        "below the bound of 0.8, from 2025-09. The prevalence has not changed significantly; "
        "the scores have shifted down."
    )
    assert list(result.table["period"].unique()) == ["all", *MONTHS]
    worse = result.table.query("verdict == 'worse' and period != 'all'")
    assert worse["period"].min() == "2025-09"
    judged = result.table.loc[result.table["verdict"] != "", "measure"]
    assert not judged.str.contains("calibration|observed|prevalence").any()
    assert "Significantly worse" in [each.name for each in result.plot().data]


def test_one_bad_period_is_not_called_lasting(rule):
    labels, scores = cohort(6000, seed=2)
    weeks = np.arange(6000) // 1000
    result = validate(rule, labels, np.where(weeks == 2, scores / 3, scores), periods=weeks)
    assert ", in 2. " in result.summary


def test_a_change_of_prevalence_is_named_as_the_cause(rule):
    labels, scores = cohort(12_000, seed=3)
    kept = ~labels | (np.arange(len(labels)) % 3 == 0)
    summary = validate(rule, labels[kept], scores[kept]).summary
    assert summary.startswith("Precision fell") and summary.endswith("alone explains the change.")
    noisy = expit(np.log(scores / (1 - scores)) + np.random.default_rng(0).normal(0, 2, 12_000))
    assert "separate the classes less well" in validate(rule, labels[kept], noisy[kept]).summary


def test_repeated_rows_are_no_evidence_once_grouped(rule):
    labels, scores = (each.repeat(100) for each in cohort(150, seed=5))
    assert not validate(rule, labels, scores).is_met
    assert validate(rule, labels, scores, groups=np.arange(150).repeat(100)).is_met


def test_weights_and_columns(rule):
    labels, scores = cohort(2000, seed=1)
    weights, site = np.arange(2000) % 3, np.repeat(["east", "west"], 1000)
    result = validate(
        rule, labels, scores, sample_weight=weights, columns={"site": site}, metrics="specificity"
    )
    predicted = scores >= rule["raw_threshold"]
    expected = recall_score(labels[1000:], predicted[1000:], sample_weight=weights[1000:])
    assert result.slices.set_index("slice").at["west", "value"] == pytest.approx(expected)
    table = by_measure(result)
    assert table.at["specificity", "expected"] == pytest.approx(1 - table.at["FPR", "expected"])


def test_tiny_and_one_class_periods_give_no_verdict(rule):
    labels, scores = [0, 0, 0, 1, 1, 0], [0.01, 0.02, 0.01, 0.9, 0.01, 0.5]
    result = validate(rule, labels, scores, periods=["a", "a", "a", "b", "b", None])
    assert result.is_met and np.isnan(by_measure(result, "a").loc[["REC", "PRE"], "value"]).all()
    assert "1 row" in result.notices[0]
    assert "one class only" in validate(rule, [0, 0], [0.1, 0.2]).notices[0]


def test_the_rule_may_be_a_file_and_labels_are_spelled_as_it_knows_them(tmp_path):
    labels, scores = cohort(2000, seed=0)
    words = np.where(labels, "sick", "well")
    picked = metricspace.evaluate(words, scores, positive="sick").select(fn_cost=4)
    (path := tmp_path / "rule.json").write_text(json.dumps(picked.rule))
    table = validate(path, words, scores).table
    assert table.at[0, "measure"] == "cost"
    pd.testing.assert_frame_equal(table, validate(picked, labels, scores).table)
    with pytest.raises(InputError, match='"ill"'):
        validate(path, np.where(labels, "ill", "well"), scores)


def test_multiclass_logits_are_converted_as_the_rule_says():
    random = np.random.default_rng(0)
    targets = random.integers(3, size=3000)
    logits = random.normal(size=(3000, 3)) + 2 * np.eye(3)[targets]
    labels = np.array(["cat", "dog", "fox"])[targets]
    rule = metricspace.evaluate(labels[:1500], softmax(logits[:1500], axis=1)).select().rule
    result = validate(rule, labels[1500:], softmax(logits[1500:], axis=1))
    accuracy = np.mean(logits[1500:].argmax(axis=1) == targets[1500:])
    assert result.is_met and by_measure(result).at["ACC", "value"] == pytest.approx(accuracy)
    assert not validate(rule, labels[1500:], softmax(logits[1500:, ::-1], axis=1)).is_met


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rule": None}, "no rule"),
        ({"rule": {"a": 1}}, "not a rule"),
        ({"rule": "absent.json"}, "cannot be read"),
        ({"y_true": [0, 1]}, "2 rows"),
        ({"y_true": [0, None, 1]}, "position 1 is missing"),
        ({"y_true": [0, 1, 2]}, '"2"'),
        ({"y_score": [10, 50, 90]}, "another scale"),
        ({"periods": [1, 2]}, "each of 3 rows"),
        ({"periods": [1, 2, 3], "every": "week"}, "needs dates"),
    ],
)
def test_bad_input_is_refused(rule, changes, message):
    with pytest.raises(InputError, match=message):
        validate(**{"rule": rule, "y_true": [0, 1, 1], "y_score": [0.1, 0.5, 0.9]} | changes)


@pytest.mark.parametrize(
    ("days", "rows", "unit", "count"),
    [
        (14, 5000, "day", 14),
        (14, 500, "week", 2),
        (140, 5000, "week", 20),
        (728, 5000, "month", 24),
    ],
)
def test_dates_are_grouped_as_suits(days, rows, unit, count):
    dates = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows) % days, "D"))
    for column in (dates, dates.dt.strftime("%Y-%m-%d"), dates.dt.tz_localize("Asia/Tokyo")):
        periods = group_periods(column)
        assert (periods.unit, len(periods.names)) == (unit, count)


@pytest.mark.parametrize(
    "names",
    [
        ["Dec 2024", "Jan 2025", "Feb 2025"],
        ["March", "April", "May"],
        ["week 2", "week 9", "week 10"],
        ["Q4 2024", "Q1 2025", "Q2 2025"],
        ["2024-12", "2025-01", "2025-02"],
    ],
)
def test_named_periods_are_put_in_order_of_time(names):
    periods = group_periods(pd.Series([names[2], names[0], None, names[1]]))
    assert (periods.names, periods.codes.tolist()) == (names, [2, 0, -1, 1])
