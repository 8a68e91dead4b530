import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, score_rows
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.stats.intervals import bootstrap
from tests.metrics.test_common import cases


@given(cases(), st.sampled_from([3, 99, 100, None]), st.sampled_from([Rules(), Rules(0.2, 0.1)]))
def test_counted_resamples_score_as_sorted_ones_do(case, size, rules):
    labels, scores = (each[:size] for each in case)
    models = np.array([scores, 8 * scores - 4, 100 * scores + 2])
    rows, metrics = Rows(labels), STANDARD.select(TEN)
    draws = bootstrap(rows, models, metrics, rules, resamples=4).draws
    picks = np.random.default_rng([0, 0]).integers(len(rows), size=(4, len(rows)))
    readings = [interpret(each, rules) for each in models]
    expected = [score_rows(rows.take(drawn), readings, metrics) for drawn in picks]
    np.testing.assert_allclose(draws, expected, atol=1e-12)
