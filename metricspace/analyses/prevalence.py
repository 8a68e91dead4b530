"""How the finalists would do, and which would be picked, were positives more or less common."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.scope import Scope
from metricspace.analyses.select import gather_contestants, hold_contest, objectives
from metricspace.metrics.goals import Goal
from metricspace.metrics.rows import require_two_classes
from metricspace.metrics.scoring import score_rows
from metricspace.tasks.calibration import logit, sigmoid

# Steps in log-odds from the problem's own prevalence: from a twentieth of its odds to twenty times.
STEPS = np.linspace(-3, 3, 9)


def by_prevalence(scope: Scope, goal: Goal, finalists: Sequence[str]) -> pd.DataFrame:
    """Hold the contest again at each prevalence: prevalence, model, name, value and picked."""
    require_two_classes(scope.data.problem.classes)
    found = gather_contestants(scope, finalists)
    objective, by = objectives(goal, scope.registry, found.problem)
    tables = []
    for prevalence in sigmoid(logit(found.test.positive_rate) + STEPS):
        validation = found.validation and found.validation.at_prevalence(prevalence)
        shifted = replace(found, test=found.test.at_prevalence(prevalence), validation=validation)
        contest = hold_contest(shifted, objective, by, lambda part: None)
        table = found.models[["name"]].reset_index(names="model")
        outputs = [contest.output([each] * len(contest.rounds)) for each in range(len(table))]
        table["value"] = score_rows(shifted.test, outputs, [objective.metric])[:, 0]
        tables.append(
            table.assign(prevalence=prevalence, picked=table.index == contest.merits.argmax())
        )
    return pd.concat(tables, ignore_index=True)[["prevalence", "model", "name", "value", "picked"]]
