"""Made-up problems of many classes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.in_memory import from_predictions
from metricspace.analyses.scope import Scope, Selection
from metricspace.metrics.multiclass.kinds import softmax
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.standard import STANDARD
from metricspace.problems.problem_data import new_problem
from metricspace.workspace.notebook import bundled_study

CLASSES = ("cat", "dog", "fox", "oak", "rose")
HIERARCHY = (("animal", "pet"), ("animal", "pet"), ("animal",), ("plant",), ("plant",))


def class_rows(count=300, seed=0, classes=CLASSES, **fields):
    """Rows whose first class is the commonest."""
    shares = 1 / np.arange(2, len(classes) + 2)
    targets = np.random.default_rng(seed).choice(len(classes), count, p=shares / shares.sum())
    return Rows(targets, classes=tuple(classes), **fields)


def class_probabilities(rows, skill=2.0, seed=1, sharpness=1.0):
    """Classes × rows. With a skill of 0 they are pure noise."""
    logits = np.random.default_rng(seed).normal(size=(len(rows.classes), len(rows)))
    logits[rows.targets, np.arange(len(rows))] += skill
    return softmax(sharpness * logits)


def class_scope(rows, models, validation=0, hierarchy=(), **selection):
    """A problem in memory, from classes × rows arrays by name. Its first rows may validate."""
    split = np.where(np.arange(len(rows)) < validation, "validation", "test")
    frame = pd.DataFrame({"id": np.arange(len(rows)).astype(str), "split": split})
    columns = {"label": rows.targets, "group": rows.groups, "weight": rows.weights}
    frame = frame.assign(**{name: each for name, each in columns.items() if each is not None})
    weight = "weight" * (rows.weights is not None)
    rules = Rules(hierarchy=hierarchy)
    problem = new_problem("Made up", "", rules, frame, [], weight, classes=rows.classes)
    stacked = np.stack(list(models.values()))
    scores = {each: stacked[..., split == each] for each in problem.sizes}
    data = from_predictions(problem, frame, pd.DataFrame({"name": list(models)}), scores).data
    return Scope((data,), STANDARD, bundled_study, replace(Selection("yours"), **selection))
