import numpy as np
import pytest

from metricspace.analyses.decisions import by_threshold, operating_point, tried_rule
from metricspace.analyses.select import SelectParams, run
from metricspace.errors import InputError
from metricspace.metrics.decisions import distinct_thresholds, shortest_threshold
from metricspace.metrics.rows import Rows
from metricspace.wording import exact
from tests.made_up import in_memory, noisy_models

LABELS = np.array([0, 0, 1, 1, 0, 0, 1, 1], dtype=bool)
# It parts the validation rows at 0.3, and the test rows only at 0.7.
SHIFTED = np.array([0.1, 0.2, 0.4, 0.5, 0.1, 0.6, 0.8, 0.9])
PRICED = SelectParams(fp_cost=2, fn_cost=3, by="cost")


def test_the_threshold_is_chosen_on_validation_and_priced_on_test():
    found = run(in_memory(LABELS, {"shifted": SHIFTED}, validation=4), PRICED)
    assert (found.rule["raw_threshold"], found.outlook.estimate.value) == (0.3, 2 / 4)
    assert found.outlook.without_model == 1


def test_without_validation_rows_each_fold_is_priced_by_the_others_threshold():
    scope = in_memory(
        LABELS[[0, 2, 0, 2]], {"a": np.array([0.1, 0.3, 0.6, 0.8])}, fold=list("xxyy")
    )
    found = run(scope, SelectParams(fn_cost=1, by="cost"))
    # Each fold alone can be parted without error, but not by the other's threshold.
    assert found.outlook.estimate.value == 0.5
    assert "2-fold" in found.method
    assert found.summary.startswith("No model is significantly better")


def test_a_typed_threshold_counts_the_test_rows_and_must_be_within_reach():
    scope = in_memory(LABELS, {"shifted": SHIFTED}, validation=4)
    rule = run(scope, PRICED).decision_rule
    point = operating_point(scope, "shifted", tried_rule(scope, "shifted", rule, 0.6))
    assert vars(point.counts) == {"tp": 2, "fp": 1, "fn": 0, "tn": 1}
    with pytest.raises(InputError, match="run from 0 to 1, and the threshold is 50"):
        tried_rule(scope, "shifted", rule, 50)


def test_ratings_get_a_threshold_each_and_a_rare_class_gets_its_top_rows():
    labels, models = noisy_models(20_000, only=1)
    ratings = by_threshold(Rows(labels), np.ceil(5 * models["only"]))
    assert ratings["threshold"].tolist() == [1, 2, 3, 4, 5]
    shares = by_threshold(Rows(labels), models["only"])["share flagged"]
    assert (shares < 0.005).sum() > 25 and (shares > 0.5).sum() > 25


@pytest.mark.parametrize("kind", [np.float16, np.float32, np.float64])
def test_a_threshold_keeps_the_digits_that_make_its_predictions(kind):
    scores = (1 - np.geomspace(1e-7, 0.9, 3000)).astype(kind)
    for threshold in distinct_thresholds(scores)[1::7]:
        printed = float(exact(shortest_threshold(threshold, scores)))
        with np.errstate(over="ignore"):  # the threshold above every score is infinite in float16
            assert ((scores >= printed) == (scores.astype(float) >= threshold)).all()
    assert shortest_threshold(0.37219, np.array([0.1, 0.9])) == 0.372


def test_a_threshold_decides_every_float16_score_alike_in_either_precision():
    seen = np.linspace(0.01, 0.99, 60).astype(np.float16)
    every = np.arange(0x3C01, dtype=np.uint16).view(np.float16)  # from 0 to 1
    for halfway in distinct_thresholds(seen)[1:-1]:
        threshold = shortest_threshold(halfway, seen)
        assert ((every >= threshold) == (every.astype(float) >= threshold)).all()
        assert ((seen >= threshold) == (seen.astype(float) >= halfway)).all()
