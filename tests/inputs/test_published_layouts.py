"""Made-up files in layouts that public repositories use."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_score

import metricspace
from metricspace.analyses import confusion
from metricspace.errors import InputError
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import load_with_labels, read_predictions
from metricspace.inputs.questions import Question
from metricspace.metrics.multiclass.columns import as_columns
from metricspace.workspace.adding.uploads import add_predictions

RANDOM = np.random.default_rng(0)
Y, T = np.arange(120) % 2, np.arange(120) % 3
P = 1 / (1 + np.exp(1 - 2 * Y + RANDOM.normal(size=120)))
OF_TRUTH = np.where(Y, P, 1 - P)
KINDS = np.array(["ash", "elm", "oak"])


@pytest.fixture
def read(tmp_path):
    def read(columns, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "p.csv", index=False)
        return read_predictions(load_table(tmp_path / "p.csv"), ReadingOptions(**options))

    return read


@pytest.mark.parametrize("name", ["p_true", "prob_true_class", "p_correct", "gold_prob"])
def test_the_probability_of_the_true_class_is_no_model(read, name):
    assert read({"label": Y, "prob": P, name: OF_TRUTH}).names == ["prob"]
    words = {"label": KINDS[Y], "pred": KINDS[(P > 0.5) * 1], name: OF_TRUTH}
    assert read(words, positive="elm").names == ["pred"]


def test_the_probability_of_a_class_called_true_or_real_is_a_model(read):
    for labels, name in ((Y == 1, "p_true"), (np.where(Y, "real", "fake"), "p_real")):
        assert read({"label": labels, name: P}).scores[0] == pytest.approx(P)


def test_a_class_without_rows_beside_codes_of_the_predicted_class(read):
    shares = np.column_stack([0.9 * (1 - P), 0.9 * P, np.full(120, 0.1)])
    shares[:5] = [0.1, 0.1, 0.8]
    table = pd.DataFrame(shares, columns=KINDS).add_prefix("p_")
    file = read(table.assign(label=KINDS[Y], pred_idx=(shares.argmax(axis=1) + 1) % 3))
    assert file.classes == tuple(KINDS)
    assert file.scores == pytest.approx(shares.T[None])


def test_a_rare_last_grade_is_a_class(read):
    file = read({"true_grade": np.append(Y[1:], 2), "predicted_grade": (P > 0.5) * 1})
    assert file.classes == ("0", "1", "2")


def test_a_score_beside_its_predicted_labels_is_no_guess(read):
    columns = {"y_true": Y, "if_score": P, "if_pred": (P > 0.5) * 1}
    file = read(columns | {"lof_score": P**2, "lof_pred": (P > 0.7) * 1})
    assert [model.conversion.is_guessed for model in file.models] == [False, False]


@pytest.mark.parametrize("name", ["study_participant", "case_number", "patient_name"])
def test_longer_names_of_a_subject(read, name):
    subjects = [f"P{n // 4}" for n in range(120)]
    assert read({name: subjects, "y": Y, "p": P}).roles.group == name
    assert read({"days_since_admission": np.arange(120) // 4, "y": Y, "p": P}).roles.group is None


@pytest.mark.parametrize(
    ("columns", "task"),
    [
        ({"city": KINDS[T], "actual_rain": 9 * P, "xgb_prediction": 8 * P}, "regression"),
        ({"question": range(120), "gpt_ok": Y, "llama_ok": (P > 0.5) * 1}, "Per-item correctness"),
    ],
)
def test_other_tasks_are_refused_by_name(read, columns, task):
    with pytest.raises(InputError, match=task):
        read(columns)


def test_two_npy_files_share_no_column(tmp_path):
    np.save(scores := tmp_path / "scores.npy", np.eye(3)[T] * 0.7 + 0.1)
    np.save(labels := tmp_path / "labels.npy", T)
    table, _ = load_with_labels(scores, ReadingOptions(), labels_path=labels)
    assert table.notices == ("The labels in labels.npy were matched by position, without ids.",)


def test_a_preview_keeps_the_exponent_of_a_long_number(tmp_path):
    (tmp_path / "p.csv").write_text("id,p\n12345678901234567890,1.2345678901234567e-07\n")
    assert load_table(tmp_path / "p.csv").head(1) == [["12345678901234567890", "1.23456789…e-07"]]


@pytest.mark.parametrize("confidence", [{}, {"confidence": np.linspace(0.5, 1, 120)}])
def test_a_failed_answer_is_wrong_and_lowers_no_precision(explorer, tmp_path, confidence):
    truth, answers = KINDS[T], KINDS[np.where(np.arange(120) % 7, T, 2)]
    failing = np.where(np.arange(120) < 20, "Sorry, no.", answers)
    for predicted in (answers, failing):  # the first file fixes the classes
        table = pd.DataFrame({"id": range(120), "label": truth, "pred": predicted, **confidence})
        table.to_csv(tmp_path / "p.csv", index=False)
        (model,) = add_predictions(explorer, tmp_path / "p.csv", "Trees").models

    scores, macro = explorer.catalog.model(model).scores["test"], {"average": "macro"}
    assert scores["ACC"] == pytest.approx((failing == truth).mean())
    assert scores["PRE"] == pytest.approx(precision_score(truth, failing, labels=KINDS, **macro))
    assert scores["FSC"] == pytest.approx(f1_score(truth, failing, labels=KINDS, **macro))
    found = confusion.confusions(explorer.load("trees"), explorer.catalog.model(model))
    assert found.accuracy == pytest.approx(scores["ACC"])
    assert found.matrix["(no class)"].sum() == 20
    each = precision_score(truth, failing, labels=KINDS, average=None)
    assert found.classes["precision"][:3].tolist() == pytest.approx(each)
    exported = as_columns(explorer.catalog.predictions(model)["test"], KINDS)
    assert exported["predicted"].tolist() == [""] * 20 + list(answers[20:])


def test_a_label_that_no_prediction_fits_brings_a_question_that_works(read):
    columns = {
        "target": np.array(list("abcde"))[np.arange(120) % 5],
        "class_id": T,
        "prediction": T,
        **{f"score_{kind}": (np.eye(3)[T] * 0.7 + 0.1)[:, n] for n, kind in enumerate(KINDS)},
    }
    with pytest.raises(Question) as asked:
        read(columns)
    assert (asked.value.option, asked.value.choices) == ("label", ("class_id",))
    assert (read(columns, label="class_id").scores[0].argmax(axis=0) == T).all()


def test_labels_that_are_the_initials_of_the_columns(read):
    shares, sides = np.eye(3)[T] * 0.7 + 0.1, ("home", "draw", "away")
    models = {"elo": shares, "poisson (plain)": shares[::-1], "poisson (ridge)": shares}
    columns = {
        f"{name}_{side}": p[:, n] for name, p in models.items() for n, side in enumerate(sides)
    }
    file = read({"outcome": np.array(list("HDA"))[T], **columns})
    assert (file.names, file.classes) == (list(models), ("A", "D", "H"))
    np.testing.assert_allclose(file.scores[0], shares.T[::-1])


def test_the_predictions_of_a_second_target_are_no_model(read):
    sites = np.where(T == 0, KINDS[0], np.array(["north", "south"])[np.arange(120) % 2])
    columns = {"true_kind": KINDS[T], "pred_kind": KINDS[T], "true_site": sites, "pred_site": sites}
    assert read(columns, label="true_kind").names == ["pred_kind"]


def test_a_feature_called_a_score_does_not_replace_the_predicted_labels(read):
    rng = np.random.default_rng(0)
    features = {f"{name}_rate": rng.random(120) for name in ("night", "repeat", "new", "fail")}
    features["phone_score"] = (0.3 * Y + 0.7 * rng.random(120)).round(3)
    file = read({**features, "label": Y, "predicted_label": (P > 0.5) * 1})
    assert file.names == ["predicted_label"]


def test_a_decision_tree_keeps_its_name(read):
    shares = np.eye(3)[T] * 0.7 + 0.1
    columns = {f"decision_tree_prob_{kind}": shares[:, n] for n, kind in enumerate(KINDS)}
    assert read({"label": KINDS[T], **columns}).names == ["decision_tree"]


@pytest.mark.parametrize(
    "columns",
    [
        {"true_days": np.arange(120) + 5, "predicted_days": np.arange(120) + 5.5},
        {"pred_response_rf": 8 * P - 4, "response": 8 * P[::-1] - 4},
    ],
)
def test_regression_is_named_without_a_recognised_label(read, columns):
    with pytest.raises(InputError, match="regression"):
        read(columns)


def test_the_recall_of_class_minus_one_is_not_that_of_class_one():
    table = {"model": ["a", "b"], "recall -1": [0.1, 0.2], "recall 1": [0.7, 0.6]}
    scores = metricspace.read(table).scores().table
    assert scores.loc["a", ["recall_minus_1", "recall_1"]].tolist() == [0.1, 0.7]


def sweep_beside_features(*models):
    names = ["logreg_C1", "knn_15", *models]
    scores = {name: P ** (1 + n / 9) for n, name in enumerate(names)}
    return {"label": Y, "age": np.arange(120) % 47 + 20, **scores}


def test_models_named_by_their_hyperparameters_are_read_beside_features(read):
    models = ["random_forest_depth3_trees10", "boosting_lr0.03_depth3", "tree max_depth=6"]
    assert read(sweep_beside_features(*models)).names == ["logreg_C1", "knn_15", *models]


def test_many_models_with_unknown_names_are_asked_about_and_not_dropped(read):
    with pytest.raises(Question, match='"mine_a", "mine_b", "mine_c" and "mine_d" could each'):
        read(sweep_beside_features("mine_a", "mine_b", "mine_c", "mine_d"))
