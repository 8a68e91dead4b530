"""What a study costs: python -m benchmarks.study

The full study's cost is read from the record of the run that made data/.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from metricspace.analyses import findings
from metricspace.analyses.findings import FindingsParams
from metricspace.analyses.scope import Selection
from metricspace.locations import DATA_FOLDER
from metricspace.study.folder import bundled_folders
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.live_server import run_command


def own_table(rows: int = 20_000) -> pd.DataFrame:
    """Sixteen columns of numbers and four of text, with gaps, and a noisy target."""
    random = np.random.default_rng(0)
    numbers, words = random.normal(size=(rows, 16)), random.integers(0, 8, (rows, 4))
    log_odds = numbers[:, 0] * numbers[:, 1] + numbers[:, 2:6].sum(axis=1) / 2 + (words[:, 0] < 3)
    table = pd.DataFrame(numbers).add_prefix("number ")
    table = table.join("kind " + pd.DataFrame(words).add_prefix("text ").astype("str"))
    table = table.mask(random.random(table.shape) < 0.03)
    return table.assign(outcome=log_odds + random.logistic(size=rows) > 1)


def quick_study_seconds(folder: Path) -> float:
    own_table().to_csv(folder / "table.csv", index=False)
    options = ["--data", folder / "table.csv", "--target", "outcome", "--name", "Mine"]
    started = time.perf_counter()
    run_command(folder / "workspace", "study", "run", *options).check_returncode()
    return time.perf_counter() - started


def findings_seconds(folder: Path) -> float:
    explorer = Explorer(Catalog(folder / "empty"))
    explorer.run(findings.run, Selection(), FindingsParams())  # reads the files
    started = time.perf_counter()
    explorer.run(findings.run, Selection(), FindingsParams())
    return time.perf_counter() - started


def main() -> None:
    folders = bundled_folders(DATA_FOLDER)
    runs = pd.DataFrame(folder.manifest["run"] for folder in folders)
    many = pd.Series([bool(folder.problem().classes) for folder in folders])
    minutes = runs["worker_cpu_seconds"] / 60
    with TemporaryDirectory() as scratch:
        judging, quick = findings_seconds(Path(scratch)), quick_study_seconds(Path(scratch))
    for what, figure, target in [
        ("Quick study of 20,000 rows × 20 columns", f"{quick:.0f} s", "under 120 s"),
        ("Full study, workers' CPU time", f"{minutes[~many].sum():.0f} min", "at most 60 min"),
        ("The same for many classes", f"{minutes[many].sum():.0f} min", "at most 45 min"),
        (
            "Full study, a worker's peak memory",
            f"{runs['worker_peak_mb'].max()} MB",
            "at most 4 GB",
        ),
        ("The 17 verdicts, not cached", f"{judging:.2f} s", ""),
    ]:
        print(f"{what:<46}{figure:>9}   {target}")


if __name__ == "__main__":
    main()
