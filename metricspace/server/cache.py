"""The result cache that workers share. Any failure counts as a miss, never as an error."""

import logging
import pickle
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from flask_caching.backends import FileSystemCache, RedisCache
from flask_caching.backends.base import BaseCache

from metricspace.disk import make_folder
from metricspace.server.settings import Settings

log = logging.getLogger(__name__)

KEEP_SECONDS = 24 * 3600
MAX_ENTRIES = 500
MAX_BYTES = 256 * 2**20
MAX_BYTES_IN_MEMORY = 64 * 2**20
MAX_ENTRY_BYTES = 32 * 2**20
SECONDS_BETWEEN_RETRIES = 10


class Cache:
    """Pickled values by key and version, in Redis, in the workspace, or else in memory."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._backend: BaseCache | None = None
        self._retry_at = 0.0

    def get(self, key: str, *, version: str = "") -> Any:
        """Give the value stored under this key, if it is of this version, or else None."""
        with self._surviving_failure():
            entry = backend.get(key) if (backend := self._connect()) else None
            label = f"{key} {version}\n".encode()
            if isinstance(entry, bytes) and entry.startswith(label):
                content = memoryview(entry)[len(label) : -4]
                # A flipped bit can leave a pickle readable and its numbers wrong.
                if entry.endswith(_checksum(content)):
                    with _skipping_bad_value("read"):
                        return pickle.loads(content)
        return None

    def set(self, key: str, value: Any, *, version: str = "") -> None:
        """Store a value in place of any other version."""
        with _skipping_bad_value("pickled"):
            content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            if len(content) <= MAX_ENTRY_BYTES:
                self._store(key, f"{key} {version}\n".encode() + content + _checksum(content))

    def clear(self) -> None:
        with self._surviving_failure():
            if backend := self._connect():
                backend.clear()

    def _store(self, key: str, entry: bytes) -> None:
        with self._surviving_failure():
            if (backend := self._connect()) and not backend.set(key, entry):
                raise OSError("an entry could not be stored")

    def _connect(self) -> BaseCache | None:
        if self._backend is None and time.monotonic() >= self._retry_at:
            self._backend = _open_backend(self._settings)
        return self._backend

    @contextmanager
    def _surviving_failure(self) -> Iterator[None]:
        """Log a failure of the backend, and do without it until the next retry."""
        try:
            yield
        except Exception as error:
            log.warning("Working without the cache for a while: %r", error)
            self._backend = None
            self._retry_at = time.monotonic() + SECONDS_BETWEEN_RETRIES


class FolderCache(FileSystemCache):
    """A file cache with a byte limit. The base class has none, and opens every file to prune."""

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder), threshold=0, default_timeout=KEEP_SECONDS)
        self._folder = folder

    def set(self, key: str, value: bytes, *args: Any, **kwargs: Any) -> bool:
        entries = []
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):  # another worker is making room too
                stat = path.stat()
                entries.append((stat.st_mtime, stat.st_size, path))
        size, expired = len(value), time.time() - KEEP_SECONDS
        for count, (written, own, path) in enumerate(sorted(entries, reverse=True), 1):
            size += own
            if count >= MAX_ENTRIES or size > MAX_BYTES or written < expired:
                path.unlink(missing_ok=True)
        return super().set(key, value, *args, **kwargs)


class MemoryCache(BaseCache):
    """A cache in this process that drops its oldest entries beyond a byte limit."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: dict[str, bytes] = {}
        self._lock = threading.Lock()

    def get(self, key: str) -> bytes | None:
        return self._entries.get(key)

    def set(self, key: str, value: bytes, *args: Any, **kwargs: Any) -> bool:
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = value
            while sum(map(len, self._entries.values())) > MAX_BYTES_IN_MEMORY:
                del self._entries[next(iter(self._entries))]
        return True

    def clear(self) -> bool:
        with self._lock:
            self._entries.clear()
        return True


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
            log.warning("Keeping the cache in memory, as the workspace is not writable: %s", error)
    return MemoryCache()


@contextmanager
def _skipping_bad_value(verb: str) -> Iterator[None]:
    """Log and skip a value that cannot be pickled or read, and go on using the cache."""
    try:
        yield
    except Exception as error:
        log.warning("The cache skips a result that cannot be %s: %r", verb, error)


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4)
