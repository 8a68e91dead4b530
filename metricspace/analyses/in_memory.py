"""Make a problem in memory from checked rows and scores, or from a table of scores."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.score_tables.reading import ScoredModels
from metricspace.metrics.curves import summarize
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import score_models
from metricspace.problems.problem_data import OnDemand, ProblemData
from metricspace.problems.records import (
    MODEL_COLUMNS,
    ModelOrigin,
    NewModel,
    Problem,
    ScoreTable,
    with_default_columns,
)
from metricspace.wording import listed

PROBLEM_ID = "yours"
NAME = "Your problem"


@dataclass(frozen=True, eq=False)
class InMemory:
    """A problem that is not stored, with what is needed to store it."""

    data: ProblemData
    frame: pd.DataFrame | None  # id, split, label, and any fold and group
    notices: list[str]
    metrics: Sequence[Metric] = ()  # new metrics that a table of scores brought
    how_read: str = ""


def from_predictions(
    problem: Problem,
    frame: pd.DataFrame,
    models: pd.DataFrame,
    scores: Mapping[str, NDArray[np.floating]],
) -> InMemory:
    """Score models × rows arrays, by split. `models` has name, and any learner and params."""
    rows = {split: problem.rows_of(frame, split) for split in scores}
    standard = problem.task.standard
    scored = {
        split: score_models(rows[split], each, standard.values(), problem.rules)
        for split, each in scores.items()
    }
    reasons = [json.dumps(each) for each in scored["test"].undefined]
    models = _with_ids_and_defaults(models, "upload").assign(
        has_predictions=True, undefined=reasons
    )
    values = {
        split: pd.DataFrame(each.values, columns=list(standard)) for split, each in scored.items()
    }
    table = _score_table(models, values)
    predictions = {
        model_id: {split: each[place] for split, each in scores.items()}
        for place, model_id in enumerate(models.index)
    }
    curves = OnDemand(predictions, lambda key: summarize(rows["test"], predictions[key]["test"]))
    aucs = table.test["AUC"].tolist()
    notices = score_notices(
        rows["test"],
        scores["test"],
        list(models["name"]),
        aucs,
        problem.rules,
        problem.positive,
        scored["test"],
    )
    problem = replace(problem, id=PROBLEM_ID, models=len(models))
    return InMemory(ProblemData(problem, table, rows, predictions, curves), frame, notices)


def from_score_table(read: ScoredModels, name: str) -> InMemory:
    if (problems := read.models["problem"].unique()).size > 1:
        raise InputError(
            f"The table holds several problems: {listed(problems)}. Read one at a time."
        )
    models = _with_ids_and_defaults(read.models, "import").assign(
        has_predictions=False, undefined="{}"
    )
    problem = Problem(
        PROBLEM_ID,
        name,
        "table",
        "An imported table of scores.",
        warnings=tuple(read.warnings),
        models=len(models),
    )
    data = ProblemData(problem, _score_table(models, read.scores), {}, {}, {})
    return InMemory(data, None, list(read.notices), read.metrics, read.how_read)


def _with_ids_and_defaults(models: pd.DataFrame, origin: ModelOrigin) -> pd.DataFrame:
    """Fill in the models' default columns. A model's id is its name, numbered if repeated."""
    defaults = {"learner": NewModel.learner, "calibration": "none", "params": [{}] * len(models)}
    models = models.assign(**{key: each for key, each in defaults.items() if key not in models})
    names = models["name"]
    ids = names.mask(
        names.duplicated(keep=False), names + " #" + np.arange(1, len(names) + 1).astype(str)
    )
    described = models.assign(
        params=[json.dumps(each, default=str) for each in models["params"]],
        origin=origin,
        parent="",
    )
    return described.set_axis(pd.Index(ids, dtype="str", name="model"))


def _score_table(models: pd.DataFrame, scores: Mapping[str, pd.DataFrame]) -> ScoreTable:
    test = scores["test"].set_axis(models.index)
    validation = scores.get("validation", test * np.nan).set_axis(models.index)
    return ScoreTable(with_default_columns(models)[list(MODEL_COLUMNS)], test, validation)
