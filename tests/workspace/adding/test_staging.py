import io
import os

import pytest

from metricspace.errors import ForbiddenError, NotFoundError
from metricspace.problems.records import User
from metricspace.workspace.adding import staging
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog


def stage(explorer, name="p.csv"):
    return staging.stage(explorer, io.BytesIO(b"content"), name)


def test_another_worker_finds_the_file_and_its_name_is_only_text(explorer):
    key = stage(explorer, "../März/p.csv")
    found = staging.staged(Explorer(Catalog(explorer.catalog.workspace)), key)
    assert (found.name, found.path.read_bytes()) == ("../März/p.csv", b"content")
    assert found.path.parent == explorer.catalog.workspace / "staging" / key


@pytest.mark.parametrize("key", ["", "..", "0" * 32])
def test_unknown_keys(explorer, key):
    with pytest.raises(NotFoundError, match="Choose it again"):
        staging.staged(explorer, key)


def test_discarded_old_and_surplus_files_go(explorer, monkeypatch):
    def waiting():
        return {folder.name for folder in (explorer.catalog.workspace / "staging").iterdir()}

    discarded, old, fresh = (stage(explorer) for _ in range(3))
    staging.discard(explorer, discarded, "")
    os.utime(staging.staged(explorer, old).path.parent, (0, 0))
    assert {stage(explorer), fresh} == waiting()
    monkeypatch.setattr(staging, "MOST_WAITING", 1)
    assert {stage(explorer)} == waiting()


def test_a_view_only_user_can_neither_stage_nor_see_a_file(explorer):
    viewer = Explorer(explorer.catalog.acting_as(User("guest", view_only=True)))
    with pytest.raises(ForbiddenError):
        stage(viewer)
    with pytest.raises(ForbiddenError):
        staging.staged(viewer, stage(explorer))
