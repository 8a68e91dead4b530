"""`metricspace perf` against 117 recorded runs of PERF 5.12, and against its bugs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from typer.testing import CliRunner

from metricspace.cli.main import app
from metricspace.errors import InputError

CASES = Path(__file__).parents[1] / "fixtures" / "perf"
RUNS = json.loads((CASES / "expected.json").read_text())
# PERF misses the best threshold where it cuts inside a tie, or nothing should be called positive.
BEST_THRESHOLD_MISSED = {
    "all_equal_base_rate.txt",
    "all_half.txt",
    "all_negative.txt",
    "imbalanced_3pct.txt",
    "one_positive.txt",
    "tied_tenths.txt",
    "tied_three_levels.txt",
}
ONE_CLASS = {"all_negative.txt", "all_positive.txt"}


def run(flags, text=None):
    arguments = flags.split() if isinstance(flags, str) else map(str, flags)
    return CliRunner().invoke(app, ["perf", *arguments], input=text, catch_exceptions=False)


def lines_of(flags, name):
    result = run(flags, (CASES / name).read_text())
    assert result.exit_code == 0
    return [line.rstrip() for line in result.stdout.splitlines() if line]


def value_of(line):
    return float(line.split()[1])


def load(name):
    targets, predictions = np.loadtxt(CASES / name, dtype=np.float32).T
    return targets > 0, predictions.astype(np.float64)


def shows_a_bug(recorded_run, line):
    name, value, *rest = line.split()
    place = rest[0] if rest else ""
    marked = recorded_run.get("differs") or []
    return (
        name in marked
        or f"{name} {place}" in marked
        or name == "R50"
        or (name == "CXE" and float(value) > 1e90)
        or (place == "max_acc_thresh" and recorded_run["input"] in BEST_THRESHOLD_MISSED)
    )


def test_every_recorded_run_is_here():
    assert len(RUNS) == 117


@pytest.mark.parametrize("recorded", RUNS, ids=lambda each: f"{each['input']} {each['flags']}")
def test_prints_what_perf_printed(recorded):
    ours = lines_of(recorded["flags"], recorded["input"])
    for line, expected in zip(ours, recorded["lines"], strict=True):
        if shows_a_bug(recorded, expected):
            assert line.split()[0] == expected.split()[0]
        elif "freq_thresh" in expected and recorded["input"] in ONE_CLASS:
            assert line.split()[:3] == expected.split()[:3]  # PERF's threshold is outside the data
        else:
            assert line == expected


@pytest.mark.parametrize(
    "recorded", [each for each in RUNS if not each["flags"]], ids=lambda each: each["input"]
)
def test_values_that_perf_gets_wrong(recorded):
    labels, predictions = load(recorded["input"])
    ours = lines_of("", recorded["input"])
    last = {line.split()[0]: value_of(line) for line in ours}

    accuracies = [((predictions >= cut) == labels).mean() for cut in [*predictions, np.inf]]
    assert last["ACC"] == pytest.approx(max(accuracies), abs=1e-5)
    assert last["RMS"] == pytest.approx(np.sqrt(np.mean((labels - predictions) ** 2)), abs=1e-5)
    if "CXE" in last:
        bits = log_loss(labels, predictions, labels=[False, True]) / np.log(2)
        assert last["CXE"] == pytest.approx(bits, abs=1e-5)
    if len(labels) >= 100:
        shared = pd.Series(labels).groupby(predictions).transform("mean")
        gaps = (shared - predictions).iloc[np.argsort(predictions)].rolling(100).mean()
        assert last["CA2"] == pytest.approx(gaps.abs().mean(), abs=1e-5)
    negatives = np.count_nonzero(~labels)
    if labels.any() and negatives >= 50:
        perfs = next(value_of(line) for line in recorded["lines"] if line.startswith("R50"))
        assert last["R50"] == pytest.approx(perfs / (negatives // 50) * negatives / 50, abs=2e-5)
    elif labels.any() and negatives:
        assert last["R50"] == pytest.approx(roc_auc_score(labels, predictions), abs=1e-5)


@pytest.mark.parametrize("name", ["all_half.txt", "tied_tenths.txt", "small_tied_6.txt"])
@pytest.mark.parametrize("flags", ["-plot acc", "-plot cost -cost 0 5 1 0"])
def test_row_order_changes_nothing(name, flags):
    rows = (CASES / name).read_text().splitlines()
    outputs = {run(flags, "\n".join(order)).stdout for order in (rows, sorted(rows), rows[::-1])}
    assert len(outputs) == 1


def test_each_point_of_the_accuracy_plot_is_true_of_its_threshold():
    labels, predictions = load("small_tied_6.txt")
    points = lines_of("-plot acc -rms", "small_tied_6.txt")[:-1]
    assert len(points) == 7
    for threshold, accuracy in (map(float, point.split()) for point in points):
        right = (predictions.round(6) >= threshold) == labels
        assert accuracy == pytest.approx(right.mean(), abs=1e-6)


def test_layout_of_three_thresholds_with_confusion_tables():
    output = run("-ACC -Sar 1 1 1 -table -auc", "1 .9\n0 .6\n1 .4\n0 .1\n0 .1\n")
    assert output.stdout.splitlines()[:7] == [
        "ACC    0.60000   pred_thresh  0.500000",
        "SAR    0.68201   pred_thresh  0.500000 wacc  1.000000 wroc  1.000000 wrms  1.000000 ",
        "",
        "             Pred_1       Pred_0",
        "True_1       1.0000       1.0000",
        "True_0       1.0000       2.0000",
        "",
    ]
    assert output.stdout.count("True_1") == 3
    assert output.stdout.endswith("\n\nROC    0.83333\n")
    assert "2 thresholds have the best accuracy" in output.stderr


def test_the_later_of_threshold_and_percent_wins():
    assert "prc of data" in run("-acc -t 0.2 -percent 50", "1 .9\n0 .3").stdout
    assert "pred_thresh -0.200000" in run("-acc -percent 50 -t -0.2", "1 .9\n0 .3").stdout


def test_any_two_targets_and_commas():
    clean = run("", "1 .9\n0 .3\n0 .7").stdout
    assert run("", "2,.9\r\n1,.3\r\n1,.7\r\n").stdout == clean


def test_two_files_keep_a_last_row_without_newline(tmp_path):
    (tmp_path / "targets").write_text("7 1\n7 0\n8 0\n8 1")
    (tmp_path / "predictions").write_text(".9\n.1\n.8\n.2")
    result = run(["-blocks", "-top1", "-files", tmp_path / "targets", tmp_path / "predictions"])
    assert result.stdout == "MEAN_BLOCK_TOP1    0.50000\n"

    (tmp_path / "predictions").write_text(".9\n.1")
    with pytest.raises(InputError, match=r"targets has 4 targets, but .*predictions has 2"):
        run(["-blocks", "-top1", "-files", tmp_path / "targets", tmp_path / "predictions"])


def test_slq_counts_the_last_partial_bin():
    assert value_of(run("-slq 0.3", "1 .95\n0 .1").stdout) == 1


def test_tiny_probabilities_are_not_clipped():
    assert value_of(run("-cxe", f"1 {2.0**-100}\n0 0").stdout) == 50


@pytest.mark.parametrize(
    "flags", ["-help", "-CST", "-t", "-sar 1 1", "-cal x", "-percent 101", "-blocks -acc", "x.txt"]
)
def test_a_bad_flag_prints_the_usage(flags):
    result = run(flags, "1 .9\n0 .3")
    assert result.exit_code == 1
    assert result.stdout.startswith("Error: ")
    assert "Usage:" in result.stdout


def test_a_third_target_value_exits_with_255():
    result = run("", "0 .1\n1 .2\n2 .3")
    assert (result.exit_code, result.stdout) == (255, "")
    assert "0, 1, 2" in result.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("label score\n1 .5", 'line 1: "label"'),
        ("1 .5\n0 nan", 'line 2: "nan"'),
        ("1 0,5\n0 0,25", 'line 1: "0,5"'),
        ("1 .5\n0", "3 numbers"),
    ],
)
def test_bad_input_is_refused_by_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        run("", text)
