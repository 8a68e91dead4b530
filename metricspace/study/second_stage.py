"""The second stage of a study: ensembles, and selection on small validation samples."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.ranking import Floats
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import TEN
from metricspace.space.ensemble import average, select_ensemble
from metricspace.space.population import in_calibration
from metricspace.space.robustness import drawn_winners
from metricspace.study.checkpoints import Checkpoints
from metricspace.study.first_stage import Library
from metricspace.study.grading import HeldOut, Scores, calibrate, grade
from metricspace.study.workers import Task

_EVERY_MODEL = ""  # stands for the plain average among the metrics that select an ensemble


@dataclass(frozen=True)
class SecondStage:
    """The results of the second stage. As in `Library`, models are named by key."""

    ensembles: pd.DataFrame
    predictions: dict[str, Scores]
    robustness: pd.DataFrame


@dataclass(frozen=True)
class _Candidates:
    keys: list[str]
    learners: list[str]
    validation: Scores
    held_out: HeldOut


def combine_library(
    library: Library, held_out: HeldOut, checkpoints: Checkpoints, progress: Callable[[float], None]
) -> SecondStage:
    members = library.models[in_calibration(library.models, "default")]
    scores = np.stack(
        [
            calibrate(library.predictions[parent or key], calibration, held_out).scores
            for key, parent, calibration in members[["parent", "calibration"]].itertuples()
        ]
    )
    validation = np.ascontiguousarray(held_out.split(scores)["validation"])
    # A fit that failed once and not again changes the library, and so all that is made from it.
    version = hashlib.sha256(" ".join(members.index).encode()).hexdigest()[:16]
    selections = {
        metric: Task(f"ensemble-{metric}-{version}", f"Ensemble for {metric}", _select, metric)
        for metric in TEN
    }
    draws = Task(f"draws-{version}", "Small validation draws", _draw, TEN, effort=2)
    candidates = _Candidates(list(members.index), list(members["learner"]), validation, held_out)
    tables = checkpoints.complete(candidates, [draws, *selections.values()], progress)

    weights = {
        metric: tables[task.key]["weight"].to_numpy()
        for metric, task in selections.items()
        if task.key in tables
    }
    weights[_EVERY_MODEL] = np.full(len(scores), 1 / len(scores))
    described = pd.DataFrame([_describe(*each) for each in weights.items()])
    averaged = np.array([average(each, scores) for each in weights.values()], dtype=np.float32)
    ensembles = described.join(grade(averaged, "none", held_out)).set_index("key")
    return SecondStage(
        ensembles=ensembles.assign(origin="ensemble", parent=""),
        predictions=dict(zip(ensembles.index, averaged, strict=True)),
        robustness=tables.get(draws.key, pd.DataFrame(columns=["rows", "draw", "metric", "model"])),
    )


def _select(candidates: _Candidates, metric_id: str) -> pd.DataFrame:
    """Find an ensemble's weights for one metric. If multiclass, only each learner's best enters."""
    rows, rules = candidates.held_out.validation, candidates.held_out.rules
    metric, scores = candidates.held_out.task.standard[metric_id], candidates.validation
    entrants: slice | NDArray = slice(None)
    if rows.classes:  # a search among hundreds would cost more than training them
        values = metric.sign * score_models(rows, scores, [metric], rules).values[:, 0]
        entrants = (
            pd.Series(values).fillna(-np.inf).groupby(candidates.learners).idxmax().to_numpy()
        )
    weights = np.zeros(len(scores))
    weights[entrants] = select_ensemble(rows, scores[entrants], metric, rules).weights
    return pd.DataFrame({"weight": weights})


def _draw(candidates: _Candidates, metric_ids: tuple[str, ...]) -> pd.DataFrame:
    held_out = candidates.held_out
    return drawn_winners(
        held_out.validation,
        candidates.validation,
        candidates.keys,
        held_out.task.standard.select(metric_ids),
        held_out.rules,
    )


def _describe(metric_id: str, weights: Floats) -> dict[str, str]:
    members: dict[str, object] = {"members": int(np.count_nonzero(weights))}
    if metric_id == _EVERY_MODEL:
        key, name, learner, params = "avg-all", "Average of all models", "AVG-ALL", members
    else:
        key, name = f"ens-sel-{metric_id.lower()}", f"Ensemble selected for {metric_id}"
        learner, params = "ENS-SEL", {"metric": metric_id, **members}
    return {"key": key, "name": name, "learner": learner, "params": json.dumps(params)}
