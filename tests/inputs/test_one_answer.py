"""The same predictions get the same scores as arrays, tables, files, uploads or by the Client."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

import metricspace
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.options import ReadingOptions
from metricspace.tasks.conversion import Conversion
from metricspace.workspace.adding.file_scores import score_file
from metricspace.workspace.adding.upload_preview import preview_predictions
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.live_server import serving

ROWS = 120
METRICS = ["ACC", "AUC", "MXE"]
# The classes as they sort, and the positive one if it must be named.
CLASSES = [
    ([0, 1], None),
    ([-1, 1], None),
    ([False, True], None),
    (["no", "yes"], None),
    (["+", "-"], None),
    (["ham", "spam"], "ham"),
    ([0, 1, 2], None),
    (["ash", "elm", "oak", "yew"], None),
    (["ash", "elm", "oak"], "elm"),
]
ENCODINGS = {
    "probs": lambda logits: softmax(logits, axis=1),
    "half_probs": lambda logits: softmax(logits, axis=1).astype(np.float16),
    "percent": lambda logits: 100 * softmax(logits, axis=1),
    "log_probs": lambda logits: np.log(softmax(logits, axis=1)),
    "logits": lambda logits: logits,
    "pred": lambda logits: logits.argmax(axis=1),
}


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one-answer")
    with serving(folder / "served") as server:
        yield folder, Explorer(Catalog(folder / "workspace")), metricspace.Client(server.url)


def reference(truth, logits, positive, has_scores):
    """Accuracy, AUC and cross-entropy in bits, by scikit-learn."""
    probabilities, predicted = softmax(logits, axis=1), logits.argmax(axis=1)
    if positive is not None:
        truth, probabilities = truth == positive, probabilities[:, positive]
        predicted = probabilities >= 0.5 if has_scores else predicted == positive
    auc = roc_auc_score(truth, probabilities, multi_class="ovr")
    scores = [accuracy_score(truth, predicted), auc, log_loss(truth, probabilities) / np.log(2)]
    return scores if has_scores else scores[:1]


@pytest.mark.slow
@settings(max_examples=25)
@given(st.sampled_from(CLASSES), st.sampled_from(list(ENCODINGS)), st.integers(0, 10**6))
def test_one_answer_however_the_data_arrive(places, spelling, encoding, seed):
    (folder, explorer, client), (classes, positive) = places, spelling
    random, classes = np.random.default_rng(seed), np.array(classes)
    truth = random.permutation(np.arange(ROWS) % len(classes))
    logits = 1.5 * np.eye(len(classes))[truth] + random.normal(size=(ROWS, len(classes)))
    logits += 3 * random.normal(size=(ROWS, 1))
    labels, output = classes[truth], ENCODINGS[encoding](logits)
    output = classes[output] if output.ndim == 1 else output
    told = {"positive": positive} if positive else {}
    options, name = ReadingOptions(**told), f"{encoding} {seed} {classes}"

    wide = pd.DataFrame(output).add_prefix(f"{encoding}_")
    wide = wide.set_axis([encoding], axis=1) if output.ndim == 1 else wide
    table = wide.assign(label=labels)
    table.to_csv(csv := folder / "p.csv", index=False)
    np.savez(npz := folder / "p.npz", label=labels, **{encoding: output})
    (added,) = add_predictions(explorer, csv, name, options).models
    stored = explorer.catalog.model(added)
    answers = {
        "array": metricspace.score(labels, output, metrics=METRICS, **told),
        "dict": metricspace.score(labels, {encoding: output}, metrics=METRICS, **told),
        "evaluate": metricspace.evaluate(labels, wide, **told).scores(METRICS).table[METRICS],
        "read": metricspace.read(table, **told).scores(METRICS).table[METRICS],
        "csv": score_file(csv, options, METRICS).scores,
        "npz": score_file(npz, options, METRICS).scores,
        "upload": pd.Series(stored.scores["test"])[METRICS],
        "client": pd.Series(client.add(name, output, labels=labels, **told)["models"][0]["scores"])[
            METRICS
        ],
    }

    place = list(classes).index(positive) if positive else None
    place = int(classes[0] != "+") if place is None and len(classes) == 2 else place
    expected = reference(truth, logits, place, has_scores=output.ndim == 2)
    tolerance = 0.01 if encoding == "half_probs" else 1e-9
    for way, answer in answers.items():
        values = np.ravel(answer).astype(float)
        assert len(values) == len(METRICS), way
        assert values[: len(expected)] == pytest.approx(expected, abs=tolerance), way
    preview = preview_predictions(explorer, load_table(csv), "New", options, Limits())
    shown = stored.scores["test"]["ACC" if place is None else "AUC"]
    assert list(preview.scores.values()) == [pytest.approx(shown)]

    # The stored conversion takes the model's own output to the stored scores.
    conversion = Conversion.from_dict(json.loads(json.dumps(stored.output)))
    for given_output in (output, wide.iloc[:, ::-1]):
        np.testing.assert_allclose(
            conversion.apply(given_output), explorer.catalog.predictions(added)["test"], atol=2e-3
        )


def test_columns_for_each_class_of_two_models_are_two_models():
    labels, (first, second) = np.arange(40) % 2, np.random.default_rng(0).random((2, 40))
    table = pd.DataFrame({"rf_0": 1 - first, "rf_1": first, "nb_0": 1 - second, "nb_1": second})
    expected = {"rf": roc_auc_score(labels, first), "nb": roc_auc_score(labels, second)}
    for each in (metricspace.evaluate(labels, table), metricspace.read(table.assign(y=labels))):
        assert each.scores("AUC").table["AUC"].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(("ids", "stored"), [(None, "0123"), (list("wxyz"), "wxyz")])
def test_evaluate_keeps_the_rows_ids(explorer, ids, stored):
    metricspace.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], ids=ids).save("Mine")
    assert explorer.rows("mine")["id"].tolist() == list(stored)
