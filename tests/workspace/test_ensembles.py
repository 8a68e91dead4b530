import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from metricspace.analyses import placement
from metricspace.analyses.ensemble import candidates, search
from metricspace.analyses.placement import PlacementParams
from metricspace.analyses.scope import Selection
from metricspace.errors import ForbiddenError, InputError, UnavailableError
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.problems.records import User
from metricspace.tasks.calibration import logit
from metricspace.workspace import ensembles
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.new_models import scored_model
from tests.made_up import add_problem, finished, noisy_models, stored_labels


def searched(explorer, ids, metric="AUC", in_question=""):
    job = finished(explorer, ensembles.start_search(explorer, ids, metric, in_question))
    assert job.state == "done", job.error
    return job.id


def run(explorer, *args, **kwargs):
    return ensembles.search_result(explorer, searched(explorer, *args, **kwargs))


def test_an_ensemble_of_independent_errors_gains_and_is_saved_where_it_was_shown(explorer):
    labels, models = noisy_models(1500, a=2, b=2, c=2)
    job = searched(explorer, add_problem(explorer, labels, models, validation=500), "RMS")
    found = ensembles.search_result(explorer, job)
    gain = found.search.over_best_single
    assert 0 < gain.low < gain.gain < gain.high
    assert gain.gain == pytest.approx(gain.rival - found.search.test[-1])
    assert "a gain of" in found.summary
    assert found.steps["validation"].is_monotonic_decreasing

    weights = found.members.set_index("name")["weight"]
    expected = sum(weight * models[name] for name, weight in weights.items())
    np.testing.assert_allclose(ensembles.predictions_table(explorer, found)["score"], expected)

    shown = candidates.map_with_ensemble(explorer.scope(Selection("churn")), found.search)
    shown_at = tuple(shown.models.loc[candidates.UNSAVED, ["x", "y"]])
    saved = explorer.catalog.model(ensembles.save_ensemble(explorer, job, name="Mine"))
    assert (saved.name, saved.origin, saved.params["metric"]) == ("Mine", "ensemble", "RMS")
    assert saved.scores["test"]["RMS"] == pytest.approx(found.search.test[-1])
    assert placement.run(explorer.scope_of(saved.id), PlacementParams(models=[saved.id]))[
        0
    ].position == pytest.approx(shown_at)


def test_a_damaged_candidate_is_left_out_and_named(explorer):
    labels, models = noisy_models(300, a=1, b=1, hurt=1)
    hurt = {"hurt": models.pop("hurt")}
    ids = add_problem(explorer, labels, models, validation=100)
    intact = set(explorer.catalog.workspace.glob("files/*"))
    ids += add_problem(explorer, labels, hurt, validation=100)
    (set(explorer.catalog.workspace.glob("files/*")) - intact).pop().write_bytes(b"")
    found = run(explorer, ids)
    assert list(found.search.candidates) == list(ids[:2])
    assert '"hurt" are damaged' in found.search.notes[-1]


def test_the_test_rows_have_no_say_in_the_choice(explorer):
    labels, models = noisy_models(600, honest=1, lucky=1)
    models["lucky"] = np.append(1 - labels[:200], labels[200:]).astype(float)
    ids = add_problem(explorer, labels, models, validation=200)
    found = run(explorer, ids, "RMS", in_question=ids[1])
    assert found.search.best_single == [ids[0]]
    assert found.summary.count("The search gave “lucky” no weight.")


def test_a_model_that_sees_something_new_adds_to_the_others(explorer):
    labels, models = noisy_models(1500, old=1.5, new=1.5)
    ids = add_problem(explorer, labels, models | {"copy": models["old"]}, validation=500)
    assert run(explorer, ids, "RMS", in_question=ids[1]).search.over_the_others.low > 0
    assert run(explorer, ids, "RMS", in_question=ids[0]).search.over_the_others.gain == 0


def test_without_validation_rows_noise_gives_no_gain(explorer):
    random = np.random.default_rng(0)
    labels = random.random(300) < 0.5
    models = {f"noise {number}": random.random(300) for number in range(15)}
    found = run(explorer, add_problem(explorer, labels, models))
    assert found.search.validation[-1] > 0.6
    held_out = ensembles.predictions_table(explorer, found)
    assert roc_auc_score(held_out["label"], held_out["score"]) < 0.56
    assert "no significant gain" in found.summary
    assert "one half of the rows" in found.search.notes[0]


def test_margins_are_calibrated_before_they_are_averaged(explorer):
    labels, models = noisy_models(600, a=1, b=1)
    models["b"] = 50 * logit(models["b"])
    found = run(explorer, add_problem(explorer, labels, models, validation=300), "RMS")
    assert len(found.members) == 2
    assert ensembles.predictions_table(explorer, found)["score"].between(0, 1).all()
    assert "Platt scaling" in found.search.notes[-1]


def test_a_large_table_is_searched_on_a_sample_and_says_so(explorer, monkeypatch):
    monkeypatch.setattr(search, "ENOUGH_ROWS", 200)
    monkeypatch.setattr(search, "ENOUGH_RARE_ROWS", 20)
    found = run(explorer, add_problem(explorer, *noisy_models(900, a=1, b=1), validation=600))
    assert "a sample of 200 of the 600 rows" in found.search.notes[-1]


def test_a_view_only_user_may_search_but_not_save_or_take_rows(explorer):
    ids = add_problem(explorer, *noisy_models(200, a=1, b=1))
    viewer = Explorer(explorer.catalog.acting_as(User("guest", view_only=True)))
    job = searched(viewer, ids)
    found = ensembles.search_result(viewer, job)
    with pytest.raises(ForbiddenError):
        ensembles.predictions_table(viewer, found)
    with pytest.raises(ForbiddenError):
        ensembles.save_ensemble(viewer, job)


def test_candidates_are_the_selected_learners_and_every_upload(explorer):
    labels = {"test": stored_labels(explorer, "adult")}
    mine = scored_model(
        "Mine", "upload", {"test": labels["test"] / 2}, {"test": Rows(labels["test"])}, Rules()
    )
    (uploaded,) = explorer.catalog.add_models("adult", [mine])
    table = explorer.run(candidates.candidates, Selection("adult", learners=("DT", "KNN")), "RMS")
    assert set(table["learner"]) == {"DT", "KNN", "Uploaded"}
    assert table.index[table["guest"]].tolist() == [uploaded]
    assert candidates.newest_upload(explorer.load("adult"), table) == uploaded
    assert "The study's ensemble of all its models" in candidates.outlook(
        explorer.load("adult"), table, explorer.registry["RMS"]
    )
    assert table["validation"].dropna().is_monotonic_increasing

    with pytest.raises(UnavailableError, match="at least two models"):
        explorer.run(candidates.candidates, Selection("adult"), "RMS", (uploaded,))
    with pytest.raises(InputError, match="There is no model"):
        explorer.run(candidates.candidates, Selection("telescope"), "RMS", tuple(table.index))


def test_without_validation_rows_the_saved_models_score_is_given_too(explorer):
    job = searched(explorer, add_problem(explorer, *noisy_models(300, a=1, b=1.2, c=1.4)))
    found = ensembles.search_result(explorer, job)
    saved = explorer.catalog.model(ensembles.save_ensemble(explorer, job)).scores["test"]["AUC"]
    assert f"{found.search.test[-1]:.4f} (mean of 2 folds)" in found.summary
    assert f"all folds together: {saved:.4f}." in found.caption
