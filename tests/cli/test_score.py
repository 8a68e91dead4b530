import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from metricspace.cli.main import main

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text())
MISREAD = INPUTS.parent / "misread"
CASES = json.loads((MISREAD / "expected.json").read_text())
# For each file that is asked about, the answer, whose option the question must name.
ANSWERS = {
    "pycaret2_label_posprob.csv": ["--label", "Churned"],
    "pycaret2_label_score.csv": ["--label", "Churned"],
    "none_labels.csv": ["--drop-missing"],
}
# The words in which each expected notice is given.
NOTICES = {
    "pandas_index.csv": ['"y_pred" was not used'],
    "with_features.csv": ['"age", "smoker", "ratio" and "predicted_class" were not used'],
    "confidence_of_predicted.csv": ['turn them into the probability of "yes"'],
    "just_above_one.csv": ["1 score clipped"],
    "margins.csv": ["threshold 0", "probability metrics need calibration"],
}


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["metricspace", "score", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", EXPECTED)
def test_files_as_people_save_them(run, name):
    expected = EXPECTED[name]
    status, out, err = run(INPUTS / name, "--format", "json", *expected.get("args", ()))
    if "refused_naming" in expected:
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert all(words in err for words in expected["refused_naming"])
        return
    answer = json.loads(out)
    assert (status, err, answer["rows"], answer["positives"]) == (0, "", 120, 40)
    assert list(answer["models"].values()) == [
        pytest.approx(scores, abs=1e-6) for scores in expected["scores"]
    ]
    if "notice_about" in expected:
        assert all(words in " ".join(answer["notices"]) for words in NOTICES[name])


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join([case["file"], *case["args"]]))
def test_files_that_invite_a_wrong_guess(run, monkeypatch, case):
    monkeypatch.chdir(MISREAD)
    arguments = [case["file"], "--format", "json", *case["args"]]
    if case.get("may_ask") and (answer := ANSWERS.get(case["file"])):
        status, _, err = run(*arguments)
        assert (status, answer[0] in err) == (2, True)
        arguments += answer
    status, out, err = run(*arguments)
    assert (status, err) == (0, "")
    aucs = [scores["AUC"] for scores in json.loads(out)["models"].values()]
    assert aucs == pytest.approx(case["auc"], abs=1e-4)


def test_the_first_line_says_how_the_file_was_read(run, monkeypatch):
    monkeypatch.chdir(MISREAD)
    _, out, _ = run("kaggle_submission.csv", "--labels", "kaggle_solution.csv")
    assert out.splitlines()[0] == (
        'Truth: "Survived (kaggle_solution.csv)". Positive class: "1". Model: "Survived". '
        'Rows: matched to kaggle_solution.csv by "PassengerId".'
    )
    _, _, err = run("caret_grid.csv", "--format", "csv")
    assert err.splitlines()[0] == (
        'Truth: "obs". Positive class: "Yes". Models: "mtry=2", "mtry=5" and "mtry=8". '
        'Rows: matched across models by "rowIndex".'
    )


def test_the_table_goes_to_standard_output_and_notices_to_standard_error(run):
    _, out, err = run(INPUTS / "margins.csv")
    lines = [line.split() for line in out.splitlines()]
    assert ["ROC", "AUC", "0.8841"] in lines
    assert ["Log", "loss", "-"] in lines
    assert "Undefined: Log loss, Brier score" in err


def test_csv_defuses_a_name_and_keeps_every_digit(run, tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("label,=cmd()\n1,0.9\n0,0.2\n0,0.6\n")
    _, out, _ = run(path, "--format", "csv", "--metrics", "acc,AUC")
    assert list(csv.reader(io.StringIO(out))) == [
        ["model", "ACC", "AUC"],
        ["'=cmd()", repr(2 / 3), "1.0"],
    ]


def test_threshold_and_top_fraction(run, tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("label,score\n1,0.9\n0,0.6\n1,0.4\n0,0.1\n")
    _, out, _ = run(path, "--format", "json", "--threshold", 0.3, "--top", 0.5)
    scores = json.loads(out)["models"]["score"]
    assert (scores["ACC"], scores["LFT"]) == (0.75, 1)


def test_only_test_rows_are_scored(run, tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("set,y,p\ntrain,1,\nval,1,0.1\nval,0,0.9\nTest,1,0.9\ntest,0,0.1\n")
    answer = json.loads(run(path, "--format", "json")[1])
    assert (answer["rows"], answer["models"]["p"]["AUC"]) == (2, 1)
    assert "Left out 1 training row." in answer["notices"]


def test_swapped_classes_bring_a_notice(run):
    _, _, err = run(INPUTS / "named_classes.csv", "--positive", "lapsed", "--metrics", "ACC")
    assert "The ROC AUC is well below 0.5 (0.116), so the classes may be swapped" in err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.csv"], "absent.csv cannot be read"),
        ([INPUTS], "is a folder"),
        ([INPUTS / "clean.csv", "--top", "25"], "top fraction"),
        ([INPUTS / "clean.csv", "--threshold", "nan"], "finite"),
        ([INPUTS / "clean.csv", "--label", "truth"], 'no column "truth"'),
        ([INPUTS / "clean.csv", "--metrics", "ROCK"], 'no metric "ROCK"'),
    ],
)
def test_bad_arguments(run, arguments, words):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert words in err


def test_the_size_limit_is_not_the_servers(run, monkeypatch, tmp_path):
    monkeypatch.setenv("METRICSPACE_MAX_UPLOAD_MB", "0.001")
    assert run(INPUTS / "long.tsv")[0] == 0
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(513 * 2**20)
    status, _, err = run(path)
    assert status == 2
    assert "limit of 512 MB" in err


@pytest.mark.parametrize("output", ["json", "csv", "table"])
def test_nothing_heavy_is_imported(output):
    command = [sys.executable, "-X", "importtime", "-m", "metricspace", "score"]
    done = subprocess.run(
        [*command, INPUTS / "clean.csv", "--format", output], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "pyarrow" in imported
    assert not imported & {"dash", "sklearn", "scipy.stats"}
