"""The views of the bundled study against plain pandas, and of users' problems of every size."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes

import metricspace
from metricspace.analyses import correlations, curves, metric_map, placement
from metricspace.analyses.correlations import CorrelationParams
from metricspace.analyses.curves import CurvesParams
from metricspace.analyses.folds import problem_folds, scored_folds
from metricspace.analyses.learners.scores import calibration_effect, learner_table
from metricspace.analyses.metric_map import (
    MetricMapParams,
)
from metricspace.analyses.model_map import front, model_map
from metricspace.analyses.model_table import Condition, model_table, narrowed
from metricspace.analyses.placement import PlacementParams
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret import robustness
from metricspace.analyses.regret.details import chosen_and_best
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.scope import Selection
from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import TEN
from metricspace.workspace.new_models import scored_model
from tests.made_up import add_problem, in_memory, noisy_models, stored_labels

ADULT, CHURN = Selection("adult"), Selection("churn")


def twelve_models(rows=600):
    return noisy_models(rows, **{f"noise {level}": level / 4 for level in range(12)})


def numbers(rows, validation):
    """The rows' numbers in the whole table, whose validation rows come first."""
    return rows.gather(
        np.arange(validation) if rows.split == "validation" else np.arange(validation, 600)
    )


def upload_oracle(explorer):
    labels = stored_labels(explorer, "adult")
    model = scored_model(
        "Oracle", "upload", {"test": labels * 0.9 + 0.05}, {"test": Rows(labels)}, Rules()
    )
    return explorer.catalog.add_models("adult", [model])[0]


def test_load_scores_gives_each_calibrations_population():
    default, every = metricspace.load_scores(), metricspace.load_scores("adult", calibration="all")
    assert list(default.columns[:15]) == [
        "problem",
        "model",
        "learner",
        "calibration",
        "params",
        *TEN,
    ]
    assert default["problem"].nunique() == 7
    assert every.set_index("model").at["adult.dt-0007", "name"] == "DT gini pruned 0.001"
    assert ((default["learner"] == "SVM") == (default["calibration"] == "platt")).all()
    assert len(every) == 3 * (default["problem"] == "adult").sum()
    assert not metricspace.load_scores(split="validation")["AUC"].equals(default["AUC"])


def test_a_distance_follows_from_the_raw_scores(explorer):
    scores, rate = metricspace.load_scores("adult"), stored_labels(explorer, "adult").mean()
    auc = (scores["AUC"] - 0.5) / (scores["AUC"].max() - 0.5)
    zero = np.sqrt(rate * (1 - rate))
    rms = (zero - scores["RMS"]) / (zero - scores["RMS"].min())
    expected = np.sqrt(((auc.clip(-1) - rms.clip(-1)) ** 2).mean())
    found = explorer.run(metric_map.run, Selection("adult", "normalized"), MetricMapParams())
    assert found.distances.at["AUC", "RMS"] == pytest.approx(expected)


def test_a_regret_follows_from_the_raw_scores(explorer):
    test, validation = (metricspace.load_scores("adult", split=s) for s in ("test", "validation"))
    chosen = test["AUC"][validation["MXE"] == validation["MXE"].min()].mean()
    expected = (test["AUC"].max() - chosen) / (test["AUC"].max() - 0.5)
    assert explorer.run(regret_matrix.run, ADULT, MatrixParams()).matrix.at[
        "MXE", "AUC"
    ] == pytest.approx(expected)
    (row,) = explorer.run(chosen_and_best, ADULT, "MXE", "AUC").itertuples()
    assert (row.regret, row.chosen_score) == pytest.approx((expected, chosen))


def test_losses_are_turned_before_they_are_correlated(explorer):
    expected = -metricspace.load_scores("adult")[["AUC", "RMS"]].corr("spearman").iat[0, 1]
    assert explorer.run(correlations.run, ADULT, CorrelationParams()).matrix.at[
        "AUC", "RMS"
    ] == pytest.approx(expected)


@pytest.mark.parametrize("selection", [ADULT, Selection(scaling="rank"), Selection(floor=False)])
def test_no_selector_flips_the_map(explorer, selection):
    points, overall = (
        explorer.run(metric_map.run, s, MetricMapParams()).points for s in (selection, Selection())
    )
    assert_allclose(orthogonal_procrustes(points, overall)[0], np.eye(2), atol=1e-6)


def test_an_upload_is_starred_and_moves_nothing(explorer):
    before = explorer.run(model_map, ADULT)
    oracle = upload_oracle(explorer)
    after = explorer.run(model_map, ADULT)
    assert list(after.models.index[after.models["starred"]]) == [oracle]
    assert_allclose(after.models.drop(oracle)[["x", "y"]], before.models[["x", "y"]])
    assert after.scaled.at[oracle, "AUC"] > 1
    assert (
        placement.run(explorer.scope(ADULT), PlacementParams(models=[oracle]))[0].percentiles["RMS"]
        == 100
    )
    assert explorer.run(curves.run, ADULT, CurvesParams()).models.index[0] == oracle
    assert oracle in explorer.run(front, ADULT, ("AUC", "RMS"))


def test_filtering_learners_only_selects_rows(explorer):
    everyone = explorer.run(model_map, ADULT).models
    trees = explorer.run(model_map, Selection("adult", learners=("DT",))).models
    assert_allclose(trees[["x", "y"]], everyone.query("learner == 'DT'")[["x", "y"]])


def test_the_table_filters_and_sorts(explorer):
    table = model_table(explorer.run(model_map, ADULT))
    conditions = [Condition("learner", text="knn"), Condition("raw AUC", low=0.85), Condition("?")]
    found = narrowed(table, conditions, [("raw RMS", True)])
    expected = metricspace.load_scores("adult").query("learner == 'KNN' and AUC >= 0.85")
    assert list(found["raw RMS"]) == sorted(expected["RMS"])


def test_each_ensemble_row_is_the_ensemble_built_for_that_metric(explorer):
    table = explorer.run(learner_table, ADULT).by_metric()
    scaled = explorer.run(model_map, ADULT).scaled
    for metric in TEN:
        assert table.at["ENS-SEL", metric] == scaled.at[f"adult.ens-sel-{metric.lower()}", metric]


def test_the_effect_of_calibration_is_on_the_rankings_scale(explorer):
    effect, table = (
        explorer.run(calibration_effect, ADULT),
        explorer.run(learner_table, ADULT).by_metric(),
    )
    assert_allclose(effect.loc["platt", "SVM"], table.loc["SVM", list(TEN)])
    assert_allclose(effect.loc["none", "DT"], table.loc["DT", list(TEN)])


@pytest.mark.parametrize("calibration", ["none", "platt"])
def test_learners_keep_one_scale_in_every_calibration(explorer, calibration):
    table = explorer.run(learner_table, Selection("adult", calibration=calibration)).by_metric()
    effect = explorer.run(calibration_effect, ADULT).loc[calibration]
    assert_allclose(table.loc[effect.index, list(TEN)], effect)


def test_a_lone_model_is_placed_without_percentiles(explorer):
    (lone,) = add_problem(explorer, *noisy_models(300, only=1))
    found = explorer.run(model_map, CHURN)
    assert found.shows_shares and list(found.models.index) == [lone]
    assert np.isfinite(
        placement.run(explorer.scope(CHURN), PlacementParams(models=[lone]))[0].position
    ).all()
    assert np.isnan(
        list(
            placement.run(explorer.scope(CHURN), PlacementParams(models=[lone]))[
                0
            ].percentiles.values()
        )
    ).all()
    with pytest.raises(UnavailableError, match="only one"):
        explorer.run(metric_map.run, CHURN, MetricMapParams())


@pytest.mark.parametrize(
    ("columns", "parts", "note"),
    [
        ({"validation": 300}, 1, "Selected on the validation set"),
        ({"fold": np.arange(600) % 3}, 3, "cross-validated on 3 folds"),
        ({}, 2, "one half of the rows"),
        ({"group": np.arange(600) // 4, "fold": np.arange(600) % 3}, 2, "keeping groups whole"),
    ],
)
def test_a_users_models_are_never_scored_on_the_rows_that_selected_them(columns, parts, note):
    labels, models = twelve_models()
    scope = in_memory(labels, models, **columns)
    found = scored_folds(scope)
    assert len(found.populations) == parts
    assert note in str(found.basis)
    groups, reported = columns.get("group", np.arange(600)), []
    for each, scores in zip(problem_folds(scope.data)[0], found.populations, strict=True):
        chose, judged = (
            numbers(rows, columns.get("validation", 0)) for rows in (each.validation, each.test)
        )
        assert not set(groups[chose]) & set(groups[judged])
        assert len(chose) + len(judged) == 600
        # The scores are those of these very rows.
        for rows, table in [(chose, scores.validation), (judged, scores.test)]:
            assert_allclose(table, metricspace.score(labels[rows], pd.DataFrame(models).iloc[rows]))
        reported += judged.tolist()
    assert sorted(reported) == list(range(columns.get("validation", 0), 600))
    assert set(robustness.run(scope).regrets.index.unique("rows")) >= {100, 250}


def test_a_folds_scores_are_those_of_its_rows(explorer):
    (labels, models), folds = twelve_models(), np.arange(600) % 3
    add_problem(explorer, labels, models, fold=folds)
    first, table = explorer.run(scored_folds, CHURN).populations[0], pd.DataFrame(models)
    assert_allclose(first.test, metricspace.score(labels[folds == 0], table[folds == 0]))
    assert_allclose(first.validation, metricspace.score(labels[folds > 0], table[folds > 0]))
