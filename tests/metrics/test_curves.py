import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_auc_score

import metricspace
from metricspace.metrics.curves import CurveSummary, summarize
from metricspace.metrics.rows import Rows
from metricspace.tasks.calibration import sigmoid


def model(rows, rate, skill, digits=15):
    random = np.random.default_rng(rows)
    labels = np.arange(rows) < max(1, rate * rows)
    return labels, sigmoid(random.normal(skill * (labels - 0.5))).round(digits)


@pytest.mark.parametrize("digits", [0, 1, 15])
@pytest.mark.parametrize(
    ("rows", "rate", "skill"),
    [(5, 0.4, 1), (300, 0.02, 0), (20_000, 0.04, 5), (20_000, 0.5, -1), (200_000, 0.5, 1)],
)
def test_a_stored_summary_is_small_and_keeps_the_roc_auc(rows, rate, skill, digits):
    labels, scores = model(rows, rate, skill, digits)
    stored = summarize(Rows(labels), scores).to_bytes()
    x, y = CurveSummary.from_bytes(stored).roc().to_numpy().T
    assert np.trapezoid(y, x) == pytest.approx(roc_auc_score(labels, scores), abs=0.001)
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert len(stored) < 900


def test_the_other_curves_follow_the_exact_ones():
    labels, scores = model(20_000, 0.2, 1.5)
    summary = CurveSummary.from_bytes(summarize(Rows(labels), scores).to_bytes())

    precision, recall, _ = precision_recall_curve(labels, scores)
    at = np.linspace(0.1, 0.9, 9)
    ours = np.interp(at, *summary.precision_recall().to_numpy().T)
    np.testing.assert_allclose(ours, np.interp(at, recall[::-1], precision[::-1]), atol=0.02)

    lift = np.interp(0.25, *summary.lift().to_numpy().T)
    assert lift == pytest.approx(metricspace.score(labels, scores)["LFT"], abs=0.01)

    observed, predicted = calibration_curve(labels, scores, n_bins=10, strategy="uniform")
    expected = pd.DataFrame({"predicted": predicted, "observed": observed})
    np.testing.assert_allclose(summary.reliability()[expected.columns], expected, atol=1e-5)
    assert summary.histogram()["rows"].sum() == 20_000


def test_margins_have_no_reliability_curve():
    labels, scores = model(200, 0.5, 1)
    summary = CurveSummary.from_bytes(summarize(Rows(labels), 10 * scores - 5).to_bytes())
    assert not summary.is_probability
    assert summary.reliability().empty
    assert summary.roc().equals(summarize(Rows(labels), scores).roc())
