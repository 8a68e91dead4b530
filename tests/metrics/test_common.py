"""Properties that every registered metric must have."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricspace
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD

ALL = list(STANDARD)


@st.composite
def cases(draw):
    """Labels of both classes, and probabilities from all tied to all distinct."""
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    rows = draw(st.integers(100, 260))
    labels = random.random(rows) < draw(st.sampled_from([0.02, 0.3, 0.5, 0.95]))
    labels[:2] = True, False
    levels = draw(st.sampled_from([1, 2, 10, 1000, 10**9]))
    scores = (random.random(rows) + draw(st.sampled_from([-0.4, 0, 0.4])) * labels).clip(0, 1)
    return labels, np.round(scores * levels) / levels


def score(labels, scores, **options):
    return metricspace.score(labels, scores, metrics=ALL, **options)


@given(cases())
def test_row_order_changes_nothing(case):
    labels, scores = case
    for order in (np.argsort(labels), np.argsort(~labels), np.arange(len(labels))[::-1]):
        assert score(labels[order], scores[order]).equals(score(labels, scores))


@given(cases())
def test_label_spelling_changes_nothing(case):
    labels, scores = case
    for negative, positive in [(0, 1), (-1, 1), (0.0, 1.0), ("No", "YES"), ("false", "true")]:
        assert score(np.where(labels, positive, negative), scores).equals(score(labels, scores))
    named = np.where(labels, "cat", "dog")
    assert score(named, scores, positive="cat").equals(score(labels, scores))


@given(cases())
def test_each_value_lies_in_its_range(case):
    for metric, value in score(*case).items():
        low, high = STANDARD[metric].range
        assert low - 1e-12 <= value <= high + 1e-12, metric


@given(cases())
def test_a_perfect_model_is_best(case):
    labels, scores = case
    lead = score(labels, labels.astype(float)) - score(labels, scores)
    assert [each for each in ALL if STANDARD[each].sign * lead[each] < -1e-12] == []


@given(cases(), st.integers(1, 3))
def test_a_model_scores_the_same_in_any_company(case, threads):
    labels, scores = case
    company = [scores, 1 - scores, scores.round(1), 8 * scores - 4, 100 * scores, scores]
    together = score_models(
        Rows(labels), np.array(company), STANDARD.values(), Rules(), threads
    ).values
    np.testing.assert_allclose(together, [score(labels, each) for each in company], atol=1e-12)


@given(cases())
def test_float32_scores_are_computed_in_float64(case):
    labels, scores = case
    narrow = scores.astype(np.float32)
    assert score(labels, narrow).equals(score(labels, narrow.astype(np.float64)))


@given(cases())
def test_metrics_without_needs_see_only_the_order(case):
    labels, scores = case
    ids = [metric.id for metric in STANDARD.values() if not metric.needs]
    signed = np.log(scores + 0.5) * 1e6
    np.testing.assert_allclose(score(labels, signed)[ids], score(labels, scores)[ids], atol=1e-12)


@pytest.mark.parametrize("metric", STANDARD.values(), ids=ALL)
def test_the_glossary_has_what_it_needs(metric):
    assert metric.summary.endswith(".")
    assert metric.formula.count("{") == metric.formula.count("}") and metric.formula
