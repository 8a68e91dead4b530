import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import metricspace
from metricspace.analyses.compare import CompareParams, run
from metricspace.analyses.default_pair import default_pair
from metricspace.analyses.scope import Selection
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.stats.significance import holm, mcnemar
from metricspace.tasks.calibration import logit
from metricspace.workspace.new_models import scored_model
from tests.made_up import add_problem, in_memory, noisy_models, stored_labels


def compare(labels, models, metrics=(), **columns):
    return run(in_memory(labels, models, metrics=metrics, **columns), CompareParams(models=models))


def test_each_model_wins_where_it_is_better():
    labels, models = noisy_models(1500, timid=0, blurred=0.8)
    models["timid"] = 0.5 + (models["timid"] - 0.5) / 10
    found = compare(labels, models, ("AUC", "RMS", "MXE"), validation=300)

    auc = [roc_auc_score(labels[300:], scores[300:]) for scores in models.values()]
    assert found.rows == 1200
    assert found.table.at[0, "difference"] == pytest.approx(auc[0] - auc[1])
    assert found.table.at[1, "low"] > 0  # raw: a higher error
    assert found.summary == (
        "“blurred” is significantly better than “timid” on root mean squared error and "
        "cross-entropy (bits), and worse on ROC AUC."
    )


def test_a_copy_cannot_be_told_from_its_original():
    labels, models = noisy_models(300, one=1)
    found = compare(labels, models | {"copy": models["one"]})
    assert found.summary == "“one” ties with “copy” on these metrics."
    assert found.measured.tests["p_holm"].tolist() == [1, 1]


def test_every_pair_is_tested_at_the_problems_threshold_and_corrected_together():
    labels, models = noisy_models(400, a=0.5, b=1, c=2)
    tests = compare(labels, models, ("ACC",), rules=Rules(threshold=0.2)).measured.tests
    assert tests["test"].tolist() == ["DeLong", "McNemar"] * 3
    assert tests.at[1, "p"] == mcnemar(*((models[name] >= 0.2) == labels for name in "ab"))
    np.testing.assert_allclose(tests["p_holm"], holm(tests["p"]))


def test_grouped_rows_get_wider_intervals_and_no_tests():
    labels, models = noisy_models(50, a=1, b=1)
    patient = np.repeat(np.arange(50), 8)
    rows = labels[patient], {name: scores[patient] for name, scores in models.items()}
    grouped = compare(*rows, ("AUC",), group=patient)
    naive = compare(*rows, ("AUC",))
    wide, narrow = (each.table.eval("high - low")[0] for each in (grouped, naive))
    assert wide > 2 * narrow
    assert grouped.measured.tests.empty
    assert "50 whole groups" in grouped.rests_on


def test_margins_are_compared_where_they_can_be():
    labels, models = noisy_models(300, plain=1)
    found = compare(labels, models | {"margin": logit(models["plain"])}, ("ACC", "RMS"))
    accuracy, error = found.measured.differences.to_dict("records")
    assert accuracy["difference"] == 0
    assert np.isnan(error["difference"])
    assert "not probabilities" in error["reason"]
    assert "margins" in found.notices[0]


def test_what_cannot_be_compared_is_refused(explorer):
    a, b = add_problem(explorer, *noisy_models(50, a=1, b=1))
    (lone,) = add_problem(explorer, *noisy_models(50, c=1), name="Other")
    for ids, cause in [((a,), "2 to 8"), ((a, b, a), "twice"), ((a, lone), "different problems")]:
        with pytest.raises(InputError, match=cause):
            explorer.run(run, Selection(explorer.problem_with(ids)), CompareParams(models=ids))
    with pytest.raises(UnavailableError, match="needs two models, and “Other” has 1"):
        default_pair(explorer.load("other"))


def test_the_default_pair_is_two_learners_until_something_is_uploaded(explorer):
    best, rival = map(explorer.catalog.model, default_pair(explorer.load("adult")))
    assert best.learner != rival.learner
    assert best.scores["validation"]["AUC"] >= rival.scores["validation"]["AUC"] > 0.85

    labels = {"test": stored_labels(explorer, "adult")}
    mine = scored_model(
        "Mine", "upload", {"test": labels["test"] / 2}, {"test": Rows(labels["test"])}, Rules()
    )
    (uploaded,) = explorer.catalog.add_models("adult", [mine])
    assert default_pair(explorer.load("adult")) == (uploaded, best.id)


def test_with_a_goal_each_model_is_judged_at_the_threshold_that_select_ships():
    labels, models = noisy_models(1200, a=0.5, b=1)
    ev = metricspace.evaluate(labels, models, split=["validation", "test"] * 600)
    pick, found = ev.select(fn_cost=5), ev.compare("a", "b", fn_cost=5)
    costs = pick.table.set_index("model")["value"]
    assert found.table.at[0, "difference"] == pytest.approx(costs["a"] - costs["b"])
    assert f"“{pick.model}” at threshold {pick.rule['raw_threshold']}" in found.settings
    assert found.summary.endswith(", but not on cost per row.")
    assert "at threshold 0.5." in ev.compare("a", "b").to_latex()
    recall = ev.compare("a", "b", max_fpr=0.2).table.iloc[0]
    recalls = ev.select(max_fpr=0.2).table.set_index("model")["value"]
    assert recall["difference"] == pytest.approx(recalls["a"] - recalls["b"])
