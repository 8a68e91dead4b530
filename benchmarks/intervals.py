"""The speed of intervals and of the analyses that rest on them, in CPU time on one thread:
python -m benchmarks.intervals [peers | sizes | memory]

The peer, rapidstats, comes with the `bench` extra.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import metricspace

RESAMPLES = 1000


def predictions(models: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    log_odds = 2 * random.normal(size=rows) - 1.5
    labels = random.random(rows) < expit(log_odds)
    return labels, expit(log_odds + random.normal(size=(models, rows)))


def binary(models: int, rows: int, weighted: bool = False, **how: Any) -> metricspace.Evaluation:
    labels, scores = predictions(models, rows)
    weights = np.random.default_rng(1).lognormal(0, 0.5, rows) if weighted else None
    named = {f"m{place}": each for place, each in enumerate(scores)}
    return metricspace.evaluate(labels, named, sample_weight=weights, **how)


def multiclass(models: int, classes: int, rows: int, **how: Any) -> metricspace.Evaluation:
    random, labels = np.random.default_rng(0), np.arange(rows) % classes
    named = {}
    for place in range(models):
        logits = random.standard_normal((rows, classes), np.float32)
        logits[np.arange(rows), labels] += 3
        named[f"m{place}"] = softmax(logits, axis=1)
    return metricspace.evaluate(labels, named, **how)


def folds(count: int, rows: int) -> np.ndarray:
    return np.random.default_rng(2).permutation(rows) % count


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def show(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<58}{figure:>10}   {target}", flush=True)


def peers() -> None:
    import rapidstats

    binary(1, 2000).intervals()  # imports what is slow to
    plain, weighted = (seconds(binary(20, 20_000, each).intervals) / 20 for each in (False, True))
    labels, (scores,) = predictions(1, 20_000)
    drawn = np.random.default_rng(0).integers(20_000, size=(RESAMPLES, 20_000))
    loop = seconds(lambda: [roc_auc_score(labels[rows], scores[rows]) for rows in drawn])
    peer = seconds(
        lambda: rapidstats.Bootstrap(iterations=RESAMPLES, seed=0).roc_auc(labels, scores)
    )
    show("Ten metrics, 20 models × 20,000 rows, per model", f"{1000 * plain:.0f} ms")
    show("  against a scikit-learn loop, for ROC AUC alone", f"{loop / plain:.0f} ×", "at least 60")
    show("  against rapidstats, for ROC AUC alone", f"{peer / plain:.0f} ×")
    show("  with weights", f"{weighted / plain:.2f} ×", "at most 1.5")


def sizes() -> None:
    for analysis in ("select", "ensemble"):
        few, many = (
            seconds(getattr(binary(30, 20_000, folds=folds(each, 20_000)), analysis))
            for each in (5, 20)
        )
        show(f"{analysis}, 30 models × 20,000 rows, 20 folds", f"{many:.1f} s")
        show("  against 5 folds", f"{many / few:.2f} ×", "at most 1.5")

    def limited(what: str, work: Callable[[], object]) -> None:
        show(what, f"{seconds(work):.1f} s", "at most 15")

    eight = binary(8, 200_000, weighted=True)
    limited(
        "Comparing 8 models on 200,000 weighted rows",
        lambda: eight.compare(*[f"m{n}" for n in range(8)]),
    )
    two = binary(2, 1_000_000, groups=np.arange(1_000_000) % 500)
    limited("Comparing 2 on 1,000,000 rows in 500 groups", lambda: two.compare("m0", "m1"))
    nine = binary(9, 200_000, weighted=True)
    with tempfile.TemporaryDirectory() as folder:
        limited(
            "The report on 9 models of 200,000 weighted rows",
            lambda: nine.report(Path(folder, "report.html")),
        )
    limited(
        "select, 6 models × 100 classes × 20,000 rows, 20 folds",
        multiclass(6, 100, 20_000, folds=folds(20, 20_000)).select,
    )
    random = np.random.default_rng(3)
    columns = {f"c{n}": random.integers(2 + n % 8, size=50_000) for n in range(30)}
    limited(
        "Slices of 8 models × 50,000 rows by 30 columns", binary(8, 50_000, columns=columns).slices
    )


def memory() -> None:
    ev = multiclass(6, 1000, 10_000)
    with tempfile.TemporaryDirectory() as folder:
        work = {
            "select": ev.select,
            "to_latex": ev.scores().to_latex,
            "report": lambda: ev.report(Path(folder, "report.html")),
        }
        for name, each in work.items():
            show(f"{name}, 6 models × 1,000 classes × 10,000 rows", f"{seconds(each):.0f} s")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    show("  peak memory of this process", f"{peak:,.0f} MB", "at most 2,000")


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or ["memory", "peers", "sizes"]:
            {"peers": peers, "sizes": sizes, "memory": memory}[part]()
