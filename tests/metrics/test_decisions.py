import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from metricspace.errors import InputError
from metricspace.metrics.decisions import EVERY_ROW, NO_ROW, Costs, confusion, net_benefit, rates
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.tasks.calibration import CALIBRATORS
from metricspace.tasks.objective import Objective
from metricspace.tasks.task import BINARY_TASK

LABELS = np.array([0, 0, 1, 0, 0, 1, 1, 1], dtype=bool)
SCORES = np.array([0.1, 0.2, 0.3, 0.5, 0.5, 0.5, 0.8, 0.9])


def cheapest_threshold(labels, scores, costs):
    return Objective(Goal("cost", costs=costs), costs.metric, Rules(), BINARY_TASK).tune(
        Rows(labels), scores
    )[0]


@pytest.mark.parametrize("threshold", [-np.inf, 0.3, 0.5, 0.51, np.inf])
def test_confusion_matches_scikit_learn(threshold):
    counts = confusion(Rows(LABELS), SCORES, threshold)
    assert confusion_matrix(LABELS, threshold <= SCORES).tolist() == [
        [counts.tn, counts.fp],
        [counts.fn, counts.tp],
    ]


@pytest.mark.parametrize(("costs", "expected"), [(Costs(1, 5), 0.25), (Costs(5, 1), 0.65)])
def test_the_cheapest_threshold_follows_the_costs_and_splits_no_tie(costs, expected):
    assert cheapest_threshold(LABELS, SCORES, costs) == pytest.approx(expected)


def test_a_useless_model_predicts_one_class():
    constant = np.full(8, 0.5)
    assert cheapest_threshold(LABELS, constant, Costs(1, 2)) == EVERY_ROW
    assert cheapest_threshold(LABELS, constant, Costs(2, 1)) == NO_ROW


def test_true_probabilities_are_cheapest_near_the_break_even():
    random = np.random.default_rng(0)
    probabilities = random.random(200_000)
    labels = random.random(200_000) < probabilities
    costs = Costs(false_positive=1, false_negative=4)
    assert costs.break_even == 0.2
    assert cheapest_threshold(labels, probabilities, costs) == pytest.approx(0.2, abs=0.02)


def test_net_benefit_weighs_false_positives_by_the_odds():
    benefit = net_benefit(Rows(LABELS), SCORES, np.array([0.2, 0.5]))
    np.testing.assert_allclose(benefit, [(4 - 3 / 4) / 8, (3 - 2) / 8])


@pytest.mark.parametrize("prices", [(-1, 1), (0, 0), (np.nan, 1), (1, np.inf)])
def test_costs_that_mean_nothing_are_refused(prices):
    with pytest.raises(InputError, match="must cost 0 or more"):
        Costs(*prices)


def test_weighted_counts_and_calibrators_match_repeated_rows():
    random = np.random.default_rng(0)
    scores, times = random.random(4000), random.integers(4, size=4000)
    labels = random.random(4000) < scores**2
    weighted, repeated = Rows(labels, weights=7.0 * times), Rows(labels.repeat(times))
    ours, theirs = (
        rates(confusion(weighted, scores, 0.6)),
        rates(confusion(repeated, scores.repeat(times), 0.6)),
    )
    assert ours == pytest.approx(theirs)
    for fit in [CALIBRATORS["platt"], CALIBRATORS["isotonic"]]:
        assert fit(weighted, scores)(scores) == pytest.approx(
            fit(repeated, scores.repeat(times))(scores), abs=2e-3
        )
