"""Score every model of a problem under new settings, and store it all in one write."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from metricspace.analyses.calibrated import calibrated_predictions
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.stored_rules import calibrated_rule
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, require_reachable
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model, NewModel, Predictions, Problem, ScoreTable
from metricspace.wording import counted
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report
from metricspace.workspace.new_models import scored_model


def rescore(
    explorer: Explorer,
    problem: Problem,
    frame: pd.DataFrame,
    new_frame: pd.DataFrame | None,
    reweighted: bool,
    report: Report,
) -> list[str]:
    """Rescore the models, including those in the bin, and give notices of what was done.

    Nothing is written until all are scored. Under new weights a calibrated version is fitted
    again, since its calibrator depends on the weights.
    """
    rows = {split: problem.rows_of(frame, split) for split in problem.sizes}
    scored: dict[str, NewModel] = {}
    while True:  # repeated if a model was added meanwhile
        models, stored = explorer.catalog.every_prediction(problem.id)
        for model in (each for each in models if each.id not in scored):
            count = f"{len(scored) + 1:,} of {len(models):,}"
            report(0.95 * len(scored) / len(models), f"Scoring model {count}")
            refitted, rule = None, model.rule
            if reweighted and model.calibration != "none" and model.parent in stored:
                parent = scored[model.parent].predictions or stored[model.parent]
                source = next(each for each in models if each.id == model.parent)
                source = replace(source, rule=scored[source.id].rule or source.rule)
                refitted, rule = _calibrated(problem, rows, source, parent, model.calibration)
            predictions = refitted or stored[model.id]
            new = scored_model(model.name, model.origin, predictions, rows, problem.rules)
            scored[model.id] = replace(new, predictions=refitted, rule=rule)
        report(0.95, "Storing")
        if explorer.catalog.revise_problem(problem, new_frame, scored):
            break

    notices = [f"Scored {counted(len(scored), 'model')} again."]
    if versions := sum(each.predictions is not None for each in scored.values()):
        notices.append(f"Fitted {counted(versions, 'calibrated version')} to the new weights.")
    if any(each.origin == "ensemble" for each in scored.values()):
        notices.append("A saved ensemble keeps its rule. Build it again to refit it.")
    return notices


def with_threshold(explorer: Explorer, problem: Problem, threshold: float | None) -> Problem:
    """Set the threshold, and whether it is meant for scores that are not probabilities."""
    rules = replace(problem.rules, threshold=threshold, threshold_is_raw=False)
    if threshold is None:
        return replace(problem, rules=rules)
    models, stored = explorer.catalog.every_prediction(problem.id)
    sent = [
        stored[each.id]["test"]
        for each in models
        if each.origin == "upload" and each.calibration == "none"
    ]
    require_reachable(threshold, sent)
    cuts_probabilities = 0 <= threshold <= 1 and any(
        interpret(scores, rules).is_probability for scores in sent
    )
    return replace(problem, rules=replace(rules, threshold_is_raw=not cuts_probabilities))


def _calibrated(
    problem: Problem, rows: Mapping[str, Rows], parent: Model, scores: Predictions, method: str
) -> tuple[Predictions, dict[str, Any]]:
    """Fit a calibrated version again, and give its predictions and its rule."""
    stored = {"output": json.dumps(parent.output), "rule": json.dumps(parent.rule)}
    models = pd.DataFrame({"name": parent.name, "has_predictions": True, **stored}, [parent.id])
    table = ScoreTable(models, models[[]], models[[]])
    alone = ProblemData(problem, table, rows, {parent.id: scores}, {})
    gathered = gather_predictions(alone, [parent.id])
    predictions = calibrated_predictions(gathered, method)
    return predictions, calibrated_rule(gathered, method, predictions).to_dict()
