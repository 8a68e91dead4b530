import multiprocessing
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from metricspace.errors import StorageError
from metricspace.workspace.storage import migrations
from metricspace.workspace.storage.catalog import Catalog
from tests.workspace.storage.examples import CHURN, ROWS, upload

FORMAT = len(migrations.MIGRATIONS)


def next_migration(db):
    db.execute("UPDATE models SET name = name || ', migrated'")  # run twice, this would show


@pytest.fixture
def add_migration():
    yield migrations.MIGRATIONS.append
    del migrations.MIGRATIONS[FORMAT:]


def query(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return [value for (value,) in db.execute(statement)]


def open_with_next_version(workspace, data, barrier):
    migrations.MIGRATIONS.append(next_migration)
    barrier.wait()
    Catalog(workspace, data=data).clear_leftovers(wait_seconds=60)
    assert Catalog(workspace, data=data).table("toy").models["name"].iloc[-1] == "mine, migrated"


def test_processes_that_start_together_migrate_once_after_a_backup(catalog, toy_data):
    catalog.add_models("toy", [upload()])
    context = multiprocessing.get_context("spawn")
    arguments = (catalog.workspace, toy_data, context.Barrier(3))
    workers = [context.Process(target=open_with_next_version, args=arguments) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()

    assert [worker.exitcode for worker in workers] == [0, 0, 0]
    assert query(catalog.workspace / "catalog.sqlite", "PRAGMA user_version") == [FORMAT + 1]
    [backup] = (catalog.workspace / "backups").iterdir()
    assert query(backup, "SELECT name FROM models") == ["mine"]


def test_a_failed_migration_changes_nothing(catalog, add_migration):
    catalog.add_models("toy", [upload()])
    add_migration(next_migration)
    add_migration(lambda db: db.execute("DROP TABLE absent"))
    with pytest.raises(StorageError, match="no such table"):
        catalog.clear_leftovers()
    assert query(catalog.workspace / "catalog.sqlite", "SELECT name FROM models") == ["mine"]


def test_a_reader_migrates_in_memory_and_follows_an_older_writer(open_catalog, add_migration):
    [model_id] = open_catalog().add_models("toy", [upload()])
    add_migration(next_migration)
    reader = open_catalog(read_only=True)
    assert reader.model(model_id).name == "mine, migrated"

    path = reader.workspace / "catalog.sqlite"
    assert query(path, "PRAGMA user_version") == [FORMAT]
    with closing(sqlite3.connect(path)) as db:
        db.executescript("UPDATE models SET name = 'new'; UPDATE revisions SET revision = 'next'")
    assert reader.model(model_id).name == "new, migrated"


def test_a_running_worker_stops_using_a_workspace_that_a_newer_version_upgraded(catalog):
    catalog.add_models("toy", [upload()])
    query(catalog.workspace / "catalog.sqlite", f"PRAGMA user_version = {FORMAT + 1}")
    for use in (catalog.problems, catalog.empty_bin, catalog.clear_leftovers):
        with pytest.raises(StorageError, match="newer Metric Space"):
            use()


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_database_is_reported_and_its_files_are_kept(catalog, content):
    catalog.add_models("toy", [upload()])
    (catalog.workspace / "catalog.sqlite").write_bytes(content)
    for use in (catalog.problems, catalog.clear_leftovers):
        with pytest.raises(StorageError, match="is not a"):
            use()
    assert len(list((catalog.workspace / "files").iterdir())) == 1


def test_details_that_this_release_does_not_know_are_refused_and_not_passed_over(catalog):
    catalog.add_models(CHURN, [upload()], rows=ROWS)
    with closing(sqlite3.connect(catalog.workspace / "catalog.sqlite")) as db, db:
        db.execute("UPDATE problems SET details = json_set(details, '$.unheard_of', 1)")
    with pytest.raises(StorageError, match="newer Metric Space"):
        catalog.problems()


def test_a_fresh_workspace_opens_on_a_sqlite_built_without_serialize(tmp_path, monkeypatch):
    class Plain(sqlite3.Connection):
        serialize = deserialize = None

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Plain))
    assert Catalog(tmp_path / "fresh").added_models() == (0, [])
    assert not (tmp_path / "fresh").exists()
