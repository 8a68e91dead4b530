"""Run one problem's study, from its rows to everything that a study folder holds."""

import hashlib
import platform
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from metricspace.errors import InputError
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows, Size
from metricspace.problems.records import Problem
from metricspace.study.checkpoints import Checkpoints
from metricspace.study.datasets import DATASETS
from metricspace.study.encoding import encode
from metricspace.study.first_stage import train_library
from metricspace.study.grading import HeldOut
from metricspace.study.learners.learner import StudySize
from metricspace.study.library import plan_fits
from metricspace.study.second_stage import combine_library
from metricspace.study.shortlist import multiclass_shortlist, shortlist
from metricspace.study.workers import Workers
from metricspace.study.writer import Study

_PACKAGES = ("metricspace-explorer", "numpy", "scipy", "scikit-learn")
_TRAINING_SHARE = {"quick": 0.6, "full": 0.9}  # of a run's time; the rest is its second stage


def run_folder(runs: Path, rows: pd.DataFrame, rules: Rules) -> Path:
    """Name the folder of a run's checkpoints, which differs for other rows, rules or versions."""
    digest = hashlib.sha256(pd.util.hash_pandas_object(rows, index=False).to_numpy().tobytes())
    digest.update(repr([list(rows.columns), rules, _versions()]).encode())
    return runs / digest.hexdigest()[:24]


def run_study(
    problem: Problem,
    rows: pd.DataFrame,
    size: StudySize,
    workers: Workers,
    folder: Path,
    report: Callable[[float, str], None],
) -> Study:
    """Train, score and ensemble the models, resuming from any checkpoints in `folder`."""
    examples, held_out = encode(rows), HeldOut.of(rows, problem.rules, problem.classes)
    if not examples.train.size:
        raise InputError("No column varies among the training rows, so there is nothing to learn.")
    fits = list(plan_fits(examples, size))
    checkpoints, share = Checkpoints(folder, workers), _TRAINING_SHARE[size]

    training = f"training {sum(len(fit.models) for fit in fits):,} models"
    library = train_library(
        examples, held_out, fits, checkpoints, lambda done: report(share * done, training)
    )
    second = combine_library(
        library,
        held_out,
        checkpoints,
        lambda done: report(share + (1 - share) * done, "selecting ensembles"),
    )

    prefix = f"{problem.id}."
    models = pd.concat([library.models, second.ensembles]).add_prefix(prefix, axis=0)
    models["parent"] = models["parent"].where(models["parent"] == "", prefix + models["parent"])
    predictions = library.predictions | second.predictions
    return Study(
        problem=replace(
            problem, sizes=_sizes(rows, problem.classes), models=len(library.predictions)
        ),
        models=models.astype({"seed": "Int64"}),
        predictions={prefix + key: scores for key, scores in predictions.items()},
        robustness=second.robustness.assign(model=prefix + second.robustness["model"]),
        rows=rows,
        run={
            "size": size,
            "date": time.strftime("%Y-%m-%d"),
            "versions": _versions(),
            "fits": len(fits),
            "resumed": checkpoints.reused,
            "duplicates": library.duplicates,
            "failures": sorted(checkpoints.failures),
            "worker_cpu_seconds": round(checkpoints.cpu_seconds),
            "worker_peak_mb": round(checkpoints.peak_mb),
        },
    )


def for_shipping(study: Study) -> Study:
    """Reduce a study to its bundled form: no rows, and only the shortlist's predictions."""
    if study.problem.classes:
        kept = multiclass_shortlist(study.models, next(iter(study.predictions.values())).size)
    else:
        kept = shortlist(study.models)
    return replace(
        study,
        predictions={model: study.predictions[model] for model in kept},
        rows=None,
        position=list(DATASETS).index(study.problem.id),
    )


def _sizes(rows: pd.DataFrame, classes: tuple[str, ...]) -> dict[str, Size]:
    labels = rows[["split", "label"]]
    return {split: Rows.from_frame(labels, split, classes).size for split in rows["split"].unique()}


def _versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
