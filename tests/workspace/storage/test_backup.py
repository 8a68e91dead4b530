import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from metricspace.errors import ConflictError, InputError, NotFoundError, StorageError
from metricspace.workspace.storage import database
from metricspace.workspace.storage.backup import back_up, restore
from tests.workspace.storage.examples import CHURN, ROWS, upload, write_small_study


@pytest.fixture
def backup(catalog, tmp_path):
    catalog.add_models(CHURN, [upload(), upload("binned")], rows=ROWS)
    catalog.delete_model(catalog.table("churn").models.index[1])
    catalog.add_study(write_small_study(tmp_path / "run", "own", origin="study"))
    catalog.save_metric("mix", {"weights": {"AUC": 1}})
    (catalog.workspace / "owner-token").write_text("secret")
    back_up(catalog.workspace, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_restored_workspace_holds_the_same_but_no_token(backup, catalog, open_catalog):
    copy = open_catalog("copy")
    restore(backup, copy.workspace)
    assert (copy.problems(), copy.bin_entries()) == (catalog.problems(), catalog.bin_entries())
    assert copy.metric_definitions() == catalog.metric_definitions()
    for problem in ("churn", "own"):
        pd.testing.assert_frame_equal(copy.table(problem).test, catalog.table(problem).test)
        pd.testing.assert_frame_equal(copy.rows(problem), catalog.rows(problem))
        model_id = copy.table(problem).models.index[0]
        np.testing.assert_equal(copy.predictions(model_id), catalog.predictions(model_id))
    assert not (copy.workspace / "owner-token").exists()


def test_restore_replaces_only_when_asked_and_erases_nothing(backup, catalog, open_catalog):
    [later] = catalog.add_models("churn", [upload("later")])
    with pytest.raises(ConflictError, match="--force"):
        restore(backup, catalog.workspace)
    assert later in catalog.table("churn").models.index

    aside = restore(backup, catalog.workspace, replace=True).replaced
    assert later not in catalog.table("churn").models.index
    np.testing.assert_equal(open_catalog(aside).predictions(later), upload().predictions)


def cut_short(backup):
    backup.write_bytes(backup.read_bytes()[:-100])


def flip_a_bit(backup):
    content = bytearray(backup.read_bytes())
    content[content.index(b"PAR1") + 10] ^= 1
    backup.write_bytes(content)


def add_a_stray_path(backup):
    with zipfile.ZipFile(backup, "a") as archive:
        archive.writestr("files/../owner-token", "planted")


@pytest.mark.parametrize("spoil", [cut_short, flip_a_bit, add_a_stray_path])
def test_a_spoilt_backup_changes_nothing(backup, catalog, spoil):
    before = catalog.version()
    spoil(backup)
    with pytest.raises(InputError, match=r"damaged|not a Metric Space backup"):
        restore(backup, catalog.workspace, replace=True)
    assert catalog.version() == before
    assert not (catalog.workspace / "backups").exists()


def test_a_backup_from_a_newer_version_is_refused(backup, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "MIGRATIONS", database.MIGRATIONS[:-1])
    with pytest.raises(StorageError, match="newer Metric Space"):
        restore(backup, tmp_path / "copy")
    assert not (tmp_path / "copy" / "catalog.sqlite").exists()


def test_backup_overwrites_an_older_backup_and_no_other_file(backup, catalog, tmp_path):
    assert back_up(catalog.workspace, backup).models == 2
    (tmp_path / "thesis.tex").write_text("Chapter 1")
    with pytest.raises(ConflictError, match="not a backup"):
        back_up(catalog.workspace, tmp_path / "thesis.tex")
    with pytest.raises(NotFoundError, match="nothing to save"):
        back_up(tmp_path / "misspelt", backup)


def test_backup_names_a_lost_file_and_saves_the_rest(catalog, tmp_path):
    catalog.add_models("toy", [upload(), upload(seed=1)])
    lost = next((catalog.workspace / "files").iterdir())
    lost.unlink()
    contents = back_up(catalog.workspace, tmp_path / "backup.zip")
    assert (contents.models, contents.damaged) == (2, (lost.name,))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can name an open, unnamed file.")
def test_at_no_moment_would_a_kill_leave_anything_beside_the_target(catalog, tmp_path, monkeypatch):
    catalog.add_models(CHURN, [upload()], rows=ROWS)
    folder, seen, write = tmp_path / "safe", [], zipfile.ZipFile.write
    folder.mkdir()

    def look_and_write(*arguments):
        seen.append(list(folder.iterdir()))
        write(*arguments)

    monkeypatch.setattr(zipfile.ZipFile, "write", look_and_write)
    back_up(catalog.workspace, folder / "lab.zip")
    assert seen == [[]] * 3 and list(folder.iterdir()) == [folder / "lab.zip"]
    assert restore(folder / "lab.zip", tmp_path / "copy").models == 1
