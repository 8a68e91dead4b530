import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from metricspace.analyses import ensembles, mixing, placement
from metricspace.analyses.placement import PlacementParams
from metricspace.analyses.scope import Selection
from metricspace.errors import ForbiddenError, InputError, UnavailableError
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.problems.records import User
from metricspace.tasks.calibration import logit
from metricspace.workspace import mixes
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.new_models import scored_model
from tests.made_up import add_problem, finished, noisy_models, stored_labels


def run(explorer, ids, metric="AUC", in_question=""):
    job = finished(explorer, mixes.start_mix(explorer, ids, metric, in_question))
    assert job.state == "done", job.error
    return mixes.mixed(explorer, job.id)


def test_a_mix_of_independent_errors_gains_and_is_saved_where_it_was_shown(explorer):
    labels, models = noisy_models(1500, a=2, b=2, c=2)
    found = run(explorer, add_problem(explorer, labels, models, validation=500), "RMS")
    gain = found.mix.over_best_single
    assert 0 < gain.low < gain.gain < gain.high
    assert gain.gain == pytest.approx(gain.rival - found.mix.test[-1])
    assert "a gain of" in found.summary
    assert found.steps["validation"].is_monotonic_decreasing

    weights = found.members.set_index("name")["weight"]
    expected = sum(weight * models[name] for name, weight in weights.items())
    np.testing.assert_allclose(mixes.predictions_table(explorer, found)["score"], expected)

    shown_at = tuple(
        ensembles.map_with_mix(
            explorer.scope(Selection("churn")), list(found.members.index), found.scores
        ).models.loc[ensembles.MIX, ["x", "y"]]
    )
    saved = explorer.catalog.model(mixes.save_mix(explorer, found, "My mix"))
    assert (saved.name, saved.origin, saved.params["metric"]) == ("My mix", "ensemble", "RMS")
    assert saved.scores["test"]["RMS"] == pytest.approx(found.mix.test[-1])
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
    assert list(found.mix.candidates) == list(ids[:2])
    assert '"hurt" are damaged' in found.mix.notes[-1]


def test_the_test_rows_have_no_say_in_the_choice(explorer):
    labels, models = noisy_models(600, honest=1, lucky=1)
    models["lucky"] = np.append(1 - labels[:200], labels[200:]).astype(float)
    ids = add_problem(explorer, labels, models, validation=200)
    found = run(explorer, ids, "RMS", in_question=ids[1])
    assert found.mix.best_single == [ids[0]]
    assert found.summary.endswith("The search gave “lucky” no weight.")


def test_a_model_that_sees_something_new_adds_to_the_others(explorer):
    labels, models = noisy_models(1500, old=1.5, new=1.5)
    ids = add_problem(explorer, labels, models | {"copy": models["old"]}, validation=500)
    assert run(explorer, ids, "RMS", in_question=ids[1]).mix.over_the_others.low > 0
    assert run(explorer, ids, "RMS", in_question=ids[0]).mix.over_the_others.gain == 0


def test_without_validation_rows_noise_is_not_mixed_into_a_gain(explorer):
    random = np.random.default_rng(0)
    labels = random.random(300) < 0.5
    models = {f"noise {number}": random.random(300) for number in range(15)}
    found = run(explorer, add_problem(explorer, labels, models))
    assert found.mix.validation[-1] > 0.6
    held_out = mixes.predictions_table(explorer, found)
    assert roc_auc_score(held_out["label"], held_out["score"]) < 0.56
    assert "no gain that the data can show" in found.summary
    assert "one half of the rows" in found.mix.notes[0]


def test_margins_are_calibrated_before_they_are_averaged(explorer):
    labels, models = noisy_models(600, a=1, b=1)
    models["b"] = 50 * logit(models["b"])
    found = run(explorer, add_problem(explorer, labels, models, validation=300), "RMS")
    assert len(found.members) == 2
    assert mixes.predictions_table(explorer, found)["score"].between(0, 1).all()
    assert "Platt scaling" in found.mix.notes[-1]


def test_a_large_table_is_searched_on_a_sample_and_says_so(explorer, monkeypatch):
    monkeypatch.setattr(mixing, "ENOUGH_ROWS", 200)
    monkeypatch.setattr(mixing, "ENOUGH_RARE_ROWS", 20)
    found = run(explorer, add_problem(explorer, *noisy_models(900, a=1, b=1), validation=600))
    assert "a sample of 200 of the 600 rows" in found.mix.notes[-1]


def test_a_view_only_user_may_mix_but_not_save_or_take_rows(explorer):
    ids = add_problem(explorer, *noisy_models(200, a=1, b=1))
    viewer = Explorer(explorer.catalog.acting_as(User("guest", view_only=True)))
    found = run(viewer, ids)
    with pytest.raises(ForbiddenError):
        mixes.predictions_table(viewer, found)
    with pytest.raises(ForbiddenError):
        mixes.save_mix(viewer, found, "Mine")


def test_candidates_are_the_selected_learners_and_every_upload(explorer):
    labels = {"test": stored_labels(explorer, "adult")}
    mine = scored_model(
        "Mine", "upload", {"test": labels["test"] / 2}, {"test": Rows(labels["test"])}, Rules()
    )
    (uploaded,) = explorer.catalog.add_models("adult", [mine])
    table = explorer.run(ensembles.candidates, Selection("adult", learners=("DT", "KNN")), "RMS")
    assert set(table["learner"]) == {"DT", "KNN", "Uploaded"}
    assert table.index[table["guest"]].tolist() == [uploaded]
    assert ensembles.newest_upload(explorer.load("adult"), table) == uploaded
    assert "The study's mix from its whole library" in ensembles.outlook(
        explorer.load("adult"), table, "RMS"
    )
    assert table["validation"].dropna().is_monotonic_increasing

    with pytest.raises(UnavailableError, match="at least two models"):
        explorer.run(ensembles.candidates, Selection("adult"), "RMS", (uploaded,))
    with pytest.raises(InputError, match="There is no model"):
        explorer.run(ensembles.candidates, Selection("telescope"), "RMS", tuple(table.index))


def test_without_validation_rows_the_headline_also_gives_the_saved_models_score(explorer):
    found = run(explorer, add_problem(explorer, *noisy_models(300, a=1, b=1.2, c=1.4)), "AUC")
    saved = explorer.catalog.model(mixes.save_mix(explorer, found, "")).scores["test"]["AUC"]
    assert f"{found.mix.test[-1]:.4f} in the mean of 2 folds" in found.summary
    assert f"all the rows at once: {saved:.4f}." in found.summary
