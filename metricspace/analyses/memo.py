"""Memoize a slow function of a problem, for as long as that problem is in memory."""

import functools
import threading
import weakref
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from metricspace.problems.problem_data import ProblemData

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

MAX_RESULTS = 8  # per function and problem


def per_problem(
    step: Callable[Concatenate[ProblemData, Arguments], Value],
) -> Callable[Concatenate[ProblemData, Arguments], Value]:
    """Memoize a function of a problem and hashable arguments. Concurrent calls share one run."""
    memos: weakref.WeakKeyDictionary[ProblemData, Any] = weakref.WeakKeyDictionary()

    @functools.wraps(step)
    def memoized(data: ProblemData, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        lock, memo = memos.setdefault(data, (threading.RLock(), {}))
        key = (args, *kwargs.items())
        with lock:
            if key not in memo:
                if len(memo) == MAX_RESULTS:
                    del memo[next(iter(memo))]
                memo[key] = step(data, *args, **kwargs)
            return memo[key]

    return memoized
