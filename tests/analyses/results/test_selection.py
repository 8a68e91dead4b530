"""Picking a model: the answer, its honesty, and the rule that deploys it."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import metricspace
from metricspace.analyses.results.selection import SelectionResult
from metricspace.analyses.rule_code import as_python
from metricspace.cli.main import main
from metricspace.errors import InputError
from metricspace.metrics.goals import Goal
from metricspace.metrics.rows import Rows
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.tasks.calibration import Isotonic, logit, sigmoid
from metricspace.tasks.task import TWO_CLASS
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.mixes import mixed, save_mix, start_mix
from tests.made_up import add_problem, finished, in_memory, noisy_models

LABELS, MODELS = noisy_models(3000, true=0, fair=1, poor=3)
TRUE, SPLIT = MODELS["true"], np.repeat(["validation", "test"], 1500)
TEST = SPLIT == "test"
DISGUISES = {
    "as it is": (TRUE, "none"),
    "class-weighted": (sigmoid(logit(TRUE) + 2), "platt"),
    "margins": (3 * logit(TRUE) - 1, "platt"),
    "saturated": (sigmoid(logit(TRUE) / 4 + 14), "platt"),
    "stepped": (
        np.interp(TRUE, [0, 0.05, 0.45, 0.55, 0.95, 1], [0, 0.49, 0.4901, 0.5, 0.501, 1]),
        "isotonic",
    ),
}
GOALS = [
    {},
    {"fn_cost": 5},
    {"metric": "AUC"},
    {"metric": "f1"},
    {"min_precision": 0.7},
    {"budget": 0.1},
]


def select(models, labels=LABELS, split=SPLIT, **goal):
    return metricspace.evaluate(labels, models, split=split).select(**goal)


@pytest.mark.parametrize(("scores", "method"), DISGUISES.values(), ids=DISGUISES)
def test_the_good_model_is_found_however_its_scores_are_bent_and_its_rule_needs_no_package(
    scores, method, tmp_path
):
    # Isotonic regression pays dearly for its few probabilities of 0, so it beats only a poor rival.
    rival = MODELS["poor" if method == "isotonic" else "fair"]
    found = select({"rival": rival, 'go"od\n': scores}, fn_cost=5)
    assert (found.model, found.rule["calibrator"]["method"]) == ('go"od\n', method)
    calls, truth = found.predict(scores)[TEST], LABELS[TEST]
    assert found.table.at[0, "value"] == pytest.approx(
        np.mean((calls & ~truth) + 5 * (~calls & truth))
    )
    assert (found.predict(scores) == (found.predict_proba(scores) >= 1 / 6)).all()
    printed = re.search(r"flag scores from (\S+)\. ", found.summary)[1]
    assert float(printed) == json.loads(json.dumps(found.rule, allow_nan=False))["raw_threshold"]

    apply = "import json, sys\nscores = json.load(sys.stdin)\n"
    apply += "print(json.dumps([[flag(s), probability(s)] for s in scores]))"
    # Isolated, and without site-packages.
    command = [sys.executable, "-I", "-S", "-c", as_python(found.deployed) + apply]
    ran = subprocess.run(
        command, input=json.dumps(scores.tolist()), capture_output=True, text=True, check=True
    )
    flags, probabilities = np.transpose(json.loads(ran.stdout))
    assert (flags == found.predict(scores)).all()
    assert probabilities == pytest.approx(found.predict_proba(scores), abs=1e-9)


def test_ratings_are_cut_at_a_rating():
    found = select({"rater": np.ceil(5 * TRUE)}, fn_cost=2)
    assert found.rule["raw_threshold"] == 3
    assert "flag scores from 3. " in found.summary


@pytest.mark.parametrize(
    ("goal", "peer"),
    [
        ({"metric": "log_loss"}, lambda found, y, s: sk.log_loss(y, found.predict_proba(s))),
        (
            {"metric": "RMS"},
            lambda found, y, s: sk.brier_score_loss(y, found.predict_proba(s)) ** 0.5,
        ),
        ({"metric": "AUC"}, lambda found, y, s: sk.roc_auc_score(y, s)),
        ({"metric": "AP"}, lambda found, y, s: sk.average_precision_score(y, s)),
        ({"metric": "MCC"}, lambda found, y, s: sk.matthews_corrcoef(y, found.predict(s))),
        ({"min_recall": 0.8}, lambda found, y, s: sk.precision_score(y, found.predict(s))),
        ({"max_fpr": 0.1}, lambda found, y, s: sk.recall_score(y, found.predict(s))),
    ],
)
def test_the_goal_is_what_scikit_learn_measures_of_the_rule(goal, peer):
    found = select({"poor": MODELS["poor"], "true": TRUE}, **goal)
    assert (found.model, found.tied) == ("true", ["true"])
    assert found.table.at[0, "value"] == pytest.approx(peer(found, LABELS[TEST], TRUE[TEST]))
    assert found.table.at[0, "low"] < found.table.at[0, "value"] < found.table.at[0, "high"]


def test_the_quick_interval_of_the_roc_area_is_the_bootstraps():
    ev = metricspace.evaluate(LABELS, {"fair": MODELS["fair"]}, split=SPLIT)
    ours, resampled = (
        each.table[["low", "high"]] for each in (ev.select("AUC"), ev.intervals("AUC"))
    )
    np.testing.assert_allclose(ours, resampled, atol=0.003)


@pytest.mark.parametrize(
    ("goal", "kept"),
    [
        ({"min_precision": 0.8}, lambda y, calls: y[calls].mean() >= 0.8),
        ({"min_recall": 0.8}, lambda y, calls: calls[y].mean() >= 0.8),
        ({"max_fpr": 0.1}, lambda y, calls: calls[~y].mean() <= 0.1),
        ({"budget": 0.1}, lambda y, calls: calls.mean() <= 0.1),
    ],
)
def test_a_bound_is_kept_on_the_choosing_rows_and_judged_on_the_test_rows(goal, kept):
    found = select({"true": TRUE}, **goal)
    calls = found.predict(TRUE)
    assert kept(LABELS[~TEST], calls[~TEST])
    assert found.summary.endswith("held.") == kept(LABELS[TEST], calls[TEST])


def test_a_bound_that_breaks_or_is_out_of_reach_is_not_shipped():
    drifted = select({"true": np.where(TEST, TRUE / 2, TRUE)}, min_recall=0.9)
    assert drifted.summary.startswith("Ask for a stricter bound") and not drifted.is_met
    coarse = select({"coarse": (MODELS["poor"] > 0.5) * 0.8}, min_precision=0.99)
    assert "no threshold" in coarse.summary and not coarse.is_met
    assert not coarse.predict([1.0]).any()


def test_the_test_rows_have_no_say_in_the_pick_and_it_is_said_when_they_disagree():
    found = select(
        {"honest": MODELS["fair"], "lucky": np.where(TEST, TRUE, MODELS["poor"])}, metric="AUC"
    )
    assert (found.model, found.tied) == ("honest", ["lucky"])
    assert "outside the tie set" in found.summary


def test_a_calibrator_that_was_lucky_on_few_rows_never_claims_certainty():
    # Three steps, of which the outer two happen to be pure: isotonic beats any sigmoid.
    scores = np.repeat([0.1, 0.11, 0.5, 0.89, 0.9], 100)
    labels = (scores == 0.9) | (scores > 0.1) & (np.arange(500) % 2 == 0)
    calibrator, _ = TWO_CLASS.choose_calibrator(Rows(labels), scores, is_probability=True)
    assert isinstance(calibrator, Isotonic)
    assert calibrator(np.array([0.1, 0.9])) == pytest.approx([1 / 500, 499 / 500])


def test_a_near_constant_model_never_wins_on_calibration():
    found = select({"constant": np.full(3000, LABELS[~TEST].mean()), "true": TRUE}, metric="ECE")
    assert (found.model, found.tied) == ("true", ["true"])
    assert "Could not compete: 1 near-constant" in found.summary


@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_noise_is_seldom_shipped_and_one_of_many_equals_is_seldom_left_out(goal):
    shipped = left_out = 0
    for seed in range(12):
        labels, models = noisy_models(400, seed, **dict.fromkeys("abcde", 0.5))
        validation = 150 * (seed % 2)
        found = SelectionResult(in_memory(labels, models, validation=validation), Goal.of(**goal))
        left_out += 5 - len(found.tied)
        shuffled = np.random.default_rng(seed).permutation(labels)
        found = SelectionResult(in_memory(shuffled, models, validation=validation), Goal.of(**goal))
        shipped += found.summary.startswith("Ship")
    assert shipped <= 1
    assert left_out <= 6  # of 60


def test_without_validation_rows_the_best_of_many_noise_models_is_not_flattered():
    random = np.random.default_rng(0)
    labels, models = random.random(300) < 0.5, {str(n): random.random(300) for n in range(80)}
    found = select(models, labels, None, metric="AUC")
    assert found.table["value"].max() > 0.57 > found.board.pick.value
    assert any("flattered" in notice for notice in found.notices)


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({"metric": "AUC", "fn_cost": 2}, "one goal, not a metric and costs"),
        ({"min_precision": 80}, "share from 0 to 1"),
        ({"fp_cost": -1}, "0 or more"),
        ({"budget": "much"}, "must be a number"),
        ({"by": "luck"}, 'no metric "luck"'),
    ],
)
def test_a_bad_goal_is_refused(goal, words):
    with pytest.raises(InputError, match=words):
        select(MODELS, **goal)


def apply_rule(rule, models):
    """The formulas of a rule's JSON, written out again."""

    def probability(scores, how):
        if how["method"] == "isotonic":
            return np.interp(scores, how["scores"], how["probabilities"])
        if how["method"] == "none":
            return scores
        x = np.log(scores / (1 - scores)) if how["on_logit"] else scores
        return 1 / (1 + np.exp(-(how["slope"] * x + how["intercept"])))

    members = rule.get("members", [rule | {"weight": 1}])
    return sum(
        each["weight"] * probability(models[each["model"]], each["calibrator"]) for each in members
    )


def test_the_command_the_route_and_the_stored_versions_give_rules_too(explorer, tmp_path, capsys):
    models = {"bent": DISGUISES["class-weighted"][0], "margins": 2 * logit(MODELS["fair"])}
    ids, expected = (
        add_problem(explorer, LABELS, models, validation=1500),
        select(models, fn_cost=5),
    )
    client = create_server(Settings(workspace=explorer.catalog.workspace)).test_client()
    assert client.get("/api/v1/select?problem=Churn&fn_cost=5").json["summary"] == expected.summary
    pd.DataFrame({"label": LABELS, "split": SPLIT, **models}).to_csv(
        tmp_path / "p.csv", index=False
    )
    for source in ([str(tmp_path / "p.csv")], ["--problem", "Churn"]):
        with pytest.raises(SystemExit, match="0"):
            main(["select", *source, "--fn-cost", "5", "--output", str(tmp_path / "rule.json")])
        assert expected.summary in capsys.readouterr().out
        assert (
            json.loads((tmp_path / "rule.json").read_text())["raw_threshold"]
            == expected.rule["raw_threshold"]
        )

    job = finished(explorer, start_mix(explorer, ids, "AUC"))
    stored = [add_calibrated(explorer, ids[0], method) for method in ("platt", "isotonic")]
    stored.append(save_mix(explorer, mixed(explorer, job.id), ""))
    answers = [client.get(f"/api/v1/models/{model}/rule.json") for model in stored]
    assert len({answer.headers["Content-Disposition"] for answer in answers}) == 3
    for model, answer in zip(stored, answers, strict=True):
        ours = explorer.catalog.predictions(model)["test"]
        assert apply_rule(answer.json, models)[TEST] == pytest.approx(ours, abs=1e-6)
    assert (
        client.get("/api/v1/select?problem=Churn")
        .json["summary"]
        .endswith("1 mixed on the choosing rows.")
    )


def test_weights_give_the_populations_cost():
    labels, models = noisy_models(30_000, true=0)
    scores = models["true"]
    truth = np.mean(np.where(scores >= 0.5, ~labels, labels))
    table = pd.DataFrame({"label": labels, "true": scores, "weight": np.where(labels, 1, 10)})
    sample = table[labels | (np.arange(30_000) % 10 == 0)]

    found = metricspace.read(sample, weight="weight").select(fn_cost=1)
    assert found.board.pick.low < truth < found.board.pick.high
    unweighted = metricspace.read(sample, ignore="weight").select()
    assert [each.rule["calibrator"]["method"] for each in (found, unweighted)] == ["none", "platt"]
