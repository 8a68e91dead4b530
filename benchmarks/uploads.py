"""How long a large upload takes, and how much memory: `python -m benchmarks.uploads`.

Each file is read, stored and placed on the map by a process of its own. The peer is the same
process only reading the file with pandas. Seconds leave out imports; memory includes them.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

# Rows, models, format, and the target in seconds and megabytes.
CASES = [
    (100_000, 1, "csv", ""),
    (1_000_000, 1, "csv", "5 s, 500 MB"),
    (1_000_000, 1, "csv.gz", "5 s, 500 MB"),
    (1_000_000, 1, "parquet", "5 s, 500 MB"),
    (1_000_000, 1, "jsonl", "5 s, 500 MB"),
    (20_000, 50, "csv", ""),
    (20_000, 500, "csv", "20 s"),
    (5_000_001, 1, "csv", "a quick refusal"),
]


def write_file(path, rows, models):
    random = np.random.default_rng(0)
    labels = (random.random(rows) < 0.3).astype(int)
    columns = {"id": random.permutation(rows), "label": labels}
    for model in range(models):
        margin = 2 * labels - 1.5 + random.normal(scale=1 + model / 200, size=rows)
        columns[f"model {model}"] = (1 / (1 + np.exp(-margin))).round(8)
    table = pd.DataFrame(columns)
    if path.suffix == ".parquet":
        table.to_parquet(path)
    elif path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
            pyarrow.csv.write_csv(pa.table(table), file)


def measure(task, path):
    from metricspace.analyses import placement
    from metricspace.analyses.placement import PlacementParams
    from metricspace.errors import TooLargeError
    from metricspace.workspace.adding.uploads import add_predictions
    from metricspace.workspace.explorer import Explorer
    from metricspace.workspace.storage.catalog import Catalog

    explorer = Explorer(Catalog(path.parent / "workspace"))
    outcome = "placed"
    started, cpu_started = time.perf_counter(), time.process_time()
    if task == "peer":
        readers = {".parquet": pd.read_parquet, ".jsonl": lambda p: pd.read_json(p, lines=True)}
        readers.get(path.suffix, pd.read_csv)(path)
    else:
        try:
            added = add_predictions(explorer, path, "Large").models
            placed = placement.run(explorer.scope_of(added[0]), PlacementParams(models=added))
            assert np.isfinite([each.position for each in placed]).all()
        except TooLargeError:
            outcome = "refused"
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    # Unlike getrusage's, this peak is not inherited from the parent.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return {"outcome": outcome, "s": seconds, "CPU s": cpu, "peak MB": int(peak) / 1024}


def in_own_process(task, path):
    command = [sys.executable, "-m", "benchmarks.uploads", task, path]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main():
    results = []
    for rows, models, suffix, target in CASES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"predictions.{suffix}")
            write_file(path, rows, models)
            file = {"rows": rows, "models": models, "format": suffix}
            file["file MB"] = path.stat().st_size / 2**20
            ours, peer = in_own_process("upload", path), in_own_process("peer", path)
        beside = {"pandas s": peer["s"], "pandas MB": peer["peak MB"], "target": target}
        results.append(file | ours | beside)
    print(pd.DataFrame(results).to_string(index=False, float_format="{:.1f}".format))


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
    else:
        main()
