"""The server's time for each selector of each page: python -m benchmarks.selectors

A change redraws several panels, each by a request of its own. The first pays for what they share.
"""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.visitor import Visitor
from tests.live_server import serving

SHARED = {
    "problem": "telescope",
    "metrics": ["All 24"],
    "learners": ["The original seven"],
    "calibration": "isotonic",
}
SCALED = {"scaling": "rank", "floor": False}
CHANGES = {
    "/": SHARED | SCALED | {"dimensions": "3"},
    "/correlations": SHARED | {"method": "kendall", "clustered": True},
    "/models": SHARED | SCALED | {"colour": "AUC", "front": ["AUC", "CAL"]},
    "/curves": {key: SHARED[key] for key in ("problem", "learners", "calibration")},
    "/learners": SHARED | {"floor": False, "judge": "AUC"},
    "/choose": SHARED | {"floor": False, "among": "all", "blend": "ACC:0.5,AUC:0.2,MXE:1"},
    "/compare": {"problem": "telescope"},
}
# A closed tab's panels are not worked out.
BEHIND_A_TAB = {"among": "tab=steadiness", "blend": "tab=design"}


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder) / "workspace"
        with serving(workspace) as server, server.client() as client:
            visitor = Visitor(client)
            for path, changes in CHANGES.items():
                for key, value in changes.items():
                    query = BEHIND_A_TAB.get(key, "")
                    visitor.open(path, query)
                    visitor.select(key, value)  # so that imports and reading the study do not count
                    for entry in (workspace / "cache").iterdir():
                        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
                    visitor.open(path, query)
                    fresh, again = visitor.select(key, value), visitor.select(key, value)
                    rows.append((path, key, max(fresh), sum(fresh), max(again), sum(again)))
    columns = ["page", "selector", "slowest", "all panels", "cached: slowest", "cached: all panels"]
    table = pd.DataFrame(rows, columns=columns).set_index(["page", "selector"]) * 1000
    print("Milliseconds. The targets are 500, and 100 cached.")
    print(pd.concat([table, table.agg(["median", "max"])]).round().astype(int).to_string())


if __name__ == "__main__":
    main()
