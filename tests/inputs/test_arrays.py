import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

from metricspace.errors import InputError
from metricspace.inputs.arrays import read_arrays
from metricspace.inputs.containers import as_frame, require_same_order

Y = [1, 0, 0, 1]
P = np.array([0.9, 0.2, 0.4, 0.7])
BOTH = np.column_stack([1 - P, P])


class Tensor:
    """As PyTorch's: it gives NumPy nothing while it has gradients, or is in bfloat16."""

    def __init__(self, values, has_gradients=True, size=2):
        self.values, self.has_gradients, self.size = values, has_gradients, size

    def detach(self):
        return Tensor(self.values, False, self.size)

    def cpu(self):
        return self

    def is_floating_point(self):
        return True

    def element_size(self):
        return self.size

    def float(self):
        return Tensor(self.values, self.has_gradients, 4)

    def numpy(self):
        if self.has_gradients or self.size == 2:
            raise RuntimeError("Cannot be converted.")
        return self.values


def as_models(predictions, y_true, positive=None):
    read = read_arrays(predictions, {"label": y_true}, positive)
    return read.names, read.scores


@pytest.mark.parametrize(
    ("y_true", "positive", "name"),
    [
        (Y, None, "1"),
        (np.array(Y, float)[:, None], None, "1"),
        (Y, "1", "1"),
        (pl.Series(Y).cast(pl.Boolean), None, "True"),
        (pl.DataFrame({"y": ["pos", "neg", "neg", "pos"]}), None, "pos"),
        (pd.Series(["Yes", "no", "No", "Yes"], dtype="category"), None, "Yes"),
        (["+", "-", "-", "+"], None, "+"),
        (["cat", "dog", "eel", "Cat"], "cat", "Cat"),
        (["fraud", "None", "None", "fraud"], "fraud", "fraud"),
        (["EU", "NA", "NA", "EU"], "EU", "EU"),
    ],
)
def test_labels_in_any_container_and_spelling(y_true, positive, name):
    read = read_arrays(P, {"label": y_true}, positive)
    assert (read.rows["label"].tolist(), read.positive) == (Y, name)


@pytest.mark.parametrize("gap", [None, "None", "-", "?", np.nan])
def test_a_missing_label_is_not_a_negative(gap):
    with pytest.raises(InputError, match="position 2: the label is "):
        as_models(P[:3], ["yes", "no", gap], "yes")


@pytest.mark.parametrize(
    ("predictions", "names"),
    [
        (list(P), ["model"]),
        (pl.Series("forest", P), ["forest"]),
        (BOTH, ["model"]),
        (Tensor(BOTH), ["model"]),
        ([Tensor(row) for row in BOTH], ["model"]),
        (np.log(BOTH), ["model"]),
        (pd.DataFrame(BOTH), ["model"]),
        (pl.DataFrame(BOTH), ["model"]),
        (pd.DataFrame({"p1": P, "p0": 1 - P}), ["model"]),
        (np.column_stack([P, P]), ["model 1", "model 2"]),
        (pl.LazyFrame({"a": P, "b": P}), ["a", "b"]),
        (pd.DataFrame({"a": P, "b": P}, dtype="Float64"), ["a", "b"]),
        ({"a": BOTH, "b": pl.Series(P), 3: P[:, None]}, ["a", "b", "3"]),
    ],
)
def test_models_in_any_container(predictions, names):
    found, scores = as_models(predictions, Y)
    assert found == names
    np.testing.assert_allclose(scores, [P] * len(names))


@pytest.mark.parametrize("classes", [["spam", "not spam"], [10, 9], [1, 2], ["c", "a", "b"]])
def test_the_positive_class_picks_its_column_of_predict_proba(classes):
    y_true = np.array(classes * 10)
    features = np.random.default_rng(0).normal(size=(len(y_true), 2))
    model = LogisticRegression().fit(features, y_true)
    probabilities = model.predict_proba(features)
    named = pd.DataFrame(probabilities, columns=model.classes_).add_prefix("p_").iloc[:, ::-1]
    for column, positive in enumerate(model.classes_):
        for given in (probabilities, named, {"model": pd.DataFrame(probabilities)}):
            _, scores = as_models(given, y_true, positive)
            np.testing.assert_array_equal(scores, [probabilities[:, column]])


@pytest.mark.parametrize(
    ("y_true", "predictions", "cause"),
    [
        (P, Y, "swapped"),
        (BOTH, Y, "labels come first"),
        (Y, ["cat", "dog", "dog", "cat"], "Spell predicted classes as the labels are"),
        (Y, {"a": P, "b": P[1:]}, '3 in the model "b"'),
        (Y, {"a": np.tile(BOTH, 2)}, "do not name the classes"),
        (Y, {"a": LogisticRegression()}, "an estimator"),
        (Y, {}, "no model"),
    ],
)
def test_mistakes_get_a_plain_message(y_true, predictions, cause):
    with pytest.raises(InputError, match=cause):
        as_models(predictions, y_true)


def test_a_table_keeps_its_column_names():
    columns = {"name": ["a", "b"], "depth": [2, 3]}
    for table in (columns, pl.DataFrame(columns), pd.DataFrame(columns)):
        assert as_frame(table).to_dict("list") == columns
    with pytest.raises(InputError, match="not a table"):
        as_frame({"a": [1], "b": [1, 2]})


def test_only_one_index_in_two_orders_is_refused():
    plain, shuffled = pd.Series(P), pd.Series(P, [2, 0, 3, 1])
    for arguments in ([plain, shuffled.to_frame()], [Y, {"a": plain, "b": shuffled}]):
        with pytest.raises(InputError, match="different orders"):
            require_same_order(arguments)
    for others in (shuffled.copy(), pd.Series(P, [7, 0, 3, 1]), Y):
        require_same_order([shuffled, others])


def test_a_wide_matrix_is_not_copied_and_is_read_as_its_table_is():
    matrix, labels = np.random.default_rng(0).random((60, 30)), np.arange(60) % 2
    names, scores = as_models(matrix, labels)
    assert np.shares_memory(scores, matrix)
    same_names, same_scores = as_models(pd.DataFrame(matrix), labels)
    assert (names, scores.tolist()) == (same_names, same_scores.tolist())
