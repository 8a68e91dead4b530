"""Selecting, comparing and mixing models of many classes, and the rules that deploy them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics as sk

import metricspace
from benchmarks.verdicts import equal_class_models
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.regret import robustness
from metricspace.analyses.rule_code import as_python
from metricspace.cli.main import main
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.rows import Rows
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.space.ensemble import MOST_CLASS_SCORES, STEPS, extent
from metricspace.stats.bootstrap import draw
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.ensembles import save_ensemble, search_result, start_search
from tests.made_up import finished
from tests.multiclass import CLASSES, class_probabilities, class_rows, class_scope

ROWS, NAMES = class_rows(800), np.array(CLASSES)
LABELS, SPLIT = NAMES[ROWS.targets], np.repeat(["validation", "test"], 400)
TEST = SPLIT == "test"
PARENTS = {"cat": "animal", "dog": "animal", "fox": "animal", "oak": "plant", "rose": "plant"}


def model(skill=2.0, seed=1, sharpness=None):
    """Rows × classes. They are calibrated where the sharpness equals the skill."""
    return class_probabilities(ROWS, skill, seed, sharpness or skill or 1).T


def calls(scores):
    return NAMES[scores.argmax(axis=1)]


WEAK = model(0.7, 2)
DISGUISES = {
    "calibrated": (model(), "none"),
    "too sure": (model(sharpness=6), "temperature"),
    "margins": (5 * np.log(model()) + 9, "temperature"),
}


def evaluate(split=SPLIT, **models):
    return metricspace.evaluate(LABELS, models, split=split, hierarchy=PARENTS)


def probabilities_by(calibrator, scores):
    """Apply a rule's JSON as its formula says."""
    if calibrator["method"] == "none":
        return scores
    if calibrator["method"] == "vote":
        return (scores[:, None] == NAMES).astype(float)
    inputs = np.log(np.maximum(scores, 2**-52)) if calibrator["on_log"] else scores
    return softmax(inputs / calibrator["temperature"], axis=1)


@pytest.mark.parametrize(("scores", "method"), DISGUISES.values(), ids=DISGUISES)
def test_the_rule_gives_our_calls_and_probabilities_without_us(scores, method):
    found = evaluate(good=scores, weak=WEAK).select("log_loss")
    rule, ours = json.loads(json.dumps(found.rule)), found.predict_proba(scores)
    assert (found.model, found.tied, rule["classes"]) == ("good", ["good"], list(CLASSES))
    assert rule["calibrator"]["method"] == method
    assert found.outlook.estimate.value == pytest.approx(sk.log_loss(LABELS[TEST], ours[TEST]))
    assert ours == pytest.approx(model(), abs=0.08)
    assert probabilities_by(rule["calibrator"], scores) == pytest.approx(ours)

    program = {}
    exec(as_python(found.decision_rule), program)
    assert "metricspace" not in as_python(found.decision_rule)
    assert list(map(program["predict"], scores.tolist())) == found.predict(scores).tolist()
    assert found.predict(scores).tolist() == calls(scores).tolist()
    assert np.array(list(map(program["predict_proba"], scores.tolist()))) == pytest.approx(ours)


@pytest.mark.parametrize("metric", ["f1_macro", "AUC", "TOP", "DST", "RMS"])
def test_the_leaderboard_scores_what_the_rule_gives_under_the_weights(metric):
    scores, weights = DISGUISES["margins"][0], np.arange(800) % 4
    told = {"hierarchy": PARENTS, "split": SPLIT, "sample_weight": weights}
    found = metricspace.evaluate(LABELS, {"good": scores, "weak": WEAK}, **told).select(metric)
    shipped = metricspace.evaluate(LABELS, found.predict_proba(scores), **told).scores(metric)
    assert found.summary.startswith("Ship “good”")
    assert found.outlook.estimate.value == pytest.approx(shipped.table[metric].item(), abs=1e-6)
    assert found.outlook.estimate.low < found.outlook.estimate.value < found.outlook.estimate.high


def test_new_scores_are_matched_to_the_classes_and_never_misread():
    scores = DISGUISES["too sure"][0]
    found, table = evaluate(good=scores).select(), pd.DataFrame(scores, columns=CLASSES)
    expected = found.predict_proba(scores)
    assert found.predict_proba(table.iloc[:, ::-1].add_prefix("p_")) == pytest.approx(expected)
    assert found.predict_proba(np.log(scores[:1])) == pytest.approx(expected[:1])
    with pytest.raises(InputError, match="on another scale"):
        found.predict_proba(np.log(scores) + 3)
    with pytest.raises(InputError, match="has 5 columns"):
        found.predict(scores[:, :4])
    with pytest.raises(InputError, match='a column for each of "cat"'):
        found.predict(table.drop(columns="cat"))
    with pytest.raises(InputError, match="on another scale"):
        evaluate(good=DISGUISES["margins"][0]).select().predict_proba(scores)

    numbered = metricspace.evaluate(10 - ROWS.targets, scores, classes=[10, 9, 8, 7, 6]).select()
    assert numbered.predict(scores).tolist() == (10 - scores.argmax(axis=1)).tolist()


def test_calls_compete_on_what_they_can_bear():
    said = calls(model())
    ev = evaluate(None, said=said, weak=WEAK)
    by_calls, by_default = ev.select("ACC"), ev.select()
    assert by_calls.model == "said"
    assert by_calls.outlook.estimate.value == pytest.approx(sk.accuracy_score(LABELS, said))
    assert by_calls.predict(said).tolist() == said.tolist()
    with pytest.raises(UnavailableError, match="only predicted labels"):
        by_calls.predict_proba(said)
    assert by_default.tied == ["weak"]
    assert "Excluded: 1 model with only predicted labels." in by_default.notices
    with pytest.raises(UnavailableError, match="Choose a metric such as"):
        evaluate(said=said).select()


def test_folds_that_pick_models_of_different_kinds_are_pooled():
    good, first = model(3), np.arange(800) < 400
    scores = np.where(first[:, None], good, WEAK)
    said = calls(np.where(first[:, None], WEAK, good))
    found = metricspace.evaluate(LABELS, {"a": scores, "b": said}, folds=first).select("ACC")
    assert found.outlook.estimate.value == pytest.approx(sk.accuracy_score(LABELS, calls(WEAK)))


@pytest.mark.parametrize("goal", [{"fn_cost": 5}, {"min_recall": 0.8}, {"budget": 0.1}])
def test_goals_that_take_a_positive_class_say_so(goal):
    with pytest.raises(UnavailableError, match="needs a positive class, and this problem has 5"):
        evaluate(weak=WEAK).select(**goal)


def test_a_metric_that_the_problem_cannot_have_says_why():
    with pytest.raises(UnavailableError, match="the classes have no hierarchy"):
        metricspace.evaluate(LABELS, WEAK).select("DST")


def test_guessing_is_not_shipped_for_beating_the_constant_model():
    found = evaluate(noise=model(0)).select("FSC")
    assert found.outlook.gain.low > 0
    assert found.summary.startswith("No model is significantly better")


def test_a_comparison_has_mcnemars_test_alone():
    first, second = model(), model(1.8, 3)
    found = evaluate(None, first=first, second=second).compare("first", "second")
    right = [calls(each) == LABELS for each in (first, second)]
    exact = binomtest(int((right[0] > right[1]).sum()), int((right[0] != right[1]).sum())).pvalue
    assert found.tests[["test", "p"]].values.tolist() == [["McNemar", pytest.approx(exact)]]


@pytest.mark.slow
def test_resamples_vary_as_test_sets_do_on_a_long_tail_of_classes():
    ratios, covered = [], 0
    for seed in range(30):
        scope = equal_class_models(seed, 24, rows=80, metrics=["AUC"])
        found = gather_predictions(scope.data, ["m0", "m1"])
        draws = draw(found.test, found.each(found.test), scope.metrics)
        gap = draws[0, 0] - draws[1, 0]
        ratios.append(gap.value / gap.spread)
        # With three rows per class, the allowance for an unseen error makes this conservative.
        covered += gap.interval().low < 0 < gap.interval().high
    assert 0.7 < np.std(ratios) < 1.25 and covered >= 28


def test_calls_alone_are_mixed_as_votes():
    voters = {f"voter {seed}": calls(model(2, seed)) for seed in range(3)}
    found = evaluate(**voters).ensemble("ACC")
    assert len(found.table) == 3
    assert "a gain of" in found.summary


@pytest.mark.parametrize(("classes", "rows"), [(3, 500), (26, 4000), (100, 5000), (1000, 1000)])
def test_a_search_stays_within_its_work(classes, rows):
    size, runs = extent(Rows(np.arange(rows) % classes, classes=("",) * classes), 200)
    tries = size if runs == 1 else runs * (size // 2)
    assert size >= 5
    assert tries * STEPS * rows * classes <= MOST_CLASS_SCORES


def test_small_draws_show_regret_unless_they_cannot_hold_the_classes():
    models = {f"m{seed}": model(1.5 + seed / 9, seed).T for seed in range(3)}
    table = robustness.run(class_scope(ROWS, models, 200, metrics=("ACC", "MXE"))).regrets
    assert table.index.unique("rows").tolist() == [100, 200]
    rows = class_rows(600, classes=tuple(map(str, range(120))))
    models = {f"m{seed}": class_probabilities(rows, 3, seed) for seed in range(3)}
    with pytest.raises(UnavailableError, match="cannot hold 120 classes"):
        robustness.run(class_scope(rows, models, 200, metrics=("ACC", "MXE")))


@pytest.mark.slow
def test_the_commands_the_routes_and_stored_rules_agree(explorer, tmp_path, capsys):
    models = {
        "margins": DISGUISES["margins"][0],
        "sure": model(2, 3, 6),
        "said": calls(model(2, 4)),
    }
    ev = evaluate(**models)
    ev.save("Things")
    expected = ev.select("FSC")
    client = create_server(Settings(workspace=tmp_path / "workspace")).test_client()
    answer = client.get("/api/v1/select?problem=Things&metric=FSC").json
    assert (answer["summary"], answer["confusion"]) == (expected.summary, None)
    refusal = client.get("/api/v1/select?problem=Things&fn_cost=5")
    assert 400 <= refusal.status_code < 500
    assert "positive class" in refusal.text
    gated = "/api/v1/compare?problem=Things&a=said&b=sure&metrics=ACC,HFS&require=not-worse"
    assert client.get(f"{gated}&margin=0.2").json["passed"]

    with pytest.raises(SystemExit, match="0"):
        main(["select", "--problem=Things", "--metric=FSC", f"--output={tmp_path / 'rule.json'}"])
    assert expected.summary in capsys.readouterr().out
    assert json.loads((tmp_path / "rule.json").read_text()) == expected.rule
    with pytest.raises(SystemExit, match="1"):
        main(
            [
                "compare",
                "--problem=Things",
                "--baseline=sure",
                "--candidate=said",
                "--require=better",
            ]
        )
    assert "An undefined metric cannot pass" in capsys.readouterr().out

    ids = list(explorer.load("Things").table.models.index)
    job = finished(explorer, start_search(explorer, ids, "MXE")).id
    found = search_result(explorer, job)
    for stored in (
        add_calibrated(explorer, ids[1], "temperature"),
        save_ensemble(explorer, job),
    ):
        rule = client.get(f"/api/v1/models/{stored}/rule.json").json
        members = rule.get("members", [rule | {"weight": 1}])
        theirs = sum(
            each["weight"] * probabilities_by(each["calibrator"], models[each["model"]])
            for each in members
        )
        assert rule["classes"] == list(CLASSES)
        assert theirs[TEST] == pytest.approx(
            explorer.catalog.predictions(stored)["test"].T, abs=1e-5
        )
    assert len(members) == 3
    assert sk.log_loss(LABELS[TEST], theirs[TEST]) == pytest.approx(
        found.search.test[-1] * np.log(2)
    )
