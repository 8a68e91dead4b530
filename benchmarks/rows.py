"""Suspect labels beside cleanlab's, and lists of a million rows: python -m benchmarks.rows"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from scipy.special import softmax

import metricspace
from benchmarks.timing import best_seconds
from metricspace.analyses.rows import RowsParams
from metricspace.analyses.scope import Selection
from metricspace.workspace.error_analysis import run_rows
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.made_up import add_problem, noisy_models

PLANTED = 0.03


def planted(rows: int, classes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give labels of which some are changed at random, probabilities, and flags of the changed."""
    random = np.random.default_rng(0)
    truth = random.integers(classes, size=rows)
    logits = 2.5 * (random.normal(size=(rows, classes)) + 2.5 * np.eye(classes)[truth])
    is_changed = random.random(rows) < PLANTED
    labels = (truth + is_changed * random.integers(1, classes, rows)) % classes
    return labels, softmax(logits, axis=1), is_changed


def beside_cleanlab(rows: int, classes: int) -> None:
    labels, probabilities, is_changed = planted(rows, classes)
    evaluate = partial(metricspace.evaluate, labels, probabilities)
    theirs = partial(
        find_label_issues,
        labels,
        probabilities,
        return_indices_ranked_by="self_confidence",
        n_jobs=1,
    )
    flagged = theirs()
    ours = partial(evaluate().rows, kind="labels", top=len(flagged))
    hits = is_changed[ours().table["id"]].sum(), is_changed[flagged].sum()
    work = {"ours": ours, "theirs": theirs, "evaluate": evaluate}
    took = best_seconds(work, time.process_time, rounds=3)
    print(
        f"{rows:,} rows of {classes} classes, {is_changed.sum():,} planted: "
        f"in {len(flagged):,} rows we find {hits[0]:,} and cleanlab {hits[1]:,}. "
        f"{1000 * took['ours']:.0f} ms, "
        f"{took['theirs'] / took['ours']:.0f} × as fast (at least 10), after "
        f"{1000 * took['evaluate']:.0f} ms for evaluate"
    )


def a_million_rows() -> None:
    labels, models = noisy_models(1_000_000, first=1, second=2)
    random = np.random.default_rng(0)
    columns = {"slice:age": random.integers(18, 90, len(labels))}
    columns["slice:text"] = np.char.add("message ", np.arange(len(labels)).astype(str))
    lists = {
        "errors": RowsParams(),
        "a late page": RowsParams(offset=100_000),
        "suspect labels": RowsParams(kind="labels"),
        "disagreements": RowsParams(kind="disagreements"),
        "a slice": RowsParams(where=[("age", "50")]),
    }
    with tempfile.TemporaryDirectory() as folder:
        add_problem(Explorer(Catalog(Path(folder))), labels, models, **columns)
        explorer = Explorer(Catalog(Path(folder)))
        for name, params in [
            ("the first list, which loads the rows", RowsParams()),
            *lists.items(),
        ]:
            start = time.process_time()
            run_rows(explorer, Selection("churn"), params, None)
            print(f"A million rows, {name}: {time.process_time() - start:.2f} s (at most 1)")


if __name__ == "__main__":
    for shape in ((100_000, 2), (100_000, 10), (50_000, 100)):
        beside_cleanlab(*shape)
    a_million_rows()
