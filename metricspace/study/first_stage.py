"""The first stage of a study: train every model, and score it in every calibration."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.errors import UnavailableError
from metricspace.study.checkpoints import Checkpoints
from metricspace.study.encoding import Examples
from metricspace.study.grading import NAME_SUFFIXES, HeldOut, Scores, grade
from metricspace.study.library import Fit, train
from metricspace.study.workers import Task


@dataclass(frozen=True)
class Library:
    """The trained models, indexed by key: an id without the problem's, such as "svm-0012.platt"."""

    models: pd.DataFrame
    predictions: dict[str, Scores]  # of the uncalibrated models
    duplicates: int


def train_library(
    examples: Examples,
    held_out: HeldOut,
    fits: Sequence[Fit],
    checkpoints: Checkpoints,
    progress: Callable[[float], None],
) -> Library:
    tasks = [_task(fit) for fit in fits]
    # Interleaving the learners keeps the pace, and so the estimate of the time left, even.
    interleaved = sorted(tasks, key=lambda task: task.key)
    tables = checkpoints.complete((examples, held_out), interleaved, progress)
    if not tables:
        raise UnavailableError(f"Every fit failed. The first: {checkpoints.failures[0]}")

    numbered: Counter[str] = Counter()  # by the plan, so that a failure renames no other model
    parts = []
    for fit, task in zip(fits, tasks, strict=True):
        if task.key in tables:
            parts.append(_named(tables[task.key], fit, first=numbered[fit.learner] + 1))
        numbered[fit.learner] += len(fit.models)
    models = pd.concat(parts)

    stored = models.pop("predictions")[models["parent"] == ""]
    distinct = stored.drop_duplicates()
    shape = (examples.classes, -1) if examples.multiclass else (-1,)
    return Library(
        models=models[models.index.isin(distinct.index) | models["parent"].isin(distinct.index)],
        predictions={
            key: np.frombuffer(each, "<f4").reshape(shape) for key, each in distinct.items()
        },
        duplicates=len(stored) - len(distinct),
    )


def _task(fit: Fit) -> Task:
    digest = hashlib.sha256(json.dumps([fit.learner, fit.models, fit.seed]).encode())
    title = f"{fit.model_names()[-1]} (a fit of {len(fit.models)} models)"
    return Task(f"fit-{digest.hexdigest()[:16]}", title, _train_and_grade, fit, fit.effort)


def _train_and_grade(shared: tuple[Examples, HeldOut], fit: Fit) -> pd.DataFrame:
    """Train one fit, and score it with one row per model and calibration."""
    examples, held_out = shared
    scores = train(examples, fit)
    stored = [row.astype("<f4").tobytes() for row in scores]
    versions = [grade(scores, "none", held_out).assign(predictions=stored)]
    versions += [
        grade(scores, name, held_out).assign(predictions=b"") for name in held_out.task.calibrators
    ]
    return pd.concat(versions).sort_index(kind="stable")


def _named(table: pd.DataFrame, fit: Fit, first: int) -> pd.DataFrame:
    """Give a fit's models their keys, names and parameters, numbering them from `first`."""
    places = table.index.to_series()
    keys = places.map(lambda place: f"{fit.learner.lower()}-{first + place:04d}")
    is_calibrated = table["calibration"] != "none"
    return table.assign(
        name=places.map(fit.model_names().__getitem__) + table["calibration"].map(NAME_SUFFIXES),
        learner=fit.learner,
        params=places.map(lambda place: json.dumps(fit.models[place])),
        seed=fit.seed,
        origin="study",
        parent=keys.where(is_calibrated, ""),
    ).set_axis(keys.mask(is_calibrated, keys + "." + table["calibration"]).to_numpy())
