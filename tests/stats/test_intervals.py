from inspect import signature

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.coverage import World, coverage, false_findings
from metricspace.metrics.ranking import Ranking, Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.stats import intervals
from metricspace.stats.intervals import bootstrap


def sample(rows, seed=0):
    return World(rows).draw(np.random.default_rng(seed))[:2]


def run(labels, scores, ids=TEN, resamples=200, groups=None, **options):
    return bootstrap(
        Rows(labels, groups), scores, STANDARD.select(ids), Rules(), resamples=resamples, **options
    )


def width(interval):
    return interval.high - interval.low


def test_a_resample_scores_as_if_it_were_sorted_afresh():
    labels, scores = sample(300)
    scores[1] = scores[1].round(1)
    draws = run(labels, scores, STANDARD, resamples=3).draws
    for draw, rows in zip(
        draws, np.random.default_rng([0, 0]).integers(300, size=(3, 300)), strict=True
    ):
        afresh = score_models(Rows(labels[rows]), scores[:, rows], STANDARD.values(), Rules())
        np.testing.assert_allclose(draw, afresh.values, atol=1e-12)


def test_the_paired_interval_agrees_with_scipy():
    labels, scores = sample(400)

    def gap(labels, first, second):
        return roc_auc_score(labels, first) - roc_auc_score(labels, second)

    # SciPy 1.15 renamed the argument.
    seed = {"rng" if "rng" in signature(stats.bootstrap).parameters else "random_state": 0}
    expected = stats.bootstrap(
        (labels, *scores), gap, paired=True, method="percentile", n_resamples=400, **seed
    ).confidence_interval
    found = run(labels, scores, ["AUC"], 1000).difference(0, 1)
    assert found.value[0] == pytest.approx(gap(labels, *scores))
    assert (found.low[0], found.high[0]) == pytest.approx(expected, abs=0.1 * width(found)[0])


def test_neither_threads_nor_other_models_change_an_interval():
    labels, scores = sample(2000)
    alone = run(labels, scores[1:], threads=1).draws[:, 0]
    np.testing.assert_array_equal(run(labels, scores, threads=3).draws[:, 1], alone)


def test_one_row_of_difference_is_no_evidence():
    labels, scores = sample(500)
    twins = np.tile(scores[0], (2, 1))
    twins[:, labels.argmax()] = 0.51, 0.49
    found = run(labels, twins, ["ACC", "FSC", "MCC"]).difference(0, 1)
    assert (found.value > 0).all()
    assert (found.low == 0).all()


def test_copies_of_a_row_in_one_group_add_no_certainty():
    labels, scores = sample(300)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(300), 4))
    once = run(labels, scores, ["ACC", "AUC"]).draws
    grouped = run(labels[rows], scores[:, rows], ["ACC", "AUC"], groups=rows).draws
    ungrouped = run(labels[rows], scores[:, rows], ["ACC", "AUC"]).draws
    np.testing.assert_allclose(grouped.std(axis=0), once.std(axis=0), rtol=0.2)
    np.testing.assert_allclose(ungrouped.std(axis=0), once.std(axis=0) / 2, rtol=0.2)


def test_groups_of_unequal_size_are_drawn_whole():
    groups = np.array(list("cbcacbc"))
    scores = np.array([[0.3, 0.2, 0.31, 0.1, 0.32, 0.21, 0.33]])
    seen = []

    def spy(ranking: Ranking):
        seen.extend(ranking.scores)
        return ranking.scores[:, 0]

    metric = Metric("SPY", "Spy", "custom", compute=spy)
    bootstrap(Rows(groups == "b", groups), scores, [metric], Rules(), resamples=50)
    assert len({len(resample) for resample in seen}) > 3
    for resample in seen:
        a, b, b2, *c = ((resample == score).sum() for score in np.sort(scores[0]))
        assert b == b2
        assert set(c) == {3 - a - b}


def test_smaller_resamples_of_a_huge_table_give_the_same_width(monkeypatch):
    labels, scores = sample(8000)
    ids = ["ACC", "AUC", "APR", "RMS", "MXE"]
    whole = run(labels, scores[:1], ids, 600)
    monkeypatch.setattr(intervals, "ENOUGH_ROWS", 1000)
    part = run(labels, scores[:1], ids, 600)
    assert not np.array_equal(whole.draws, part.draws)
    np.testing.assert_allclose(width(part.interval()), width(whole.interval()), rtol=0.15)


def test_what_is_undefined_has_no_interval():
    labels, scores = sample(200)
    margins = run(labels, 8 * scores - 4, ["ACC", "RMS"]).interval()
    assert margins.low[0] < np.mean((scores[0] >= 0.5) == labels) < margins.high[0]
    assert np.isnan([margins.value[1], margins.low[1]]).all()

    one_positive = run(np.arange(200) == 0, scores, ["AUC"]).interval()
    assert np.isfinite(one_positive.value[0])
    assert np.isnan(one_positive.low[0])


def test_intervals_cover_the_truth_even_where_resamples_are_biased():
    covered = coverage(World(400), ["AUC", "RMS", "CAL", "ECE", "MCB"], trials=60, resamples=100)
    assert (covered >= 0.85).all(axis=None)
    assert covered.loc[["AUC", "RMS"]].mean(axis=None) < 0.99


def test_equal_models_are_seldom_told_apart():
    rates = false_findings(World(300), trials=200, resamples=100)
    assert rates.between(0.01, 0.1).all()


def test_only_the_grouped_interval_keeps_its_error_rate_on_grouped_rows():
    rates = false_findings(World(480, rows_a_group=8), trials=120, resamples=100)
    assert rates["AUC interval"] < 0.13
    assert rates["DeLong"] > 0.25
    assert rates["McNemar"] > 0.2
