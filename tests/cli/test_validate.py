import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import metricspace
from metricspace.cli.main import main
from tests.cohorts import cohort, drifting


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, **tables):
        for name, table in tables.items():
            table.to_csv(f"{name}.csv", index=False)
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        return stopped.value.code, *capsys.readouterr()

    labels, scores = cohort(6000, seed=0)
    old = pd.DataFrame({"label": labels.astype(int), "a|b": scores, "coin": scores[::-1]})
    assert run("select old.csv --min-recall 0.8 --output rule.json", old=old)[0] == 0
    return run


def test_a_drift_fails_with_markdown_and_the_same_numbers_as_python(run):
    rows, command = drifting(), "validate new.csv --rule rule.json --period DATE --format "
    status, out, _ = run(command + "markdown", new=rows.rename(columns={"model": "score"}))
    assert status == 1 and out.startswith("### Worse: The rule of “a\\|b” on new rows")
    assert "from 2025-09" in out and "| Recall | 0.7" in out
    answer = json.loads(run(command + "json")[1])
    expected = metricspace.validate("rule.json", rows["label"], rows["model"], periods=rows["date"])
    assert answer["is_met"] is False and answer["summary"] == expected.summary
    assert [each["value"] for each in answer["table"]] == pytest.approx(expected.table["value"])


def test_a_steady_month_passes_and_the_model_is_found_by_name(run):
    labels, scores = cohort(2000, seed=1)
    new = pd.DataFrame(
        {"coin": scores[::-1], "a|b": scores, "label": labels, "site": ["x", "y"] * 1000}
    )
    status, out, _ = run("validate new.csv --rule rule.json --slice site", new=new)
    assert status == 0 and "No measure is significantly worse" in out and "site" in out


def test_a_broken_model_is_worse_and_no_bad_input(run):
    labels, scores = cohort(2000, seed=1)
    for broken in (1 - scores, np.full(2000, 0.5)):
        new = pd.DataFrame({"label": labels, "a|b": broken})
        assert run("validate new.csv --rule rule.json", new=new)[0] == 1


def test_a_day_without_positives_is_read(run):
    new = pd.DataFrame({"label": [0] * 30, "a|b": np.linspace(0.01, 0.3, 30)})
    status, _, err = run("validate new.csv --rule rule.json", new=new)
    assert status == 0 and "one class only" in err


@pytest.mark.parametrize(
    ("names", "flags", "words"),
    [
        (["p1", "p2"], "", 'no predictions of "a|b"'),
        (["margin"], "", "another scale"),
        (["p1"], "--period when", 'no column "when"'),
        (["p1"], "--threshold 0.2", "as it is"),
        (["p1"], "--rule new.csv", "A rule is a JSON file"),
    ],
)
def test_bad_input_has_status_2(run, names, flags, words):
    labels, scores = cohort(300, seed=1)
    new = pd.DataFrame({"label": labels, "p1": scores, "p2": scores**2, "margin": logit(scores)})
    status, _, err = run(f"validate new.csv --rule rule.json {flags}", new=new[["label", *names]])
    assert status == 2 and words in err


def test_a_multiclass_file_may_have_its_columns_in_another_order(run):
    random, classes = np.random.default_rng(0), np.array(["cat", "dog", "fox"])
    targets = random.integers(3, size=2000)
    logits = random.normal(size=(2000, 3)) + 2 * np.eye(3)[targets]
    rows = pd.DataFrame(logits, columns=classes).add_prefix("logit_").assign(label=classes[targets])
    run("select old.csv --output rule.json", old=rows[:1000])
    status, out, _ = run(
        "validate new.csv --rule rule.json --format json", new=rows.iloc[1000:, ::-1]
    )
    values = {each["measure"]: each["value"] for each in json.loads(out)["table"]}
    assert status == 0
    assert values["ACC"] == pytest.approx(np.mean(logits[1000:].argmax(axis=1) == targets[1000:]))


def test_an_ensemble_takes_its_members_columns(run):
    labels, scores = cohort(4000, seed=2)
    noise = np.random.default_rng(0).normal(0, 1.5, (2, 4000))
    rows = pd.DataFrame(dict(zip(("p1", "p2"), expit(logit(scores) + noise), strict=True)))
    ensemble = metricspace.evaluate(labels[:2000], rows[:2000]).ensemble("log_loss")
    Path("rule.json").write_text(json.dumps(ensemble.rule))
    new = rows[2000:].assign(label=labels[2000:])
    answer = json.loads(run("validate new.csv --rule rule.json --format json", new=new)[1])
    recall = ensemble.predict(rows[2000:])[labels[2000:]].mean()
    assert len(ensemble.rule["members"]) == 2 and answer["is_met"]
    assert next(x["value"] for x in answer["table"] if x["measure"] == "REC") == pytest.approx(
        recall
    )
    assert metricspace.validate(ensemble, labels[2000:], rows[2000:]).summary == answer["summary"]
