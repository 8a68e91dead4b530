from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.coverage import LongTail, Separated, World, coverage
from metricspace.metrics.custom import PerModel
from metricspace.metrics.multiclass.standard import MULTICLASS_METRICS
from metricspace.metrics.ranking import Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, score_models
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.stats.bootstrap import draw
from metricspace.stats.resamples import Resamples
from metricspace.tasks.task import task_of
from tests.multiclass import HIERARCHY, class_probabilities, class_rows

BY_INFLUENCE = {"LFT", "AUC", "APR", "AP", "BEP", "AUO", "SAR", "CAL"}


def sample(rows, seed=0):
    return World(rows).draw(np.random.default_rng(seed))


def run(rows, scores, ids=TEN, rules=None):
    metrics = task_of(rows.classes).standard.select(ids)
    return draw(rows, [interpret(each, rules or Rules()) for each in scores], metrics)


def width(draws):
    interval = draws.interval()
    return interval.high - interval.low


def assert_moves_as_if_scored_anew(rows, scores, registry, rules, widened=()):
    resamples, count = Resamples.of(rows), 80
    drawn = [
        np.arange(len(rows)).repeat(x.astype(int)[resamples.bundles]) for x in resamples.counts.T
    ]
    anew = [
        score_models(rows.take(own), scores[None, ..., own], registry.values(), rules).values[0]
        for own in drawn[: count + 1]
    ]
    draws = run(rows, [scores], registry, rules)[0]
    np.testing.assert_array_equal(
        draws.value, score_models(rows, scores[None], registry.values(), rules).values[0]
    )
    for key, noise, (value, *expected) in zip(
        registry, draws.noise, np.transpose(anew), strict=True
    ):
        found = value + noise[:count]
        if key in BY_INFLUENCE:
            agreement, widest = {"CAL": (0.7, 1.6), "BEP": (0.9, 1.2), "LFT": (0.9, 1.2)}.get(
                key, (0.95, 1.1)
            )
            assert np.corrcoef(found, expected)[0, 1] > agreement, key
            assert 0.88 < found.std() / np.std(expected) < widest, key
        else:
            assert found == pytest.approx(expected, abs=2e-3 if key in widened else 1e-9), key


@pytest.mark.parametrize(("digits", "weighted"), [(16, False), (1, False), (16, True)])
def test_binary_resamples_move_as_they_would_if_each_were_scored_anew(digits, weighted):
    rows, (_, scores) = sample(700)
    weights = np.random.default_rng(0).uniform(1, 4, len(rows)) if weighted else None
    assert_moves_as_if_scored_anew(
        replace(rows, weights=weights), scores.round(digits), STANDARD, Rules()
    )


@pytest.mark.parametrize(("votes", "weighted"), [(0, False), (8, False), (0, True)])
def test_multiclass_resamples_do_too(votes, weighted):
    random, rows = np.random.default_rng(0), class_rows(1200)
    scores = class_probabilities(rows, skill=1.5)
    if votes:
        scores = random.multinomial(votes, scores.T).T / votes
    rows = replace(rows, weights=random.uniform(1, 4, len(rows)) if weighted else None)
    rules = Rules(hierarchy=HIERARCHY)
    assert_moves_as_if_scored_anew(rows, scores, MULTICLASS_METRICS, rules, ("FSC", "BAC", "PRE"))


def test_the_paired_interval_agrees_with_scipys_bootstrap():
    rows, scores = sample(400)

    def gap(labels, first, second):
        return roc_auc_score(labels, first) - roc_auc_score(labels, second)

    random = np.random.default_rng(0)
    resampled = [
        gap(*(x[own] for x in (rows.labels, *scores)))
        for own in random.integers(400, size=(300, 400))
    ]
    draws = run(rows, scores, ["AUC"])[:, 0]
    found = (draws[0] - draws[1]).interval()
    assert found.value == pytest.approx(gap(rows.labels, *scores))
    expected = np.quantile(resampled, [0.025, 0.975])
    assert (found.low, found.high) == pytest.approx(expected, abs=0.12 * np.ptp(expected))


@pytest.mark.parametrize("right", [120, 119, 80, 0])
def test_a_plain_proportion_has_wilsons_interval(right):
    labels = np.arange(120) % 2 == 0
    found = run(Rows(labels), [(labels == (np.arange(120) < right)) * 1.0], ["ACC"])[
        0, 0
    ].interval()
    expected = stats.binomtest(right, 120).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("how", ["plain", "weights", "groups"])
def test_no_interval_is_a_point(how):
    labels, numbers = np.arange(120) // 4 % 2 == 0, np.arange(120)
    rows = Rows(
        labels,
        numbers // 4 if how == "groups" else None,
        weights=1.0 + numbers % 3 if how == "weights" else None,
    )
    perfect, no_hit = labels * 1.0, np.full(120, 0.01)
    draws = run(rows, [perfect, no_hit, 0.1 + 0.8 * perfect], STANDARD)
    assert (width(draws) > 0.001).all()
    assert draws[0, 0].interval().low < (0.9 if how == "groups" else 0.975)
    assert 0.04 < draws[1, 1].interval().high < 0.5  # F1 without a hit
    assert (width(draws[0] - draws[2])[:6] > 0.01).all()


def test_other_models_and_metrics_do_not_change_an_interval():
    rows, scores = sample(3000)
    alone, together = run(rows, scores[1:], ["APR"])[0, 0], run(rows, scores)[1, TEN.index("APR")]
    assert vars(alone.interval()) == pytest.approx(vars(together.interval()))


def test_one_row_of_difference_is_no_evidence():
    rows, scores = sample(500)
    twins = np.tile(scores[0], (2, 1))
    twins[:, rows.labels.argmax()] = 0.51, 0.49
    draws = run(rows, twins, ["ACC", "FSC", "MCC"])
    found = (draws[0] - draws[1]).interval()
    assert (found.value > 0).all() and (found.low < 0).all()


@pytest.mark.parametrize("size", [300, 3000])  # the larger is drawn in bundles
def test_copies_of_a_row_in_one_group_add_no_certainty(size):
    rows, scores = sample(size)
    copies = np.random.default_rng(0).permutation(np.repeat(np.arange(size), 4))
    once = run(rows, scores, ["ACC", "AUC"]).spread
    grouped = run(Rows(rows.labels[copies], copies), scores[:, copies], ["ACC", "AUC"]).spread
    ungrouped = run(Rows(rows.labels[copies]), scores[:, copies], ["ACC", "AUC"]).spread
    np.testing.assert_allclose(grouped, once, rtol=0.15)
    np.testing.assert_allclose(ungrouped, once / 2, rtol=0.15)


def test_out_of_fold_predictions_have_twice_the_variance():
    rows, scores = sample(2000)
    folded = replace(rows, folds=np.arange(2000) % 5)
    np.testing.assert_allclose(
        width(run(folded, scores, ["ACC", "AUC"])) / width(run(rows, scores, ["ACC", "AUC"])),
        2**0.5,
        rtol=0.02,
    )


@pytest.mark.parametrize("function", [np.mean, np.sum])
def test_a_subsample_of_a_huge_table_gives_a_custom_metric_the_same_spread(monkeypatch, function):
    rows, (scores, _) = sample(4000)
    compute = PerModel("X", lambda y_true, y_score: function(y_true * y_score))
    metric = Metric("X", "X", "custom", range=(-np.inf, np.inf), compute=compute)
    monkeypatch.setattr("metricspace.tasks.binary.resampled.ENOUGH_ROWS_IF_CUSTOM", 1000)
    expected = (rows.labels * scores).std() * 4000 ** (0.5 if function is np.sum else -0.5)
    assert draw(rows, [interpret(scores, Rules())], [metric]).spread.item() == pytest.approx(
        expected, rel=0.15
    )


def test_what_is_undefined_has_no_interval():
    rows, scores = sample(200)
    margins = run(rows, 8 * scores - 4, ["ACC", "RMS"])[0].interval()
    assert margins.low[0] < np.mean((scores[0] >= 0.5) == rows.labels) < margins.high[0]
    assert np.isnan([margins.value[1], margins.low[1]]).all()


@pytest.mark.parametrize(
    ("world", "ids"),
    [
        (World(2000, offset=-4.4, signal=1.5), ["FSC", "PRE", "REC"]),
        (World(800, rows_per_group=8), ["ACC", "AUC"]),
        (Separated(200, 0.998), ["AUC"]),
        (LongTail(600, 40), ["APR"]),
    ],
)
def test_intervals_cover_the_population_where_a_percentile_bootstrap_fails(monkeypatch, world, ids):
    monkeypatch.setattr("benchmarks.coverage.POPULATION_SCORES", 600_000)
    assert (coverage(world, ids, trials=80)["model"] >= 0.88).all()
