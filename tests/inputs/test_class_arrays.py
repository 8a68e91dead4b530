import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sklearn.metrics import confusion_matrix, log_loss

from metricspace.errors import InputError, UnavailableError
from metricspace.inputs.arrays import read_arrays
from metricspace.metrics.curves import summarize, summary_from_bytes
from metricspace.metrics.multiclass.hierarchy import fold, from_levels, from_parents
from metricspace.metrics.multiclass.kinds import from_labels, kind_of, softmax
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.ranking import Rules
from metricspace.tasks.calibration import from_json, to_json
from metricspace.tasks.temperature import fit_temperature
from tests.multiclass import CLASSES, HIERARCHY, class_probabilities, class_rows

ROWS = class_rows()
SCORES = class_probabilities(ROWS)
PARENTS = {"cat": "pet", "dog": "pet", "pet": "animal", "fox": "animal"}
PARENTS |= {"oak": "plant", "rose": "plant"}


def converted(written):
    read = read_arrays(written.T, {"label": ROWS.targets})
    return read.scores[0], read.models[0].conversion.scale


@pytest.mark.parametrize(
    ("written", "scale"),
    [
        (SCORES.round(2), "probability"),
        (SCORES.astype(np.float16).astype(np.float32), "probability"),
        ((100 * SCORES).round(), "percent"),
        (np.log(SCORES).round(3), "log_probability"),
    ],
)
def test_probabilities_are_known_however_they_are_written(written, scale):
    scores, said = converted(written)
    assert kind_of(scores) == "probability"
    assert scores == pytest.approx(SCORES, abs=0.02)
    assert said == scale


@pytest.mark.parametrize("written", [np.log(SCORES) + 1, SCORES**0.9, (SCORES > 0.3) * 1.0])
def test_other_scores_have_only_an_order(written):
    assert kind_of(converted(written)[0]) == "order"


def test_a_missing_score_is_refused_by_its_position():
    with pytest.raises(InputError, match="position 7:"):
        converted(np.where(np.arange(len(ROWS)) == 7, np.nan, SCORES))


def test_the_temperature_is_the_one_with_the_least_log_loss():
    sure = class_probabilities(ROWS, sharpness=5)
    fitted = fit_temperature(ROWS, sure)
    logs = np.log(sure.clip(min=2.0**-52))
    best = minimize_scalar(lambda t: log_loss(ROWS.targets, softmax(logs / t).T), bounds=(1, 9))
    assert fitted.temperature == pytest.approx(best.x, rel=1e-4)
    assert (fitted(sure).argmax(axis=0) == sure.argmax(axis=0)).all()
    assert from_json(to_json(fitted)) == fitted


def test_a_model_without_errors_is_not_made_certain_and_labels_have_no_temperature():
    perfect = np.eye(5)[:, ROWS.targets] * 3 - 1
    assert fit_temperature(ROWS, perfect)(perfect).max() == pytest.approx(1 - 1 / 302, abs=1e-3)
    with pytest.raises(UnavailableError, match="only predicted labels"):
        fit_temperature(ROWS, from_labels(ROWS.targets, 5))


def test_a_summary_keeps_the_confusion_matrix():
    summary = summary_from_bytes(summarize(ROWS, SCORES).to_bytes())
    assert (summary.confusion == confusion_matrix(ROWS.targets, SCORES.argmax(axis=0))).all()
    assert summary.reliability()["rows"].sum() == len(ROWS)


def test_both_ways_to_write_a_hierarchy_agree_and_the_root_does_not_count():
    rooted = PARENTS | {"animal": "life", "plant": "life"}
    paths = [[*up, "", name] for up, name in zip(HIERARCHY, CLASSES, strict=True)]
    assert from_parents(PARENTS.items(), CLASSES) == HIERARCHY
    assert from_parents(rooted.items(), CLASSES) == HIERARCHY
    assert from_levels(paths[::-1], CLASSES) == HIERARCHY
    assert from_levels([["life", *each] for each in paths], CLASSES) == HIERARCHY


@pytest.mark.parametrize(
    ("edges", "named"),
    [
        ([*PARENTS.items(), ("fox", "pet")], '"fox" has two parents: "animal" and "pet"'),
        ([*PARENTS.items(), ("animal", "pet")], 'cycle: "pet" > "animal" > "pet"'),
        (list(PARENTS.items())[1:], 'leaves out "cat"'),
        ([*PARENTS.items(), ("puppy", "dog")], '"dog" is not'),
    ],
)
def test_a_hierarchy_that_is_no_tree_is_refused_by_name(edges, named):
    with pytest.raises(InputError, match=named):
        from_parents(edges, CLASSES)


def test_a_hierarchy_folds_to_any_level():
    names, node = fold(HIERARCHY, CLASSES, 2)
    assert [names[each] for each in node] == ["pet", "pet", "fox", "oak", "rose"]


def test_columns_in_another_order_and_noise_bring_a_warning():
    def notices(scores):
        return " ".join(score_notices(ROWS, [scores], ["m"], [0.5], Rules(), ""))

    good = class_probabilities(ROWS, skill=4)
    assert notices(good) == ""
    assert "another order" in notices(good[[1, 0, 2, 3, 4]])
    assert "chance" in notices(class_probabilities(ROWS, skill=0))
