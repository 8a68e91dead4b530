"""The cache that workers share. Whatever goes wrong with it is a miss: slower, still right."""

import logging
import os
import pickle
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from flask_caching.backends import FileSystemCache, RedisCache, SimpleCache
from flask_caching.backends.base import BaseCache

from metricspace.catalog.disk import make_folder
from metricspace.server.settings import Settings

log = logging.getLogger(__name__)

KEEP_SECONDS = 24 * 3600
MAX_ENTRIES = 500
MAX_ENTRIES_IN_MEMORY = 50
MAX_ENTRY_BYTES = 32 * 2**20
SECONDS_BETWEEN_RETRIES = 10


class Cache:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._backend: BaseCache | None = None
        self._retry_at = 0.0

    def get(self, key: str) -> Any:
        """The stored value, or None."""
        with self._surviving_failure():
            entry = backend.get(key) if (backend := self._connect()) else None
            # A flipped bit can leave a pickle readable and its numbers wrong.
            if isinstance(entry, bytes) and entry[:4] == _checksum(key, memoryview(entry)[4:]):
                return pickle.loads(memoryview(entry)[4:])
        return None

    def set(self, key: str, value: Any) -> None:
        with self._surviving_failure():
            content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            backend = self._connect() if len(content) <= MAX_ENTRY_BYTES else None
            if backend and not backend.set(key, _checksum(key, content) + content):
                raise OSError("an entry could not be stored")

    def _connect(self) -> BaseCache | None:
        if self._backend is None and time.monotonic() >= self._retry_at:
            self._backend = _open_backend(self._settings)
        return self._backend

    @contextmanager
    def _surviving_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.warning("Working without the cache for a while: %r", error)
            self._backend = None
            self._retry_at = time.monotonic() + SECONDS_BETWEEN_RETRIES


class FolderCache(FileSystemCache):
    """Once full, its parent opens every file on each write. This one makes room in bulk."""

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder), threshold=0, default_timeout=KEEP_SECONDS)
        self._folder = folder

    def set(self, *args: Any, **kwargs: Any) -> bool:
        entries = list(self._folder.iterdir())
        if len(entries) > MAX_ENTRIES:
            with suppress(FileNotFoundError):  # another worker is at it too
                for entry in sorted(entries, key=os.path.getmtime)[: MAX_ENTRIES // 2]:
                    entry.unlink()
        return super().set(*args, **kwargs)


def _open_backend(settings: Settings) -> BaseCache:
    if settings.cache_url:
        import redis

        client = redis.from_url(settings.cache_url, socket_timeout=1, socket_connect_timeout=1)
        return RedisCache(client, default_timeout=KEEP_SECONDS, key_prefix="metricspace:")
    if not settings.read_only:
        try:
            folder = make_folder(make_folder(settings.workspace) / "cache")
            (folder / "writable").touch()
            (folder / "writable").unlink(missing_ok=True)
            return FolderCache(folder)
        except OSError as error:
            log.warning("Keeping the cache in memory, as the workspace refuses it: %s", error)
    return SimpleCache(MAX_ENTRIES_IN_MEMORY, KEEP_SECONDS)


def _checksum(key: str, content: bytes | memoryview) -> bytes:
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4)
