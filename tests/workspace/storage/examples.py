"""Small problems, models and a study for tests of the catalog."""

from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.metrics.curves import summarize
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows, Size
from metricspace.problems.records import NewModel, Problem
from metricspace.study.writer import Study, write_study

LABELS = np.array([0, 1, 0, 1, 0, 1], bool)
ROWS = pd.DataFrame(
    {"id": list("abcdef"), "split": ["validation"] * 2 + ["test"] * 4, "label": LABELS.astype(int)}
)
CHURN = Problem(
    "churn",
    "Churn",
    "predictions",
    rules=Rules(threshold=0.3, top=0.5),
    sizes={"validation": Size(2, 1), "test": Size(4, 2)},
    warnings=("Unweighted.",),
)


def upload(name="mine", seed=0, **changes):
    scores = np.random.default_rng(seed).random(6)
    model = NewModel(
        name,
        "upload",
        {"test": {"AUC": scores[0], "RMS": scores[1]}, "validation": {"AUC": scores[2]}},
        curves=summarize(Rows(LABELS), scores),
        predictions={"validation": scores[:2], "test": scores[2:]},
    )
    return replace(model, **changes)


def write_small_study(folder, problem_id="toy", origin="bundled", classes=()):
    """Two trees, of which only the first has its predictions."""
    scores = np.linspace(0.1, 0.9, 6, dtype=np.float32)
    ids = [f"{problem_id}.dt-0", f"{problem_id}.dt-1"]
    columns = {
        "name": ["Small tree", "Large tree"],
        "learner": "DT",
        "calibration": "none",
        "params": "{}",
        "origin": "study",
        "parent": "",
        "seed": 0,
        "undefined": "{}",
        "curves": summarize(Rows(LABELS), scores.astype(float)).to_bytes(),
        "calibrator": "",
        "cross_fitted": b"",
        "test.AUC": [0.75, 0.5],
        "validation.AUC": [1.0, 0.25],
    }
    problem = replace(CHURN, id=problem_id, name=problem_id.title(), origin=origin, models=2)
    problem = replace(problem, classes=classes)
    winners = pd.DataFrame({"rows": [2], "draw": [0], "metric": ["AUC"], "model": ids[:1]})
    rows = None if origin == "bundled" else ROWS
    models = pd.DataFrame(columns, index=ids)
    write_study(Study(problem, models, {ids[0]: scores}, winners, {}, rows), folder)
    return folder
