from dataclasses import replace

import numpy as np
import pytest
from hiclass import metrics as hiclass
from sklearn import metrics as sklearn

from metricspace.errors import UnavailableError
from metricspace.metrics.blends import blend, blend_scores, lift_positives
from metricspace.metrics.custom import known_metrics, register_metric
from metricspace.metrics.multiclass.kinds import from_labels
from metricspace.metrics.multiclass.standard import MULTICLASS_METRICS
from metricspace.metrics.ranking import Rules
from metricspace.metrics.references import reference_score
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.tasks.task import MULTICLASS_TASK
from tests.multiclass import CLASSES, HIERARCHY, class_probabilities, class_rows

RULES = Rules(hierarchy=HIERARCHY)
ROWS = class_rows()
SCORES = class_probabilities(ROWS)
WEIGHTS = np.random.default_rng(2).gamma(1, size=len(ROWS))
# As a vote of eight would give: full of ties, at the top too.
VOTES = np.random.default_rng(3).multinomial(8, SCORES.T).T / 8


def scored(rows=ROWS, scores=SCORES, rules=RULES, metrics=MULTICLASS_METRICS):
    values = score_models(rows, scores[None], metrics.values(), rules).values[0]
    return dict(zip(metrics, values, strict=True))


def defined(scores):
    return {key for key, value in scored(scores=scores).items() if not np.isnan(value)}


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_the_values_are_scikit_learns(weights):
    y, p, calls, kw = ROWS.targets, SCORES.T, SCORES.argmax(axis=0), {"sample_weight": weights}
    expected = {
        "ACC": sklearn.accuracy_score(y, calls, **kw),
        "FSC": sklearn.f1_score(y, calls, average="macro", **kw),
        "FSW": sklearn.f1_score(y, calls, average="weighted", **kw),
        "PRE": sklearn.precision_score(y, calls, average="macro", **kw),
        "BAC": sklearn.balanced_accuracy_score(y, calls, **kw),
        "MCC": sklearn.matthews_corrcoef(y, calls, **kw),
        "KAP": sklearn.cohen_kappa_score(y, calls, **kw),
        "TOP": sklearn.top_k_accuracy_score(y, p, k=3, **kw),
        "AUC": sklearn.roc_auc_score(y, p, multi_class="ovr", **kw),
        "AP": sklearn.average_precision_score(np.eye(5)[y], p, **kw),
        "BRI": sum(sklearn.brier_score_loss(y == k, own, **kw) for k, own in enumerate(p.T)),
        "RMS": (sum(sklearn.brier_score_loss(y == k, own, **kw) for k, own in enumerate(p.T)) / 2)
        ** 0.5,
        "MXE": sklearn.log_loss(y, p, **kw) / np.log(2),
    }
    expected["SAR"] = (expected["ACC"] + expected["AUC"] + 1 - expected["RMS"]) / 3
    found = scored(replace(ROWS, weights=weights))
    assert {key: found[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("scores", [SCORES, VOTES])
def test_the_pairwise_auc_is_hand_and_tills(scores):
    expected = sklearn.roc_auc_score(ROWS.targets, scores.T, multi_class="ovo")
    assert scored(scores=scores)["AUO"] == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_a_macro_average_is_the_mean_of_each_class_against_the_rest(weights):
    rows, ids = replace(ROWS, weights=weights), ["LFT", "AUC", "APR", "BEP", "CAL", "AP"]
    by_class = [
        score_models(rows.against_rest(k), own[None], STANDARD.select(ids), Rules()).values[0]
        for k, own in enumerate(VOTES)
    ]
    found = scored(rows, VOTES)
    assert [found[key] for key in ids] == pytest.approx(np.mean(by_class, axis=0))


def test_the_calibration_of_the_top_label_is_against_its_accuracy():
    is_right = Rows(SCORES.argmax(axis=0) == ROWS.targets)
    expected = score_models(is_right, SCORES.max(axis=0)[None], [STANDARD["ECE"]], Rules())
    assert scored()["ECE"] == pytest.approx(expected.values[0, 0])


def test_the_hierarchical_f_score_is_hiclasses():
    # Not padded to one depth: older versions of hiclass count the padding as a class.
    paths = [[*up, name] for up, name in zip(HIERARCHY, CLASSES, strict=True)]
    expected = hiclass.f1(*([paths[n] for n in each] for each in (ROWS.targets, SCORES.argmax(0))))
    assert scored()["HFS"] == pytest.approx(expected)


def test_distances_count_the_edges():
    # cat as cat, as dog, as fox and as oak: 0, 2, 3 and 5 edges. Then a rose as a rose.
    rows = Rows(np.array([0, 0, 0, 0, 4]), classes=CLASSES)
    found = scored(rows, from_labels(np.arange(5), 5))
    assert (found["DST"], found["SEV"]) == pytest.approx((10 / 5, 10 / 3))


def test_classes_that_tie_share_the_prediction_and_a_notice_says_so():
    rows = Rows(np.array([0, 2]), classes=CLASSES)
    scores = np.array([[0.5, 0.5, 0, 0, 0], [0.2] * 5]).T
    found = scored(rows, scores)
    assert found["ACC"] == pytest.approx((1 / 2 + 1 / 5) / 2)
    assert found["TOP"] == pytest.approx((1 + 3 / 5) / 2)
    assert found["DST"] == pytest.approx((2 / 2 + (3 + 3 + 0 + 4 + 4) / 5) / 2)
    assert "2 rows" in score_models(rows, scores[None], [], RULES).notices[0][0]


@pytest.mark.parametrize("scores", [SCORES, VOTES, np.log(SCORES) + 3])
@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_the_order_of_rows_and_of_classes_changes_nothing(scores, weights):
    random, rows = np.random.default_rng(4), replace(ROWS, weights=weights)
    order, classes = random.permutation(len(rows)), random.permutation(5)
    moved = replace(rows.take(order), targets=classes.argsort()[rows.targets[order]])
    rules = Rules(hierarchy=[HIERARCHY[each] for each in classes])
    found = scored(moved, scores[classes][:, order], rules)
    assert found == pytest.approx(scored(rows, scores), nan_ok=True)


def test_a_whole_weight_is_as_good_as_repeating_the_row():
    times = np.random.default_rng(5).integers(0, 4, len(ROWS))
    repeated = np.repeat(np.arange(len(ROWS)), times)
    weighted = scored(replace(ROWS, weights=times.astype(float)), VOTES)
    expected = scored(ROWS.take(repeated), VOTES[:, repeated])
    for counts_rows in ("LFT", "APR", "CAL"):
        del weighted[counts_rows], expected[counts_rows]
    assert weighted == pytest.approx(expected)


def test_each_kind_of_score_has_the_metrics_that_it_can_bear():
    calls, of_calls = SCORES.argmax(axis=0), {"ACC", "FSC", "MCC", "BAC", "KAP", "PRE", "FSW"}
    of_calls |= {"HFS", "DST", "SEV"}
    assert defined(SCORES) == set(MULTICLASS_METRICS)
    assert defined(from_labels(calls, 5)) == of_calls
    assert defined(from_labels(calls, 5, SCORES.max(axis=0))) == of_calls | {"ECE"}
    assert defined(SCORES * 0.9) == of_calls | {"LFT", "AUC", "APR", "BEP", "AP", "AUO", "TOP"}
    confident = scored(scores=from_labels(calls, 5, SCORES.max(axis=0)))
    assert all(confident[key] == pytest.approx(scored()[key]) for key in of_calls | {"ECE"})


def test_a_class_without_rows_is_left_out_of_the_means():
    kept = ROWS.targets != 4
    found, calls = scored(ROWS.take(kept), SCORES[:, kept]), SCORES.argmax(axis=0)[kept]
    expected = sklearn.f1_score(ROWS.targets[kept], calls, labels=range(4), average="macro")
    assert found["FSC"] == pytest.approx(expected)
    assert not np.isnan(list(found.values())).any()


def test_an_undefined_value_has_its_reason():
    rows = class_rows(classes="abc")
    perfect = np.eye(3)[:, rows.targets]
    assert score_models(rows, perfect[None], MULTICLASS_METRICS.values(), Rules()).undefined[0] == {
        "TOP": "it needs more than 3 classes",
        **dict.fromkeys(["HFS", "DST", "SEV"], "the classes have no hierarchy"),
    }


@pytest.mark.parametrize("weights", [None, 1.0 + ROWS.targets])
def test_the_constant_model_predicts_the_class_shares(weights):
    rows = replace(ROWS, weights=weights)
    constant = np.repeat(np.array(rows.size.class_shares)[:, None], len(rows), axis=1)
    found = {
        key: reference_score(metric, "constant", rows.size, RULES)
        for key, metric in MULTICLASS_METRICS.items()
    }
    assert found == pytest.approx(scored(rows, constant), abs=1e-9)


def test_blends_and_a_users_metrics_carry_over(monkeypatch):
    monkeypatch.setattr("metricspace.metrics.custom._registered", {})
    register_metric("MINE")(sklearn.roc_auc_score)
    known = known_metrics()
    mixes = [blend(key, key, {key[1:]: 1, "LFT": 1}, known) for key in ("xACC", "xKS")]
    metrics = MULTICLASS_TASK.metrics(known.extend(mixes))
    found = scored(metrics=metrics)
    assert found["MINE"] == pytest.approx(found["AUC"])
    assert "xKS" not in found
    counts = len(ROWS), lift_positives(ROWS.size, RULES), RULES
    stored = blend_scores(metrics["xACC"].parts, lambda part: found[part.id], *counts)
    assert found["xACC"] == pytest.approx(stored)
    assert scored(scores=np.eye(5)[:, ROWS.targets], metrics=metrics)["xACC"] == pytest.approx(1)


def test_multiclass_rows_are_never_read_as_binary():
    with pytest.raises(UnavailableError, match="binary problem, and this one has 5 classes"):
        ROWS.rank(SCORES[:1], RULES)


def test_folds_and_samples_keep_every_class():
    folds = ROWS.stratified_folds(3)
    by_fold = [np.bincount(ROWS.targets[folds == each]) for each in range(3)]
    assert np.ptp(by_fold, axis=0).max() <= 1
    assert ROWS.sample(8).size.classes_present == 5
