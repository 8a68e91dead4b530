"""Score a model's predictions, and store the model in the catalog."""

from collections.abc import Mapping
from typing import Any

from metricspace.metrics.curves import summarize
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.problems.records import ModelOrigin, NewModel, Predictions, Problem
from metricspace.tasks.task import task_of
from metricspace.workspace.explorer import Explorer


def scored_model(
    name: str,
    origin: ModelOrigin,
    predictions: Predictions,
    rows: Mapping[str, Rows],
    rules: Rules,
    **fields: Any,
) -> NewModel:
    """Score each split on the standard metrics. `fields` are further fields of `NewModel`.

    Blends and plugin metrics can be redefined, so they are derived when asked for, never stored.
    """
    standard = task_of(rows["test"].classes).standard
    scored = {
        split: score_models(rows[split], scores[None], standard.values(), rules)
        for split, scores in predictions.items()
    }
    return NewModel(
        name,
        origin,
        {
            split: dict(zip(standard, each.values[0].tolist(), strict=True))
            for split, each in scored.items()
        },
        undefined=scored["test"].undefined[0],
        curves=summarize(rows["test"], predictions["test"]),
        predictions=predictions,
        **fields,
    )


def store_model(explorer: Explorer, problem: Problem, model: NewModel) -> str:
    """Add a model that was scored under this problem's settings, and give its id."""
    version = problem.settings_version
    return explorer.catalog.add_models(problem.id, [model], settings_version=version)[0]
