"""A goal as a metric: its scores, its place on the map, and the finding."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.metrics import precision_recall_curve, roc_curve

import metricspace
from metricspace.analyses import goal_findings
from metricspace.analyses.goal import GoalParams
from metricspace.analyses.goal_scores import goal_population
from metricspace.analyses.scope import Selection
from metricspace.errors import UnavailableError
from metricspace.space.embedding import place
from metricspace.stats.ranks import ranks_behind
from tests.made_up import in_memory, noisy_models

LABELS, MODELS = noisy_models(3000, **{f"m{n}": n / 3 for n in range(8)})


def at_best_threshold(scores, fn_cost=None, max_fpr=None, min_precision=None, metric=None):
    fpr, tpr, _ = roc_curve(LABELS, scores, drop_intermediate=False)
    precision, recall, _ = precision_recall_curve(LABELS, scores)
    if fn_cost:
        return (fpr * (1 - LABELS.mean()) + fn_cost * (1 - tpr) * LABELS.mean()).min()
    if metric:
        return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))
    return tpr[fpr <= max_fpr].max() if max_fpr else recall[precision >= min_precision].max()


@pytest.mark.parametrize(
    ("goal", "tolerance"),
    [
        ({"fn_cost": 5}, 0.006),
        ({"metric": "FSC"}, 0.005),
        ({"max_fpr": 0.05}, 0.015),
        ({"min_precision": 0.6}, 0.03),
    ],
)
def test_the_stored_curves_give_nearly_the_best_threshold_of_scikit_learns(goal, tolerance):
    scope = in_memory(LABELS, MODELS)
    everyone, metric = goal_population(scope, scope.data, GoalParams(**goal).goal, "default")
    expected = [at_best_threshold(each, **goal) for each in MODELS.values()]
    assert everyone.test[metric.id].tolist() == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("scaling", ["rank", "normalized", "std", "skill"])
def test_a_goal_moves_no_metric_and_one_that_is_a_metric_lies_on_it(scaling):
    adult = metricspace.load("adult")
    alone = adult.metric_map(scaling=scaling).table
    for goal in ({"fn_cost": 5}, {"min_recall": 0.9}, {"goal": "AUC"}):
        table = adult.metric_map(scaling=scaling, **goal).table
        pd.testing.assert_frame_equal(table[:-1], alone)
        assert table["metric"].iloc[-1] == "goal" and table.notna().all(axis=None)
    points = table.set_index("metric")
    assert points.loc["goal"].tolist() == pytest.approx(points.loc["AUC"].tolist(), abs=1e-5)


def test_a_point_above_the_map_is_drawn_at_its_foot():
    fixed = np.random.default_rng(0).normal(size=(8, 2))
    distances = cdist([[0.3, -0.2, 0.5]], np.pad(fixed, ((0, 0), (0, 1))))
    placed = place(pd.DataFrame(fixed), pd.DataFrame(distances))
    assert placed.iloc[0].tolist() == pytest.approx([0.3, -0.2], abs=1e-3)


def test_the_goals_correlation_is_scipys_with_the_cost_negated():
    ev = metricspace.evaluate(LABELS, MODELS)
    costs = [at_best_threshold(each, fn_cost=5) for each in MODELS.values()]
    expected = -spearmanr(costs, ev.scores("CAL").table["CAL"] * -1).statistic
    assert ev.correlations(["AUC", "CAL"], fn_cost=5).matrix.at["goal", "CAL"] == pytest.approx(
        expected
    )


def test_a_table_of_scores_has_no_curves_to_price():
    table = metricspace.read({"name": list("abc"), "auc": [0.7, 0.8, 0.9], "f1": [0.6, 0.4, 0.5]})
    assert table.metric_map(goal="f1").table["metric"].iloc[-1] == "goal"
    with pytest.raises(UnavailableError, match="needs labels and predictions"):
        table.metric_map(fn_cost=5)


def test_accuracy_stands_in_less_well_as_the_costs_part(explorer):
    table = explorer.run(goal_findings.run, Selection()).table.set_index(["metric", "goal"])
    assert table.loc["ACC", "correlation"][:2].round(2).tolist() == [0.99, 0.92]
    assert table.loc["CAL", "worse"].all()
    assert table.eval("low < correlation < high <= 1").all()


def test_the_test_of_ranks_sees_through_one_huge_loss_and_keeps_its_level():
    random = np.random.default_rng(0)
    losses = random.lognormal(size=(7, 10))
    losses[:, 0], losses[:, 1], losses[0, 1] = 0.01, 30, 5000
    assert ranks_behind(losses)[1]
    wrong = [ranks_behind(random.lognormal(size=(7, 4))).any() for _ in range(300)]
    assert np.mean(wrong) <= 0.05
