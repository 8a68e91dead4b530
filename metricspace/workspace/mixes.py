"""Search for a mix in the background, read the result, and keep it as a model."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from metricspace.analyses.ensembles import LEARNER
from metricspace.analyses.mixing import Mix, mix, mixed_predictions
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.results.ensemble import EnsembleResult
from metricspace.errors import NotFoundError, StorageError, UnavailableError
from metricspace.metrics.scoring import score_models
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Predictions
from metricspace.wording import counted
from metricspace.workspace.downloads import rows_with_scores
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report, job_status, start_job
from metricspace.workspace.new_models import scored_model, store_model

JOB_KIND = "ensemble"


def start_mix(
    explorer: Explorer, model_ids: Sequence[str], metric_id: str, in_question: str = ""
) -> str:
    """Start a job that mixes both with and without any model `in_question`, and give its id."""
    scope = explorer.scope_of(model_ids[0])
    data, (metric,) = scope.data, scope.registry.select([metric_id])
    ids = list(dict.fromkeys(filter(None, [*model_ids, in_question])))

    def work(report: Report) -> dict[str, Any]:
        report(0, "Reading the predictions")
        damaged = _damaged(data, [each for each in ids if each != in_question])
        members = gather_predictions(data, [each for each in ids if each not in damaged] or ids)
        found = mix(members, metric, in_question, report)
        found.notes.extend(f"One candidate is left out. {why}" for why in damaged.values())
        test = mixed_predictions(members, found.weights)["test"]
        values = score_models(members.test, test[None], scope.metrics, data.problem.rules).values
        scores = dict(zip(scope.legend, values[0].tolist(), strict=True))
        return {"mix": asdict(found), "scores": scores}

    return start_job(explorer, JOB_KIND, work, stores=False)


def mixed(explorer: Explorer, job_id: str) -> EnsembleResult:
    job = job_status(explorer, job_id)
    if job.kind != JOB_KIND or job.state != "done":
        raise NotFoundError("This search has no result. Run ensemble selection again.")
    found = Mix.from_dict(job.result["mix"])
    scope = explorer.scope_of(found.candidates[0])
    needed = {*_members(found), *found.best_single}
    if gone := needed.difference(scope.data.table.models.index):
        raise UnavailableError(
            f"This mix rests on {counted(len(gone), 'model')} deleted since. Restore what was "
            "deleted, or run ensemble selection again."
        )
    return EnsembleResult(scope, found, job.result["scores"])


def predictions_table(explorer: Explorer, found: EnsembleResult) -> pd.DataFrame:
    explorer.catalog.require_predictions_visible(*_members(found.mix))
    return rows_with_scores(explorer, found.problem, _predict(explorer.load(found.problem), found))


def save_mix(explorer: Explorer, found: EnsembleResult, name: str) -> str:
    """Store a mix as a model of its problem, and give that model's id."""
    explorer.catalog.require_writable()
    data = explorer.load(found.problem)
    model = scored_model(
        found.name(name),
        "ensemble",
        _predict(data, found),
        data.rows,
        data.problem.rules,
        learner=LEARNER,
        params={"metric": found.mix.metric, "weights": found.members["weight"].to_dict()},
        note=found.mix.notes[0],
    )
    return store_model(explorer, data.problem, model)


def _predict(data: ProblemData, found: EnsembleResult) -> Predictions:
    """Read the members alone, since any other candidate may have been deleted."""
    members = _members(found.mix)
    weights = pd.DataFrame(found.mix.weights, columns=found.mix.candidates)[members]
    gathered = gather_predictions(data, members)
    if len(weights) > 1:  # it was chosen in folds, as some candidate had no validation rows
        gathered = replace(gathered, validation=None)
    return mixed_predictions(gathered, weights.to_numpy().tolist())


def _members(found: Mix) -> list[str]:
    return [model_id for model_id, weight in found.mean_weights.items() if weight]


def _damaged(data: ProblemData, model_ids: Sequence[str]) -> dict[str, str]:
    """Say what is wrong with each model whose predictions cannot be read."""
    faults = {}
    for model_id in model_ids:
        try:
            data.predictions.get(model_id)
        except StorageError as error:
            faults[model_id] = str(error)
    return faults
