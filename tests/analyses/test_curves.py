import numpy as np
import pytest
from scipy.stats import binomtest

import metricspace
from tests.metrics.test_clinical import LABELS, SCORES, WEIGHTS

# From dcurves 1.1.7, on the scores rounded to two decimals, so that some equal a threshold.
THRESHOLDS = [0.05, 0.07, 0.2, 0.35, 0.5, 0.9]
DCURVES = {
    "model": [0.294078947, 0.284354839, 0.215, 0.152615385, 0.0855, -0.0695],
    "Treat all": [0.291578947, 0.276344086, 0.15875, -0.035384615, -0.346, -5.73],
    "Treat none": [0] * 6,
}


def test_decision_curves_are_those_of_dcurves():
    result = metricspace.evaluate(LABELS, SCORES.round(2)).curves(kind="decision")
    assert list(result.table) == ["threshold", "net_benefit", "model", "name"]
    benefits = result.table.set_index(["name", "threshold"])["net_benefit"]
    for name, expected in DCURVES.items():
        assert benefits[name][THRESHOLDS].tolist() == pytest.approx(expected, abs=1e-8)
    assert [each.name for each in result.plot().data] == ["Treat all", "Treat none", "model"]


def test_a_constant_model_is_not_called_useful():
    ev = metricspace.evaluate(LABELS, np.full(len(LABELS), LABELS.mean()))
    assert "no model has more net benefit" in ev.curves(kind="decision").summary


def test_coverage_is_the_error_of_the_most_confident_rows():
    ev = metricspace.evaluate(LABELS, SCORES, sample_weight=WEIGHTS, threshold=0.3)
    table, predicted = ev.curves(kind="coverage").table, SCORES >= 0.3
    for point in table.iloc[[10, 100, -1]].itertuples():
        answered = np.where(predicted, SCORES, 1 - SCORES) >= point.confidence - 1e-9
        assert point.coverage == pytest.approx(np.average(answered, weights=WEIGHTS))
        wrong = (predicted != LABELS)[answered]
        assert point.error == pytest.approx(np.average(wrong, weights=WEIGHTS[answered]))
    assert table["coverage"].iloc[-1] == 1


def test_multiclass_coverage_ends_at_the_error_rate():
    probabilities = np.random.default_rng(0).dirichlet([1, 1, 1], 600)
    labels = (probabilities.cumsum(axis=1) > np.linspace(0, 0.99, 600)[:, None]).argmax(axis=1)
    ev = metricspace.evaluate(labels, probabilities)
    errors = ev.curves(kind="coverage").table["error"]
    assert errors.iloc[-1] == pytest.approx(np.mean(probabilities.argmax(axis=1) != labels))
    assert errors.iloc[40] < errors.iloc[-1]
    assert "against the rest" in ev.curves(kind="decision", positive=2).title


def test_each_calibration_curve_has_a_band_which_groups_widen():
    models = {"a": SCORES, "b": SCORES**2}
    result = metricspace.evaluate(LABELS, models).curves(kind="reliability")
    assert sum(each.fill == "toself" for each in result.plot().data) == 2
    point = result.table.iloc[3]
    rows = round(point["rows"])
    wilson = binomtest(round(point["observed"] * rows), rows).proportion_ci(method="wilson")
    assert (point["low"], point["high"]) == pytest.approx(tuple(wilson))

    groups = np.arange(len(LABELS)).repeat(4)
    repeated = metricspace.evaluate(LABELS.repeat(4), SCORES.repeat(4), groups=groups)
    same = repeated.curves(kind="reliability").table.iloc[3]
    assert same["high"] - same["low"] == pytest.approx(point["high"] - point["low"], rel=0.15)


@pytest.mark.parametrize("kind", ["decision", "coverage", "reliability"])
def test_stored_bins_stand_in_for_predictions(kind, monkeypatch):
    ev = metricspace.evaluate(LABELS, SCORES)
    exact = ev.curves(kind=kind).table
    monkeypatch.setattr("metricspace.analyses.curve_points.predictions_if_any", lambda *_: None)
    binned = ev.curves(kind=kind).table
    (x, y, *_), is_model = exact.columns, exact["model"] != ""
    binned = binned[binned["model"] != ""]
    expected = np.interp(binned[x], exact.loc[is_model, x], exact.loc[is_model, y])
    assert binned[y].tolist() == pytest.approx(expected, abs=0.003)
