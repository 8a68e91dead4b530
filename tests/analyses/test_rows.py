import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from metricspace import InputError, evaluate
from metricspace.errors import UnavailableError
from tests.made_up import noisy_models
from tests.multiclass import class_probabilities, class_rows

LABELS, MODELS = noisy_models(2000, sharp=0.3, blurred=3)
SHARP = MODELS["sharp"]
LOSS = -np.log(np.where(LABELS, SHARP, 1 - SHARP))
SITE = np.resize(["east", "west", "north"], 2000)
TEXT = np.array([f"=message {n}" for n in range(2000)])


def test_errors_are_the_misclassified_rows_by_log_loss_with_ids_and_kept_columns():
    ids = [f"{n:05}" for n in range(2000)]
    ev = evaluate(LABELS * 1, MODELS, ids=ids, columns={"text": TEXT, "score": SITE})
    found, wrong = ev.rows("sharp", top=30), np.flatnonzero((SHARP >= 0.5) != LABELS)
    worst = wrong[np.argsort(-LOSS[wrong])[:30]]

    assert list(found.table) == ["id", "label", "predicted", "score", "loss", "text", "score_"]
    assert found.table["id"].tolist() == [ids[n] for n in worst]
    assert found.table["text"].tolist() == TEXT[worst].tolist()
    assert found.table["label"].tolist() == (1 - found.table["predicted"]).tolist()
    np.testing.assert_allclose(found.table[["score", "loss"]].T, [SHARP[worst], LOSS[worst]], 1e-5)
    assert found.total == len(wrong) and "at threshold 0.5" in found.summary
    assert ev.rows().summary == found.summary


def test_the_default_id_is_the_position_also_among_other_splits():
    split = np.resize(["train", "validation", "test"], 2000)
    table = evaluate(LABELS, SHARP, split=split).rows().table
    assert (split[table["id"]] == "test").all()
    np.testing.assert_allclose(table["score"], SHARP[table["id"]], 1e-6)


def test_rows_of_weight_zero_are_not_listed():
    table = evaluate(LABELS, SHARP, sample_weight=SITE != "west").rows(top=None).table
    assert set(SITE[table["id"]]) == {"east", "north"}


@pytest.mark.parametrize("split", [None, np.resize(["validation", "test"], 2000)])
@pytest.mark.parametrize("goal", [{"fn_cost": 5}, {"min_recall": 0.8}, {"metric": "FSC"}])
def test_with_a_goal_every_analysis_counts_at_the_selected_models_rule(goal, split):
    ev = evaluate(LABELS, MODELS, split=split, columns={"site": SITE})
    picked, is_test = ev.select(**goal), np.ones(2000, bool) if split is None else split == "test"
    predicted = picked.predict(MODELS[picked.model][is_test])
    expected = confusion_matrix(LABELS[is_test], predicted)
    threshold = picked.rule["raw_threshold"]

    assert ev.confusion(**goal).table.to_numpy().tolist() == expected.tolist()
    listed = ev.rows(top=None, **goal)
    assert (listed.table["label"].sum(), listed.total) == (
        expected[1, 0],
        len(predicted) - expected.trace(),
    )
    sliced = ev.slices(metrics="REC", **goal)
    assert sliced.errors["missed"].sum() == expected[1, 0]
    assert set(sliced.errors["threshold"]) == set(listed.export["threshold"]) == {threshold}
    diagnosed = ev.diagnose(picked.model, "REC", **goal)
    assert diagnosed.table["Test score"].item() == pytest.approx(expected[1, 1] / expected[1].sum())
    for result in (listed, sliced, diagnosed, ev.confusion(**goal)):
        assert f"threshold {threshold}" in result.to_latex()


def test_a_slice_lists_the_rows_that_its_counts_came_from():
    age = np.random.default_rng(0).normal(50, 15, 2000)
    ev = evaluate(LABELS, SHARP, columns={"age": age, "site": SITE})
    for line in ev.slices(metrics="ACC").errors.itertuples():
        where = {line.column: line.value}
        assert ev.rows(where=where).total == line.missed + line.false_alarms
        assert ev.rows(kind="all", where=where).total == line.rows
    with pytest.raises(InputError, match='no slice "south"'):
        ev.rows(where={"site": "south"})


def test_free_text_is_shown_and_not_sliced():
    ev = evaluate(LABELS, SHARP, columns={"text": TEXT, "site": SITE})
    assert set(ev.slices(metrics="ACC").table["column"]) == {"site"}
    with pytest.raises(InputError, match="free text"):
        ev.slices("text")


def test_disagreements_are_the_rows_with_different_predicted_labels():
    table = (
        evaluate(LABELS, MODELS)
        .rows("sharp", kind="disagreements", against="blurred", top=None)
        .table
    )
    differ = np.flatnonzero((SHARP >= 0.5) != (MODELS["blurred"] >= 0.5))
    assert sorted(table["id"]) == differ.tolist()
    np.testing.assert_allclose(table["against_score"], MODELS["blurred"][table["id"]], 1e-6)


def test_planted_label_errors_are_suspect_and_a_model_of_noise_has_no_vote():
    rows, random = class_rows(3000), np.random.default_rng(0)
    labels = rows.targets.copy()
    labels[:60] = (labels[:60] + 1) % 5
    models = {"good": class_probabilities(rows, 4).T, "noise": random.dirichlet(np.ones(5), 3000)}
    found = evaluate(labels, models).rows(kind="labels", top=50)
    assert (found.table["id"] < 60).mean() > 0.8
    assert found.summary.startswith("“good”") and "wrong" not in found.summary
    with pytest.raises(UnavailableError, match="better than chance"):
        evaluate(labels, models["noise"]).rows(kind="labels")


def test_a_rare_class_is_not_suspect_for_being_rare():
    random = np.random.default_rng(0)
    risk = random.beta(1, 20, 5000)
    labels = random.random(5000) < risk
    assert evaluate(labels, risk).rows(kind="labels").total < 0.3 * labels.sum()


def test_scores_that_are_not_probabilities_are_ordered_by_their_margin():
    margins = 8 * SHARP - 4
    table = evaluate(LABELS, margins).rows().table
    np.testing.assert_allclose(table["loss"], np.abs(margins[table["id"]]), 1e-5)
    said = pd.Series(["cat", "dog", "dog", "fox"])
    table = evaluate(["cat", "fox", "dog", "fox"], said).rows().table
    assert table[["id", "label", "predicted"]].to_numpy().tolist() == [[1, "fox", "dog"]]
    assert table["score"].isna().all()


@pytest.mark.parametrize("bad", [{"kind": "worst"}, {"top": 0}, {"against": "blurred"}, {"fn": 5}])
def test_bad_arguments_are_refused(bad):
    with pytest.raises(InputError):
        evaluate(LABELS, MODELS).rows(**bad)
