"""The speed of intervals, paired comparisons and ensemble selection: python -m benchmarks.intervals

The peer, rapidstats, comes with the `bench` extra. It uses every core; we use two.
"""

import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.timing import best_seconds
from metricspace.metrics.ranking import Floats, Labels, Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.space.ensemble import select_ensemble
from metricspace.stats.intervals import RESAMPLES, bootstrap
from metricspace.tasks.calibration import sigmoid

METRICS = STANDARD.select(TEN)


def predictions(models: int, rows: int) -> tuple[Labels, Floats]:
    random = np.random.default_rng(0)
    log_odds = 2 * random.normal(size=rows) - 1.5
    labels = random.random(rows) < sigmoid(log_odds)
    return labels, sigmoid(log_odds + random.normal(size=(models, rows)))


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def intervals(models: int, rows: int) -> float:
    labels, scores = predictions(models, rows)
    return seconds(lambda: bootstrap(Rows(labels), scores, METRICS, Rules()).difference(0, -1))


def cost_of_weights() -> float:
    labels, scores = predictions(2, 20_000)
    work: dict[str, Callable[[], object]] = {
        name: partial(bootstrap, Rows(labels, weights=weights), scores, METRICS, Rules())
        for name, weights in [("with", np.where(labels, 1.0, 10.0)), ("without", None)]
    }
    took = best_seconds(work, time.process_time, rounds=2)
    return took["with"] / took["without"]


def slowest_selection(rows: int) -> float:
    labels, candidates = predictions(60, rows)
    return max(
        seconds(lambda metric=metric: select_ensemble(Rows(labels), candidates, metric, Rules()), 1)
        for metric in METRICS
    )


def main() -> None:
    import rapidstats

    labels, scores = predictions(1, 20_000)
    peer = rapidstats.Bootstrap(iterations=RESAMPLES, seed=0)
    theirs, ours = seconds(lambda: peer.roc_auc(labels, scores[0])), intervals(1, 20_000)
    for what, figure, target in [
        ("rapidstats, AUC alone, 20,000 rows", f"{theirs:.2f} s", ""),
        ("Intervals on the ten, 20,000 rows", f"{ours:.2f} s", ""),
        ("  times as fast as rapidstats", f"{theirs / ours:.2f} ×", "at least 2"),
        ("Intervals on the ten, 1,000,000 rows", f"{intervals(1, 1_000_000):.2f} s", ""),
        ("Paired comparison, 20,000 rows", f"{intervals(2, 20_000):.2f} s", "at most 3 s"),
        ("  with weights, in CPU time", f"{cost_of_weights():.1f} ×", ""),
        (
            "Ensemble of 60, 1,000 rows, slowest metric",
            f"{slowest_selection(1000):.2f} s",
            "at most 10 s",
        ),
        ("Ensemble of 60, 10,000 rows, slowest metric", f"{slowest_selection(10_000):.2f} s", ""),
    ]:
        print(f"{what:<46}{figure:>9}   {target}")


if __name__ == "__main__":
    main()
