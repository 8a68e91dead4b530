import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from metricspace import InputError, read
from metricspace.inputs.alignment import as_new_problem
from metricspace.inputs.formats.limits import DEFAULT_LIMITS
from metricspace.inputs.formats.loading import load_table, table_from_frame
from metricspace.inputs.hierarchy_file import read_hierarchy
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import read_predictions
from metricspace.inputs.questions import Question
from metricspace.wording import Caution
from tests.multiclass import CLASSES, class_probabilities, class_rows

ROWS = class_rows(150)
NAMES = np.array(CLASSES)
T, P = ROWS.targets, class_probabilities(ROWS).T
Y, CALLS, SURE = NAMES[T], NAMES[P.argmax(axis=1)], P.max(axis=1)
RANKED, FALLING = np.argsort(-P), -np.sort(-P)
NOISE = np.random.default_rng(5).normal(size=P.shape)


def spread(pattern, values=P, classes=CLASSES):
    return {pattern.format(name): values[:, n] for n, name in enumerate(classes)}


def numbered(pattern, values=P, first=0):
    return spread(pattern, values, range(first, first + values.shape[1]))


def understood(columns, **options):
    table = table_from_frame(pd.DataFrame(columns), "f")
    file = read_predictions(table, ReadingOptions(**options))
    as_new_problem(file)
    return file


def cautions(file):
    return [notice for notice in file.notices if isinstance(notice, Caution)]


PROBABILITIES = {
    "by name": {"label": Y, **spread("{}")},
    "suffix": {**spread("{}_prob"), "y_true": Y},
    "brackets": {"truth": Y, **spread("P({})"), "P(max)": SURE},
    "percentages": {"label": Y, **spread("pct {}", 100 * P)},
    "log-probabilities": {"label": Y, **spread("logp_{}", np.log(P))},
    "logits": {"label": T, **numbered("logit_{}", np.log(P) + NOISE[:, :1])},
    "logits beside probabilities": {"y": Y, **spread("logit_{}", NOISE), **spread("prob_{}")},
    "numbers for names": {"label": Y, **numbered("p{}")},
    "labels from 1": {"label": T + 1, **numbered("proba_{}")},
    "columns from 1": {"label": T, **numbered("V{}", first=1)},
    "two levels of names": {"label": Y, **spread("('rf', '{}')")},
    "vector": {"label": T, "probs": list(P), "embedding": list(NOISE)},
    "one-hot truth": {"y_true": list(np.eye(5)[T]), "y_pred": list(P)},
    "dummies": {"label": Y, **spread("is_{}", np.eye(5, dtype=int)[T]), **spread("p_{}")},
    "other words, beside the predicted label": {
        "label": Y,
        "pred": CALLS,
        **spread("p_{}", P[:, ::-1], "zyxwv"),
    },
    "features": {**numbered("x{}", NOISE), "target": T, **numbered("prob_{}")},
    "caret": {"pred": CALLS, "obs": Y, **spread("{}"), "rowIndex": range(len(Y)), "mtry": 2},
    "tidymodels": {".pred_class": CALLS, **spread(".pred_{}"), "species": Y, "site": T[::-1] % 2},
    "h2o": {"predict": P.argmax(axis=1), **numbered("p{}"), "digit": T},
    "pycaret": {"kind": Y, "prediction_label": CALLS, **spread("prediction_score_{}")},
    "spark": {
        "features": list(NOISE),
        "label": T.astype(float),
        "rawPrediction": list(20 * P),
        "probability": list(P),
        "prediction": P.argmax(axis=1).astype(float),
    },
    "pipeline": {
        "gold": T,
        "output": [
            json.dumps([{"label": f"LABEL_{k}", "score": row[k]} for k in np.argsort(-row)])
            for row in P
        ],
    },
}


@pytest.mark.parametrize("layout", PROBABILITIES)
def test_layouts_of_probabilities(layout):
    file = understood(PROBABILITIES[layout])
    assert file.scores == pytest.approx(P.T[None])
    assert (file.rows["label"] == T).all()
    assert not cautions(file)


@pytest.mark.parametrize(
    ("columns", "confidence"),
    [
        ({"y_true": Y, "y_pred": CALLS}, np.inf),
        ({"label": Y, "some model": CALLS}, np.inf),
        ({"target": T, "age": NOISE[:, 0], "floor": T[::-1], "pred": P.argmax(axis=1)}, np.inf),
        ({"kind": Y, "prediction_label": CALLS, "prediction_score": SURE}, SURE),
        ({"true_label": Y, "label": CALLS, "score": SURE}, SURE),
        ({"label": T, **numbered("top{}", RANKED, 1), **numbered("prob{}", FALLING, 1)}, SURE),
        ({"y": Y, **numbered("pred_{}", NAMES[RANKED[:, :3]]), "probs": [*FALLING[:, :3]]}, SURE),
        ({"true": Y, "labels": [*map(str, NAMES[RANKED].tolist())], "scores": [*FALLING]}, SURE),
        ({"gold": T, "pred": [f"LABEL_{k}" for k in P.argmax(axis=1)], "conf": 100 * SURE}, SURE),
        (
            {"actual": [f"{k + 1}:{NAMES[k]}" for k in T], "predicted": CALLS, "prediction": SURE},
            SURE,
        ),
    ],
)
def test_calls_with_or_without_confidence(columns, confidence):
    file = understood(columns)
    (scores,) = file.scores
    assert (np.nanargmax(scores, axis=0) == P.argmax(axis=1)).all()
    assert np.nanmax(scores, axis=0) == pytest.approx(confidence)
    assert (file.rows["label"] == T).all()


def test_several_models_by_prefix_or_in_long_form():
    other = class_probabilities(ROWS, seed=2).T
    wide = {"label": Y, **spread("rf_prob_{}"), "rf_pred": CALLS, **spread("net_{}", other)}
    file = understood(wide | {"gpt_pred": CALLS})
    assert file.names == ["rf", "net", "gpt"]
    parts = [
        pd.DataFrame({"model": name, "id": range(len(Y)), "label": Y, **spread("p_{}", values)})
        for name, values in (("rf", P), ("net", np.log(other)))
    ]
    long = understood(pd.concat([parts[0], parts[1][::-1]], ignore_index=True))
    assert long.scores == pytest.approx(file.scores[:2])
    assert understood(wide, score="net_fox").names == ["net"]
    assert understood(wide, ignore=["net_fox"]).names == ["rf"]


def test_as_many_models_calls_as_classes_are_not_a_column_a_class():
    calls = (T[:, None] + (NOISE[:, :3] > 1)) % 3
    file = understood({"label": T % 3, **numbered("pred_{}", calls)})
    assert (np.nanargmax(file.scores, axis=1) == calls.T).all()


@pytest.mark.parametrize("place", [0, 5])
def test_a_matrix_without_a_header(tmp_path, place):
    np.savetxt(tmp_path / "out.txt", np.insert(P, place, T, axis=1))
    file = read_predictions(load_table(tmp_path / "out.txt"), ReadingOptions())
    assert file.classes == tuple("01234")
    assert file.scores[0] == pytest.approx(P.T)


def test_a_stray_label_beside_calls_is_pointed_out():
    (caution,) = cautions(understood({"label": [*Y[:-1], "dgo"], "pred": CALLS}))
    assert 'row 150: the label "dgo" is on only 1' in caution


@pytest.mark.parametrize(
    "text",
    [
        "upper,A\nUpper.,B\nlower,a\nlower,P\n",
        "child,parent\nA,upper\nB,UPPER\na,lower\nP,lower\n",
    ],
)
def test_a_hierarchy_respells_groups_and_keeps_classes_apart(tmp_path, text):
    (tmp_path / "tree.csv").write_text(text)
    tree = read_hierarchy(load_table(tmp_path / "tree.csv"), ["A", "B", "P", "a"])
    assert tree == (("upper",), ("upper",), ("lower",), ("lower",))


def test_a_melted_table_is_refused():
    wide = pd.DataFrame({"label": Y, **spread("{}")})
    with pytest.raises(InputError, match="Pivot"):
        understood(wide.melt("label", var_name="predicted_class", value_name="prob"))


def test_numbers_sorted_as_text_get_a_caution_and_a_stump_none():
    rows = class_rows(600, classes=list(map(str, range(12))))
    scores = class_probabilities(rows).T

    def warned(values):
        table = table_from_frame(pd.DataFrame({"label": rows.targets, "probs": [*values]}), "f")
        notices = read_predictions(table, ReadingOptions()).notices
        return [notice for notice in notices if isinstance(notice, Caution)]

    (caution,) = warned(scores[:, sorted(range(12), key=str)])
    assert 'They fit "0", "1", "10", "11", "2"' in caution
    leaves = pd.get_dummies(rows.targets).groupby(rows.targets % 3 == 1).transform("mean")
    assert not warned(scores) + warned(leaves.to_numpy())


@pytest.mark.parametrize("pattern", ["{}", "p_{}"])
@pytest.mark.parametrize("absent", [["dog"], ["dog", "fox", "oak"]])
def test_a_class_may_have_a_column_and_no_row(pattern, absent):
    table = pd.DataFrame({"label": Y, **spread(pattern), "humidity": SURE})[~np.isin(Y, absent)]
    assert understood(table).classes == CLASSES


def test_classes_may_be_called_as_roles_and_gaps_are():
    letters = [chr(65 + n) for n in range(26)] + ["a"]
    truth = np.arange(270) % 27
    file = understood(
        {
            "label": np.array(letters)[truth],
            **spread("{}", np.eye(27)[np.maximum(truth, 1)], letters),
        }
    )
    assert file.classes == tuple(letters)
    grades = np.array(["mild", "none", "severe"])
    assert understood({"label": grades[T % 3], "pred": grades[T[::-1] % 3]}).classes == tuple(
        grades
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": Y, **spread("p_{}", classes=CLASSES[:4])}, r'row \d+: .* no column for "rose"'),
        ({"label": Y, **spread("p_{}", classes=[*CLASSES[:4], "rsoe"])}, '"rose" .* "rsoe"'),
        (
            {"label": Y, **spread("{}", classes="zyxwv", values=P[:, ::-1])},
            "cannot be matched",
        ),
        ({"label": NAMES[T % 4], **numbered("p{}")}, "5 columns .* 4 classes"),
        ({"label": Y, "pred": T}, "Spell predicted classes as the labels are"),
        ({"label": T + 1, "pred": T}, 'holds "0"'),
        ({"label": Y, "score": P[:, 0]}, "Name the positive class"),
        ({"label": T, **numbered("x{}", NOISE)}, "neither a column for each class"),
        ({"label": [7, *T[1:] % 2], "pred": T % 2, "score": SURE}, "looks like a typo"),
        ({"label": CALLS, "species": Y, **spread("{}")}, "looks like the predicted class"),
        ({"label": CALLS, "score": SURE, "species": Y}, "looks like the predicted class"),
        ({"label": Y, **spread("count_{}", NOISE + 3 * P)}, "a model's output or a feature"),
        ({"label": np.minimum(T, 3) + 1, **numbered("p{}")}, "contradict"),
        ({"label": Y, **spread("{}", np.where(NOISE > 2.5, np.nan, P))}, "is missing"),
    ],
)
def test_what_does_not_fit_is_named(columns, message):
    with pytest.raises(InputError, match=message):
        understood(columns)


def test_numbered_columns_in_another_order_are_asked_about():
    columns = {"label": Y, "probs": list(P[:, [0, 1, 3, 4, 2]])}
    with pytest.raises(Question) as asked:
        understood(columns)
    assert asked.value.choices[0] == "cat,dog,oak,rose,fox"
    file = understood(columns, classes=asked.value.choices[0])
    assert file.scores[0, list(map(file.classes.index, CLASSES))] == pytest.approx(P.T)
    calls = understood({"label": Y, "pred": 4 - T}, classes=CLASSES[::-1])
    assert (np.nanargmax(calls.scores[0], axis=0) == calls.rows["label"]).all()


def test_an_order_that_the_labels_cannot_confirm_gets_a_warning():
    file = understood({"label": Y, **numbered("p{}", class_probabilities(ROWS, 0).T)})
    assert "cannot confirm" in cautions(file)[0]


def test_a_positive_class_gives_two_classes_as_before():
    file = understood(PROBABILITIES["by name"], positive="fox")
    assert file.scores == pytest.approx(P.T[2:3])
    assert not file.classes


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["probs", "logits"])
def test_scores_near_the_largest_float_are_read_without_overflow(name):
    scores = np.vstack([[1e308, 9e307, -1e308, -1e308, 0], P[1:]])
    first = understood({"label": T, name: list(scores)}).scores[0, :, 0]
    assert first.tolist() == ([1, 0, 0, 0, 0] if name == "logits" else scores[0].tolist())


def test_single_precision_in_an_npz_stays_so(tmp_path):
    np.savez(tmp_path / "out.npz", y=T, logits=np.log(P).astype(np.float32))
    table = load_table(tmp_path / "out.npz", limits=DEFAULT_LIMITS)
    scores = read_predictions(table, ReadingOptions()).scores
    assert scores.dtype == np.float32
    assert scores[0] == pytest.approx(P.T, abs=1e-6)


def test_a_labels_file_weights_splits_and_a_hierarchy(tmp_path):
    weights, split = 1 + T % 3, np.resize(["validation", "test"], len(Y))
    pd.DataFrame({"id": range(len(Y)), **spread("{}")})[::-1].to_csv(
        tmp_path / "p.csv", index=False
    )
    labels = pd.DataFrame({"id": range(len(Y)), "species": Y, "w": weights, "split": split})
    (tmp_path / "tree.csv").write_text("pet,cat\npet,dog\nwild,fox\nplant,oak\nplant,rose\n")
    ev = read(tmp_path / "p.csv", labels=labels, weight="w", hierarchy=tmp_path / "tree.csv")
    found = ev.scores(["log_loss", "DST"]).table.iloc[0]
    assert found["log_loss"] == pytest.approx(
        log_loss(Y[1::2], P[1::2], sample_weight=weights[1::2])
    )
    group = np.array([0, 0, 1, 2, 2])
    edges = 2 * (Y != CALLS) + 2 * (group[T] != group[P.argmax(axis=1)])
    assert found["DST"] == pytest.approx(np.average(edges[1::2], weights=weights[1::2]))


@pytest.mark.parametrize("seed", range(12))
def test_order_and_spelling_change_nothing(seed):
    random = np.random.default_rng(seed)
    spellings = [
        ["1", "2", "10", "11", "-1"],
        ["spam", "not spam", "spam 2", "Ünï", "x-ray"],
        ["C", "C++", "C#", "y", "score"],
        ["New York", "York", "New", "a.b", "0.5"],
    ]
    classes = random.permutation(spellings[seed % 4])
    pattern = random.choice(["p_{}", "P({})", "{} prob", "rf.{}"])
    table = pd.DataFrame({"actual": classes[T], **spread(pattern, classes=classes)})
    rows = random.permutation(len(table))
    file = understood(table.iloc[rows, random.permutation(6)].reset_index(drop=True))
    places = [file.classes.index(name) for name in classes]
    assert file.scores[0, places] == pytest.approx(P[rows].T)
    assert (np.array(file.classes)[file.rows["label"]] == classes[T][rows]).all()
