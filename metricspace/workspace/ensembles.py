"""Search for an ensemble in the background, read the result, and save it as a model."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from metricspace.analyses.ensemble.analysis import finish
from metricspace.analyses.ensemble.candidates import LEARNER
from metricspace.analyses.ensemble.result import EnsembleResult
from metricspace.analyses.ensemble.search import (
    EnsembleSearch,
    gather_members,
    held_out_predictions,
    search,
)
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.scope import Selection
from metricspace.analyses.stored_rules import describe_members
from metricspace.errors import NotFoundError, StorageError, UnavailableError
from metricspace.metrics.goals import DEFAULT_GOAL, Goal
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Predictions, problem_of
from metricspace.wording import counted
from metricspace.workspace.downloads import rows_with_scores
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report, job_status, start_job
from metricspace.workspace.new_models import scored_model, store_model

JOB_KIND = "ensemble"


def start_search(
    explorer: Explorer, model_ids: Sequence[str], metric_id: str, in_question: str = ""
) -> str:
    """Start a search, and give the job's id. It also measures what the model `in_question` adds."""
    scope = explorer.scope_of(model_ids[0])
    data, (metric,) = scope.data, scope.registry.select([metric_id])
    ids = list(dict.fromkeys(filter(None, [*model_ids, in_question])))

    def work(report: Report) -> dict[str, Any]:
        report(0, "Reading the predictions")
        damaged = _damaged(data, [each for each in ids if each != in_question])
        members = gather_predictions(data, [each for each in ids if each not in damaged] or ids)
        searched = search(members, metric, in_question, report)
        searched.notes.extend(f"One candidate is left out. {why}" for why in damaged.values())
        return {"search": asdict(searched), "settings_version": data.problem.settings_version}

    return start_job(explorer, JOB_KIND, work, stores=False)


def search_result(
    explorer: Explorer, job_id: str, goal: Goal = DEFAULT_GOAL, name: str = ""
) -> EnsembleResult:
    """Give a finished search's ensemble, with a threshold for the goal."""
    searched = _current_search(explorer, job_id)
    return explorer.run(finish, Selection(problem_of(searched.candidates[0])), searched, goal, name)


def predictions_table(explorer: Explorer, result: EnsembleResult) -> pd.DataFrame:
    explorer.catalog.require_predictions_visible(*result.members.index)
    predictions = _predict(explorer.load(result.problem), result)
    return rows_with_scores(explorer, result.problem, predictions)


def save_ensemble(
    explorer: Explorer, job_id: str, goal: Goal = DEFAULT_GOAL, name: str = ""
) -> str:
    """Store a search's ensemble as a model, with its rule for the goal, and give its id."""
    explorer.catalog.require_writable()
    # Loaded first, so that a change of settings from here on is refused by one check or the other.
    data = explorer.load(problem_of(_current_search(explorer, job_id).candidates[0]))
    result = search_result(explorer, job_id, goal, name)
    members = describe_members(result.members["name"], result.members["weight"])
    model = scored_model(
        result.name,
        "ensemble",
        _predict(data, result),
        data.rows,
        data.problem.rules,
        learner=LEARNER,
        params={"metric": result.search.metric, "members": members},
        note=result.search.notes[0],
        rule=result.require_rule().to_dict(),
    )
    return store_model(explorer, data.problem, model)


def _current_search(explorer: Explorer, job_id: str) -> EnsembleSearch:
    """Read a job's search, and raise if the problem has changed since it ran."""
    job = job_status(explorer, job_id)
    if job.kind != JOB_KIND or job.state != "done" or "search" not in job.result:
        raise NotFoundError("This search has no result. Run ensemble selection again.")
    searched = EnsembleSearch.from_dict(job.result["search"])
    data = explorer.scope_of(searched.candidates[0]).data
    if data.problem.settings_version != job.result["settings_version"]:
        raise UnavailableError(
            "The problem's settings have changed since this search. Run ensemble selection again."
        )
    needed = {key for key, weight in searched.mean_weights.items() if weight}
    if gone := needed.union(searched.best_single).difference(data.table.models.index):
        raise UnavailableError(
            f"This ensemble needs {counted(len(gone), 'deleted model')}. Restore from the bin, "
            "or run ensemble selection again."
        )
    return searched


def _predict(data: ProblemData, result: EnsembleResult) -> Predictions:
    members = gather_members(data, result.search, result.members.index.tolist())
    return held_out_predictions(members, result.search)


def _damaged(data: ProblemData, model_ids: Sequence[str]) -> dict[str, str]:
    """Say what is wrong with each model whose predictions cannot be read."""
    faults = {}
    for model_id in model_ids:
        try:
            data.predictions.get(model_id)
        except StorageError as error:
            faults[model_id] = str(error)
    return faults
