"""The bundled problems of many classes came after release 1, whose users could take their names."""

from dataclasses import replace

import numpy as np
import pytest

from metricspace.analyses.scope import Selection
from metricspace.problems.records import User
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog, ProblemExistsError
from tests.workspace.storage.examples import CHURN, ROWS, upload, write_small_study

BEANS = replace(CHURN, id="", name="Beans")


@pytest.fixture(scope="module")
def later_data(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    write_small_study(data / "toy")
    write_small_study(data / "beans", "beans", classes=("a", "b", "c"))
    return data


@pytest.fixture
def later(tmp_path, later_data):
    """The workspace of `catalog`, opened by a release that bundles Beans."""
    return Catalog(tmp_path / "workspace", data=later_data)


def covered(catalog, name):
    problems = Explorer(catalog).scope(Selection(name)).stored
    return [(each.problem.id, each.problem.origin, len(each.table.models)) for each in problems]


def test_each_task_has_its_own_bundled_problems(later):
    assert covered(later, "") == [("toy", "bundled", 2)]
    assert covered(later, "all.many") == covered(later, "beans") == [("beans", "bundled", 2)]
    study = Explorer(later).scope(Selection("toy")).study
    assert [[each.problem.id for each in part] for part in (study(), study(True))] == [
        ["toy"],
        ["beans"],
    ]


@pytest.mark.parametrize(("key", "name"), [("beans", "Beans"), ("beans", "Soy"), ("soy", "BEANS")])
def test_a_stored_problem_keeps_its_id_and_name(catalog, later, key, name):
    [model] = catalog.add_models(replace(CHURN, id=key, name=name), [upload()], rows=ROWS)
    assert later.problems() == catalog.problems()
    assert covered(later, "beans") == covered(later, name) == [(key, "predictions", 1)]
    assert later.model(model).name == "mine" and later.rows(key).equals(ROWS)
    assert not later.acting_as(User("guest", view_only=True)).may_see_rows(key)
    assert covered(later, "all.many") == [("beans", "bundled", 2)]

    later.delete_problem(key)
    later.restore_problem(key)
    assert later.problems() == catalog.problems() and later.problem(key).name == name
    later.delete_problem(key)
    later.empty_bin()
    assert covered(later, "beans") == [("beans", "bundled", 2)]


def test_predictions_of_two_classes_make_a_problem_of_that_name(later, tmp_path):
    later.keep_predictions("beans.dt-1", {"test": np.ones((3, 4))})
    path = tmp_path / "forest.csv"
    path.write_text("label,score\n0,0.1\n1,0.8\n0,0.4\n1,0.3\n")
    for name in ("first", "second"):
        assert add_predictions(Explorer(later), path, "Beans", name=name).problem == "beans"
    assert covered(later, "Beans") == [("beans", "predictions", 2)]
    assert len(Explorer(later).load("beans").predictions) == 2


def test_a_table_of_scores_makes_a_problem_of_that_name(later, tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("model,AUC,ACC\nforest,0.9,0.8\nnet,0.7,0.6\nsvm,0.8,0.7\n")
    assert import_scores(Explorer(later), path, "Beans").problems == ["beans"]
    assert covered(later, "Beans") == [("beans", "table", 3)]


def test_models_added_to_a_bundled_problem_are_never_hidden(later):
    later.add_models("beans", [upload()])
    with pytest.raises(ProblemExistsError):
        later.add_models(BEANS, [upload()], rows=ROWS)
    [model] = later.add_models(replace(BEANS, name="Beans!"), [upload()], rows=ROWS)
    assert model.startswith("beans-2.")
    assert covered(later, "all.many") == [("beans", "bundled", 3)]


def test_what_was_read_of_it_is_outdated_when_another_problem_takes_its_name(later):
    later.add_models(CHURN, [upload()], rows=ROWS)
    with later.noting_reads() as revisions:
        later.problem("beans")
    later.rename_problem("churn", "Soy")
    assert later.is_current(revisions)
    later.rename_problem("churn", "Beans")
    assert not later.is_current(revisions)
