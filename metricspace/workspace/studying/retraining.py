"""Retrain a study's model whose predictions are not stored, to get them."""

from collections.abc import Sequence
from typing import Any

from metricspace.metrics.scoring import score_models
from metricspace.problems.records import Model
from metricspace.study.reproduction import describe_mismatch
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report, start_job


def retrainable(explorer: Explorer, model_ids: Sequence[str]) -> list[Model]:
    """Select the models that lack predictions, and can get them by being trained again."""
    models = map(explorer.catalog.model, model_ids)
    return [model for model in models if model.origin == "study" and not model.has_predictions]


def start_retraining(explorer: Explorer, model_ids: Sequence[str]) -> str:
    """Start a job that retrains these models. Its result has `reproduced` and `message`."""
    models = retrainable(explorer, model_ids)

    def work(report: Report) -> dict[str, Any]:
        gaps: list[str] = []

        def report_overall(part: float, text: str) -> None:
            report((len(gaps) + part) / len(models), text)

        for model in models:
            gaps.append(retrain_and_keep(explorer, model, report_overall))
        outcomes = [
            f"“{model.name}” was retrained, and {gap or 'gives its recorded scores'}."
            for model, gap in zip(models, gaps, strict=True)
        ]
        message = " ".join([*outcomes, "The predictions are kept."])
        return {"reproduced": not any(gaps), "message": message}

    return start_job(explorer, "retrain", work)


def retrain_and_keep(explorer: Explorer, model: Model, report: Report) -> str:
    """Retrain a model, store its predictions, and say how its scores differ, if they do."""
    from metricspace.study.retrain import retrain  # imports scikit-learn

    data = explorer.load(model.problem)
    problem, metrics = data.problem, data.problem.task.standard
    predictions = retrain(model, explorer.rows(model.problem), report, problem.classes)
    scores = predictions["test"][None]
    [values] = score_models(data.rows["test"], scores, metrics.values(), problem.rules).values
    explorer.catalog.keep_predictions(model.id, predictions)
    return describe_mismatch(model, dict(zip(metrics, values, strict=True)))
