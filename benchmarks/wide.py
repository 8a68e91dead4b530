"""A file of 5,000 models and 200 rows, beside one of 500: python -m benchmarks.wide

Each is added to a server of its own, held to 6 GB of address space, and every page is opened once.
Seconds are the server's CPU time. Linux only.
"""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.visitor import PATHS, Visitor
from tests.capped import cap, cpu_time, peak_bytes
from tests.live_server import serving
from tests.made_up import wide_file


def measure(workspace: Path, models: int) -> pd.Series:
    with serving(workspace) as server, server.client() as http:
        cap(pid := server.process.pid, cpu_seconds=3600)
        http.timeout, visitor = None, Visitor(http)
        used = {"start": cpu_time(pid)}
        file = ("wide.csv", wide_file(models))
        added = http.post("/api/v1/problems/wide/models", files={"file": file}).raise_for_status()
        used["upload, s"] = cpu_time(pid)
        report = f"/model/{added.json()['models'][0]['id']}"
        for path in [*PATHS, report]:
            visitor.open(path, "problem=wide")
            page = "/model" if path == report else path
            used[f"{page}, s"], answers = cpu_time(pid), len(visitor.answers)
            visitor.open_other_tabs()
            if len(visitor.answers) > answers:
                used[f"{page}, its other tabs, s"] = cpu_time(pid)
        figures = pd.Series(used).diff().dropna()
        figures["largest answer, MB"] = max(size for _, size in visitor.answers) / 1e6
        figures["peak memory, MB"] = peak_bytes(pid) / 1e6
        figures["peak address space, MB"] = peak_bytes(pid, "VmPeak") / 1e6
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tenth, whole = (measure(Path(folder, str(models)), models) for models in (500, 5000))
    results = pd.DataFrame({"500 models": tenth, "5,000": whole, "ratio": whole / tenth})
    print(results.round(2).to_string())
