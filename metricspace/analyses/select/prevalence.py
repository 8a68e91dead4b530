"""How the finalists would do, and which would be selected, at other prevalences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.scope import Scope
from metricspace.analyses.select.fitting import objectives, search
from metricspace.metrics.goals import Goal
from metricspace.metrics.rows import require_binary
from metricspace.metrics.scoring import score_rows
from metricspace.tasks.calibration import logit, sigmoid

# Steps in log-odds from the problem's own prevalence: from a twentieth of its odds to twenty times.
STEPS = np.linspace(-3, 3, 9)


def by_prevalence(scope: Scope, goal: Goal, finalists: Sequence[str]) -> pd.DataFrame:
    """Select again at each prevalence: prevalence, model, name, value and picked."""
    require_binary(scope.data.problem.classes)
    predictions = gather_predictions(for_curves(scope.data), finalists)
    objective, by = objectives(goal, scope.registry, predictions.problem)
    tables = []
    for prevalence in sigmoid(logit(predictions.test.positive_rate) + STEPS):
        test, validation = predictions.test.at_prevalence(prevalence), predictions.validation
        validation = validation and validation.at_prevalence(prevalence)
        shifted = search(replace(predictions, test=test, validation=validation), objective, by)
        table = predictions.models[["name"]].reset_index(names="model")
        outputs = list(map(shifted.candidate_output, range(len(table))))
        values = score_rows(test, outputs, [objective.metric])[:, 0]
        table["value"] = np.where(shifted.can_ship, values, np.nan)
        picked = (table.index == shifted.selected) & shifted.can_ship
        tables.append(table.assign(prevalence=prevalence, picked=picked))
    return pd.concat(tables, ignore_index=True)[["prevalence", "model", "name", "value", "picked"]]
