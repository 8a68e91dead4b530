"""The analyses of one model, on many classes."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics as sklearn

import metricspace
from metricspace.analyses.confusion import confusions
from metricspace.analyses.diagnosis_text import diagnose
from metricspace.analyses.evaluation import Evaluation
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.multiclass.kinds import from_labels
from tests.made_up import noisy_models
from tests.multiclass import CLASSES, HIERARCHY, class_probabilities, class_rows, class_scope

ROWS = class_rows(1500)
GOOD = class_probabilities(ROWS, skill=2, sharpness=2)  # calibrated but for the class shares
CALLS = GOOD.argmax(axis=0)


def evaluation(models, rows=ROWS, **fields):
    scope = class_scope(rows, models, **fields)
    return Evaluation(lambda: scope, str)


def weak_on_foxes():
    scores = GOOD.copy()
    foxes = np.flatnonzero(ROWS.targets == 2)[::2]
    scores[:, foxes] = np.array([[0.1], [0.6], [0.1], [0.1], [0.1]])
    return scores


def test_the_confusion_matrix_and_each_classs_scores_are_scikit_learns():
    found = evaluation({"m": GOOD}).confusion()
    assert list(found.table.index) == list(found.table.columns) == list(CLASSES)
    assert (found.table.to_numpy() == sklearn.confusion_matrix(ROWS.targets, CALLS)).all()
    expected = sklearn.precision_recall_fscore_support(ROWS.targets, CALLS, average=None)
    own = found.classes[["precision", "recall", "f1", "rows"]]
    assert pytest.approx(np.array(expected)) == own.to_numpy().T
    interval = binomtest(found.table.iat[0, 0], expected[3][0]).proportion_ci(method="wilson")
    assert found.classes.loc["cat", ["recall_low", "recall_high"]].tolist() == pytest.approx(
        interval
    )


def test_two_classes_have_a_confusion_matrix_too():
    labels, models = noisy_models(500, only=1)
    found = metricspace.evaluate(labels, models).confusion()
    assert (found.table.to_numpy() == sklearn.confusion_matrix(labels, models["only"] >= 0.5)).all()


def test_copies_of_a_row_in_one_group_do_not_narrow_an_interval():
    copies = np.repeat(np.arange(300), 4)
    alone = evaluation({"m": GOOD[:, :300]}, ROWS.take(np.arange(300))).confusion().classes
    rows = replace(ROWS.take(copies), groups=copies, positions=None)
    grouped = evaluation({"m": GOOD[:, copies]}, rows).confusion().classes
    assert grouped["f1_low"].tolist() == pytest.approx(alone["f1_low"].tolist())


def test_a_hierarchy_folds_the_matrix():
    ev = evaluation({"m": GOOD}, hierarchy=HIERARCHY)
    expected = sklearn.confusion_matrix(ROWS.targets >= 3, CALLS >= 3)
    top = ev.confusion(level=1).table
    assert list(top.index) == ["animal", "plant"]
    assert (top.to_numpy() == expected).all()
    assert list(ev.confusion(level=2).table.index) == ["fox", "pet", "oak", "rose"]
    with pytest.raises(InputError, match="3 levels"):
        ev.confusion(level=4)


def test_a_weak_class_is_named_with_what_it_is_taken_for():
    ev = evaluation({"m": weak_on_foxes()})
    for text in (ev.confusion().summary, " ".join(ev.diagnose().notices)):
        assert "weakest class is “fox”" in text
        assert "most often mistaken for “dog”" in text


def test_equally_hard_classes_and_noise_are_seldom_called_weak_or_useful():
    weak = useful = 0
    for seed in range(40):
        rows = class_rows(400, seed)
        models = {
            "even": class_probabilities(rows, 2, seed),
            "noise": class_probabilities(rows, 0, seed),
        }
        scope = class_scope(rows, models)
        weak += confusions(scope.data, scope.data.model("even")).classes["weak"].any()
        useful += "chance" not in diagnose(scope, scope.data.model("noise")).headline
    assert weak <= 4
    assert useful <= 4


def test_with_very_many_classes_the_figure_lists_the_worst_confusions():
    rows = class_rows(2000, classes=[f"<b>{n}" for n in range(60)])
    found = evaluation({"m": class_probabilities(rows)}, rows).confusion()
    (bars,) = found.plot().data
    assert list(bars.x) == sorted(found.worst["rows"], reverse=True)[:25]
    assert bars.hovertext[0].startswith("&lt;b&gt;")
    assert found.to_latex().count(r"\\") == 26


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        (GOOD**4 / (GOOD**4).sum(axis=0), "is overconfident.*temperature scaling would cut"),
        (GOOD**0.2 / (GOOD**0.2).sum(axis=0), "is underconfident.*temperature scaling would cut"),
        (np.log(GOOD) + 5, "not probabilities; temperature scaling would calibrate them"),
        (from_labels(CALLS, 5), "gives no probability for each class"),
        (from_labels(CALLS, 5, np.ones(len(ROWS))), "is overconfident.* and gives no probability"),
        (GOOD, r"for the constant model\.$"),
    ],
)
def test_the_diagnosis_names_the_fault_that_was_put_in(scores, said):
    found = evaluation({"m": scores}).diagnose()
    assert re.search(said, found.summary), found.summary
    assert found.plot().data


def test_temperature_scaling_lowers_the_loss_and_changes_no_call():
    ev = evaluation({"sure": GOOD**4 / (GOOD**4).sum(axis=0), "calls": from_labels(CALLS, 5)})
    before, after = (ev.scores(calibration=each).table for each in ("default", "temperature"))
    assert after.at["sure", "MXE"] < 0.7 * before.at["sure", "MXE"]
    assert after["ACC"].equals(before["ACC"])
    with pytest.raises(UnavailableError, match="does not apply to a multiclass"):
        ev.scores(calibration="platt")


def test_a_class_has_the_curves_of_two_classes():
    ev = evaluation({"m": weak_on_foxes(), "calls": from_labels(CALLS, 5)})
    found = ev.curves(["m", "calls"])
    area = sklearn.roc_auc_score(ROWS.targets == 2, weak_on_foxes()[2])
    assert f"{area:.3f} for the hardest class, “fox”" in found.summary
    assert "only predicted labels: calls" in found.caption
    drawn = ev.curves("m", positive="Oak").table
    assert np.trapezoid(drawn["true_positive_rate"], drawn["false_positive_rate"]) == pytest.approx(
        sklearn.roc_auc_score(ROWS.targets == 3, weak_on_foxes()[3]), abs=0.002
    )
    of_calls = ev.curves("m", kind="reliability")
    right = np.average(of_calls.table["observed"], weights=of_calls.table["rows"])
    assert right == pytest.approx(ev.scores("ACC").table.at["m", "ACC"])
    assert len(of_calls.plot().data) == 4


def test_slices_find_where_the_calls_are_worse():
    site = np.where(np.arange(len(ROWS)) % 3 == 0, "east", "west")
    scores = np.where(site == "east", class_probabilities(ROWS, skill=0.5), GOOD)
    columns = {"site": site, "coin": np.arange(len(ROWS)) % 2}
    ev = metricspace.evaluate(ROWS.targets, scores.T, columns=columns)
    found = ev.slices(metrics=["ACC", "FSC"])
    east = found.table.query("value == 'east'")["score"].tolist()
    truth, calls = ROWS.targets[site == "east"], scores.argmax(axis=0)[site == "east"]
    expected = sklearn.accuracy_score(truth, calls), sklearn.f1_score(truth, calls, average="macro")
    assert east == pytest.approx(expected)
    assert set(found.details.query("worse")["value"]) == {"east"}
    assert ev.slices().plot().data


def test_every_analysis_of_a_population_takes_many_classes(tmp_path):
    models = {f"m{n}": class_probabilities(ROWS, 1 + n / 8, n, 1 + n % 3) for n in range(12)}
    ev = evaluation(models, validation=500, hierarchy=HIERARCHY)
    assert ev.scores("all").table.notna().all(axis=None)
    assert len(ev.metric_map(["ACC", "HFS", "DST", "MXE"]).table) == 4
    assert ev.correlations(["ACC", "DST"]).table.at[0, "DST"] > 0.9
    assert ev.regret().table.shape == (10, 11)
    assert len(ev.model_map().table) == 12
    assert "1,000 test rows of 5 classes" in ev.intervals("log_loss", "m1").to_latex()
    assert "500 validation rows of 5 classes" in ev.report(tmp_path / "report.html").read_text()
