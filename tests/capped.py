"""Caps on the memory and time of a process, and the most that it took. Linux only."""

import sys
from pathlib import Path

import psutil
import pytest

ADDRESS_SPACE = 6 * 10**9

needs_caps = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")


def cap(pid, cpu_seconds=90):
    """Hold a process to `ADDRESS_SPACE` and to so much more CPU time, and forget its peak."""
    process = psutil.Process(pid)
    process.rlimit(psutil.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    process.rlimit(psutil.RLIMIT_CPU, (int(cpu_time(pid)) + cpu_seconds, psutil.RLIM_INFINITY))
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def cpu_time(pid):
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def peak_bytes(pid, kind="VmHWM"):
    """The most memory that a process has held, or with "VmPeak" has reserved."""
    return 1024 * int(Path(f"/proc/{pid}/status").read_text().split(f"{kind}:")[1].split()[0])
