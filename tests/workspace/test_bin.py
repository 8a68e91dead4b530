import gc
import io
import os
import weakref

import pytest

from metricspace import evaluate
from metricspace.analyses.scope import Selection
from metricspace.errors import NotFoundError
from metricspace.server.cache import Cache
from metricspace.server.settings import Settings
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.adding.staging import stage, staged
from metricspace.workspace.adding.uploads import add_predictions
from metricspace.workspace.bin import empty_bin
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.problem_settings import change_settings
from metricspace.workspace.storage.catalog import Catalog
from metricspace.workspace.storage.memory import MAX_PROBLEMS
from tests.live_server import wait_until
from tests.made_up import add_problem, noisy_models, wide_file


def opened(explorer, name):
    """Open a problem, and give weak references to what that reads."""
    data = explorer.load(name)
    assert explorer.scope(Selection(name, calibration="platt")).available_learners
    assert len(explorer.scope(Selection(name, calibration="platt")).data.table.test)
    return [weakref.ref(each) for each in (data, data.table, data.rows["test"])]


def is_in_memory(references):
    gc.collect()
    return any(each() is not None for each in references)


def test_only_the_problems_used_last_stay_in_memory(explorer):
    names = [f"p{number}" for number in range(MAX_PROBLEMS + 2)]
    for name in names:
        add_problem(explorer, *noisy_models(60, a=1), name=name)
    references = [opened(explorer, name) for name in names]
    assert list(map(is_in_memory, references)) == [False] * 2 + [True] * MAX_PROBLEMS


def test_an_emptied_bin_leaves_nothing_in_memory_in_the_cache_or_staged(explorer):
    explorer = Explorer(explorer.catalog, Cache(Settings()))
    other_worker = Explorer(Catalog(explorer.catalog.workspace))
    before = stage(explorer, io.BytesIO(b"confidential"), "a.csv")
    add_problem(explorer, *noisy_models(60, a=1))
    references = opened(explorer, "churn") + opened(other_worker, "churn")
    explorer.remember("rows", lambda: explorer.rows("churn"))

    explorer.catalog.delete_problem("churn")
    after = stage(explorer, io.BytesIO(b"a colleague's upload"), "b.csv")
    folder = staged(explorer, after).path.parent
    os.utime(folder, (folder.stat().st_mtime + 5,) * 2)
    empty_bin(explorer)
    other_worker.load("adult")

    assert not is_in_memory(references)
    assert not list(explorer.catalog.workspace.glob("cache/*"))
    assert staged(explorer, after).name == "b.csv"
    with pytest.raises(NotFoundError):
        staged(explorer, before)


def test_emptying_the_bin_does_not_fail_a_rescoring(explorer):
    kept, deleted = add_problem(explorer, *noisy_models(60, a=1, b=2))
    explorer.catalog.delete_model(deleted)
    other_worker = Catalog(explorer.catalog.workspace)

    def report(fraction, text):
        if fraction == 0:
            other_worker.empty_bin()

    change_settings(
        explorer, explorer.catalog.problem("churn"), {"prevalence": 0.02}, report=report
    )
    assert explorer.catalog.curves(kept).positive_rate == pytest.approx(0.02, rel=1e-4)
    wait_until(lambda: len(list(explorer.catalog.workspace.glob("files/*"))) == 2)


@pytest.mark.parametrize("add", [add_predictions, import_scores])
def test_adding_to_a_problem_that_was_deleted_meanwhile_makes_no_new_one(explorer, tmp_path, add):
    path = tmp_path / "file.csv"
    path.write_text(wide_file(2) if add is add_predictions else "model,AUC\na,0.9\nb,0.8\n")
    add(explorer, path, "Churn")
    explorer.catalog.delete_problem("churn")
    with pytest.raises(NotFoundError, match="has been deleted"):
        add(explorer, path, "churn", create=False)
    assert {each.origin for each in explorer.catalog.problems()} == {"bundled"}
    # A script cannot have chosen the old problem from a list, so it gets a new one and a notice.
    assert any("is in the bin" in notice for notice in add(explorer, path, "Churn").notices)


def test_saving_under_the_name_of_a_deleted_problem_says_that_it_is_a_new_one(explorer, caplog):
    ev = evaluate([0, 1, 0, 1], [0.1, 0.8, 0.3, 0.6])
    explorer.catalog.delete_problem(ev.save("Churn"))
    assert "in the bin" not in caplog.text
    assert ev.save("Churn") == ev.save("Churn") == "churn-2"
    assert caplog.text.count('The earlier problem "Churn" is in the bin') == 1
