import shutil

import pytest

from metricspace.server import cache as cache_module
from metricspace.server.cache import Cache
from metricspace.server.settings import Settings


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "SECONDS_BETWEEN_RETRIES", 0)
    return Settings(workspace=tmp_path / "workspace")


def test_workers_share_a_private_folder(settings):
    Cache(settings).set("key", {"AUC": 0.5})
    assert Cache(settings).get("key") == {"AUC": 0.5}
    assert Cache(settings).get("other") is None
    assert (settings.workspace / "cache").stat().st_mode & 0o077 == 0


def test_a_changed_byte_is_a_miss_and_not_another_value(settings):
    cache = Cache(settings)
    cache.set("key", "AUC is 0.91")
    for file in (settings.workspace / "cache").iterdir():
        file.write_bytes(file.read_bytes().replace(b"0.91", b"0.19"))
    assert cache.get("key") is None


def test_a_deleted_folder_comes_back(settings):
    cache = Cache(settings)
    cache.set("key", 1)
    shutil.rmtree(settings.workspace / "cache")
    assert cache.get("key") is None
    cache.set("key", 2)
    cache.set("key", 2)
    assert Cache(settings).get("key") == 2


def test_memory_stands_in_for_a_workspace_that_cannot_be_written(settings):
    settings.workspace.write_text("a file where the folder should be")
    cache = Cache(settings)
    cache.set("key", 1)
    assert cache.get("key") == 1


def test_a_full_cache_drops_its_oldest_entries(tmp_path, monkeypatch):
    monkeypatch.setattr("metricspace.server.cache.MAX_ENTRIES", 10)
    cache = Cache(Settings(workspace=tmp_path))
    for number in range(50):
        cache.set(f"key {number}", number)
    assert len(list((tmp_path / "cache").iterdir())) <= 11
    assert (cache.get("key 0"), cache.get("key 49")) == (None, 49)


@pytest.mark.parametrize("in_memory", [False, True])
def test_the_bytes_are_capped(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(cache_module, "MAX_BYTES", 35_000)
    monkeypatch.setattr(cache_module, "MAX_BYTES_IN_MEMORY", 35_000)
    cache = Cache(Settings(workspace=tmp_path, read_only=in_memory))
    for number in range(10):
        cache.set(f"key {number}", bytes(10_000))
    kept = [number for number in range(10) if cache.get(f"key {number}")]
    assert len(kept) == 3 and 9 in kept


def test_another_version_is_a_miss(settings):
    cache = Cache(settings)
    cache.set("key", 1, version="old")
    assert (cache.get("key", version="old"), cache.get("key", version="new")) == (1, None)


class Unreadable:
    def __reduce__(self):
        return int, ("no number",)


@pytest.mark.parametrize("value", [lambda: 1, Unreadable()])
def test_a_value_that_pickle_refuses_costs_only_itself(tmp_path, value):
    cache = Cache(Settings(workspace=tmp_path))
    cache.set("key", 1)
    cache.set("odd", value)
    assert (cache.get("odd"), cache.get("key")) == (None, 1)
