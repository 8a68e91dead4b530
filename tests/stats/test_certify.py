import numpy as np
import pytest
from scipy.stats import binom, norm

from metricspace.metrics.goals import Goal
from metricspace.metrics.rows import Rows
from metricspace.stats.certify import certifiable_level, certified_threshold, rows_needed

SHIFT = 2.0  # of the positives' scores, in standard deviations


def sample(random, rows, prevalence=0.3):
    labels = random.random(rows) < prevalence
    return labels, random.normal(size=rows) + SHIFT * labels


def true_rates(threshold, prevalence=0.3):
    recall, fpr = norm.sf(threshold - SHIFT), norm.sf(threshold)
    share = prevalence * recall + (1 - prevalence) * fpr
    precision = prevalence * recall / share
    return {"min_precision": precision, "min_recall": recall, "max_fpr": fpr, "budget": share}


def plain(random):
    labels, scores = sample(random, 600)
    return Rows(labels), scores


def undersampled(random):
    labels, scores = sample(random, 3000)
    kept = labels | (random.random(3000) < 0.2)
    return Rows(labels[kept], weights=np.where(labels, 1.0, 5.0)[kept]), scores[kept]


def repeated(random):
    labels, scores = sample(random, 300)
    groups = np.repeat(np.arange(300), 5)
    noise = np.sqrt(0.1) * random.normal(size=1500)
    shifts = (SHIFT * labels)[groups]
    return Rows(labels[groups], groups), shifts + np.sqrt(0.9) * (scores[groups] - shifts) + noise


@pytest.mark.parametrize("draw", [plain, undersampled, repeated])
@pytest.mark.parametrize(
    ("kind", "level"),
    [("min_precision", 0.8), ("min_recall", 0.9), ("max_fpr", 0.1), ("budget", 0.2)],
)
def test_a_bound_holds_in_the_population_about_as_often_as_stated(kind, level, draw):
    goal, random, broken = Goal.of(**{kind: level}), np.random.default_rng(0), []
    for _ in range(100):
        if (threshold := certified_threshold(*draw(random), goal, 0.2)) is not None:
            rate = true_rates(threshold)[kind]
            broken.append(rate < level if goal.bound.is_minimum else rate > level)
    assert len(broken) > 80
    assert 5 <= sum(broken) <= 29  # of 20 expected at most


def test_a_recall_is_certified_at_the_order_statistic_of_the_binomial():
    labels, scores = sample(np.random.default_rng(0), 1000)
    threshold = certified_threshold(Rows(labels), scores, Goal.of(min_recall=0.9), 0.05)
    missed = np.sum(scores[labels] < threshold)
    assert binom.cdf(missed, labels.sum(), 0.1) <= 0.05 < binom.cdf(missed + 1, labels.sum(), 0.1)


def test_a_model_that_is_precise_only_at_a_low_recall_is_certified():
    labels, scores = sample(np.random.default_rng(0), 50_000, prevalence=0.05)
    threshold = certified_threshold(Rows(labels), scores, Goal.of(min_precision=0.88), 0.05)
    rates = true_rates(threshold, 0.05)
    assert rates["min_precision"] >= 0.88 and rates["min_recall"] < 0.25


def test_more_rows_are_not_promised_to_help_noise_or_a_perfect_rate():
    random = np.random.default_rng(0)
    rows, noise = Rows(random.random(500) < 0.3), random.random(500)
    for goal in (Goal.of(min_precision=0.9), Goal.of(min_recall=1), Goal.of(max_fpr=0)):
        assert certified_threshold(rows, noise, goal, 0.05) is None
        assert rows_needed(rows, noise, goal, 0.05) is None
    assert certifiable_level(rows, noise, Goal.of(min_precision=0.9), 0.05) < 0.33
