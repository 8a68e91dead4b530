"""Small made-up problems, whose right answers are known, in memory or stored as a user's."""

from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.from_arrays import from_arrays
from metricspace.analyses.scope import Scope, Selection
from metricspace.metrics.ranking import Rules
from metricspace.metrics.standard import STANDARD
from metricspace.problems.records import Problem
from metricspace.tasks.calibration import sigmoid
from metricspace.workspace.adding.imports import import_scores
from metricspace.workspace.jobs import job_status
from metricspace.workspace.new_models import scored_model
from metricspace.workspace.notebook import bundled_study
from tests.live_server import wait_until


def noisy_models(rows, seed=0, **noises):
    """Labels, and by name the models that see their log-odds through so much noise."""
    random = np.random.default_rng(seed)
    log_odds = 2 * random.normal(size=rows) - 1
    labels = random.random(rows) < sigmoid(log_odds)
    return labels, {
        name: sigmoid(log_odds + noise * random.normal(size=rows)) for name, noise in noises.items()
    }


def wide_file(models, rows=200):
    """A CSV file with a column for each model."""
    noises = {f"run {number}": 0.5 + 3 * number / models for number in range(models)}
    labels, predictions = noisy_models(rows, **noises)
    return pd.DataFrame({"label": labels.astype(int), **predictions}).round(5).to_csv(index=False)


def add_problem(
    explorer, labels, models, *, name="Churn", validation=0, rules=None, classes=(), **columns
):
    """The first `validation` rows are validation rows. Returns the models' ids.

    Given `classes`, labels are their numbers, and a model's scores are classes × rows.
    """
    rules = rules or Rules()
    split = np.where(np.arange(len(labels)) < validation, "validation", "test")
    ids = np.arange(len(labels)).astype(str)
    rows = pd.DataFrame({"id": ids, "split": split, "label": labels.astype("int8"), **columns})

    def by_split(values):
        return {str(part): values[..., split == part] for part in np.unique(split)}

    weight = "weight" * ("weight" in columns)
    slices = tuple(key.removeprefix("slice:") for key in columns if key.startswith("slice:"))
    problem = Problem("", name, "predictions", rules=rules, weight=weight, slices=slices)
    problem = replace(problem, classes=classes).sized(rows)
    parts = {part: problem.rows_of(rows, part) for part in problem.sizes}
    scored = [
        scored_model(model, "upload", by_split(scores), parts, rules)
        for model, scores in models.items()
    ]
    return tuple(explorer.catalog.add_models(problem, scored, rows=rows))


def in_memory(labels, models, *, validation=0, rules=None, metrics=(), **columns):
    """The same as a scope, with no workspace. A model's id is its name."""
    split = np.where(np.arange(len(labels)) < validation, "validation", "test")
    found = from_arrays(labels, models, None, rules or Rules(), {"split": split, **columns}, None)
    return Scope((found.data,), STANDARD, bundled_study, Selection("yours", metrics=metrics))


def stored_labels(explorer, problem, split="test"):
    return explorer.load(problem).rows[split].labels


def add_every_kind_of_problem(explorer, folder):
    """Adds "lone" with one model, "several" with thirteen, and "table" with scores alone."""
    add_problem(explorer, *noisy_models(300, only=1), name="Lone")
    labels, models = noisy_models(600, **{f"noise {n}": n / 4 for n in range(12)})
    add_problem(explorer, labels, models | {"margins": 9 * models["noise 1"] - 4}, name="Several")
    scores = {"model": list("abcd"), "auc": [0.7, 0.9, 0.8, 0.6], "profit": [5, 2, 9, 1]}
    pd.DataFrame(scores).to_csv(folder / "scores.csv", index=False)
    import_scores(explorer, folder / "scores.csv", "Table", {"profit": "higher"})


def finished(explorer, job_id):
    wait_until(lambda: job_status(explorer, job_id).state != "running")
    return job_status(explorer, job_id)
