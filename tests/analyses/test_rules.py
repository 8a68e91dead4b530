"""A rule is what was shown, needs nothing of ours, and is never refitted."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax

import metricspace
from metricspace.analyses.rule_code import as_python
from metricspace.analyses.rules import Rule
from metricspace.analyses.scope import Selection
from metricspace.analyses.select import SelectParams, rules_for, run
from metricspace.analyses.stored_rules import stored_rule
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.goals import Goal
from metricspace.workspace.calibrated_versions import add_calibrated
from metricspace.workspace.ensembles import save_ensemble, search_result, start_search
from metricspace.workspace.problem_settings import change_settings
from tests.made_up import add_problem, finished, noisy_models

ROWS = 400
WORDS, CLASSES = np.array(["no", "yes"]), np.array(["cat", "dog", "oak"])


def with_confidence(names, probabilities):
    return {"prediction": names[probabilities.argmax(1)], "confidence": probabilities.max(1)}


def by_class(prefix, names, values):
    return {f"{prefix}_{name}": column for name, column in zip(names, values.T, strict=True)}


# The columns that a model writes, given its probabilities of shape rows × classes.
BINARY_OUTPUTS = {
    "probability": lambda p: {"score": p[:, 1]},
    "float16": lambda p: {"score": p[:, 1].astype(np.float16)},
    "miscalibrated": lambda p: {"score": expit(logit(p[:, 1]) + 2)},
    "stepped": lambda p: {"score": np.interp(p[:, 1], [0, 0.05, 0.95, 1], [0, 0.49, 0.5, 1])},
    "margin": lambda p: {"score": 3 * logit(p[:, 1])},
    "rating": lambda p: {"score": np.ceil(5 * p[:, 1])},
    "complement": lambda p: {"prob_no": p[:, 0]},
    "log-probability": lambda p: {"logprob": np.log(p[:, 1])},
    "two probabilities": lambda p: by_class("prob", WORDS, p),
    "two logits": lambda p: by_class("logit", WORDS, np.log(p) + 4),
    "label": lambda p: {"prediction": WORDS[p.argmax(1)]},
    "confidence": lambda p: with_confidence(WORDS, p),
}
MULTICLASS_OUTPUTS = {
    "probabilities": lambda p: by_class("prob", CLASSES, p),
    "percentages, reordered": lambda p: by_class("prob", CLASSES[::-1], 100 * p[:, ::-1]),
    "logits": lambda p: by_class("logit", CLASSES, 3 * np.log(p) + 4),
    "log-probabilities": lambda p: by_class("logprob", CLASSES, np.log(p)),
    "label": lambda p: {"prediction": CLASSES[p.argmax(1)]},
    "confidence": lambda p: with_confidence(CLASSES, p),
}
GOALS = [{}, {"fn_cost": 4}, {"metric": "f1"}, {"min_recall": 0.6}, {"budget": 0.5}]
OUTPUTS = [(WORDS, each) for each in BINARY_OUTPUTS.values()]
OUTPUTS += [(CLASSES, each) for each in MULTICLASS_OUTPUTS.values()]


def without_us(rule, rows):
    """Run a rule's Python in an isolated interpreter that has no site-packages."""
    apply = "import json, sys\nrows = json.load(sys.stdin)\n"
    apply += "print(json.dumps([list(map(f, rows)) for f in (predict, predict_proba)]))"
    command = [sys.executable, "-I", "-S", "-c", as_python(rule) + apply]
    ran = subprocess.run(
        command, input=json.dumps(rows), capture_output=True, text=True, check=True
    )
    return map(np.array, json.loads(ran.stdout))


def as_rows(table):
    return [row[0] if len(row) == 1 else row for row in table.astype(object).to_numpy().tolist()]


def counts(labels, predicted):
    pairs = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
    return {cell: np.sum((labels == y) & (predicted == p)) for cell, (y, p) in pairs.items()}


@pytest.mark.parametrize(
    ("names", "write"),
    OUTPUTS,
    ids=[*BINARY_OUTPUTS, *(f"multiclass {x}" for x in MULTICLASS_OUTPUTS)],
)
@settings(max_examples=4)
@given(st.integers(0, 1000), st.booleans(), st.booleans(), st.sampled_from(GOALS))
def test_every_kind_of_rule_gives_the_counts_shown(
    names, write, seed, is_validated, is_ensemble, goal
):
    random = np.random.default_rng(seed)
    logits = 2.5 * random.normal(size=(ROWS, len(names)))
    targets = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    is_test = np.arange(ROWS) >= ROWS // 2 * is_validated
    shared = {"id": np.arange(ROWS), "label": names[targets]}
    shared |= {"split": np.where(is_test, "test", "validation")}
    outputs = {
        name: pd.DataFrame(write(softmax(logits + random.normal(size=logits.shape), axis=1)))
        for name in "ab"
    }
    table = pd.concat(own.assign(model=name, **shared) for name, own in outputs.items())
    ev, goal = metricspace.read(table), goal if len(names) == 2 else {"metric": "ACC"}
    if is_ensemble:
        result = ev.ensemble(
            "RMS" if len(names) == 2 else "ACC", **({} if "metric" in goal else goal)
        )
    else:
        result = ev.select(**goal)
    if not result.is_met:
        assert result.rule is None
        return

    rule = Rule.from_json(json.dumps(result.rule))
    assert rule == result.decision_rule
    output, rows = outputs[rule.inputs[0]], as_rows(outputs[rule.inputs[0]])
    if len(rule.inputs) > 1:
        both = zip(*map(as_rows, outputs.values()), strict=True)
        output, rows = outputs, [dict(zip(outputs, each, strict=True)) for each in both]
    predicted, probabilities = without_us(rule, rows)
    assert (predicted == result.predict(output)).all()
    if not rule.gives_only_labels:
        assert probabilities == pytest.approx(result.predict_proba(output), abs=1e-6)
    if len(names) == 2:
        assert counts(targets[is_test], predicted[is_test]) == vars(result.counts)
    elif is_validated and rule.expected.method == "test set":
        accuracy = np.mean((predicted == names[targets])[is_test])
        assert accuracy == pytest.approx(rule.expected.by_measure["ACC"].value, abs=0.03)


LABELS, MODELS = noisy_models(900, a=1, b=1)
MODELS = {"bent": expit(logit(MODELS["a"]) + 2), "margins": 3 * logit(MODELS["b"])}


def test_predict_takes_two_columns_and_refuses_another_scale():
    scores = MODELS["bent"]
    result = metricspace.evaluate(LABELS, {"m": scores}).select(fn_cost=3)
    assert (result.predict(np.c_[1 - scores, scores]) == result.predict(scores)).all()
    for other in (logit(scores), 100 * scores):
        with pytest.raises(InputError, match="on another scale"):
            result.predict(other)


def test_stored_rules_outlive_their_sources_and_a_change_of_settings(explorer):
    bent, margins = add_problem(explorer, LABELS, MODELS, validation=400)
    version = add_calibrated(explorer, bent, "isotonic")
    job = finished(explorer, start_search(explorer, [version, margins], "RMS")).id
    goal = Goal.of(min_recall=0.8)
    shown, saved = search_result(explorer, job, goal), save_ensemble(explorer, job, goal)
    assert explorer.catalog.model(saved).params["members"].count("%") == 2

    def rule_of(model):
        return stored_rule(explorer.load("Churn"), explorer.catalog.model(model))

    change_settings(explorer, explorer.catalog.problem("Churn"), {"prevalence": 0.02})
    with pytest.raises(UnavailableError, match="settings have changed"):
        save_ensemble(explorer, job, goal)
    for model in (bent, margins):
        explorer.catalog.delete_model(model)
    explorer.catalog.empty_bin()

    assert rule_of(saved) == shown.decision_rule
    assert counts(LABELS[400:], rule_of(saved).predict(MODELS)[400:]) == vars(shown.counts)
    for model, output in ((saved, MODELS), (version, MODELS["bent"])):
        stored = explorer.catalog.predictions(model)["test"]
        assert rule_of(model).predict_proba(output)[400:] == pytest.approx(stored, abs=1e-6)

    # Without its parent a calibrated version competes, and still takes the parent's output.
    scope = explorer.scope(Selection("Churn"))
    selected = run(scope, SelectParams(fn_cost=50))
    weights = scope.data.rows["test"].relative_weights
    assert weights @ selected.predict(MODELS["bent"])[400:] == pytest.approx(
        selected.counts.tp + selected.counts.fp
    )
    assert 0 < rules_for(scope, Goal.of(fn_cost=50), [saved])[0].threshold < 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rule: [rule], "not a rule"),
        (lambda rule: {k: v for k, v in rule.items() if k != "format"}, "Select the model again"),
        (lambda rule: rule | {"format": 3}, "newer format"),
        (
            lambda rule: {k: v for k, v in rule.items() if k != "calibrator"},
            '"calibrator" is missing',
        ),
        (lambda rule: rule | {"raw_threshold": float("nan")}, "damaged"),
        (lambda rule: rule | {"conversion": {"scale": "decibel"}}, "damaged"),
        (lambda rule: rule | {"expected": {"measures": {}, "rows": float("inf")}}, "damaged"),
        (lambda rule: rule | {"goal_arguments": {"fn_cost": 1e308}}, "too large"),
    ],
)
def test_a_file_that_is_no_rule_of_this_release_is_refused(change, words):
    rule = Rule("m", threshold=0.5).to_dict()
    with pytest.raises(InputError, match=words):
        Rule.from_json(json.dumps(change(rule)))
