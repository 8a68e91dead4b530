"""Sentences that name a winner or a fault: rare where there is none, and made where there is."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

import metricspace
from benchmarks.verdicts import CASES, count
from metricspace.analyses import compare
from metricspace.analyses.diagnosis_text import diagnose
from metricspace.analyses.learners import ranking as learner_ranking
from metricspace.analyses.learners.scores import rank_shares
from metricspace.analyses.recalibration import independent_rows
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.scope import Selection
from metricspace.stats.significance import delong
from metricspace.tasks.calibration import logit, sigmoid
from tests.made_up import in_memory, noisy_models


@pytest.mark.parametrize(
    "case", ["choose: pure noise", "mix: pure noise", "many, noise shipped: FSC"]
)
def test_pure_noise_has_no_winner(case):
    """One problem each, end to end. The rates are tested on thousands of draws in tests/stats."""
    claim, _, world = CASES[case]
    assert count(claim, 1, **world) == 0


def test_out_of_fold_predictions_get_wider_intervals_and_the_sentence_says_why():
    labels, models = noisy_models(1000, a=0.7, b=1)
    plain, folded = (
        metricspace.evaluate(labels, models, folds=folds).compare("a", "b", metrics="AUC")
        for folds in (None, np.arange(1000) % 5)
    )
    widths = [(each.table["high"] - each.table["low"]).item() for each in (plain, folded)]
    assert widths[1] / widths[0] == pytest.approx(2**0.5)
    assert "to cover retraining" in folded.rests_on and folded.tests.empty


def test_a_fault_in_the_top_percent_is_named_and_a_stated_bound_holds_there():
    random = np.random.default_rng(0)
    scores = sigmoid(random.normal(-2.5, 1, 25_000))
    is_top = scores >= np.quantile(scores, 0.99)
    for gap, expected in [(0.16, "the highest 1% of its scores"), (0.04, "No significant")]:
        labels = random.random(25_000) < scores - gap * is_top
        said = metricspace.evaluate(labels, {"m": scores}).diagnose("m")
        assert expected in said.summary
    assert float(said.notices[0].rpartition("off by ")[2].rstrip(".")) > 0.04


def test_the_ranks_of_the_learners_agree_with_their_verdict():
    adult = metricspace.load("adult")
    assert "not significantly different" in adult.learners(["CAL"]).summary
    assert (
        rank_shares(replace(adult._scope(), selection=Selection("adult", metrics=("CAL",))))[
            1
        ].max()
        < 0.9
    )


def compared(scope, models):
    return compare.run(scope, compare.CompareParams(models=models))


def test_a_winner_never_goes_against_its_interval_or_its_test():
    labels, models = noisy_models(700, **{f"m{n}": 0.5 + n / 8 for n in range(6)})
    found = compared(in_memory(labels, models), list(models))
    won, excludes_zero = found.table["winner"] != "", found.table.eval("low > 0 or high < 0")
    assert 0 < won.sum() < excludes_zero.sum()
    assert excludes_zero[won].all()
    others = compared(in_memory(labels, models, metrics=("RMS",)), ["m2", "m0", "m5"])
    assert "Among the others, on at least one metric: “m0” beats “m5”." in others.summary
    assert (found.tests["p_corrected"] < 0.05).equals(found.tests["winner"] != "")
    assert (found.tests["p_corrected"] >= found.tests["p_holm"]).all()


def test_rounding_and_a_handful_of_rows_make_no_winner():
    labels, models = noisy_models(2000, one=1)
    one = models["one"]
    mended = np.flatnonzero((one >= 0.5) != labels)[:5]
    models |= {"rounded": one * (1 - 1e-8), "mended": one.copy()}
    models["mended"][mended] = 1 - one[mended]
    assert "ties with" in compared(in_memory(labels, models), ["one", "rounded"]).summary
    found = compared(in_memory(labels, models, metrics=("ACC",)), ["mended", "one"])
    assert (found.table.at[0, "low"] < 0, found.table.at[0, "winner"]) == (True, "")


def test_it_asks_for_the_rows_of_a_power_calculation():
    labels, models = noisy_models(400, 1, a=0.8, b=1)
    found = compared(in_memory(labels, models, metrics=("AUC",)), ["a", "b"])
    assert "could still be up to" in found.summary and "test rows." in found.summary
    z = norm.isf(delong(labels, *models.values()) / 2)
    needed = found.measured.differences.at[0, "rows_needed"]
    assert needed == pytest.approx(400 * (2.8 / z) ** 2, rel=0.2)


def timid_and_blurred():
    labels, models = noisy_models(3000, timid=0, blurred=1)
    return labels, models | {"timid": 0.5 + (models["timid"] - 0.5) / 10}


def test_choose_advises_where_metrics_differ_and_names_ties():
    scope = in_memory(*timid_and_blurred(), validation=1000, metrics=("AUC", "APR", "RMS"))

    def said(*cared_for, metrics=scope.selection.metrics):
        params = MatrixParams(cared_for=cared_for)
        return regret_matrix.run(
            scope.with_selection(metrics=metrics, calibration="none"), params
        ).summary

    assert said("RMS").startswith(
        "To do well on root mean squared error, select by root mean squared error (regret 0.000)."
    )
    assert "select by ROC AUC or average precision (PERF)" in said("AUC")
    assert said(metrics=("AUC", "APR")).startswith("The metrics tie")
    assert said(metrics=("AUC",)).endswith("Its regret on ROC AUC is 0.000.")


def test_choose_says_what_could_not_compete():
    labels, models = noisy_models(900, margin=0, fair=2, poor=3)
    models["margin"] = logit(models["margin"])
    said = regret_matrix.run(
        in_memory(labels, models, validation=300, metrics=("AUC", "RMS")).with_selection(
            calibration="none"
        ),
        MatrixParams(),
    ).summary
    assert "(the selected model lacks a test score)" in said
    assert "1 of the 3 models cannot be selected" in said

    table = {"name": list("abc"), "test_auc": [0.7, 0.8, 0.9], "test_f1": [0.6, 0.5, 0.4]}
    assert "on the same scores" in metricspace.read(table).regret().summary
    validated = metricspace.read(table | {"val_auc": [0.7, 0.9, 0.8]}).regret().summary
    assert "Excluded: F1 (no model has a validation score)" in validated


def by_learner(labels, models):
    scope = in_memory(labels, models, validation=1000, metrics=("AUC", "CAL"))
    scope.data.table.models["learner"] = [name[0].upper() for name in models]
    return learner_ranking.run(scope)


def test_learners_lead_or_tie_and_each_cell_names_its_model():
    labels, models = noisy_models(3000, good=0.2, bad=9)
    found = by_learner(labels, models | {"base <rate>": np.full(3000, labels.mean())})
    assert found.summary.startswith("G is significantly better than B")
    assert found.table_with_models.set_index("Learner").loc["B", "AUC model":].tolist() == [
        "bad",
        "base <rate> (constant, or nearly)",
    ]
    (cells,) = found.figure()["data"]
    assert [text.endswith("†") for text in cells["text"][1]] == [False, True, False]
    assert "base &lt;rate&gt;" in cells["hovertext"][1][1]
    assert found.to_latex().count("dag") == 2  # in the cell, and explained in the caption
    twins = {"good": models["good"], "twin": models["good"], "bad": models["bad"]}
    assert by_learner(labels, twins).summary.startswith("G and T tie")


def test_headlines_that_pick_on_test_rows_say_so():
    labels, models = noisy_models(300, **{f"m{n}": 1 for n in range(10)})
    evaluation = metricspace.evaluate(labels, models)
    for found in (evaluation.curves(), evaluation.model_map()):
        assert "may be sampling error" in found.summary


def test_a_fault_is_named_even_without_a_cure():
    labels, models = noisy_models(4000, true=0)
    shifted = np.where(np.arange(4000) < 1000, models["true"], sigmoid(logit(models["true"]) + 1))
    scope = in_memory(labels, {"mine": shifted}, validation=1000)
    found = diagnose(scope, scope.data.model("mine"))
    assert "It expects too many positives; no recalibration clearly lowers" in found.headline
    assert not found.recommends


def test_copies_of_a_row_in_its_group_count_once_towards_a_recommendation():
    labels, models = noisy_models(60, 3, mine=0.8)
    patient = np.repeat(np.arange(60), 50)
    rows = labels[patient], {"mine": models["mine"][patient]}
    grouped = in_memory(*rows, group=patient).data
    assert independent_rows(grouped, grouped.model("mine")) == pytest.approx(60)


def test_the_figures_that_chose_isotonic_regression_are_given():
    adult = metricspace.load("adult")
    scores = metricspace.load_scores("adult", split="validation", calibration="all")
    losses = scores.set_index("model")["MXE"].filter(like="adult.knn-0272") * np.log(2)
    platt, isotonic = (losses.filter(like=kind).item() for kind in ("platt", "iso"))
    said = " ".join(adult.diagnose("adult.knn-0272").notices)
    assert f"validation set (log loss {isotonic:.3f} against {platt:.3f})" in said
    assert "on the test set it has 0.379 against 0.348" in said
