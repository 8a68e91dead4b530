import re

import pytest

from metricspace.cli.epilogs import PREDICTION_FILES
from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import load_with_labels, read_predictions
from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names

Y = [1, 0, 1, 0, 0, 1, 0, 0, 1]
P = [0.9, 0.2, 0.4, 0.6, 0.1, 0.8, 0.3, 0.35, 0.7]
Q = [0.5, 0.1, 0.9, 0.3, 0.6, 0.7, 0.2, 0.45, 0.4]
NOT_P = [round(1 - p, 2) for p in P]
IDS = list(range(101, 110))
AGE = [34, 51, 29, 40, 62, 45, 38, 57, 23]
SMOKER = [0, 0, 1, 1, 0, 0, 1, 0, 1]
SURE = [max(pair) for pair in zip(P, NOT_P, strict=True)]
CALLED = [int(p >= 0.5) for p in P]


def spelled(yes, no, labels=Y):
    return [yes if label else no for label in labels]


def as_csv(columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(columns, labels=None, limits=None, **options):
        path, labels_path = tmp_path / "p.csv", labels and tmp_path / "labels.csv"
        path.write_text(as_csv(columns))
        if labels:
            labels_path.write_text(as_csv(labels))
        loaded = load_with_labels(path, ReadingOptions(**options), labels_path=labels_path)
        return read_predictions(*loaded, limits=limits or Limits())

    return read


def models(file):
    return dict(zip(file.names, file.scores.tolist(), strict=True))


ONE_MODEL = {
    "any letter case": {"Y-True": Y, "yProba": P},
    "signs": {"y": spelled("+1", "-1"), "p": P},
    "mixed spellings": {"y": ["1.0", "0E-01", "+1", "0.0", "\uff10", 1, 0, 0, 1], "p": P},
    "yes and no": {"y": ["Yes", "no", "YES", "No", "no", "yes", "no", "no", "yes"], "p": P},
    "unnamed label and model": {"churn": Y, "xgb": P},
    "a label twice": {"y": Y, "target": spelled("yes", "no"), "p": P},
    "a coordinate called y": {"x": Q, "y": NOT_P, "label": Y, "score": P},
    "a telling word": {"label": Y, "age": AGE, "ratio": Q, "xgb_prob": P},
    "a feature called score": {"label": Y, "credit_score": AGE, "prob": P},
    "a weight": {"label": Y, "ipw_weight": Q, "xgb": P},
    "another id": {"label": Y, "store_id": AGE, "xgb": P},
    "a binary feature": {"label": Y, "smoker": SMOKER, "xgb": P},
    "an empty column": {"label": Y, "spare": [""] * 9, "xgb": P},
    "tidymodels": {
        "truth": spelled("yes", "no"),
        ".pred_no": NOT_P,
        ".pred_yes": P,
        ".pred_class": spelled("yes", "no", CALLED),
    },
    "columns named by class": {"obs": spelled("yes", "no"), "no": NOT_P, "yes": P},
    "class numbers": {"label": Y, "0": NOT_P, "1": P},
    "signed classes": {"y": spelled(1, -1), "p(-1)": NOT_P, "p(1)": P},
    "p0 and p1 for words": {"y": spelled("true", "false"), "p0": NOT_P, "p1": P},
    "only the other class": {"y": spelled("yes", "no"), "prob_no": NOT_P},
    "the score names the class": {"status": spelled("spam", "not spam"), "P(spam)": P},
    "pycaret": {
        "target": Y,
        "prediction_label": CALLED,
        "prediction_score": SURE,
    },
    "an unnamed score beside its class": {"y": Y, "y_pred": CALLED, "age": AGE, "xgb": P},
    "one model in a long table": {"model": ["rf"] * 9, "label": Y, "score": P},
}


@pytest.mark.parametrize("kind", ONE_MODEL)
def test_kinds_of_file_with_one_model(read, kind):
    file = read(ONE_MODEL[kind])
    assert (file.rows["label"].tolist(), file.scores.tolist()) == (Y, [P])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"p1": P, "p2": Q}, {"p1": P, "p2": Q}),
        ({"model_0": P, "model_1": Q}, {"model_0": P, "model_1": Q}),
        ({"p0": P, "p1": Q}, {"p0": P, "p1": Q}),
        ({"rf_0": NOT_P, "rf_1": P, "nb_0": P, "nb_1": NOT_P}, {"rf": P, "nb": NOT_P}),
        ({"model": P, "baseline": Q}, {"model": P, "baseline": Q}),
        ({"rf": P, "svm": [-q for q in Q[1:]] + [2]}, {"rf": P, "svm": [-q for q in Q[1:]] + [2]}),
    ],
)
def test_wide_tables(read, columns, expected):
    assert models(read({"label": Y, **columns})) == expected


def test_high_probabilities_beside_a_predicted_class_are_not_confidences(read):
    high = [0.5 + p / 2 for p in P]
    assert read({"y": Y, "y_pred": CALLED, "score": high}).scores.tolist() == [high]


def test_predicted_classes_alone_are_scored_with_a_notice(read):
    file = read(
        {"y": spelled("a", "b"), "pred": spelled("a", "b", CALLED), "age": AGE}, positive="A"
    )
    assert file.scores.tolist() == [CALLED]
    assert "a predicted label" in file.notices[0]


ANIMALS = ["cat", "dog", "cat", "eel", "dog", "cat", "eel", "eel", "cat"]
QUESTIONS = {
    "two labels": ({"label": Y, "target": SMOKER, "p": P}, "label", ("label", "target")),
    "two unnamed labels": ({"smoker": SMOKER, "sick": Y, "p": P}, "label", ("smoker", "sick")),
    "no label": ({"id": IDS, "score": P}, "label", ()),
    "features": ({"label": Y, "age": AGE, "mine": P}, "score", ("age", "mine")),
    "unnamed classes": ({"label": Y, "a": NOT_P, "b": P}, "score", ("a", "b")),
    "a class and a feature": ({"y": Y, "pred": CALLED, "ratio": Q}, "score", ("pred", "ratio")),
    "a bare confidence": ({"y": Y, "confidence": SURE}, "score", ("confidence",)),
    "one and two": ({"y": spelled(1, 2), "p": P}, "positive", ("1", "2")),
    "both classes named": (
        {"y": spelled(">50K", "<=50K"), "P(<=50K)": NOT_P, "P(>50K)": P},
        "positive",
        ("<=50K", ">50K"),
    ),
    "three classes": ({"y": ANIMALS, "p": P}, "positive", ("cat", "dog", "eel")),
    "repeated ids": ({"id": [1, 1, 2, 2, 3, 3, 4, 4, 5], "y": Y, "p": P}, "group", ("id",)),
    "weights or a feature": ({"y": Y, "Weight": Q, "p": P}, "weight", ("Weight",)),
    "a gap": ({"y": Y, "p": ["NaN", *P[1:]]}, "drop_missing", ()),
    "a feature called model": ({"model": list("aabbbcccd"), "y": Y, "p": P}, "ignore", ("model",)),
    "an odd split": ({"split": ["test"] * 8 + ["x"], "y": Y, "p": P}, "ignore", ("split",)),
}


@pytest.mark.parametrize("kind", QUESTIONS)
def test_two_readings_bring_a_question_that_its_option_settles(read, kind):
    columns, option, choices = QUESTIONS[kind]
    with pytest.raises(Question) as asked:
        read(columns)
    assert (asked.value.option, asked.value.choices) == (option, choices)
    assert f"--{option.replace('_', '-')}" in str(asked.value)
    if kind != "no label":
        answer = choices[-1:] if option in ("score", "ignore") else (choices or [True])[0]
        assert len(read(columns, **{option: answer}).names) == 1


def test_one_class_against_the_rest_takes_its_own_column(read):
    half = [round(p / 2, 3) for p in NOT_P]
    file = read({"y": ANIMALS, "p_dog": half, "p_cat": P, "p_eel": half}, positive="cat")
    assert (file.rows["label"].tolist(), file.scores.tolist()) == (Y, [P])
    assert file.notices == ['"cat" is scored against the rest: "dog" and "eel".']


def test_a_typo_is_named_even_when_the_positive_class_is_told(read):
    file = read({"y": [*spelled("yes", "no") * 3, "yse"], "p": [*P * 3, 0.5]}, positive="yes")
    assert file.notices[0].startswith('p.csv, line 29: the label "yse"')


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"y": [1, "", *Y[2:]], "p": P}, "line 3: the label is missing"),
        ({"y": Y, "rf": P, "nb": [*Q[:8], "inf"]}, 'line 10: the score in "nb" is "inf"'),
        ({"y": Y, "rf": P, "nb": [*Q[:8], "oops"]}, 'line 10: "nb" is "oops"'),
        ({"id": ["", *IDS[1:]], "y": Y, "p": P}, "line 2: the id is missing"),
        ({"y": Y, "score": [""] * 9}, "line 2: the score is missing"),
        ({"y": Y, "weight": Q}, "no column of scores"),
    ],
)
def test_refusals(read, columns, words):
    with pytest.raises(InputError, match=words):
        read(columns)


def test_dropped_rows_are_counted(read):
    file = read({"y": ["NA", *Y[1:]], "rf": P, "nb": [*Q[:8], ""]}, drop_missing=True)
    assert models(file) == {"rf": P[1:8], "nb": Q[1:8]}
    assert file.notices[0] == "Dropped 2 rows with a missing value."
    assert 'missing for "nb" on 1' in file.notices[1]


LONG = {"model": ["rf"] * 9 + ["nb"] * 9, "id": IDS + IDS[::-1], "y": Y + Y[::-1], "p": P + Q[::-1]}


def test_a_long_table_is_matched_by_id(read):
    assert models(read(LONG)) == {"rf": P, "nb": Q}


def test_two_spellings_of_an_accent_are_one_name(read):
    spellings = ["for\u00eat"] * 8 + ["fore\u0302t"] + ["nb"] * 9
    assert models(read(LONG | {"model": spellings})) == {"for\u00eat": P, "nb": Q}


def test_a_long_table_without_ids_must_agree_on_labels(read):
    assert models(read({"model": LONG["model"], "y": Y + Y, "p": P + Q})) == {"rf": P, "nb": Q}
    with pytest.raises(InputError, match="line 13: the label differs"):
        read(LONG, ignore=("id",))


def test_a_long_table_names_a_models_missing_ids(read):
    short = {name: values[:-1] for name, values in LONG.items()}
    with pytest.raises(Question, match='"nb" has no score for "101"'):
        read(short)
    assert models(read(short, drop_missing=True)) == {"rf": P[1:], "nb": Q[1:]}


def test_labels_from_a_second_file_by_id(read):
    labels = {"ID": [f"{n}.0" for n in IDS[::-1]], "target": Y[::-1], "fold": AGE}
    file = read({"id": IDS, "target": P}, labels)
    assert (file.rows["label"].tolist(), file.scores.tolist()) == (Y, [P])
    assert file.rows["fold"][0] == "23"


def test_labels_from_a_second_file_by_position(read):
    file = read({"model": LONG["model"], "smoker": SMOKER * 2, "p": P + Q}, {"sick": Y})
    assert (file.rows["label"].tolist(), models(file)) == (Y, {"rf": P, "nb": Q})
    assert "by position" in file.notices[0]
    with pytest.raises(InputError, match=r"9 rows and labels\.csv has 8"):
        read({"p": P}, {"y": Y[1:]})


def test_faults_in_the_labels_are_named_by_their_own_file_and_line(read):
    with pytest.raises(Question, match=r"labels\.csv, line 10: the label is missing"):
        read({"id": IDS, "p": P}, {"id": IDS[::-1], "y": [*Y[:8], ""]})


def test_rows_that_only_one_of_two_files_has(read):
    files = {"id": IDS[1:], "p": P[1:]}, {"id": IDS[:8], "y": Y[:8]}
    with pytest.raises(Question, match=r'line 9: labels\.csv has no label for "109"'):
        read(*files)
    assert read(*files, drop_missing=True).scores.tolist() == [P[1:8]]


@pytest.mark.parametrize("columns", [LONG, {"y": Y, "rf": P, "nb": Q}])
@pytest.mark.parametrize("limits", [Limits(models=1), Limits(scores=17)])
def test_limits_on_models_and_scores(read, columns, limits):
    with pytest.raises(TooLargeError):
        read(columns, limits=limits)


def test_the_help_lists_every_recognised_name():
    listed = set(re.findall(r"\w+", PREDICTION_FILES))
    assert [word for each in names.RECOGNISED for word in each.words if word not in listed] == []
