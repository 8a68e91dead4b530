"""Weighted rows: against scikit-learn, worked examples, and properties of every metric."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate

import metricspace
from metricspace.errors import InputError
from metricspace.metrics import custom
from metricspace.metrics.blends import blend
from metricspace.metrics.curves import CurveSummary, summarize
from metricspace.metrics.margins import margin_histogram
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.ranking import Rules, rank
from metricspace.metrics.references import reference_score
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.space.ensemble import select_ensemble
from metricspace.stats.reliability import reliability_band
from metricspace.study.learners.linear import logistic_regression
from tests.metrics.test_common import ALL, cases, score

METRICS = [*STANDARD.values(), blend("MIX", "Mix", {"LFT": 1, "MXE": 2, "AP": 1}, STANDARD)]


@st.composite
def weighted_cases(draw):
    labels, scores = draw(cases())
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    return labels, scores, random.lognormal(0, draw(st.sampled_from([0.1, 1, 3])), len(labels))


def values(labels, scores, weights=None):
    rows = Rows(labels, weights=weights)
    return score_models(rows, np.atleast_2d(scores), METRICS, Rules()).values


def assert_close(actual, expected, atol=1e-9):
    np.testing.assert_allclose(actual, expected, atol=atol, rtol=1e-9)


def undersampled(rows=60_000, seed=0):
    """A calibrated model's scores, and a sample with a tenth of the negatives, weighted 10."""
    random = np.random.default_rng(seed)
    scores = 1 / (1 + np.exp(3 - 2 * random.normal(size=rows)))
    labels = random.random(rows) < scores
    kept = labels | (random.random(rows) < 0.1)
    return labels, scores, Rows(labels, weights=np.where(labels, 1.0, 10.0)).take(kept)


@given(weighted_cases())
def test_values_equal_scikit_learns(case):
    y, p, w = case
    called, given = p >= 0.5, {"sample_weight": w}
    false_rate, true_rate, _ = sk.roc_curve(y, p, **given)
    brier = sk.brier_score_loss(y, p, **given)
    ranks = np.unique(p, return_inverse=True)[1]
    isotonic = IsotonicRegression().fit_transform(ranks, y, **given).clip(0, 1)
    expected = {
        "ACC": sk.accuracy_score(y, called, **given),
        "FSC": sk.f1_score(y, called, **given),
        "AUC": sk.roc_auc_score(y, p, **given),
        "RMS": sk.root_mean_squared_error(y * 1.0, p, **given),
        "MXE": sk.log_loss(y, p, **given) / np.log(2),
        "MCC": sk.matthews_corrcoef(y, called, **given) if called.std() else 0,
        "BAC": sk.balanced_accuracy_score(y, called, **given),
        "KAP": sk.cohen_kappa_score(y, called, **given),
        "PRE": sk.precision_score(y, called, zero_division=0, **given),
        "REC": sk.recall_score(y, called, **given),
        "SPC": sk.recall_score(~y, ~called, **given),
        "AP": sk.average_precision_score(y, p, **given),
        "KS": np.abs(true_rate - false_rate).max(),
        "PAUC": sk.roc_auc_score(y, p, max_fpr=0.1, **given),
        "BRI": brier,
        "MAE": sk.mean_absolute_error(y * 1.0, p, **given),
        "MCB": brier - sk.brier_score_loss(y, isotonic, **given),
    }
    assert_close(score(y, p, **given)[list(expected)], list(expected.values()), atol=1e-8)


@given(cases())
def test_equal_weights_give_the_unweighted_values(case):
    labels, scores = case
    assert score(*case, sample_weight=np.full(len(labels), 0.3)).equals(score(*case))
    by_weighted_formulas = rank(labels, scores[None], Rules(), np.ones(len(labels)))
    assert_close([metric(by_weighted_formulas)[0] for metric in METRICS], values(*case)[0])


@given(weighted_cases(), st.sampled_from([1e-200, 7, 1e200]))
def test_scaling_all_weights_changes_nothing(case, factor):
    labels, scores, weights = case
    assert_close(values(labels, scores, factor * weights), values(*case))


@given(weighted_cases())
def test_a_weight_of_0_drops_the_row(case):
    labels, scores, weights = case
    more = np.r_[True, False, labels], np.r_[-7, scores[0], scores], np.r_[0, 0, weights]
    assert_close(values(*more), values(*case))


@given(weighted_cases())
def test_row_order_and_other_models_change_nothing(case):
    labels, scores, weights = case
    order = np.argsort(weights)
    company = np.array([scores.round(1), scores, np.full(len(scores), 0.5)])
    assert_close(values(labels[order], company[:, order], weights[order])[1], values(*case)[0])


@given(weighted_cases())
def test_each_value_lies_in_its_range_and_a_perfect_model_is_best(case):
    labels, scores, weights = case
    own, perfect = values(labels, [scores, labels * 1.0], weights)
    for metric, value, best in zip(METRICS, own, perfect, strict=True):
        assert metric.range[0] - 1e-9 <= value <= metric.range[1] + 1e-9, metric.id
        assert metric.sign * (best - value) > -1e-9, metric.id


@given(cases())
def test_a_whole_weight_stands_for_so_many_rows(case):
    labels, scores = case
    times = np.arange(len(labels)) % 3 + 1
    ids = [each for each in ALL if each not in ("LFT", "CAL", "APR")]  # these depend on n
    repeated = score(labels.repeat(times), scores.repeat(times))
    assert_close(score(*case, sample_weight=times)[ids], repeated[ids])


def test_lift_and_calibration_error_cut_by_weight():
    labels, scores, _ = undersampled(200)
    times = np.random.default_rng(0).permutation(np.repeat([1, 3], 100))  # a mean weight is 2 rows
    weighted = score(labels, scores, sample_weight=times)
    assert_close(weighted["LFT"], score(labels.repeat(times), scores.repeat(times))["LFT"])
    errors = (labels - scores).repeat(times)[np.argsort(-scores.repeat(times))]
    windows = np.convolve(errors, np.full(200, 1 / 200), "valid")[::2]
    assert_close(weighted["CAL"], np.abs(windows).mean())
    assert_close(weighted["APR"], weighted["AP"])


def test_average_precision_of_a_tied_pair_is_the_mean_of_its_two_orders():
    found = metricspace.score([0, 1, 0], [0.9, 0.5, 0.5], metrics="APR", sample_weight=[1, 2, 5])
    assert_close(found["APR"], (2 / 3 + 2 / 8) / 2)


@given(weighted_cases())
def test_baselines_are_the_trivial_models_scores(case):
    labels, _, weights = case
    rows = Rows(labels, weights=weights * (np.arange(len(labels)) != 5))
    trivial = {"constant": rows.positive_rate, "all-positive": 1.0, "perfect": labels * 1.0}
    for model, scores in trivial.items():
        expected = values(labels, np.broadcast_to(scores, len(labels)), rows.weights)[0]
        assert_close([reference_score(m, model, rows.size, Rules()) for m in METRICS], expected)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 1, -2, 1], "position 2: .*weight.* is .-2"),
        ([1, np.nan, 1, 1], "position 1: .*weight.* is (missing|.nan)"),
        ([1, 1, 1, None], "position 3: .*weight.* is (missing|.nan)"),
        (pd.array([pd.NA, 1, 1, 1], "Int64"), "position 0: .*weight.* is (missing|.nan)"),
        (np.ma.array([1, 1, 1, 1], mask=[0, 1, 0, 0]), "position 1: .*weight.* is (missing|.nan)"),
        ([np.inf, 1, 1, 1], "position 0: .*weight.* is .inf"),
        (["1", "heavy", "1", "1"], "position 1: .*weight.* is .heavy"),
        ([1, 1, 1], "4 rows in the labels"),
        ([0, 0, 0, 0], "every weight is 0"),
    ],
)
@pytest.mark.parametrize("function", [metricspace.score, metricspace.evaluate])
def test_a_bad_weight_is_refused(function, weights, cause):
    with pytest.raises(InputError, match=cause):
        function([0, 1, 0, 1], [0.1, 0.9, 0.4, 0.3], sample_weight=weights)


def test_weights_in_another_order_than_the_labels_are_refused():
    labels = pd.Series([0, 1, 1], index=list("abc"))
    with pytest.raises(InputError, match="the same index in different orders"):
        metricspace.score(labels, [0.1, 0.9, 0.4], sample_weight=(labels + 1)[::-1])


def test_a_plugin_gets_the_weights_or_is_undefined(monkeypatch):
    monkeypatch.setattr(custom, "_registered", {})
    metricspace.register_metric("OPTIONAL")(sk.roc_auc_score)
    metricspace.register_metric("REQUIRED")(lambda y, p, sample_weight: y @ sample_weight / len(y))
    metricspace.register_metric("PLAIN")(lambda y, p: y.mean())
    case, ids = ([0, 1, 0, 1], [0.1, 0.9, 0.4, 0.3]), ["OPTIONAL", "REQUIRED", "PLAIN"]
    assert_close(metricspace.score(*case, metrics=ids), [0.75, 0.5, 0.5])
    weighted = metricspace.score(*case, metrics=ids, sample_weight=[1, 1, 3, 1])
    assert_close(weighted, [5 / 8, 1 / 3, np.nan])
    assert "takes no sample_weight" in weighted.attrs["notices"][-1]


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_weighs_our_scorer_as_it_does_its_own(routing):
    features, labels = make_classification(200, flip_y=0.3, random_state=0)
    weights = np.random.default_rng(0).lognormal(size=200)
    with sklearn.config_context(enable_metadata_routing=routing):
        model, theirs = LogisticRegression(), sk.get_scorer("roc_auc")
        if routing:
            model.set_fit_request(sample_weight=True)
            theirs.set_score_request(sample_weight=True)
        scoring = {"ours": metricspace.scorer("AUC"), "theirs": theirs}
        search = GridSearchCV(model, {"fit_intercept": [True, False]}, scoring=scoring, refit=False)
        results = search.fit(features, labels, sample_weight=weights).cv_results_
    assert_close(results["mean_test_ours"], results["mean_test_theirs"])


def test_a_scorer_can_decline_weights_or_take_them_under_another_name():
    features, labels = make_classification(200, flip_y=0.3, random_state=0)
    params = {"survey": np.random.default_rng(0).lognormal(size=200)}
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            "ours": metricspace.scorer("AUC").set_score_request(sample_weight="survey"),
            "theirs": sk.get_scorer("roc_auc").set_score_request(sample_weight="survey"),
            "declined": metricspace.scorer("AUC").set_score_request(sample_weight=False),
            "plain": "roc_auc",
        }
        results = cross_validate(
            LogisticRegression(), features, labels, scoring=scoring, params=params
        )
    assert_close(results["test_ours"], results["test_theirs"])
    assert_close(results["test_declined"], results["test_plain"])


def test_a_prevalence_sets_the_positive_rate_and_keeps_ratios_within_a_class():
    rows = Rows(np.array([True, True, False]), weights=np.array([1.0, 3, 4]))
    assert (rows.positive_rate, rows.effective_size) == pytest.approx((0.5, 64 / 26))
    rare = rows.at_prevalence(0.02)
    assert_close(rare.weights / rare.weights.sum(), [0.005, 0.015, 0.98])
    for prevalence in (0, 1, 2, np.nan):
        with pytest.raises(InputError, match="above 0 and below 1"):
            rows.at_prevalence(prevalence)


def test_curves_margins_and_calibration_of_a_weighted_sample_are_the_populations():
    labels, scores, rows = undersampled()
    own, whole = rows.gather(scores), summarize(Rows(labels), scores)
    summary = CurveSummary.from_bytes(summarize(rows, own).to_bytes())
    assert summary.positive_rate == pytest.approx(rows.positive_rate)
    assert_close(summary.reliability()["observed"], whole.reliability()["observed"], atol=0.1)
    curve = summary.precision_recall()
    area = np.trapezoid(curve["precision"], curve["recall"])
    assert area == pytest.approx(sk.average_precision_score(labels, scores), abs=0.03)

    margins = margin_histogram(rows, own, 0.5).set_index("margin").sum(axis=1)
    accuracy = sk.accuracy_score(rows.labels, own >= 0.5, sample_weight=rows.weights)
    assert margins[margins.index > 0].sum() / margins.sum() == pytest.approx(accuracy)

    fit = logistic_regression(np.inf, tol=1e-9)
    fit.fit(np.log(own / (1 - own))[:, None], rows.labels, sample_weight=rows.weights)
    slope = STANDARD["calibration_slope"](rows.rank(own[None], Rules()))[0]
    assert slope == pytest.approx(fit.coef_.item(), abs=1e-4)
    band = reliability_band(rows, own)
    assert band["predicted"].between(band["low"], band["high"]).mean() > 0.7


def test_an_ensemble_is_selected_for_the_weighted_rows():
    _, scores, rows = undersampled(10_000)
    true = rows.gather(scores)
    candidates = np.array([true, 10 * true / (1 + 9 * true)])  # the second suits the raw sample
    assert select_ensemble(rows, candidates, STANDARD["MXE"], Rules()).weights[0] > 0.9
    raw = Rows(rows.labels)
    assert select_ensemble(raw, candidates, STANDARD["MXE"], Rules()).weights[1] > 0.9


def test_chance_is_judged_by_the_effective_size():
    labels = np.arange(4000) % 2 == 0
    few = Rows(labels, weights=np.where(np.arange(4000) < 60, 1000.0, 1))
    for rows, notices in [(Rows(labels), 0), (few, 1)]:
        assert (
            len(score_notices(rows, [np.linspace(0, 1, 4000)], ["a"], [0.6], Rules(), "1"))
            == notices
        )
