"""A small in-process cache of what was read of each problem."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Container, Mapping
from typing import Any, TypeVar

Value = TypeVar("Value")

MAX_PROBLEMS = 4


class ProblemMemory:
    """One value per problem, which is valid for one revision of that problem.

    It keeps those of the `permanent` problems, and of the few others that were used last.
    """

    def __init__(self, permanent: Container[str] = (), limit: float = MAX_PROBLEMS) -> None:
        self._permanent, self._limit = permanent, limit
        self._entries: OrderedDict[str, tuple[str, Any]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, problem_id: str, revision: str, read: Callable[[], Value]) -> Value:
        """Give the remembered value, or else read and remember it."""
        entry = self._entries.get(problem_id)
        if entry is None or entry[0] != revision:
            entry = revision, read()
        with self._lock:
            self._entries[problem_id] = entry
            self._entries.move_to_end(problem_id)
            others = [key for key in self._entries if key not in self._permanent]
            while len(others) > self._limit:
                del self._entries[others.pop(0)]
        return entry[1]

    def drop_outdated(self, revisions: Mapping[str, str]) -> None:
        """Forget every value that is not of one of these problems at its given revision."""
        with self._lock:
            for key, (revision, _) in list(self._entries.items()):
                if revisions.get(key) != revision:
                    del self._entries[key]
