"""Scoring many classes, beside scikit-learn, in CPU time: python -m benchmarks.multiclass

The large model is read from a file by a process of its own, whose time and memory include imports.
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
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_seconds
from metricspace.metrics.ranking import Counts, Floats

MODELS = 10
LARGE = 1_000, 50_000  # classes, rows
# What is done, and to which file. scikit-learn is timed on fewer metrics, for it would take long.
LARGE_CASES = [
    ("score", "logits.npz"),
    ("score", "columns.parquet"),
    ("score", "columns.csv.gz"),
    ("add", "logits.npz"),
    ("scikit-learn: ACC, FSC, AUC, MXE", "columns.parquet"),
]


def predictions(classes: int, rows: int, seed: int = 0) -> tuple[Counts, Floats]:
    """Make labels and rows × classes logits, in single precision."""
    labels = np.random.default_rng(0).integers(classes, size=rows)
    logits = np.random.default_rng(seed + 1).standard_normal((rows, classes), np.float32)
    logits[np.arange(rows), labels] += np.log(classes) / 2 + 1
    return labels, logits


def with_scikit_learn(labels: Counts, scores: Floats) -> list[float]:
    """Its own functions where it has them, and one argsort a class for the other three."""
    from sklearn import metrics as sk

    called, window, by_class = scores.argmax(axis=1), np.full(100, 0.01), []
    for number, column in enumerate(scores.T):
        order = np.argsort(-column)
        ranked = labels[order] == number
        lift = ranked[: len(labels) // 4].mean() / ranked.mean()
        calibration = np.abs(np.convolve(ranked - column[order], window, "valid")).mean()
        by_class.append([lift, ranked[: ranked.sum()].mean(), calibration])
    lift, break_even, calibration = np.mean(by_class, axis=0)
    accuracy = sk.accuracy_score(labels, called)
    area = sk.roc_auc_score(labels, scores, multi_class="ovr")
    error = np.sqrt(sk.brier_score_loss(labels, scores) / 2)
    return [
        accuracy,
        sk.f1_score(labels, called, average="macro"),
        lift,
        area,
        sk.average_precision_score(labels, scores),
        break_even,
        error,
        sk.log_loss(labels, scores) / np.log(2),
        calibration,
        (accuracy + area + 1 - error) / 3,
    ]


def ten_classes() -> None:
    from scipy.special import softmax

    import metricspace

    made = [predictions(10, 20_000, seed) for seed in range(MODELS)]
    labels, models = made[0][0], [softmax(logits.astype(float), axis=1) for _, logits in made]
    ours = metricspace.score(labels, models[0])
    np.testing.assert_allclose(np.ravel(ours), with_scikit_learn(labels, models[0]), atol=1e-9)
    work = {
        "a call a model": lambda: [metricspace.score(labels, each) for each in models],
        "one call for all": lambda: metricspace.score(labels, dict(enumerate(models))),
        "scikit-learn": lambda: [with_scikit_learn(labels, each) for each in models],
    }
    with threadpool_limits(1):
        took = best_seconds(work, time.process_time)
    print("The ten metrics on 10 classes × 20,000 rows (at least 10 × as fast):")
    for name, seconds in took.items():
        speed = took["scikit-learn"] / seconds
        print(f"  {name:<18}{1e3 * seconds / MODELS:7.1f} ms a model {speed:6.1f} ×")


def write_files(folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet
    from scipy.special import softmax

    labels, logits = predictions(*LARGE)
    np.savez(folder / "logits.npz", labels=labels, logits=logits)
    names = np.array([f"kind {number:03}" for number in range(LARGE[0])])
    columns = dict(zip(names, softmax(logits, axis=1).T, strict=True))
    table = pa.table({"label": names[labels], **columns})
    pyarrow.parquet.write_table(table, folder / "columns.parquet", use_dictionary=False)
    with gzip.open(folder / "columns.csv.gz", "wb", 1) as file:
        pyarrow.csv.write_csv(table, file)


def measure(task: str, path: Path) -> dict[str, float]:
    if task == "score":
        from metricspace.inputs.options import NO_OPTIONS
        from metricspace.workspace.adding.file_scores import score_file

        area = score_file(path, NO_OPTIONS, None).scores["AUC"].item()
    elif task == "add":
        from metricspace.workspace.adding.uploads import add_predictions
        from metricspace.workspace.explorer import Explorer
        from metricspace.workspace.storage.catalog import Catalog

        explorer = Explorer(Catalog(path.parent / "workspace"))
        (model,) = add_predictions(explorer, path, "Large").models
        area = explorer.catalog.model(model).scores["test"]["AUC"]
    else:
        from sklearn import metrics as sk

        table = pd.read_parquet(path)
        labels, scores = pd.factorize(table.pop("label"), sort=True)[0], table.to_numpy()
        sk.accuracy_score(labels, called := scores.argmax(axis=1))
        sk.f1_score(labels, called, average="macro")
        sk.log_loss(labels, scores)
        area = sk.roc_auc_score(labels, scores, multi_class="ovr")
    # Unlike getrusage's, this peak is not inherited from the parent.
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return {"CPU s": time.process_time(), "peak MB": int(peak) / 1024, "AUC": area}


def thousand_classes() -> None:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for task, name in LARGE_CASES:
            path = Path(folder, name)
            command = [sys.executable, "-m", "benchmarks.multiclass", task, str(path)]
            found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            size = path.stat().st_size / 2**20
            results.append({"task": task, "file": name, "file MB": size} | found)
    table = pd.DataFrame(results)
    np.testing.assert_allclose(table.pop("AUC"), results[-1]["AUC"], atol=1e-6)
    print("1,000 classes × 50,000 rows, from a file (scored within 20 s and 2,000 MB):")
    print(table.to_string(index=False, float_format="{:.1f}".format))


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
    else:
        ten_classes()
        thousand_classes()
