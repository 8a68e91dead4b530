import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

import metricspace
from metricspace.metrics.logistic import sigmoid
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret
from metricspace.metrics.standard import STANDARD
from metricspace.stats.bootstrap import draw

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.normal(-1, 1.5, 2000)
LABELS = RANDOM.random(2000) < sigmoid(TRUTH)
SCORES = sigmoid(1.4 * TRUTH + 0.7)
WEIGHTS = RANDOM.integers(1, 4, 2000)
CALIBRATION = ["calibration_intercept", "calibration_slope"]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_clinical_names_give_scikit_learns_values(weights):
    predicted, options = SCORES >= 0.5, {"sample_weight": weights}
    expected = {
        "sensitivity": recall_score(LABELS, predicted, **options),
        "specificity": recall_score(~LABELS, ~predicted, **options),
        "ppv": precision_score(LABELS, predicted, **options),
        "npv": precision_score(~LABELS, ~predicted, **options),
        "observed_over_expected": np.average(LABELS, weights=weights)
        / np.average(SCORES, weights=weights),
    }
    scores = metricspace.score(LABELS, SCORES, metrics=list(expected), **options)
    assert scores.to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("weights", "expected"), [(None, [-0.4666824, 0.7279202]), (WEIGHTS, [-0.4581946, 0.7303313])]
)
def test_intercept_and_slope_are_those_of_statsmodels(weights, expected):
    scores = metricspace.score(LABELS, SCORES, metrics=CALIBRATION, sample_weight=weights)
    assert scores.tolist() == pytest.approx(expected, abs=1e-6)


def test_intervals_are_near_those_of_statsmodels():
    metrics = STANDARD.select(CALIBRATION, to_rank=False)
    interval = draw(Rows(LABELS), [interpret(SCORES, Rules())], metrics)[0].interval()
    # statsmodels' interval of the intercept assumes a slope of 1, and is too narrow for this model.
    assert interval.low == pytest.approx([-0.587, 0.656], abs=0.02)
    assert interval.high == pytest.approx([-0.346, 0.800], abs=0.02)


@pytest.mark.parametrize(
    "scores", [[0.3] * 4, [0.1, 0.2, 0.7, 0.9], [0.9, 0.7, 0.2, 0.1], [0, 1, 0, 1]]
)
def test_the_slope_is_undefined_where_none_fits_best(scores):
    rows, model = Rows(np.array([False, False, True, True])), interpret(np.array(scores), Rules())
    interval = draw(rows, [model], [STANDARD["calibration_slope"]])[0, 0].interval()
    assert np.isnan([interval.value, interval.low]).all()


@pytest.mark.parametrize("metric", [*CALIBRATION, "observed_over_expected"])
def test_nothing_ranks_models_by_a_metric_that_is_best_at_0_or_1(metric):
    ev = metricspace.evaluate(LABELS, {"a": SCORES, "b": SCORES**2})
    attempts = [
        lambda: ev.compare("a", "b", metrics=metric),
        lambda: ev.select(metric),
        lambda: ev.select(fn_cost=5, by=metric),
        lambda: ev.learners(metric),
        lambda: ev.regret(["AUC", metric]),
        lambda: ev.ensemble(metric),
        lambda: metricspace.scorer(metric),
    ]
    for attempt in attempts:
        with pytest.raises(metricspace.InputError, match="cannot rank models"):
            attempt()


def test_slices_give_them_with_intervals_and_no_verdict():
    site = np.arange(2000) % 2
    scores = np.where(site, sigmoid(4 * TRUTH), sigmoid(TRUTH))
    ev = metricspace.evaluate(LABELS, scores, columns={"site": site})
    result = ev.slices(metrics=[*CALIBRATION, "observed_over_expected"])
    slopes = result.table.query("metric == 'calibration_slope'")
    assert (slopes["low"] < [1, 0.25]).all() and (slopes["high"] > [1, 0.25]).all()
    assert not result.details["worse"].any()
    assert ev.slices(metrics="npv").table["low"].notna().all()
