"""Limit a threaded worker's memory use and latency, before NumPy and Arrow are imported."""

import ctypes
import os
import platform
import sys

from metricspace.workspace.job_queue import MAX_WAITING_REQUESTS

# Most threads only wait for an analysis. However many do, 24 are left for cheap requests.
THREADS = MAX_WAITING_REQUESTS + 24
_M_ARENA_MAX = -8


def limit_footprint() -> None:
    # Each thread would keep its own freed memory, in glibc and again in Arrow's allocator.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # The matrices are small, and requests already run side by side.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A cheap request releases the GIL at each query and read, and waits this long to get it back.
    sys.setswitchinterval(0.0005)
