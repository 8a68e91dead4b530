"""The candidates for an ensemble, what there is to beat, and where an ensemble lands on the map."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.model_map import ModelMap
from metricspace.analyses.placement import map_starring
from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.registry import Metric
from metricspace.problems.problem_data import ProblemData
from metricspace.space.ensemble import LIBRARY
from metricspace.space.scaling import scale
from metricspace.wording import cited

LEARNER = "Ensemble"
UNSAVED = "ensemble"  # stands in for the id of an ensemble that is not stored


def candidates(scope: Scope, metric_id: str, chosen: Sequence[str] = ()) -> pd.DataFrame:
    """List by model id, best first: name, learner, guest, and the validation and test score.

    With none chosen: the selected members whose predictions are at hand, and all uploads.
    """
    data, selection = scope.by_default().data, scope.selection  # ensembles are of stored models
    (metric,) = scope.registry.select([metric_id])
    data.require_rows()
    chosen = tuple(dict.fromkeys(map(data.find, chosen)))
    everyone = population(data, [metric], selection.calibration, chosen)
    table = everyone.models.assign(
        guest=~everyone.members & (everyone.models["origin"] == "upload"),
        validation=everyone.validation[metric.id],
        test=everyone.test[metric.id],
    )
    if chosen:
        table = table.loc[list(chosen)]
    else:
        selected = everyone.of_learners(selection.learners) | table["guest"]
        table = table[selected & table["has_predictions"]]
    table = table.sort_values("validation", ascending=not metric.higher_is_better, kind="stable")
    # Selection would never look at the rest, so their predictions need not be read.
    table = table[(np.arange(len(table)) < LIBRARY) | table["validation"].isna() | table["guest"]]
    if len(table) < 2:
        raise UnavailableError(
            f"An ensemble needs at least two models with predictions, not {len(table)}.",
            needs="models",
        )
    return table[["name", "learner", "guest", "validation", "test"]]


def newest_upload(data: ProblemData, table: pd.DataFrame) -> str:
    """Give the last of the `candidates` that was uploaded to a study, or nothing."""
    added = data.table.models.index
    return next(iter(added[added.isin(table.index[table["guest"]])][-1:]), "")


def outlook(data: ProblemData, table: pd.DataFrame, metric: Metric) -> str:
    """Say what there is to beat, from a table of `candidates`."""
    sentences = [f"Run ensemble selection to see what these {len(table)} models gain together."]
    if table["validation"].notna().any():
        best = table.iloc[0]
        sentences.append(
            f"The best single model, {cited(best['name'])}, has a test {metric.in_sentence} of "
            f"{best['test']:.4f}."
        )
    stored = data.table
    for model_id, params in stored.models.query("origin == 'ensemble' and learner == 'ENS-SEL'")[
        "params"
    ].items():
        if json.loads(params)["metric"] == metric.id:
            score = stored.test.at[model_id, metric.id]
            sentences.append(f"The study's ensemble of its whole library has {score:.4f}.")
    return " ".join(sentences)


def map_with_ensemble(
    scope: Scope, members: Sequence[str], scores: Mapping[str, float]
) -> ModelMap:
    """Draw the problem's map with the members on it. The ensemble is starred."""
    scope = scope.by_default()
    around, everyone = map_starring(scope, [], members), population(scope.data, scope.metrics)
    joined = replace(
        everyone,
        models=pd.concat([everyone.models, pd.DataFrame({"member": False}, [UNSAVED])]),
        test=pd.concat([everyone.test, pd.DataFrame(scores, [UNSAVED])]),
    )
    scaled = scale(joined, scope.metrics, around.scaling).values
    point = around.axes.project(scaled.loc[[UNSAVED]]).assign(
        name="The ensemble", learner=LEARNER, problem_name=scope.data.problem.name, starred=True
    )
    return replace(around, models=pd.concat([around.models, point]))
