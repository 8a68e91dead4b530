"""The metrics against other implementations, and against their definitions written out slowly."""

import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression

import metricspace

PERF = Path(__file__).parents[1] / "fixtures" / "perf"
PERF_NAMES = {"ACC": "ACC", "PRF": "FSC", "PRE": "PRE", "REC": "REC", "SPC": "SPC", "SAR": "SAR"}
PERF_NAMES |= {"ROC": "AUC", "APR": "APR", "PRB": "BEP", "RMS": "RMS", "CXE": "MXE"}
PERF_NAMES |= {"SLQ": "SLQ", "CA2": "CAL"}


@pytest.fixture(params=[1, 2, 15], ids=["tenths", "hundredths", "untied"])
def case(request):
    random = np.random.default_rng(request.param)
    labels = random.random(1003) < 0.3
    return labels, (random.normal(0.35 + 0.25 * labels, 0.2)).clip(0, 1).round(request.param)


def test_against_scikit_learn(case):
    y, p = case
    called = p >= 0.5
    expected = {
        "ACC": sk.accuracy_score(y, called),
        "FSC": sk.f1_score(y, called),
        "AUC": sk.roc_auc_score(y, p),
        "RMS": sk.root_mean_squared_error(y, p),
        "MXE": sk.log_loss(y, p) / np.log(2),
        "MCC": sk.matthews_corrcoef(y, called),
        "BAC": sk.balanced_accuracy_score(y, called),
        "KAP": sk.cohen_kappa_score(y, called),
        "PRE": sk.precision_score(y, called),
        "REC": sk.recall_score(y, called),
        "SPC": sk.recall_score(~y, ~called),
        "AP": sk.average_precision_score(y, p),
        "KS": ks_2samp(p[y], p[~y], method="asymp").statistic,
        "PAUC": sk.roc_auc_score(y, p, max_fpr=0.1),
        "BRI": sk.brier_score_loss(y, p),
        "MAE": sk.mean_absolute_error(y, p),
        "MCB": sk.brier_score_loss(y, p)
        - sk.brier_score_loss(y, IsotonicRegression().fit_transform(p, y)),
    }
    assert metricspace.score(y, p, metrics=expected).to_dict() == pytest.approx(expected, abs=1e-11)


def test_against_the_definitions_on_shared_labels(case):
    rows = pd.DataFrame({"y": case[0] * 1.0, "p": case[1]}).sort_values("p", ascending=False)
    shared = rows.groupby("p")["y"].transform("mean")
    bins = rows.groupby(pd.cut(rows["p"], [-1, *np.arange(1, 11) / 10]), observed=True)
    expected = {
        "LFT": shared.head(len(rows) // 4).mean() / rows["y"].mean(),
        "BEP": shared.head(int(rows["y"].sum())).mean(),
        "CAL": (shared - rows["p"]).rolling(100).mean().abs().mean(),
        "ECE": (bins["y"].sum() - bins["p"].sum()).abs().sum() / len(rows),
    }
    assert metricspace.score(*case, metrics=expected).to_dict() == pytest.approx(expected)


def test_apr_is_the_mean_over_all_orders_of_tied_rows():
    labels = np.array([1, 0, 1, 1, 0, 0, 1, 0])
    scores = np.array([0.9, 0.6, 0.6, 0.6, 0.6, 0.2, 0.2, 0.2])
    orders = [(0, *a, *b) for a in permutations([1, 2, 3, 4]) for b in permutations([5, 6, 7])]
    untied = [sk.average_precision_score(labels[list(o)], -np.arange(8)) for o in orders]
    assert metricspace.score(labels, scores, metrics="APR")["APR"] == pytest.approx(np.mean(untied))


def recorded_values():
    """PERF's right lines at its default settings, for probabilities of two classes."""
    for run in json.loads((PERF / "expected.json").read_text()):
        flags = run["flags"].split()
        is_lift = flags[:2] == ["-percent", "25"] and "-lft" in flags
        if flags and not is_lift:
            continue
        targets, scores = np.loadtxt(PERF / run["input"], dtype=np.float32).T
        if len(set(targets)) != 2 or scores.min() < 0 or scores.max() > 1:
            continue
        wrong = {
            line.split()[0]
            for line in run.get("differs", ())
            if "_thresh" not in line or "pred_thresh" in line
        }
        names = {"LFT": "LFT"} if is_lift else PERF_NAMES
        values = {}
        for name, value, *_ in map(str.split, run["lines"]):
            if name in names and name not in wrong and not float(value) > 1e90:
                values.setdefault(names[name], float(value))
        if is_lift and len(scores) < 4:
            values["LFT"] = np.nan  # PERF prints 0 for the lift of no rows
        yield pytest.param(
            targets == targets.max(), scores, values, id=f"{run['input']} {run['flags']}"
        )


@pytest.mark.parametrize(("labels", "scores", "recorded"), list(recorded_values()))
def test_against_recorded_runs_of_perf(labels, scores, recorded):
    assert recorded
    ours = metricspace.score(labels, scores, metrics=recorded).to_dict()
    assert ours == pytest.approx(recorded, abs=6e-6, nan_ok=True)


def test_negative_zero_ties_with_zero():
    for low in (0.0, -1.0):
        assert metricspace.score([1, 0, 0], [-0.0, 0.0, low], metrics="AUC")["AUC"] == 0.5 - low / 4


def test_a_certain_error_costs_52_bits():
    assert metricspace.score([1, 0] * 20, [0.0, 1.0] * 20, metrics="MXE")["MXE"] == 52


def test_the_top_fraction_is_not_rounded_down_by_binary_arithmetic():
    labels = np.arange(100) == 28
    lift = metricspace.score(labels, np.linspace(1, 0, 100), metrics="LFT", top=0.29)["LFT"]
    assert lift == pytest.approx(100 / 29)
