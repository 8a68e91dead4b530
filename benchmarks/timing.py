"""Time several pieces of work side by side."""

import time
from collections.abc import Callable


def best_seconds(
    work: dict[str, Callable[[], object]],
    clock: Callable[[], float] = time.perf_counter,
    rounds: int = 5,
) -> dict[str, float]:
    """Give each one's best time. They alternate, so that a busy moment slows them all alike."""
    times = dict.fromkeys(work, float("inf"))
    for _ in range(rounds):
        for name, run in work.items():
            start = clock()
            run()
            times[name] = min(times[name], clock() - start)
    return times
