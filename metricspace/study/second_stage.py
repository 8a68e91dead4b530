"""What needs the whole library: ensembles, and the winners of small validation draws."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.metrics.standard import STANDARD, TEN
from metricspace.space.ensemble import average, select_ensemble
from metricspace.space.population import in_calibration
from metricspace.space.robustness import drawn_winners
from metricspace.study.checkpoints import Checkpoints
from metricspace.study.first_stage import Library
from metricspace.study.grading import Answers, Scores, calibrate, grade
from metricspace.study.workers import Task


@dataclass(frozen=True)
class SecondStage:
    """Like the library, this names models by key."""

    ensembles: pd.DataFrame
    predictions: dict[str, Scores]
    robustness: pd.DataFrame


@dataclass(frozen=True)
class _Candidates:
    keys: list[str]
    validation: Scores
    answers: Answers


def combine_library(
    library: Library, answers: Answers, checkpoints: Checkpoints, progress: Callable[[float], None]
) -> SecondStage:
    members = library.models[in_calibration(library.models, "default")]
    scores = np.stack(
        [
            calibrate(library.predictions[parent or key], calibration, answers).scores
            for key, parent, calibration in members[["parent", "calibration"]].itertuples()
        ]
    )
    validation = np.ascontiguousarray(answers.split(scores)["validation"])
    # A fit that failed once and not again changes the library, and so all that is made from it.
    version = hashlib.sha256(" ".join(members.index).encode()).hexdigest()[:16]
    selections = {
        metric: Task(f"ensemble-{metric}-{version}", f"Ensemble for {metric}", _select, metric)
        for metric in TEN
    }
    draws = Task(f"draws-{version}", "Small validation draws", _draw, TEN, effort=2)
    candidates = _Candidates(list(members.index), validation, answers)
    tables = checkpoints.complete(candidates, [draws, *selections.values()], progress)

    described, predictions = {}, {}
    weighings = {
        m: tables[t.key]["weight"].to_numpy() for m, t in selections.items() if t.key in tables
    }
    for metric, weights in (*weighings.items(), ("", np.full(len(scores), 1 / len(scores)))):
        key = f"ens-sel-{metric.lower()}" if metric else "avg-all"
        described[key] = _describe(metric, np.count_nonzero(weights))
        predictions[key] = average(weights, scores).astype(np.float32)
    graded = grade(np.stack(list(predictions.values())), "none", answers).set_axis(list(described))
    return SecondStage(
        ensembles=graded.join(pd.DataFrame(described).T).assign(origin="ensemble", parent=""),
        predictions=predictions,
        robustness=tables.get(draws.key, pd.DataFrame(columns=["rows", "draw", "metric", "model"])),
    )


def _select(candidates: _Candidates, metric_id: str) -> pd.DataFrame:
    answers = candidates.answers
    ensemble = select_ensemble(
        answers.validation, candidates.validation, STANDARD[metric_id], answers.rules
    )
    return pd.DataFrame({"weight": ensemble.weights})


def _draw(candidates: _Candidates, metric_ids: tuple[str, ...]) -> pd.DataFrame:
    answers = candidates.answers
    return drawn_winners(
        answers.validation,
        candidates.validation,
        candidates.keys,
        STANDARD.select(metric_ids),
        answers.rules,
        answers.groups,
    )


def _describe(metric_id: str, members: int) -> dict[str, str]:
    if not metric_id:
        params = json.dumps({"members": int(members)})
        return {"name": "Average of all models", "learner": "AVG-ALL", "params": params}
    params = json.dumps({"metric": metric_id, "members": int(members)})
    return {"name": f"Ensemble selected for {metric_id}", "learner": "ENS-SEL", "params": params}
