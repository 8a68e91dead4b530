"""Files whose names mislead, on enough rows for the values to speak."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from metricspace.errors import InputError
from metricspace.inputs.formats.loading import table_from_frame
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import load_with_labels, read_predictions
from metricspace.inputs.questions import Question
from metricspace.wording import Caution

ROWS = 200
RANDOM = np.random.default_rng(0)
Y = (RANDOM.random(ROWS) < 0.4).astype(int)
P, Q = expit(2 * (Y - 0.5) + RANDOM.normal(size=(2, ROWS))).round(6)
NOISE, OFFSET = RANDOM.normal(size=(2, ROWS))
AGE, IDS = RANDOM.integers(18, 90, ROWS), RANDOM.permutation(ROWS) + 500
CALLED, SURE, MARGIN = (P >= 0.5).astype(int), np.maximum(P, 1 - P), logit(P)
PAIRS = np.column_stack([1 - P, P])
WORDS = np.array(["ham", "spam"])
Y3 = RANDOM.integers(0, 3, ROWS)
LOGITS3 = 1.5 * np.eye(3)[Y3] + RANDOM.normal(size=(ROWS, 3))
P3 = np.exp(LOGITS3) / np.exp(LOGITS3).sum(axis=1, keepdims=True)


@pytest.fixture
def read(tmp_path):
    def read(content, labels=None, **options):
        paths = {}
        for name, each in (("path", content), ("labels_path", labels)):
            if each is not None:
                data = each if isinstance(each, bytes) else pd.DataFrame(each).to_csv(index=False)
                paths[name] = tmp_path / name
                paths[name].write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_predictions(*load_with_labels(options=ReadingOptions(**options), **paths))

    return read


def saved(save, *arrays, **named):
    save(content := io.BytesIO(), *arrays, **named)
    return content.getvalue()


def stacked(column, values, **columns):
    return pd.concat(
        pd.DataFrame({**columns, "y": Y, "p": p, column: value})
        for value, p in zip(values, (P, Q), strict=True)
    )


def cautions(file):
    return " ".join(notice for notice in file.notices if isinstance(notice, Caution))


READ_AT_ONCE = {
    "a confidence of any name": ({"truth": Y, "out": CALLED, "sureness": SURE}, [P]),
    "a confidence in words": ({"y": Y, "pred": [f"LABEL_{c}" for c in CALLED], "p": SURE}, [P]),
    "a log-confidence": ({"gold": Y, "answer": CALLED, "logprob": np.log(SURE)}, [P]),
    "two confidences": (
        {
            "y": Y,
            "a_pred": CALLED,
            "a_conf": SURE,
            "b_pred": Q.round(),
            "b_conf": 0.5 + abs(Q - 0.5),
        },
        [P, Q],
    ),
    "a log-probability": ({"y": Y, "log_prob": np.log(P)}, [P]),
    "percentages": ({"y": Y, "pct_0": 100 - 100 * P, "pct_1": 100 * P}, [P]),
    "logits with an offset": ({"y": Y, "out0": 3 * OFFSET, "out1": 3 * OFFSET + MARGIN}, [P]),
    "two models' margins": ({"y": Y, "m_0": MARGIN, "m_1": logit(Q)}, [MARGIN, logit(Q)]),
    "a tree": ({"y": Y, "mine": P, "cart": Q.round()}, [P, Q.round()]),
    "a model with only classes": ({"y": Y, "rf_prob": P, "svm_pred": Q.round()}, [P, Q.round()]),
    "each model's class": (
        {"y": Y, "a_score": MARGIN, "a_pred": CALLED, "b_score": logit(Q), "b_pred": Q.round()},
        [MARGIN, logit(Q)],
    ),
    "scaled features": ({"y": Y, "a": NOISE, "b": OFFSET - Y, "RiskScore": MARGIN}, [MARGIN]),
    "a model named after weights": ({"y": Y, "xgb": P, "xgb_pos_weight": Q}, [P, Q]),
    "a feature called a score": ({"y": Y, "credit_score": 600 + 50 * NOISE, "xgb_prob": P}, [P]),
    "classes in words that the labels confirm": ({"y": Y, "p_well": 1 - P, "p_ill": P}, [P]),
    "a confidence in percent": ({"y": Y, "pred": CALLED, "confidence": 100 * SURE}, [P]),
    "verdicts": ({"y": Y, "gpt": np.take(["no", "yes"], CALLED), "tokens": AGE}, [CALLED]),
    "printed arrays": ({"y": Y, "out": [f"tensor([{a:.6f}, {b:.6f}])" for a, b in PAIRS]}, [P]),
    "a record a class": (
        {
            "y": Y,
            "out": [[{"prob": p, "label": 1}, {"prob": 1 - p, "label": 0}] for p in P.tolist()],
        },
        [P],
    ),
    "a confidence beside its probability": ({"y": Y, "prob": P, "confidence": SURE}, [P]),
    "a number in brackets": ({"y": Y, "keras": [[p] for p in P.tolist()]}, [P]),
    "seeds": (stacked("seed", [0, 1]), [P, Q]),
    "seeds, with ids": (stacked("seed", [0, 1], id=IDS), [P, Q]),
    "a parameter, with row numbers": (stacked("C", [0.1, 0.5], row=IDS), [P, Q]),
    "a MultiIndex": (
        stacked("run", "ab")
        .set_index("run", append=True)
        .swaplevel()
        .rename_axis([None] * 2)
        .to_csv()
        .encode(),
        [P, Q],
    ),
    "npy": (saved(np.save, np.column_stack([Y, P])), [P]),
    "npz": (saved(np.savez, y_test=np.eye(2)[Y], y_pred=PAIRS, classes=[0, 1]), [P]),
    "a total": ({"y": [*Y, ""], "p": [*P, P.mean()], "a": "", "id": [*IDS, "Mean"]}, [P]),
}


@pytest.mark.parametrize("kind", READ_AT_ONCE)
def test_read_without_a_question(read, kind):
    content, scores = READ_AT_ONCE[kind]
    file = read(content)
    assert file.rows["label"].tolist() == Y.tolist()
    np.testing.assert_allclose(file.scores, scores, atol=1e-6)
    assert cautions(file) == ""


ASKED = {
    "the cut of the score": ({"sick": Y, "class": CALLED, "p": P}, {"label": "sick"}, [P]),
    "a class and its confidence": ({"sick": Y, "label": CALLED, "p": SURE}, {"label": "sick"}, [P]),
    "a model of no known name": ({"y": Y, "ours": P, "rf_prob": Q}, {"score": "ours"}, [P]),
    "a model named like a weight": ({"y": Y, "a": Q, "a_weight": P}, {"score": "a_weight"}, [P]),
    "components": ({"y": Y, "V1": NOISE, "V2": OFFSET + Y, "mine": P}, {"score": "mine"}, [P]),
    "logits of unknown classes": (
        {"y": Y, "logit_a": OFFSET + MARGIN, "logit_b": OFFSET},
        {"score": "logit_a"},
        [P],
    ),
    "a parameter": (stacked("depth", [2, 4], id=IDS), {"model": "depth"}, [P, Q]),
    "a model a fold": (stacked("fold", [1, 2], id=IDS), {"model": "fold"}, [P, Q]),
}


@pytest.mark.parametrize("kind", ASKED)
def test_two_readings_bring_a_question(read, kind):
    content, answer, scores = ASKED[kind]
    with pytest.raises(Question) as asked:
        read(content)
    assert answer[asked.value.option] in asked.value.choices
    np.testing.assert_allclose(read(content, **answer).scores, scores, atol=1e-6)


def test_the_argmax_of_many_classes_is_not_taken_for_the_truth(read):
    columns = {"kind": Y3, "label": P3.argmax(axis=1), **{f"p{n}": P3[:, n] for n in range(3)}}
    with pytest.raises(Question, match='The truth could be "kind"'):
        read(columns, positive=2)


def test_logits_of_many_classes_become_a_softmax(read):
    file = read({"y": Y3, "logits": LOGITS3.tolist()}, positive=2)
    np.testing.assert_allclose(file.scores, [P3[:, 2]])


def test_numbered_logits_in_another_order_than_the_classes_are_asked_about(read):
    columns = {"y": WORDS[Y], "logit_0": OFFSET + MARGIN, "logit_1": OFFSET}
    with pytest.raises(Question, match="contradict") as asked:
        read(columns, positive="spam")
    answered = read(columns, positive="spam", classes=asked.value.choices[0])
    np.testing.assert_allclose(answered.scores, [P])
    np.testing.assert_allclose(read(columns, positive="spam", score="logit_0").scores, [P])


def test_grouping_does_not_pool_seeds_or_part_visits(read):
    assert read(stacked("seed", [0, 1], id=IDS), group="id").names == ["seed=0", "seed=1"]
    with pytest.raises(Question, match="--group"):
        read(stacked("visit", [1, 2], id=IDS))
    assert read(stacked("visit", [1, 2], id=IDS), group="id").scores.shape == (1, 2 * ROWS)


def test_runs_on_different_rows_are_not_pooled_unasked(read):
    with pytest.raises(Question, match="were tested on different rows"):
        read({"seed": np.arange(ROWS) // 50, "y": Y, "p": P})


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"y": Y, "score": P, "other": Q}, '"other" could be a model'),
        ({"y": Y, "score": P, "second_reader": Q.round()}, '"second_reader" could be the truth'),
        ({"y": Y, "a": NOISE + Y, "RiskScore": MARGIN}, '"a" could be a model'),
        ({"label": CALLED, "score": P}, "not the predicted class"),
        ({"y": Y, "score": 0.5 + P / 2}, "No score in"),
        (stacked("site", "aa"), "The same 200 labels repeat 2 times"),
    ],
)
def test_doubts_that_need_no_answer_are_warnings(read, columns, words):
    assert words in cautions(read(columns))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"ticket": IDS}, {"Ticket": IDS}),
        ({"time": IDS + 0.5}, {"time": IDS + 0.5}),
        ({"ID": IDS}, {"ticket": IDS}),
        ({"user": IDS // 20, "item": IDS % 20}, {"user": IDS // 20, "item": IDS % 20}),
    ],
)
def test_two_files_are_matched_by_what_they_share(read, ours, theirs):
    file = read(ours | {"p": P}, pd.DataFrame(theirs | {"y": Y})[::-1])
    assert file.rows["label"].tolist() == Y.tolist()
    assert "position" not in file.how_read


def test_lists_and_structs_in_memory():
    for cells in (list(PAIRS), [{"type": 1, "values": pair} for pair in PAIRS.tolist()]):
        frame = pd.DataFrame({"y": Y, "out": cells, "embedding": LOGITS3.tolist()})
        file = read_predictions(table_from_frame(frame, "frame"), ReadingOptions(score="out"))
        assert file.scores.tolist() == [P.tolist()]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (saved(np.savez, y=Y, p=np.array([print] * ROWS)), "never unpickled"),
        (saved(np.save, P)[:-9], "cut short"),
        ({"y": Y, "probs": [*PAIRS[1:].tolist(), [0.5]]}, "line 201: .* other rows have 2 numbers"),
        ({"y": Y, "score": [f"about {p}" for p in P]}, "as in 200 rows"),
        ({"y": Y, "pred": WORDS[CALLED]}, "Spell predicted classes as the labels are"),
    ],
    ids=["objects", "cut", "ragged", "words", "other classes"],
)
def test_refusals_give_advice_that_can_work(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)
