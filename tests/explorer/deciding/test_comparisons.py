import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from metricspace.errors import InputError, UnavailableError
from metricspace.explorer.deciding.comparisons import compare, default_pair, verdict
from metricspace.explorer.new_models import scored_model
from metricspace.metrics.calibration import logit
from metricspace.metrics.ranking import Rules
from metricspace.metrics.significance import holm, mcnemar
from tests.made_up import add_problem, noisy_models


def test_each_model_wins_where_it_is_better(explorer):
    labels, models = noisy_models(1500, timid=0, blurred=0.8)
    models["timid"] = 0.5 + (models["timid"] - 0.5) / 10
    ids = add_problem(explorer, labels, models, validation=300)
    found = compare(explorer, ids, ("AUC", "RMS", "MXE"))

    auc = [roc_auc_score(labels[300:], scores[300:]) for scores in models.values()]
    assert found.rows == 1200
    assert found.differences.at[0, "difference"] == pytest.approx(auc[0] - auc[1])
    assert found.differences.at[1, "low"] > 0  # raw: a higher error
    assert verdict(found, ids[1]) == "A, “timid”, wins on AUC; B, “blurred”, on RMS and MXE."


def test_a_copy_cannot_be_told_from_its_original(explorer):
    labels, models = noisy_models(300, one=1)
    ids = add_problem(explorer, labels, models | {"copy": models["one"]})
    found = compare(explorer, ids)
    assert verdict(found, ids[1]).startswith("The data cannot tell A, “one”, from B, “copy”,")
    assert found.tests["p_holm"].tolist() == [1, 1]


def test_every_pair_is_tested_at_the_problems_threshold_and_corrected_together(explorer):
    labels, models = noisy_models(400, a=0.5, b=1, c=2)
    ids = add_problem(explorer, labels, models, rules=Rules(threshold=0.2))
    tests = compare(explorer, ids, ("ACC",)).tests
    assert tests["test"].tolist() == ["DeLong", "McNemar"] * 3
    assert tests.at[1, "p"] == mcnemar(*((models[name] >= 0.2) == labels for name in "ab"))
    np.testing.assert_allclose(tests["p_holm"], holm(tests["p"]))


def test_grouped_rows_get_wider_intervals_and_no_tests(explorer):
    labels, models = noisy_models(50, a=1, b=1)
    patient = np.repeat(np.arange(50), 8)
    rows = labels[patient], {name: scores[patient] for name, scores in models.items()}
    grouped = compare(explorer, add_problem(explorer, *rows, group=patient.astype(str)), ("AUC",))
    naive = compare(explorer, add_problem(explorer, *rows, name="Ungrouped"), ("AUC",))
    wide, narrow = (each.differences.eval("high - low")[0] for each in (grouped, naive))
    assert wide > 2 * narrow
    assert grouped.tests.empty
    assert grouped.groups == 50
    assert "of the groups, so the intervals are likely too narrow" in grouped.notices[0]


def test_margins_are_compared_where_they_can_be(explorer):
    labels, models = noisy_models(300, plain=1)
    ids = add_problem(explorer, labels, models | {"margin": logit(models["plain"])})
    found = compare(explorer, ids, ("ACC", "RMS"))
    accuracy, error = found.differences.to_dict("records")
    assert accuracy["difference"] == 0
    assert np.isnan(error["difference"])
    assert "not probabilities" in error["reason"]
    assert "margins" in found.notices[0]


def test_what_cannot_be_compared_is_refused(explorer):
    a, b = add_problem(explorer, *noisy_models(50, a=1, b=1))
    (lone,) = add_problem(explorer, *noisy_models(50, c=1), name="Other")
    for ids, cause in [((a,), "2 to 8"), ((a, b, a), "twice"), ((a, lone), "different problems")]:
        with pytest.raises(InputError, match=cause):
            compare(explorer, ids)
    with pytest.raises(UnavailableError, match="needs two models, and “Other” has 1"):
        default_pair(explorer, "other")


def test_the_default_pair_is_two_learners_until_something_is_uploaded(explorer):
    best, rival = map(explorer.catalog.model, default_pair(explorer, "adult"))
    assert best.learner != rival.learner
    assert best.scores["validation"]["AUC"] >= rival.scores["validation"]["AUC"] > 0.85

    labels = {"test": explorer.labels("adult")}
    mine = scored_model("Mine", "upload", {"test": labels["test"] / 2}, labels, Rules())
    (uploaded,) = explorer.catalog.add_models("adult", [mine])
    assert default_pair(explorer, "adult") == (uploaded, best.id)
