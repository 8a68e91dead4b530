import doctest

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score as average_precision
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.svm import LinearSVC

from metricspace import Client, evaluate
from metricspace.errors import ForbiddenError, InputError, NotFoundError
from tests.live_server import free_port, serving
from tests.multiclass import CLASSES, class_probabilities, class_rows

TOKEN = "a-token-for-the-client-tests"
FEATURES = np.random.default_rng(0).normal(size=(200, 3))
LABELS = FEATURES[:, 0] + np.random.default_rng(1).normal(size=200) > 0
BOTH_CLASSES = LogisticRegression().fit(FEATURES, LABELS).predict_proba(FEATURES)
SCORES = BOTH_CLASSES[:, 1]
AUC = pytest.approx(roc_auc_score(LABELS, SCORES))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("client") / "workspace"
    with serving(workspace, token=TOKEN, url_prefix="/lab") as server:
        yield Client(f"{server.url}/lab/", TOKEN)


def aucs(added):
    return {model["name"]: model["scores"]["AUC"] for model in added["models"]}


@pytest.mark.parametrize(
    "scores",
    [
        SCORES,
        list(SCORES),
        pd.Series(SCORES)[::-1][::-1],
        pl.Series(SCORES),
        BOTH_CLASSES,
        pl.DataFrame(BOTH_CLASSES),
    ],
)
def test_one_model_in_any_container_is_the_same_model(client, scores):
    assert aucs(client.add("arrays", scores, labels=LABELS, name="one")) == {"one": AUC}
    assert len(client.scores("arrays")) == 1


def test_several_models_with_text_labels_and_groups(client):
    models = pd.DataFrame({"good": SCORES, "flipped": (1 - SCORES) ** 2})
    words = np.where(LABELS, "ill", "well")
    added = client.add(
        "a/b? 100%", models, labels=words, groups=np.arange(200) // 4, positive="ill"
    )
    assert aucs(added)["good"] == AUC
    good, flipped = (model["id"] for model in added["models"])
    assert client.compare(good, flipped, ["AUC"])["metrics"]["AUC"]["low"] > 0
    rows = client.predictions(good)
    assert rows["score"].tolist() == SCORES.tolist()
    assert rows["group"].nunique() == 50

    assert client.update(good, note="ship it")["note"] == "ship it"
    client.delete(flipped)
    with pytest.raises(NotFoundError, match="in the bin"):
        client.model(flipped)


def test_polars_tables_and_dicts_keep_their_names(client):
    table = pl.DataFrame({"label": LABELS, "forest": SCORES, "net": SCORES**2})
    assert aucs(client.add("polars", table)) == {"forest": AUC, "net": AUC}
    models = {"a": BOTH_CLASSES, "b": pl.Series(SCORES)}
    assert aucs(client.add("polars", models, labels=table["label"])) == {"a": AUC, "b": AUC}
    client.import_scores("polars table", pl.DataFrame({"name": ["a"], "auc": [0.9]}))
    assert client.scores("polars table")[["name", "AUC"]].to_numpy().tolist() == [["a", 0.9]]


def test_models_are_compared_by_name(client):
    for problem, other in [("first", SCORES.round()), ("second", SCORES**2)]:
        client.add(problem, {"exact": SCORES, problem: other}, labels=LABELS)
    gap = roc_auc_score(LABELS, SCORES) - roc_auc_score(LABELS, SCORES.round())
    answer = client.compare("exact", "first", ["roc_auc"], problem="first")
    assert answer["metrics"]["roc_auc"]["difference"] == pytest.approx(gap)
    with pytest.raises(InputError, match="Name the problem"):
        client.compare("exact", "exact")
    gate = {"metrics": ["AUC"], "problem": "first", "require": "not-worse"}
    assert client.compare("exact", "first", **gate)["passed"] is True
    assert client.compare("first", "exact", **gate)["passed"] is False
    assert client.compare("first", "exact", **gate, margin=0.5)["passed"] is True
    with pytest.raises(InputError, match="0 or more"):
        client.compare("first", "exact", **gate, margin=-1)


def test_the_positive_class_picks_its_column(client):
    words = np.where(LABELS, "ill", "well")
    added = client.add("words", BOTH_CLASSES[:, ::-1], labels=words, positive="ill", name="a")
    assert aucs(added) == {"a": AUC}


def test_a_shuffled_index_is_refused(client):
    with pytest.raises(InputError, match="different orders"):
        client.add("order", pd.Series(SCORES), labels=pd.Series(LABELS, np.arange(200)[::-1]))


@pytest.mark.parametrize("name", ["", *(name for name in vars(Client) if name[0] != "_")])
def test_the_example_in_each_docstring_runs(client, name):
    text = getattr(Client, name, Client).__doc__
    names = {"Client": lambda url: client}
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


def test_a_bundled_problem_is_matched_by_id(client, tmp_path):
    rows = client.data("adult", "test").sample(frac=1, random_state=0)
    expected = pytest.approx(roc_auc_score(rows["label"], rows["age"]))
    assert aucs(client.add("adult", rows["age"] / 100, ids=rows["id"], name="a")) == {"a": expected}
    by_index = rows.set_index("id")["age"] / 100
    assert aucs(client.add("adult", by_index, name="b")) == {"b": expected}
    by_index.rename("score").to_csv(tmp_path / "c.csv")
    assert aucs(client.add("adult", tmp_path / "c.csv")) == {"c": expected}


def test_cv_results_are_imported_as_they_are(client):
    search = GridSearchCV(LinearSVC(), {"C": [0.001, 1]}, scoring="roc_auc")
    results = search.fit(FEATURES, LABELS).cv_results_
    client.import_scores("search", results, {"mean_test_score": "AUC"})
    table = client.scores("search")
    assert table["AUC"].tolist() == results["mean_test_score"].tolist()
    assert table["name"].tolist() == ["C=0.001", "C=1"]


def test_a_table_gives_learners_and_parameters_to_added_models(client):
    (model,) = client.add("details", SCORES, labels=LABELS, name="one")["models"]
    answer = client.import_scores("details", {"name": ["one"], "learner": ["LR"], "C": [0.5]})
    assert "Matched by name" in answer["how_read"]
    described = client.model(model["id"])
    assert (described["learner"], described["params"]) == ("LR", {"C": 0.5})


def test_analyses_take_the_selection(client):
    assert client.correlations("adult", metrics=["AUC", "RMS"])["metrics"] == ["AUC", "RMS"]
    assert np.shape(client.space("adult", dimensions=3, floor=False)["coordinates"]) == (10, 3)
    assert np.shape(client.regret("adult")["matrix"]) == (10, 10)


def test_failures_name_their_cause(client):
    with pytest.raises(InputError, match="199 rows in the labels and 200 in the model"):
        client.add("x", SCORES, labels=LABELS[1:])
    with pytest.raises(InputError, match="no label column"):
        client.add("x", BOTH_CLASSES, positive=False)
    with pytest.raises(InputError, match="labels="):
        client.add("x", {"label": LABELS, "a": SCORES})
    with pytest.raises(InputError, match="row 1"):
        client.add("x", np.append(np.nan, SCORES[1:]), labels=LABELS)
    with pytest.raises(ForbiddenError, match="token"):
        Client(client.url).problems()
    with pytest.raises(ConnectionError, match="No answer"):
        Client(f"http://127.0.0.1:{free_port()}").problems()
    assert TOKEN not in repr(client)


def test_weights_slices_and_settings_from_arrays(client):
    weights, ids = np.where(LABELS, 1, 10), np.arange(200)
    columns = pd.DataFrame({"weight": FEATURES[:, 1], "old": FEATURES[:, 2] > 0})
    added = client.add("w", SCORES, labels=LABELS, ids=ids, sample_weight=weights, columns=columns)

    def precision():
        return client.model(added["models"][0]["id"])["scores"]["APR"]

    assert precision() == pytest.approx(average_precision(LABELS, SCORES, sample_weight=weights))
    assert client.change_settings("w", weight=None)["slices"] == ["weight", "old"]
    assert precision() == pytest.approx(average_precision(LABELS, SCORES))

    later = pd.DataFrame({"site": ids % 3, "n": ids}, pd.Index(ids, name="id"))[::-1]
    assert client.add_columns("w", later, slice="site", weight="n")["weight"] == "n"
    assert precision() == pytest.approx(average_precision(LABELS, SCORES, sample_weight=ids))
    assert client.data("w", "test")["site"].tolist() == list(ids % 3)
    with pytest.raises(InputError, match=r"0.02 for 2%"):
        client.change_settings("w", prevalence=2)


ROWS = class_rows(120)
SPECIES, PROBA = np.array(CLASSES)[ROWS.targets], class_probabilities(ROWS).T
CALLS = np.array(CLASSES)[PROBA.argmax(axis=1)]


def test_many_classes_from_arrays(client):
    sure = pd.DataFrame({"call": CALLS, "p": PROBA.max(axis=1)})
    models = {"log prob model": PROBA, "calls": CALLS, "sure": sure}
    tree = {"animal": ["cat", "dog", "fox"], "plant": ["oak", "rose"]}
    more = {"hierarchy": tree, "sample_weight": 1 + ROWS.targets, "columns": {"site": CALLS}}
    added = client.add("zoo", models, labels=SPECIES, **more)["models"]
    expected = evaluate(SPECIES, models, **more).scores(["ACC", "ECE", "MXE", "DST"]).table
    found = pd.DataFrame({each["name"]: each["scores"] for each in added}, dtype=float).T
    assert found.loc[list(models), expected.columns].to_numpy() == pytest.approx(
        expected.to_numpy(), nan_ok=True
    )

    vectors = pd.DataFrame({"probs": list(PROBA)})
    for given, classes in ((PROBA, None), (PROBA[:, ::-1], CLASSES[::-1]), (vectors, None)):
        (again,) = client.add("zoo", given, classes=classes)["models"]
        assert again["scores"] == pytest.approx(added[0]["scores"])
    assert client.predictions(again["id"]).filter(like="score_").to_numpy() == pytest.approx(PROBA)

    paths = pd.DataFrame({"kind": ["pet", "pet", "wild", "wild", "wild"], "class": CLASSES})
    assert client.change_settings("zoo", hierarchy=paths)["hierarchy"] == paths.to_numpy().tolist()
    folded = client.confusion(again["id"], level=1)
    assert [each["class"] for each in folded["classes"]] == ["pet", "wild"]


def test_one_class_against_the_rest_keeps_its_positive_class(client):
    client.add("foxes", PROBA, labels=SPECIES, positive="fox")
    added = client.add("foxes", PROBA[:, 2], labels=SPECIES, name="b")
    assert aucs(added) == {"b": pytest.approx(roc_auc_score(SPECIES == "fox", PROBA[:, 2]))}
