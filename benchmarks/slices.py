"""The speed of slices' intervals beside fairlearn's, in CPU time: python -m benchmarks.slices"""

import time
from collections.abc import Callable

import numpy as np
from fairlearn.metrics import MetricFrame
from sklearn.metrics import roc_auc_score

import metricspace
from benchmarks.intervals import predictions
from metricspace.stats.resamples import RESAMPLES


def cpu_seconds(work: Callable[[], object]) -> tuple[float, object]:
    start, result = time.process_time(), work()
    return time.process_time() - start, result


def main() -> None:
    labels, (scores,) = predictions(1, 20_000)
    site = np.random.default_rng(1).choice(list("abcdefghij"), len(labels))

    def ours() -> object:
        return metricspace.evaluate(labels, scores, columns={"site": site}).slices(metrics="AUC")

    def theirs() -> object:
        given = {"y_true": labels, "y_pred": scores, "sensitive_features": site}
        drawn = {"n_boot": RESAMPLES, "ci_quantiles": [0.025, 0.975], "random_state": 0}
        return MetricFrame(metrics=roc_auc_score, **given, **drawn)

    (took, found), (peer, frame) = cpu_seconds(ours), cpu_seconds(theirs)
    np.testing.assert_allclose(found.table["score"], frame.by_group)
    apart = np.abs(found.table[["low", "high"]].to_numpy().T - frame.by_group_ci).max()
    print(f"Ten slices of 20,000 rows, AUC, {RESAMPLES:,} resamples: {took:.2f} s")
    print(f"fairlearn: {peer:.0f} s, so ours is {peer / took:.0f} × as fast (at least 50)")
    print(f"The intervals' ends differ by {apart:.4f} at most")
    for name in ("adult", "hyperspectral"):
        print(f"Every column of {name}: {cpu_seconds(metricspace.load(name).slices)[0]:.1f} s")


if __name__ == "__main__":
    main()
