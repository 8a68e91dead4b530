"""Importing a large score table: `python -m benchmarks.imports`.

Each size is imported by a process of its own. The peer is pandas reading the same file.
"""

import multiprocessing
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from metricspace.analyses import diagnosis
from metricspace.analyses.diagnosis import DiagnosisParams
from metricspace.analyses.recalibration import family_map
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog

METRICS = ["accuracy", "f1", "roc_auc", "average_precision", "precision", "recall", "log_loss"]


def write_table(path, models):
    random = np.random.default_rng(0)
    quality = random.random(models)
    scores = {f"mean_test_{name}": 0.8 * quality + 0.2 * random.random(models) for name in METRICS}
    settings = {"param_C": random.random(models), "param_depth": random.integers(20, size=models)}
    learners = random.choice(["Forest", "Boosting", "Net"], models)
    pd.DataFrame({"learner": learners, **settings, **scores}).to_csv(path, index=False)


def measure(path):
    explorer, times = Explorer(Catalog(path.parent / "workspace")), [time.process_time()]
    model = import_scores(explorer, path, "Search").models[0]
    times.append(time.process_time())
    diagnosis.run(explorer.scope_of(model), DiagnosisParams(model=model))
    family_map(explorer.scope_of(model), model)
    times.append(time.process_time())
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    pd.read_csv(path)
    seconds = np.diff([*times, time.process_time()])
    names = ["import CPU s", "first report CPU s", "pandas CPU s"]
    return dict(zip(names, seconds, strict=True)) | {"peak MB": int(peak) / 1024}


def main():
    results = {}
    for models in (14_000, 140_000):
        with tempfile.TemporaryDirectory() as folder:
            write_table(Path(folder, "table.csv"), models)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                results[f"{models:,} models"] = pool.apply(measure, [Path(folder, "table.csv")])
    table = pd.DataFrame(results)
    table["ratio"] = table.iloc[:, 1] / table.iloc[:, 0]
    print(table.to_string(float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
