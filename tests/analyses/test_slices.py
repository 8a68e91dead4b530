import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate
from sklearn import metrics as sk

from metricspace import InputError, evaluate
from metricspace.errors import UnavailableError
from metricspace.tasks.calibration import sigmoid
from tests.made_up import noisy_models
from tests.sliced import QUICK, claims_anything, equal_slices, names_the_pair, planted_pair

LABELS, MODELS = noisy_models(1500, sharp=0.3, blurred=2)
SHARP = MODELS["sharp"].round(2).clip(0.01, 0.99)
RANDOM = np.random.default_rng(1)
SITE, WEIGHTS = RANDOM.choice(list("abc"), 1500), RANDOM.integers(0, 5, 1500)


def of_calls(metric, y_true, y_score, sample_weight):
    return metric(y_true, y_score >= 0.5, sample_weight=sample_weight)


PEERS = {
    "AUC": sk.roc_auc_score,
    "AP": sk.average_precision_score,
    "log_loss": sk.log_loss,
    "REC": partial(of_calls, sk.recall_score),
    "FSC": partial(of_calls, sk.f1_score),
    "miss_rate": partial(of_calls, false_negative_rate),
    "false_alarm_rate": partial(of_calls, false_positive_rate),
    "predicted": lambda _, y_score, sample_weight: np.average(y_score, weights=sample_weight),
}
AT_A_TENTH = np.where(LABELS, 0.1 / LABELS.mean(), 0.9 / (1 - LABELS.mean()))


@pytest.mark.parametrize(
    ("how", "weights"),
    [({}, np.ones(1500)), ({"sample_weight": WEIGHTS}, WEIGHTS), ({"prevalence": 0.1}, AT_A_TENTH)],
)
def test_scores_gaps_and_errors_are_fairlearns(how, weights):
    def peer(feature):
        given = {name: {"sample_weight": weights} for name in PEERS}
        return MetricFrame(
            metrics=PEERS,
            y_true=LABELS,
            y_pred=SHARP,
            sensitive_features=feature,
            sample_params=given,
        ).by_group

    found = evaluate(LABELS, SHARP, columns={"site": SITE}, **how).slices(metrics=list(PEERS)[:5])
    ours = found.table.pivot(index="value", columns="metric", values="score")
    ours = ours.join(found.errors.set_index("value"))
    np.testing.assert_allclose(ours[list(PEERS)], peer(SITE))
    assert ours["rows"].tolist() == [((site == SITE) & (weights > 0)).sum() for site in "abc"]
    gaps = found.details.query("value == 'a'").set_index("metric")["gap"]
    np.testing.assert_allclose(gaps, peer(SITE == "a").diff().iloc[1][gaps.index])


@pytest.mark.parametrize("how", [{}, {"sample_weight": WEIGHTS}, {"groups": np.arange(1500) // 5}])
def test_a_slices_interval_is_that_of_its_rows_alone(how):
    # With groups, each row comes five times over: rows resampled singly would vary far too little.
    rows = how.get("groups", np.arange(1500))
    labels, scores, own = LABELS[rows], SHARP[rows], SITE[rows] == "a"
    metrics = ["AUC", "REC", "RMS", "APR"]
    sliced = evaluate(labels, scores, columns={"in": own}, **how).slices(metrics=metrics)
    ours = sliced.table.query("value == 'True'")
    how = {key: values[own] for key, values in how.items()}
    alone = evaluate(labels[own], scores[own], **how).intervals(metrics).table

    apart = np.abs(ours[["low", "high"]].to_numpy() - alone[["low", "high"]].to_numpy())
    assert (apart.max(axis=1) < 0.12 * (alone["high"] - alone["low"])).all()


def test_a_slice_stands_beside_its_own_constant_model():
    details = evaluate(LABELS, SHARP, columns={"site": SITE}).slices(metrics="BRI").details
    rate = details["positives"] / details["rows"]
    np.testing.assert_allclose(details["constant"], rate * (1 - rate))


@pytest.mark.slow
def test_with_no_real_difference_a_slice_is_seldom_called_worse():
    kinds = [{}, {"rate": 0.04, "rows": 1000}, {"gap": 4}, {"groups": 60}, {"weighted": True}]
    problems = (equal_slices(seed, **kinds[seed % len(kinds)]) for seed in range(60))
    assert np.mean([claims_anything(each.slices(metrics=QUICK)) for each in problems]) <= 0.05


def test_a_small_slice_is_not_called_miscalibrated_for_being_small():
    labels, models = noisy_models(4000, exact=0)
    ev = evaluate(labels, models, columns={"few": np.arange(4000) < 60})
    few = ev.slices(metrics=["ECE", "MCB"]).details.query("value == 'True'")
    assert (few["score"] > 3 * few["others"]).all() and not few["worse"].any()


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_weak_pair_is_found_and_reported_on_other_rows(seed):
    found = planted_pair(seed).slices(metrics="AUC")
    first = found.weakest.iloc[0]
    assert names_the_pair(found)
    assert (first["column"], first["value"], first["worse"]) == ("c0 & c1", "a & b", True)
    assert first["rows"] == pytest.approx(8000 / 16 / 2, rel=0.2)


def test_the_search_looks_at_validation_rows_alone():
    split = np.where(np.arange(1500) < 700, "validation", "test")
    is_weak = np.where(split == "validation", SITE == "a", SITE == "b")
    ev = evaluate(LABELS, np.where(is_weak, 1 - SHARP, SHARP), split=split, columns={"site": SITE})
    found = ev.slices(metrics="AUC")

    assert found.weakest[["value", "worse"]].to_numpy().tolist() == [["a", False]]
    assert found.weakest["rows"].item() == (SITE[700:] == "a").sum()
    assert found.details.query("worse")["value"].tolist() == ["b"]


def test_a_candidate_that_wins_overall_is_shown_to_lose_in_a_slice():
    labels, models = noisy_models(6000, sharp=0.2, fair=2, poor=6)
    is_rural = np.arange(6000) % 8 == 0
    pair = {"old": models["fair"], "new": np.where(is_rural, models["poor"], models["sharp"])}
    found = evaluate(labels, pair, columns={"rural": is_rural}).slices(metrics=["AUC"])

    assert (
        "“new” beats “old” overall on ROC AUC, yet loses to it for rural = True (" in found.summary
    )
    losing = found.details.query("loses_to != ''")
    assert losing[["value", "model", "loses_to"]].to_numpy().tolist() == [["True", "new", "old"]]


def test_what_a_slice_cannot_have_is_undefined_with_the_reason():
    kind = np.where(~LABELS & (np.arange(1500) < 99), "negative", "mixed").astype(object)
    kind[np.flatnonzero(LABELS)[:3]], kind[np.flatnonzero(~LABELS)[-3:]] = "tiny", "tiny"
    # The tiny slice is all wrong, and its margins would pass for probabilities.
    margins = np.where(kind == "tiny", 0.9 - 0.8 * LABELS, 8 * SHARP - 4)
    found = evaluate(LABELS, margins, columns={"kind": kind}).slices(metrics=["AUC", "ACC", "RMS"])
    details = found.details.set_index(["value", "metric"])

    assert np.isnan(details.at[("negative", "AUC"), "score"])
    assert "Undefined for kind = negative: ROC AUC (the rows hold one class only)." in found.notices
    assert details.xs("RMS", level="metric")["reason"].str.contains("not probabilities").all()
    assert details.loc["tiny", "score"].tolist()[:2] == [0, 0.5]
    assert details.loc["tiny", "low"].isna().all() and not details.loc["tiny", "worse"].any()


def test_without_a_finding_the_sentence_says_what_is_still_possible():
    ev = evaluate(LABELS, SHARP, columns={"site": SITE, "same": ["x"] * 1500})
    assert "could still be worse by 0.0" in ev.slices("site", "AUC").summary
    assert ev.slices("same").summary.startswith("No slice can be tested")
    by_group = evaluate(LABELS, SHARP, groups=SITE, columns={"site": SITE}).slices()
    assert by_group.summary.startswith("No slice can be tested")
    assert "fewer than 10 groups" in by_group.notices[0]


def test_a_missing_column_is_named():
    with pytest.raises(UnavailableError, match=r"no columns to slice by.*columns="):
        evaluate(LABELS, SHARP).slices()
    with pytest.raises(InputError, match=r'no column "sex"\. Choose from "site"'):
        evaluate(LABELS, SHARP, columns=pd.Series(SITE, name="site")).slices("sex")


def test_values_stay_text_in_the_figure_and_the_notebook():
    odd = np.where(SITE == "a", "<b>%{x}", "_&")
    found = evaluate(LABELS, SHARP, columns={"<i>": odd}).slices(metrics="AUC")
    assert found.plot().layout.yaxis.ticktext[0] == "<b>&lt;i&gt;</b>"
    assert found.plot().layout.yaxis.ticktext[1].startswith("&lt;b&gt;%&#123;x} ")
    assert "<i>" not in found._repr_html_() and r"\_\&" in found.to_latex()


def test_rows_of_weight_zero_do_not_move_the_quartiles():
    age = np.arange(1500)
    ev = evaluate(LABELS, SHARP, sample_weight=age < 400, columns={"age": age})
    assert ev.slices(metrics="ACC").table["rows"].tolist() == [100] * 4


@pytest.mark.parametrize("name", ["site {}".format, int])
def test_a_weak_site_among_thirty_is_found_and_the_others_are_pooled_only_in_the_figure(name):
    random = np.random.default_rng(0)
    site = np.append(random.integers(29, size=5872), [29] * 128)
    labels = random.random(6000) < 0.3
    scores = sigmoid(random.normal(size=6000) + np.where(site == 29, 0, 2.2) * (labels - 0.5))
    found = evaluate(labels, scores, columns={"site": list(map(name, site))}).slices(metrics="AUC")

    assert f"is significantly worse for site = {name(29)} (" in found.summary
    if name is not int:  # whole numbers are listed by quartile, and searched by value
        ticks = " | ".join(found.plot().layout.yaxis.ticktext)
        assert len(found.table) == 30
        assert "site 29  <i>n = 128, " in ticks and "10 other values" in ticks


def test_of_overlapping_weak_slices_the_sentence_names_those_that_explain_the_rest():
    random = np.random.default_rng(0)
    labels, cause, other = random.random((3, 8000)) < [[0.3], [0.2], [0.1]]
    columns = {f"echo {n}": cause ^ (random.random(8000) < 0.1) for n in range(6)}
    scores = sigmoid(random.normal(size=8000) + np.where(cause | other, 0, 2.5) * (labels - 0.5))
    columns |= {"cause": cause, "other": other}
    found = evaluate(labels, scores, columns=columns).slices(metrics="AUC")

    assert re.findall(r"(\w+) = True", found.summary) == ["cause", "other"]
    echoes = found.details.query("worse and column.str.startswith('echo')")
    assert echoes["explained_by"].tolist() == ["cause = True"] * 6
