import errno
import inspect
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metricspace.errors import ForbiddenError, InputError, NotFoundError, StorageError
from metricspace.problems.records import NewModel, Problem, User, problem_of
from metricspace.study.datasets import problem_rows
from metricspace.study.folder import StudyFolder
from metricspace.workspace.storage.catalog import Catalog, ProblemExistsError
from tests.workspace.storage.examples import CHURN, ROWS, upload, write_small_study


def stored_files(catalog):
    return sorted((catalog.workspace / "files").iterdir())


def test_browsing_creates_no_workspace(catalog):
    assert [problem.id for problem in catalog.problems()] == ["toy"]
    assert catalog.table("toy").test["AUC"].tolist() == [0.75, 0.5]
    assert catalog.model("toy.dt-0").name == "Small tree"
    assert (catalog.bin_entries(), catalog.metric_definitions(), catalog.rows("toy")) == (
        [],
        {},
        None,
    )
    assert not catalog.workspace.exists()


def test_another_worker_reads_back_exactly_what_was_added(catalog, open_catalog):
    sent = upload(params={"C": np.float32(0.5)}, note="First try", undefined={"MCC": "Why"})
    [model_id] = catalog.acting_as(User("ci")).add_models(CHURN, [sent], rows=ROWS)

    other = open_catalog()
    model = other.model(model_id)
    assert other.problem("CHURN ") == replace(CHURN, models=1)
    assert (model.params, model.note, model.added_by) == ({"C": 0.5}, "First try", "ci")
    assert (model.scores["test"], model.undefined) == (sent.scores["test"], sent.undefined)
    assert other.curves(model_id).to_bytes() == sent.curves.to_bytes()
    np.testing.assert_equal(other.predictions(model_id), sent.predictions)
    pd.testing.assert_frame_equal(other.rows("churn"), ROWS)


def test_a_table_joins_the_study_and_models_with_any_metrics(catalog):
    imported = NewModel("row", "import", {"test": {"profit": -np.inf, "AUC": 0.25}})
    first, second = catalog.add_models("toy", [upload(), imported])
    table = catalog.table("toy")
    assert table.models.index.tolist() == ["toy.dt-0", "toy.dt-1", first, second]
    assert table.models["has_predictions"].tolist() == [True, False, True, False]
    assert table.test.loc[second].dropna().to_dict() == {"AUC": 0.25, "profit": -np.inf}
    assert table.validation["AUC"].isna().tolist() == [False, False, False, True]
    assert catalog.problem("toy").models == 4
    assert catalog.predictions(second) is None and catalog.curves(second) is None


def test_a_write_shows_in_another_worker_without_rereading_the_study(open_catalog, monkeypatch):
    reader, writer = open_catalog(), open_catalog()
    before = reader.version()
    assert reader.table("toy") is reader.table("toy")
    writer.add_models("toy", [upload()])
    monkeypatch.delattr(StudyFolder, "_read")
    assert reader.version() == writer.version() != before
    assert len(reader.table("toy").models) == 3
    assert open_catalog("elsewhere").version() != before


def test_same_name_and_content_is_one_model(catalog):
    ids = catalog.add_models("toy", [upload(), upload(), upload("other"), upload(seed=1)])
    assert ids[0] == ids[1] and len(set(ids)) == 3
    catalog.delete_model(ids[0])
    assert catalog.add_models("toy", [upload()]) == ids[:1]
    assert catalog.bin_entries() == [] and len(stored_files(catalog)) == 3


def test_workers_that_make_the_same_problem_at_once_share_it(open_catalog):
    def add(seed):
        return open_catalog().add_models(CHURN, [upload(seed=seed)], rows=ROWS)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(6)))
    assert [(p.id, p.models) for p in open_catalog().problems()] == [("toy", 2), ("churn", 6)]


@pytest.mark.parametrize(
    ("problem", "rows"),
    [(CHURN, ROWS[::-1]), (CHURN, None), (replace(CHURN, positive="no"), ROWS)],
)
def test_a_namesake_with_other_rows_or_rules_is_refused(catalog, problem, rows):
    catalog.add_models(CHURN, [upload()], rows=ROWS)
    with pytest.raises(ProblemExistsError) as refusal:
        catalog.add_models(problem, [upload(seed=1)], rows=rows)
    assert refusal.value.problem == catalog.problem("churn") == replace(CHURN, models=1)


def test_any_name_gets_a_safe_id_of_its_own(catalog):
    names = ["C++", "C#", "../../etc", "患者", "All", "Écart 2.0"]
    ids = [problem_of(catalog.add_models(Problem("", n, "table"), [upload()])[0]) for n in names]
    assert ids == ["c", "c-2", "etc", ids[3], "all-2", "ecart-2-0"]
    assert ids[3].startswith("problem-")
    assert [catalog.problem(name).id for name in names] == ids


@pytest.mark.parametrize(("name", "cause"), [(" \n", "is empty"), ("x" * 501, "limit is 500")])
def test_a_bad_name_stores_nothing(catalog, name, cause):
    with pytest.raises(InputError, match=cause):
        catalog.add_models("toy", [upload(), upload(name)])
    assert catalog.problem("toy").models == 2


def test_a_write_that_fails_halfway_leaves_nothing(catalog, monkeypatch):
    catalog.add_models("toy", [upload()])
    before = (catalog.version(), stored_files(catalog))
    write_bytes = Path.write_bytes

    def fill_up(path, content):
        write_bytes(path, content)
        if len(stored_files(catalog)) > 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(StorageError, match="the disk is full"):
        catalog.add_models(CHURN, [upload(seed=seed) for seed in range(5)], rows=ROWS)
    assert (catalog.version(), stored_files(catalog)) == before
    assert [problem.id for problem in catalog.problems()] == ["toy"]


def test_a_damaged_file_affects_one_model_until_it_is_sent_again(catalog):
    [hurt] = catalog.add_models("toy", [upload("hurt")])
    [file] = stored_files(catalog)
    [twin] = catalog.add_models("toy", [upload("twin")])
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)

    with pytest.raises(StorageError, match='"hurt" are damaged'):
        catalog.predictions(hurt)
    assert catalog.model(hurt).scores["test"] == upload().scores["test"]
    np.testing.assert_equal(catalog.predictions(twin), upload().predictions)
    assert catalog.add_models("toy", [upload("hurt")]) == [hurt]
    np.testing.assert_equal(catalog.predictions(hurt), upload().predictions)


def test_the_bin_hides_and_gives_back(catalog):
    first, second = catalog.add_models(CHURN, [upload("a"), upload("b")], rows=ROWS)
    catalog.delete_model(first)
    assert catalog.table("churn").models.index.tolist() == [second]
    with pytest.raises(NotFoundError, match="in the bin"):
        catalog.model(first)

    catalog.delete_problem("churn")
    assert [(entry.kind, entry.id) for entry in catalog.bin_entries()] == [("problem", "churn")]
    with pytest.raises(NotFoundError):
        catalog.model(second)
    assert problem_of(catalog.add_models(CHURN, [upload()], rows=ROWS)[0]) == "churn-2"

    catalog.restore_problem("churn")
    catalog.restore_model(first)
    assert catalog.problem("churn").name == "Churn (restored)"
    assert catalog.table("churn").models["name"].tolist() == ["a", "b"]


def test_added_models_are_listed_newest_first_and_searched(catalog):
    row = NewModel("Row 100%", "import", {"test": {"AUC": 0.5}})
    binned, *_ = catalog.add_models("toy", [upload("binned"), upload("Éclair"), row])
    catalog.add_models(CHURN, [upload("a"), upload("b")], rows=ROWS)
    catalog.delete_model(binned)

    def names(*arguments):
        total, models = catalog.added_models(*arguments)
        return total, [model.name for model in models]

    assert names("", 1, 5) == (3, ["a", "Éclair"])
    assert (names("éC"), names("%")) == ((1, ["Éclair"]), (1, ["Row 100%"]))
    assert names("churn") == (2, ["b", "a"])
    catalog.delete_problem("churn")
    assert names() == (1, ["Éclair"])


def test_emptying_the_bin_erases_files_and_records(catalog):
    [kept] = catalog.add_models("toy", [upload()])
    catalog.add_models(CHURN, [upload("confidential")], rows=ROWS)
    assert len(catalog.table("churn").models) == 1
    catalog.delete_problem("churn")
    catalog.empty_bin()
    assert catalog.bin_entries() == [] and len(stored_files(catalog)) == 1
    assert b"confidential" not in (catalog.workspace / "catalog.sqlite").read_bytes()
    assert catalog.predictions(kept) is not None
    catalog.add_models(CHURN, [upload("new")], rows=ROWS)
    assert catalog.table("churn").models["name"].tolist() == ["new"]


def test_editing_changes_only_what_is_given(catalog):
    [model_id] = catalog.add_models(CHURN, [upload(note="old")], rows=ROWS)
    catalog.update_model(model_id, name="two\nlines")
    catalog.rename_problem("churn", "Attrition")
    model = catalog.model(model_id)
    assert (model.name, model.learner, model.note) == ("two lines", "Uploaded", "old")
    assert catalog.problem("attrition").id == "churn"
    with pytest.raises(ProblemExistsError):
        catalog.rename_problem("churn", "TOY")


def test_the_bundled_study_cannot_be_changed(catalog):
    with pytest.raises(ForbiddenError, match="part of a study"):
        catalog.delete_model("toy.dt-0")
    with pytest.raises(ForbiddenError, match="bundled"):
        catalog.delete_problem("toy")


def test_a_study_is_copied_in_and_keeps_retrained_predictions(catalog, tmp_path):
    folder = write_small_study(tmp_path / "run", "own", origin="study")
    catalog.add_study(folder)
    folder.rename(tmp_path / "gone")
    assert catalog.predictions("own.dt-1") is None
    catalog.keep_predictions("own.dt-1", upload().predictions)
    catalog.clear_leftovers()

    assert catalog.table("own").models["has_predictions"].all()
    assert catalog.model("own.dt-1").has_predictions
    np.testing.assert_equal(catalog.predictions("own.dt-1"), upload().predictions)
    assert catalog.rows("own")["id"].tolist() == list("abcdef")
    with pytest.raises(ProblemExistsError):
        catalog.add_study(tmp_path / "gone")


def test_metrics_are_saved_replaced_and_deleted(catalog):
    catalog.save_metric("mix", {"weights": {"AUC": 1}})
    catalog.add_models("toy", [upload()], metric_definitions={"profit": {"higher": True}})
    catalog.save_metric("mix", {"weights": {"RMS": 1}})
    assert catalog.metric_definitions()["mix"] == {"weights": {"RMS": 1}}
    catalog.delete_metric("mix")
    assert catalog.metric_definitions() == {"profit": {"higher": True}}


def test_leftovers_go_and_what_is_in_use_stays(catalog):
    catalog.add_models(CHURN, [upload()], rows=ROWS)
    before = stored_files(catalog)
    (catalog.workspace / "files" / "half.parquet").write_bytes(b"PAR1")
    (catalog.workspace / "scratch" / "abandoned").mkdir(parents=True)
    with catalog.scratch() as in_use:
        catalog.clear_leftovers()
        assert [path for path in in_use.parent.iterdir() if path.is_dir()] == [in_use]
    assert stored_files(catalog) == before
    assert list(in_use.parent.iterdir()) == []


WRITES = [name for name, member in vars(Catalog).items() if callable(member) and name[0] != "_"]
WRITES = [name for name in WRITES if name not in ("acting_as", "snapshot")]


@pytest.mark.parametrize("write", WRITES)
def test_every_write_refuses_read_only_mode_and_view_only_users(open_catalog, write):
    viewer = open_catalog().acting_as(User("guest", view_only=True))
    for catalog in (viewer, open_catalog(read_only=True)):
        method = getattr(catalog, write)
        parameters = inspect.signature(method).parameters.values()
        with pytest.raises(ForbiddenError, match="-only"):
            method(*("x" for parameter in parameters if parameter.default is parameter.empty))
        assert not catalog.workspace.exists()


def test_a_view_only_user_sees_rows_of_bundled_problems_alone(catalog):
    viewer = catalog.acting_as(User("guest", view_only=True))
    viewer.require_rows_visible("toy")
    catalog.require_rows_visible("churn")
    with pytest.raises(ForbiddenError, match="view-only"):
        viewer.require_rows_visible("churn")


def test_a_models_output_and_rule_are_stored_and_kept_when_it_is_sent_again(catalog, open_catalog):
    output, rule = {"encoding": "logit"}, {"members": [{"name": "a", "weight": 0.1}]}
    models = [upload(output=output, rule=rule), upload("plain", seed=1)]
    full, plain = catalog.add_models(CHURN, models, rows=ROWS)
    assert catalog.add_models("churn", [upload()]) == [full]

    reopened = open_catalog()
    [data], [study] = (reopened.load(name, problem_rows) for name in ("churn", "toy"))
    for model in (reopened.model(full), data.model(full)):
        assert (model.output, model.rule) == (output, rule)
    for model in (data.model(plain), study.model("toy.dt-0"), reopened.model("toy.dt-0")):
        assert (model.output, model.rule) == ({}, {})
