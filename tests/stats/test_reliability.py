import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from metricspace.metrics.curves import summarize
from metricspace.metrics.margins import margin_histogram, summary_margins
from metricspace.metrics.rows import Rows
from metricspace.stats.reliability import (
    brier_parts,
    isotonic_reliability,
    reliability_band,
)
from metricspace.tasks.calibration import sigmoid


def calibrated(rows, seed=0):
    random = np.random.default_rng(seed)
    truth = sigmoid(random.normal(0, 1.5, rows))
    return random.random(rows) < truth, truth


def test_curve_and_brier_parts_agree_with_scikit_learn():
    labels, truth = calibrated(2000)
    scores = (truth**2).round(2)
    fitted = IsotonicRegression().fit_transform(scores, labels)
    curve = isotonic_reliability(Rows(labels), scores)
    assert np.interp(scores, curve["predicted"], curve["observed"]) == pytest.approx(fitted)

    brier = np.mean((scores - labels) ** 2)
    parts = brier_parts(brier, brier - np.mean((fitted - labels) ** 2), labels.mean())
    assert parts.uncertainty == pytest.approx(labels.var())
    assert parts.discrimination == pytest.approx(fitted.var())


def test_band_covers_the_true_curve():
    covered = []
    for seed in range(25):
        labels, scores = calibrated(2000, seed)
        band = reliability_band(Rows(labels), scores).query("0.1 < predicted < 0.9")
        covered.append(band["predicted"].between(band["low"], band["high"]).mean())
    assert 0.88 < np.mean(covered) < 0.99


def test_band_is_not_narrowed_by_repeating_each_group():
    labels, truth = calibrated(500)
    repeated = np.repeat(labels, 8), np.repeat(truth, 8)

    def width(band):
        return (band["high"] - band["low"]).mean()

    plain = width(reliability_band(Rows(labels), truth))
    assert width(
        reliability_band(Rows(repeated[0], np.arange(4000) // 8), repeated[1])
    ) == pytest.approx(plain, rel=0.1)
    assert width(reliability_band(Rows(repeated[0]), repeated[1])) < 0.75 * plain


def test_band_of_a_constant_model_is_one_interval():
    band = reliability_band(Rows(np.arange(400) < 100), np.full(400, 0.25))
    assert band.to_numpy() == pytest.approx(np.array([[0.25, 0.208, 0.292]]), abs=0.01)


@pytest.mark.parametrize("threshold", [0.5, 0.2])
def test_negative_margins_are_exactly_the_errors(threshold):
    labels, truth = calibrated(1000)
    scores = truth.round(1)
    wrong = (scores >= threshold) != labels
    errors = margin_histogram(Rows(labels), scores, threshold).query("margin < 0")
    assert errors["positives"].sum() == (wrong & labels).sum()
    assert errors["negatives"].sum() == (wrong & ~labels).sum()


def test_a_summary_gives_the_same_margins_in_coarser_bins():
    labels, truth = calibrated(1000)
    table = summary_margins(summarize(Rows(labels), truth))
    edges = np.linspace(-0.5, 0.5, 21)
    assert table["positives"].tolist() == np.histogram(truth[labels] - 0.5, edges)[0].tolist()
    assert table["negatives"].tolist() == np.histogram(0.5 - truth[~labels], edges)[0].tolist()
