"""Before format 3, a user's problem could have the id or the name of a bundled multiclass one."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from metricspace.analyses.scope import Selection
from metricspace.problems.records import User
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog, ProblemExistsError
from tests.workspace.storage.examples import CHURN, ROWS, upload, write_small_study


@pytest.fixture(scope="module")
def later_data(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    write_small_study(data / "toy")
    write_small_study(data / "beans", "beans", classes=("a", "b", "c"))
    return data


@pytest.fixture(params=["in memory", "on disk"])
def reopen(request, catalog, later_data):
    """Take `catalog` back to format 2, and open it beside a bundled problem named Beans."""

    def reopen():
        with closing(sqlite3.connect(catalog.workspace / "catalog.sqlite")) as db:
            db.executescript(
                "ALTER TABLE models DROP output; ALTER TABLE models DROP rule; "
                "PRAGMA user_version = 2"
            )
        later = Catalog(catalog.workspace, data=later_data, read_only=request.param == "in memory")
        if later.writable:
            later.clear_leftovers()
        return later

    return reopen


def covered(catalog, name):
    problems = Explorer(catalog).scope(Selection(name)).stored
    return [(each.problem.id, each.problem.origin, len(each.table.models)) for each in problems]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (("beans", "Beans"), ("beans-2", "Beans (yours)")),
        (("beans", "Soy"), ("beans-2", "Soy")),
        (("soy", "BEANS"), ("soy", "BEANS (yours)")),
    ],
)
def test_the_users_problem_moves_aside_with_all_its_models(catalog, reopen, before, after):
    key, name = before
    [first] = catalog.add_models(replace(CHURN, id=key, name=name), [upload()], rows=ROWS)
    ensemble = upload("ensemble", 2, origin="ensemble", params={"weights": {first: 1.0}})
    catalog.add_models(key, [upload("calibrated", 1, parent=first), ensemble])
    scores = catalog.table(key).test.to_numpy().tolist()

    later = reopen()
    data = Explorer(later).load(after[1])
    assert (data.problem.id, data.problem.name) == after
    assert data.table.test.to_numpy().tolist() == scores
    assert data.model("calibrated").parent == data.find("mine")
    assert data.model("ensemble").params == {"weights": {data.find("mine"): 1.0}}
    assert later.model(data.find("mine")).problem == after[0] and later.rows(after[0]).equals(ROWS)
    assert not later.acting_as(User("guest", view_only=True)).may_see_rows(after[0])
    assert covered(later, "Beans") == covered(later, "all.many") == [("beans", "bundled", 2)]


def test_a_users_study_moves_aside_though_its_files_keep_the_old_id(catalog, reopen, tmp_path):
    catalog.add_study(write_small_study(tmp_path / "study", "beans", origin="study"))
    catalog.keep_predictions("beans.dt-1", upload().predictions)
    shortlisted = catalog.predictions("beans.dt-0")["test"].tolist()

    later = reopen()
    data = Explorer(later).load("beans-2")
    assert data.table.test["AUC"].to_dict() == {"beans-2.dt-0": 0.75, "beans-2.dt-1": 0.5}
    assert data.predictions["beans-2.dt-0"]["test"].tolist() == shortlisted
    assert (
        data.predictions["beans-2.dt-1"]["test"].tolist() == upload().predictions["test"].tolist()
    )
    assert data.drawn_winners()["model"].tolist() == ["beans-2.dt-0"]
    assert later.model("beans-2.dt-0").problem == "beans-2"
    assert not later.model("beans.dt-1").has_predictions


def test_the_new_id_and_name_are_free_ones(catalog, reopen):
    for key, name in [("beans", "Beans"), ("beans-2", "Beans (yours)")]:
        catalog.add_models(replace(CHURN, id=key, name=name), [upload()], rows=ROWS)
    own = [(each.id, each.name) for each in reopen().problems() if each.origin != "bundled"]
    assert own == [("beans-3", "Beans (yours) (yours)"), ("beans-2", "Beans (yours)")]


def test_each_task_has_its_own_bundled_problems_whose_names_are_taken(tmp_path, later_data):
    catalog = Catalog(tmp_path, data=later_data)
    assert covered(catalog, "") == [("toy", "bundled", 2)]
    assert covered(catalog, "all.many") == [("beans", "bundled", 2)]
    with pytest.raises(ProblemExistsError):
        catalog.add_models(replace(CHURN, id="", name="Beans"), [upload()], rows=ROWS)
