import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from metricspace.metrics.folds import hold_out_folds
from metricspace.metrics.rows import Rows
from metricspace.study.learners.linear import logistic_regression
from metricspace.tasks.calibration import (
    CALIBRATORS,
    cross_fit,
    fit_isotonic,
    fit_platt,
    from_json,
    sigmoid,
    to_json,
)
from metricspace.tasks.task import task_of

RANDOM = np.random.default_rng(0)
LOG_ODDS = 2.5 * RANDOM.normal(size=3000)
LABELS = RANDOM.random(3000) < sigmoid(LOG_ODDS)


@pytest.mark.parametrize("unit", [1, 1e-7, 1e5])
def test_platt_is_a_logistic_regression_on_softened_targets(unit):
    positives, negatives = LABELS.sum(), (~LABELS).sum()
    targets = np.where(LABELS, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    peer = logistic_regression(np.inf, tol=1e-10).fit(
        np.tile(LOG_ODDS, 2)[:, None], np.repeat([1, 0], 3000), np.append(targets, 1 - targets)
    )
    margins = unit * LOG_ODDS
    expected = peer.predict_proba(LOG_ODDS[:, None])[:, 1]
    np.testing.assert_allclose(fit_platt(Rows(LABELS), margins)(margins), expected, atol=1e-6)


def test_platt_does_not_spoil_a_good_probability():
    good = sigmoid(LOG_ODDS)
    assert np.abs(fit_platt(Rows(LABELS), good)(good) - good).max() < 0.04


def test_isotonic_agrees_with_scikit_learn_between_and_beyond_its_knots():
    tied, anywhere = LOG_ODDS.round(1), np.linspace(-20, 20, 999)
    peer = IsotonicRegression(out_of_bounds="clip").fit(tied, LABELS)
    np.testing.assert_allclose(
        fit_isotonic(Rows(LABELS), tied)(anywhere), peer.predict(anywhere), atol=1e-12
    )


@pytest.mark.parametrize("fit", [CALIBRATORS["platt"], CALIBRATORS["isotonic"]])
def test_a_constant_score_becomes_the_positive_rate(fit):
    assert fit(Rows(LABELS), np.full(3000, 0.1))([0.1])[0] == pytest.approx(LABELS.mean(), abs=1e-4)


@pytest.mark.parametrize("fit", [CALIBRATORS["platt"], CALIBRATORS["isotonic"]])
def test_a_stored_calibrator_is_the_same(fit):
    calibrator = fit(Rows(LABELS), LOG_ODDS)
    assert from_json(to_json(calibrator)) == calibrator


def test_cross_fitting_never_shows_a_row_its_own_label():
    folds = Rows(LABELS).stratified_folds(5)
    flipped = LABELS ^ (folds == 0)
    before, after = (
        cross_fit(fit_isotonic, hold_out_folds(Rows(each), folds), LOG_ODDS)
        for each in (LABELS, flipped)
    )
    assert (before == after)[folds == 0].all()
    assert (before != after)[folds != 0].any()


def test_folds_share_out_the_positives_and_keep_groups_whole():
    assert np.ptp(np.bincount(Rows(LABELS).stratified_folds(5), LABELS)) <= 1
    by_group = Rows(LABELS, np.arange(3000) // 6).stratified_folds(5).reshape(-1, 6)
    assert (by_group == by_group[:, :1]).all()
    assert set(by_group[:, 0]) == set(range(5))


def gets_a_calibrator(seed, groups, size, is_repeated, power):
    """Draw grouped rows whose scores are the true odds to a power, and choose their calibrator."""
    random, group = np.random.default_rng(seed), np.arange(groups).repeat(size)
    risk = random.beta(2, 2, len(group))
    labels = random.random(len(group)) < risk
    if is_repeated:
        risk, labels = risk[group], labels[group]
    scores = risk**power / (risk**power + (1 - risk) ** power)
    calibrator, _ = task_of(()).choose_calibrator(Rows(labels, group), scores, is_probability=True)
    return calibrator is not None


def test_repeating_a_subjects_row_is_no_evidence_for_a_calibrator():
    # Counted as 600 independent rows, true probabilities would be recalibrated 60% of the time.
    assert sum(gets_a_calibrator(seed, 100, 6, True, power=1) for seed in range(100)) <= 12


def test_a_few_large_groups_of_independent_rows_still_get_a_calibrator():
    assert all(gets_a_calibrator(seed, 10, 100, False, power=2) for seed in range(20))
