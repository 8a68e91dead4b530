"""Every result of an evaluation, on weighted rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import metricspace
from metricspace.errors import InputError
from metricspace.metrics import custom
from tests.metrics.test_weights import undersampled

RESULTS = {
    "scores": lambda ev: ev.scores("all"),
    "intervals": lambda ev: ev.intervals(["AUC", "CAL"]),
    "compare": lambda ev: ev.compare("true", "noisy", metrics=["AUC", "ACC"]),
    "curves": lambda ev: ev.curves(kind="reliability"),
    "correlations": lambda ev: ev.correlations(["AUC", "MXE", "ACC"]),
    "metric_map": lambda ev: ev.metric_map(),
    "learners": lambda ev: ev.learners(["AUC", "MXE"]),
    "regret": lambda ev: ev.regret(["AUC", "MXE", "LFT"]),
    "diagnose": lambda ev: ev.diagnose("noisy", ["AUC", "MXE"]),
    "ensemble": lambda ev: ev.ensemble("RMS"),
}


def three_models(true):
    noise = np.exp(np.random.default_rng(1).normal(size=(2, len(true))) * [[1], [2]])
    noisy, noisier = true * noise / (1 - true + true * noise)
    return pd.DataFrame({"true": true, "noisy": noisy, "noisier": noisier})


def test_an_undersampled_test_set_gives_the_populations_answers():
    labels, scores, rows = undersampled(30_000)
    weighted = metricspace.evaluate(rows.labels, rows.gather(scores), sample_weight=rows.weights)
    truth = sk.average_precision_score(labels, scores)
    found = weighted.intervals("AP").table.iloc[0]
    assert found["low"] < truth < found["high"] < truth + 0.06
    diagnosis = weighted.diagnose(metrics="AUC")
    assert "No significant miscalibration" in diagnosis.summary
    assert f"the effective size is {rows.effective_size:,.0f}" in diagnosis.rests_on

    unweighted = metricspace.evaluate(rows.labels, rows.gather(scores))
    assert unweighted.scores("AP").table["AP"].item() > truth + 0.2
    assert "Platt scaling would cut log loss" in unweighted.diagnose(metrics="AUC").summary


@pytest.mark.parametrize("name", RESULTS)
def test_no_result_depends_on_rows_of_weight_0_or_on_the_weights_unit(name):
    _, scores, rows = undersampled(2000)
    models, kept = three_models(rows.gather(scores)), np.arange(len(rows)) % 4 > 0
    without = metricspace.evaluate(
        rows.labels[kept], models[kept], sample_weight=rows.weights[kept]
    )
    within = metricspace.evaluate(rows.labels, models, sample_weight=rows.weights * kept / 8)
    expected, found = RESULTS[name](without), RESULTS[name](within)
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert (found.summary, found.rests_on) == (expected.summary, expected.rests_on)
    assert "effective size" in found.rests_on
    assert found.figure()


def test_a_prevalence_reweights_each_split_and_shows_in_the_diagnosis():
    labels, scores, _ = undersampled(4000)
    split = np.where(np.arange(4000) < 1000, "validation", "test")
    ev = metricspace.evaluate(labels, scores, split=split, prevalence=0.02)
    labels, scores = labels[1000:], scores[1000:]
    weights = np.where(labels, 0.02 / labels.sum(), 0.98 / (~labels).sum())
    expected = sk.precision_score(labels, scores >= 0.5, sample_weight=weights)
    assert ev.scores("PRE").table["PRE"].item() == pytest.approx(expected)
    diagnosis = ev.diagnose(metrics="ACC")
    assert "expects too many positives; Platt scaling" in diagnosis.summary
    assert "Only 2% of the weighted rows are positive" in " ".join(diagnosis.notices)
    assert diagnosis.table["Constant model"].item() == pytest.approx(0.98)


def test_exact_tests_are_withheld_on_weighted_rows():
    labels, scores, _ = undersampled(1000)
    for heavy, is_weighted in [(1, False), (500, True)]:
        weights = np.where(np.arange(1000) < 100, heavy, 1)
        ev = metricspace.evaluate(labels, three_models(scores), sample_weight=weights)
        found = RESULTS["compare"](ev)
        assert found.tests.empty == is_weighted


def test_a_plugin_without_weights_says_why_it_is_undefined(monkeypatch):
    monkeypatch.setattr(custom, "_registered", {})
    metricspace.register_metric("PLAIN")(lambda y, p: y @ p)
    ev = metricspace.evaluate(*undersampled(300)[:2], prevalence=0.5)
    assert "takes no sample_weight" in " ".join(ev.scores(["AUC", "PLAIN"]).notices)
    assert "takes no sample_weight" in ev.diagnose(metrics="PLAIN").table["Why undefined"].item()


def test_a_class_without_weight_is_refused():
    with pytest.raises(InputError, match="Every positive test row has a weight of 0"):
        metricspace.evaluate([0, 1, 0, 1], [0.1, 0.9, 0.4, 0.3], sample_weight=[1, 0, 2, 0])
