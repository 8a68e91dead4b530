"""Files that a careless default would misread, and others of their kinds."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

import metricspace
from metricspace.errors import InputError
from metricspace.inputs.formats.loading import table_from_frame
from metricspace.inputs.options import NO_OPTIONS, ReadingOptions
from metricspace.inputs.predictions import read_predictions
from metricspace.inputs.questions import Question
from metricspace.inputs.roles.keys import find_subject
from metricspace.wording import Caution
from metricspace.workspace.adding.file_scores import score_file

FOLDER = Path(__file__).parents[1] / "fixtures" / "everyday"
CASES = json.loads((FOLDER / "expected.json").read_text())

ROWS = 240
RANDOM = np.random.default_rng(0)
Y = (RANDOM.random(ROWS) < 0.4).astype(int)
P, Q = expit(2 * (Y - 0.5) + RANDOM.normal(size=(2, ROWS))).round(6)
SUBJECTS = RANDOM.permutation(np.arange(ROWS) // 4)
TREES = np.array(["ash", "elm", "oak"])[RANDOM.integers(0, 3, ROWS)]
GUESSES = np.where(RANDOM.random(ROWS) < 0.8, TREES, TREES[::-1])
FAILS = RANDOM.random(ROWS) < 0.3


def read(columns, **options):
    table = table_from_frame(pd.DataFrame(columns), "f")
    return read_predictions(table, ReadingOptions(**options))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_everyday_files_need_no_options(case):
    if not case["scores"]:
        with pytest.raises(InputError, match=case["refusal"]):
            score_file(FOLDER / case["file"], NO_OPTIONS, None)
        return
    expected = pd.DataFrame(case["scores"]).T
    scored = score_file(FOLDER / case["file"], NO_OPTIONS, list(expected))
    assert scored.scores.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-6)
    assert re.search(case.get("how_read", ""), scored.how_read)
    assert not any("could be" in each for each in scored.notices if isinstance(each, Caution))


@pytest.mark.parametrize("name", ["patient_id", "MRN", "SessionID", "subject", "store_id"])
@pytest.mark.parametrize("ids", [{}, {"id": range(ROWS)}])
def test_a_repeating_subject_is_the_group(name, ids):
    file = read({**ids, name: SUBJECTS, "y": Y, "p": P})
    assert f'Groups: "{name}"' in file.how_read
    assert file.rows["group"].nunique() == ROWS / 4
    assert "group" not in read({**ids, name: SUBJECTS, "y": Y, "p": P}, ignore=name).rows


def test_a_subject_is_a_group_only_if_it_repeats_within_a_model():
    def stacked(subjects):
        parts = [{"model": m, "user": subjects, "y": Y, "p": p} for m, p in (("a", P), ("b", Q))]
        return read(pd.concat(map(pd.DataFrame, parts), ignore_index=True))

    assert stacked(np.arange(ROWS)).roles.group is None
    grouped = stacked(SUBJECTS)
    assert (grouped.roles.group, grouped.scores.tolist()) == ("user", [P.tolist(), Q.tolist()])


def test_the_coarsest_subject_is_found_in_any_table():
    table = pd.DataFrame({"session_id": SUBJECTS, "patient": SUBJECTS // 3, "class_id": Y})
    assert find_subject(table_from_frame(table, "f")) == "patient"
    assert find_subject(table_from_frame(table, "f"), ["class_id"]) is None


@pytest.mark.parametrize("name", ["sample_weight", "SamplingWeight", ".case_weights", "ipw"])
def test_sample_weights_are_used(name):
    assert read({"y": Y, "p": P, name: 10 - 9 * Y}).rows["weight"].tolist() == list(10 - 9 * Y)


@pytest.mark.parametrize("name", ["weight", "w"])
def test_an_ambiguous_weight_is_asked_about_unless_it_changes_nothing(name):
    with pytest.raises(Question) as asked:
        read({"y": Y, "p": P, name: 10 - 9 * Y})
    assert (asked.value.choices, asked.value.otherwise) == ((name,), ("ignore", name))
    assert "weight" not in read({"y": Y, "p": P, name: 1}).rows


@pytest.mark.parametrize("failure", ["", None, "I cannot say", "free text {}"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_failed_answer_is_wrong(failure, classes):
    truth, guesses = TREES, GUESSES
    if classes == 2:
        truth, guesses = (np.where(each == "oak", "yes", "no") for each in (TREES, GUESSES))
    failures = [failure and failure.format(row) for row in range(ROWS)]
    answers = np.where(FAILS, np.array(failures, dtype=object), guesses)
    table = pd.DataFrame({"label": truth, "pred_a": guesses, "pred_b": answers})
    evaluation = metricspace.read(table, drop_missing=True)
    scores = evaluation.scores(["ACC", "FSC"]).table
    assert scores["ACC"].tolist() == pytest.approx(table.iloc[:, 1:].eq(truth, axis=0).mean())
    assert f" on {FAILS.sum()} of {ROWS} rows" in " ".join(evaluation.notices)
    if classes == 3:
        macro = f1_score(truth, answers.astype(str), labels=np.unique(truth), average="macro")
        assert scores["FSC"].iloc[1] == pytest.approx(macro)


def test_minus_one_among_zeros_and_ones_is_a_failed_answer():
    answers = np.where(FAILS, -1, Y)
    assert metricspace.score(Y, {"gpt": answers}, metrics="ACC").iloc[0, 0] == 1 - FAILS.mean()


def test_a_row_that_a_model_of_labels_left_out_is_wrong():
    whole = pd.DataFrame({"model": "a", "id": range(ROWS), "label": TREES, "pred": TREES})
    table = pd.concat([whole, whole.assign(model="b")[~FAILS]], ignore_index=True)
    accuracy = metricspace.read(table).scores("ACC").table["ACC"]
    assert accuracy.tolist() == pytest.approx([1, 1 - FAILS.mean()])


@pytest.mark.parametrize(
    "marks",
    [lambda n: {"repeat": n}, lambda n: {"fold": (np.arange(ROWS) + n) % 5 + 5 * n}],
    ids=["repeats", "folds"],
)
def test_repeated_cross_validation_groups_each_rows_repeats(marks):
    parts = [{"id": range(ROWS), "y": Y, "p": p, **marks(n)} for n, p in enumerate((P, Q))]
    file = read(pd.concat(map(pd.DataFrame, parts), ignore_index=True))
    assert (file.scores.shape, file.rows["group"].nunique()) == ((1, 2 * ROWS), ROWS)
    assert "fold" not in file.rows


@pytest.mark.parametrize("ids", [{}, {"id": range(ROWS)}])
def test_methods_and_seeds_are_a_model_each(ids):
    runs = [(method, seed) for method in ("ours", "base") for seed in (0, 1)]
    parts = [{"method": m, "seed": s, **ids, "y": Y, "p": P ** (1 + s)} for m, s in runs]
    file = read(pd.concat(map(pd.DataFrame, parts), ignore_index=True))
    assert file.names == [f"{method}, seed={seed}" for method, seed in runs]
    details = [model.details for model in file.models]
    assert details == [{"learner": method, "params": {"seed": seed}} for method, seed in runs]


@pytest.mark.parametrize("written", ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y", "%m/%d/%Y"])
def test_a_kept_date_stays_a_date(written):
    days = pd.date_range("2024-01-01", periods=ROWS)
    file = read({"y": Y, "p": P, "day": days.strftime(written)}, slice="day")
    assert file.rows["slice:day"].tolist() == days.tolist()


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"y_true": 10 * P, "y_pred": 10 * Q}, "regression"),
        ({"actual": SUBJECTS, "predicted": SUBJECTS + P}, "regression"),
        ({"labels": [["a", "b"], ["a"], ["b"]] * 80, "pred": TREES}, "multi-label"),
        ({"label": ["a, b", "a", "b", "b, c", "a, c"] * 48, "pred": TREES}, "multi-label"),
        ({"true_a": Y, "true_b": Y[::-1], "true_c": FAILS * 1, "p_a": P}, "multi-label"),
        ({"question": range(ROWS), "model": "m", "is_correct": Y}, "Per-item correctness"),
        ({"Random Forest": Y, "SVM": Y[::-1], "FooNet": Y}, "one more model"),
        ({"smoker": FAILS * 1, "age": SUBJECTS, "prob": P}, "better than chance"),
        ({"label": TREES, "confidence": 0.5 + P / 2}, "One score per row"),
    ],
)
def test_other_tasks_are_refused_by_name(columns, words):
    with pytest.raises(InputError, match=words) as refusal:
        read(columns)
    assert "--positive" not in str(refusal.value)


def test_a_question_is_not_asked_if_its_answer_leads_to_a_refusal():
    with pytest.raises(InputError, match='"oops"') as refusal:
        read({"y": np.where(Y, "spam", "ham"), "p": [*map(str, P[1:]), "oops"]})
    assert not isinstance(refusal.value, Question)


def test_only_a_column_that_no_name_marks_is_a_guessed_model():
    file = read({"y": Y, "xgb": P, "alpha": Q})
    assert [model.conversion.is_guessed for model in file.models] == [False, True]
    assert not read({"y": Y, "xgb": P, "alpha": Q}, score="alpha").models[0].conversion.is_guessed


def test_select_says_so_when_it_ships_a_guessed_model():
    table = pd.DataFrame({"y": Y, "xgb": P, "alpha": (Q + Y) / 2})
    assert "“alpha” was only guessed" in metricspace.read(table).select().summary
    assert "guessed" not in metricspace.read(table, score=["xgb", "alpha"]).select().summary


def test_features_that_happen_to_cut_as_the_predictions_do_are_not_models():
    features = {f"size {n}": [1.5 + n, 9.5 + n, 2.5, 3.5, 1.2] for n in range(3)}
    columns = {"y": [0, 1, 0, 1, 0], "pred": [0, 1, 0, 0, 0], "prob_ill": [0.1, 0.9, 0.2, 0.3, 0.1]}
    assert read(features | columns).names == ["prob_ill"]
