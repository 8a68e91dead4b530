"""Work on a file under caps on memory and time, for a process of its own on Linux."""

import time
from pathlib import Path

from metricspace.readers.loading import load_table
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings

CPU_SECONDS = 90


def capped(work, path):
    """What `work` gives, and the most bytes that the process held meanwhile."""
    import resource  # Windows has none

    # This cap only spares the machine: far more address space is reserved than is used.
    resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2)
    deadline = int(time.process_time()) + CPU_SECONDS
    resource.setrlimit(resource.RLIMIT_CPU, (deadline, resource.RLIM_INFINITY))
    Path("/proc/self/clear_refs").write_text("5")  # forgets the earlier peak
    return work(path), peak_bytes()


def peak_bytes():
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def upload(path):
    client = create_server(Settings(workspace=path.with_name("workspace"))).test_client()
    with path.open("rb") as file:
        answer = client.post("/api/v1/problems/new/models", data={"file": (file, path.name)})
    return answer.status_code, answer.text


def load(path):
    table = load_table(path)
    return len(table), sum(column.nbytes for column in table.columns.values())
