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
from metricspace.analyses.rule_code import as_python
from metricspace.analyses.scope import Selection
from metricspace.analyses.select import SelectParams, rules_for, run
from metricspace.cli.main import main
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.metrics.rows import Rows
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from metricspace.tasks.calibration import Isotonic, logit, sigmoid
from metricspace.tasks.task import BINARY_TASK
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.ensembles import save_ensemble, start_search
from tests.made_up import add_problem, finished, in_memory, noisy_models

LABELS, MODELS = noisy_models(3000, true=0, fair=1, poor=3)
TRUE, SPLIT = MODELS["true"], np.repeat(["validation", "test"], 1500)
TEST = SPLIT == "test"
NOISIER = logit(TRUE) + 1.1 * (logit(MODELS["fair"]) - logit(TRUE))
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
    printed = re.search(r"score ≥ (\S+)\. ", found.summary)[1]
    assert float(printed) == json.loads(json.dumps(found.rule, allow_nan=False))["raw_threshold"]

    apply = "import json, sys\nscores = json.load(sys.stdin)\n"
    apply += "print(json.dumps([[predict(s), predict_proba(s)] for s in scores]))"
    # Isolated, and without site-packages.
    command = [sys.executable, "-I", "-S", "-c", as_python(found.decision_rule) + apply]
    ran = subprocess.run(
        command, input=json.dumps(scores.tolist()), capture_output=True, text=True, check=True
    )
    flags, probabilities = np.transpose(json.loads(ran.stdout))
    assert (flags == found.predict(scores)).all()
    assert probabilities == pytest.approx(found.predict_proba(scores), abs=1e-9)


def test_ratings_are_cut_at_a_rating():
    found = select({"rater": np.ceil(5 * TRUE)}, fn_cost=2)
    assert found.rule["raw_threshold"] == 3
    assert "when score ≥ 3. " in found.summary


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
def test_a_bound_is_certified_and_holds_on_fresh_rows(goal, kept):
    found, laxer = select({"true": TRUE}, **goal), select({"true": TRUE}, **goal, confidence=0.6)
    labels, fresh = noisy_models(50_000, seed=9, true=0)
    assert found.is_met and "holds with 95% confidence" in found.summary
    assert kept(labels, found.predict(fresh["true"]))
    assert laxer.outlook.estimate.value > found.outlook.estimate.value


def test_a_bound_that_the_test_set_contradicts_is_not_shipped():
    drifted = select({"true": np.where(TEST, TRUE / 2, TRUE)}, min_recall=0.9)
    assert drifted.summary.startswith("Do not ship") and (drifted.is_met, drifted.rule) == (
        False,
        None,
    )


def test_an_uncertified_bound_gives_no_rule_and_says_what_would_do(tmp_path, capsys):
    few = {"labels": LABELS[:200], "split": None}
    found = select({"true": TRUE[:200]}, **few, min_recall=0.99)
    assert (found.is_met, found.rule, found.bound) == (False, None, "uncertified")
    assert "Ship" not in found.summary and not found.table["picked"].any()
    with pytest.raises(UnavailableError, match="cannot be certified"):
        found.predict([0.5])
    level, rows = re.search(r"certify recall ≥ (\S+) .* About (\S+) rows", found.summary).groups()
    assert select({"true": TRUE[:200]}, **few, min_recall=float(level)).is_met
    assert not select({"true": TRUE[:200]}, **few, min_recall=float(level) + 0.01).is_met
    # It takes ln 0.05 / ln 0.99 = 298 positives.
    assert int(rows.replace(",", "")) * LABELS[:200].mean() == pytest.approx(298, rel=0.1)

    pd.DataFrame({"label": LABELS, "score": TRUE})[:200].to_csv(tmp_path / "p.csv", index=False)
    with pytest.raises(SystemExit, match="1"):
        main(["select", f"{tmp_path}/p.csv", "--min-recall=0.99", f"--output={tmp_path}/r.json"])
    assert "Nothing to ship" in capsys.readouterr().out and not (tmp_path / "r.json").exists()


def test_a_model_that_keeps_a_recall_only_by_predicting_all_positive_gives_way():
    models = {"floored": TRUE.clip(min=0.2), "poor": MODELS["poor"]}
    assert select(models).model == "floored"
    found = select(models, min_recall=0.95)
    assert found.summary.startswith("Ship “poor”") and found.tied == ["poor"]


def test_a_model_that_the_test_set_shows_to_be_worse_is_not_recommended():
    models = {"first": MODELS["fair"], "second": np.where(TEST, TRUE, sigmoid(NOISIER))}
    assert sk.roc_auc_score(LABELS[~TEST], models["first"][~TEST]) > sk.roc_auc_score(
        LABELS[~TEST], models["second"][~TEST]
    )
    found = select(models, metric="AUC")
    assert found.model == "second" and "second" in found.tied
    assert "favoured “first”" in found.summary and "all labelled rows" in found.summary
    assert (found.rule["expected"]["method"], found.rule["expected"]["rows"]) == (
        "cross-validation",
        3000,
    )


def test_the_best_log_loss_gives_way_where_it_is_significantly_worse_on_the_goal():
    # One model is perfect at the top and knows nothing else.
    top = np.where(LABELS & (np.arange(3000) % 3 == 0), 0.99, 0.25)
    found = select({"true": TRUE, "top": top}, split=None, fp_cost=50)
    assert (found.model, found.tied) == ("top", ["top"])
    assert "“true” has the best log loss" in found.caption
    assert found.counts.fn == np.sum(LABELS & (top < 0.5))


@pytest.mark.parametrize("goal", [{}, {"min_recall": 0.8}], ids=str)
def test_the_cheapest_tied_model_is_preferred_and_candidates_can_be_limited(goal):
    models = {"slow": TRUE, "quick": noisy_models(3000, quick=0.05)[1]["quick"], **MODELS}
    seconds = {"slow": 6, "quick": 1, "true": 7, "fair": 9, "poor": 0.1}
    params = pd.DataFrame({"seconds": seconds, "kind": "net"})
    ev = metricspace.evaluate(LABELS, models, split=SPLIT, models=params)
    found = ev.select(**goal, prefer="seconds")
    assert found.model == found.rule["model"] == "quick"
    values = found.sign * found.table.set_index("model")["value"]
    at_most = float(re.search(r"gives up at most (\S+) in", found.summary)[1])
    assert values["slow"] - values["quick"] < at_most < 0.1
    assert list(ev.select(**goal, models=["poor", "fair"]).table["model"]) == ["fair", "poor"]
    with pytest.raises(InputError, match=r'no numeric parameter "kind". Choose from "seconds"'):
        ev.select(prefer="kind")


@pytest.mark.parametrize("validation", [0, 1500])
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_other_pages_get_the_threshold_that_was_selected(goal, validation):
    scope = in_memory(LABELS, {"fair": MODELS["fair"], "true": TRUE}, validation=validation)
    found = run(scope, SelectParams(**goal))
    (rule,) = rules_for(scope, Goal.of(**goal), [found.model])
    assert rule.threshold == found.rule["raw_threshold"]


def test_a_score_table_is_selected_from_with_no_interval(explorer, tmp_path):
    scores = {"model": list("abc"), "val_auc": [0.7, 0.9, 0.8], "test_auc": [0.95, 0.85, 0.6]}
    pd.DataFrame(scores).to_csv(tmp_path / "runs.csv", index=False)
    import_scores(explorer, tmp_path / "runs.csv", "Runs", {})
    scope = explorer.scope(Selection("Runs"))
    found = run(scope)
    assert (found.model, found.outlook.estimate.value, found.rule) == ("b", 0.85, None)
    assert "gives no interval" in found.summary and found.table["low"].isna().all()
    assert run(scope, SelectParams(metric="roc_auc", models=["a", "c"])).model == "c"
    for params in (SelectParams(fn_cost=5), SelectParams(metric="F1")):
        with pytest.raises(UnavailableError):
            run(scope, params)


def test_a_calibrator_that_was_lucky_on_few_rows_never_claims_certainty():
    # Three steps, of which the outer two happen to be pure: isotonic beats any sigmoid.
    scores = np.repeat([0.1, 0.11, 0.5, 0.89, 0.9], 100)
    labels = (scores == 0.9) | (scores > 0.1) & (np.arange(500) % 2 == 0)
    calibrator, _ = BINARY_TASK.choose_calibrator(Rows(labels), scores, is_probability=True)
    assert isinstance(calibrator, Isotonic)
    assert calibrator(np.array([0.1, 0.9])) == pytest.approx([1 / 500, 499 / 500])


@pytest.mark.parametrize("validation", [0, 3000])
def test_a_model_that_is_good_only_exactly_at_the_bound_gives_way(validation):
    labels, models = noisy_models(6000, coarse=0, smooth=0.5)
    scores = models["coarse"]
    # One step of scores begins just past the bound, so the certified threshold takes all of it.
    step = (scores > 0.1) & (scores < np.quantile(scores[labels], 0.195))
    models["coarse"] = np.where(step, scores[step].mean(), scores)
    result = run(in_memory(labels, models, validation=validation), SelectParams(min_recall=0.8))
    assert (result.model, result.tied) == ("smooth", ["smooth"])


def test_a_near_constant_model_never_wins_on_calibration():
    found = select({"constant": np.full(3000, LABELS[~TEST].mean()), "true": TRUE}, metric="ECE")
    assert (found.model, found.tied) == ("true", ["true"])
    assert "Excluded: 1 model with near-constant" in found.caption


@pytest.mark.slow
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_noise_is_seldom_shipped_and_one_of_many_equals_is_seldom_left_out(goal):
    shipped = left_out = 0
    for seed in range(12):
        labels, models = noisy_models(400, seed, **dict.fromkeys("abcde", 0.5))
        validation = 150 * (seed % 2)
        found = run(in_memory(labels, models, validation=validation), SelectParams(**goal))
        if "min_precision" not in goal:
            left_out += 5 - len(found.tied)
        elif found.rules:  # so few rows certify unequal rules, and the lowest threshold is best
            best = min(found.rules.values(), key=lambda rule: rule.threshold)
            left_out += 5 * (best.model not in found.tied)
        shuffled = np.random.default_rng(seed).permutation(labels)
        found = run(in_memory(shuffled, models, validation=validation), SelectParams(**goal))
        shipped += found.summary.startswith("Ship")
    assert shipped <= 1
    assert left_out <= 6  # of 60


def test_without_validation_rows_the_best_of_many_noise_models_is_not_overrated():
    random = np.random.default_rng(0)
    labels, models = random.random(300) < 0.5, {str(n): random.random(300) for n in range(80)}
    found = select(models, labels, None, metric="AUC")
    assert found.table["value"].max() > 0.57 > found.outlook.estimate.value
    assert "cross-validation of that selection" in found.method


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ({"metric": "AUC", "fn_cost": 2}, "one goal, not a metric and costs"),
        ({"min_precision": 80}, "between 0 and 1"),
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

    job = finished(explorer, start_search(explorer, ids, "AUC"))
    stored = [add_calibrated(explorer, ids[0], method) for method in ("platt", "isotonic")]
    stored.append(save_ensemble(explorer, job.id, name=""))
    answers = [client.get(f"/api/v1/models/{model}/rule.json") for model in stored]
    assert len({answer.headers["Content-Disposition"] for answer in answers}) == 3
    for model, answer in zip(stored, answers, strict=True):
        ours = explorer.catalog.predictions(model)["test"]
        assert apply_rule(answer.json, models)[TEST] == pytest.approx(ours, abs=1e-6)
    assert "Excluded: 1 ensemble" in client.get("/api/v1/select?problem=Churn").text


def test_weights_give_the_populations_cost():
    labels, models = noisy_models(30_000, true=0)
    scores = models["true"]
    truth = np.mean(np.where(scores >= 0.5, ~labels, labels))
    table = pd.DataFrame({"label": labels, "true": scores, "weight": np.where(labels, 1, 10)})
    sample = table[labels | (np.arange(30_000) % 10 == 0)]

    found = metricspace.read(sample, weight="weight").select(fn_cost=1)
    assert found.outlook.estimate.low < truth < found.outlook.estimate.high
    unweighted = metricspace.read(sample, ignore="weight").select()
    assert [each.rule["calibrator"]["method"] for each in (found, unweighted)] == ["none", "platt"]
