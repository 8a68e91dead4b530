"""The candidates for an ensemble, the score to beat, and the ensemble's place on the map."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.ensemble.search import (
    EnsembleSearch,
    gather_members,
    held_out_predictions,
)
from metricspace.analyses.model_map import ModelMap, model_map
from metricspace.analyses.placement import map_starring
from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import score_models
from metricspace.problems.problem_data import OnDemand, ProblemData
from metricspace.problems.records import ScoreTable
from metricspace.space.ensemble import LIBRARY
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
    """State the scores that an ensemble has to beat, from a table of `candidates`."""
    sentences = [f"Run ensemble selection to see what these {len(table)} models gain together."]
    if table["validation"].notna().any():
        best = table.iloc[0]
        sentences.append(
            f"The best on the validation set, {cited(best['name'])}, has a test "
            f"{metric.in_sentence} of {best['test']:.4f}."
        )
    stored = data.table
    for model_id, params in stored.models.query("origin == 'ensemble' and learner == 'ENS-SEL'")[
        "params"
    ].items():
        if json.loads(params)["metric"] == metric.id:
            score = stored.test.at[model_id, metric.id]
            sentences.append(f"The study's ensemble of all its models has {score:.4f}.")
    return " ".join(sentences)


def map_with_ensemble(scope: Scope, searched: EnsembleSearch) -> ModelMap:
    """Map the problem as it would be with the ensemble saved. The ensemble is starred."""
    data, ids = scope.stored[0], [key for key, weight in searched.mean_weights.items() if weight]
    predictions = held_out_predictions(gather_members(data, searched, ids), searched)
    table, metrics = data.table, data.problem.task.standard
    scored = score_models(
        data.rows["test"], predictions["test"][None], metrics.values(), data.problem.rules
    )
    model = table.models.loc[ids[:1]].set_axis([UNSAVED])
    model = model.assign(name="The ensemble", learner=LEARNER, origin="ensemble", parent="")
    models = pd.concat([table.models, model.assign(calibration="none", params="{}")])
    test = pd.concat([table.test, pd.DataFrame(scored.values, [UNSAVED], list(metrics))])
    joined = replace(
        data,
        table=ScoreTable(models, test, table.validation.reindex(models.index)),
        predictions=OnDemand([UNSAVED], lambda _: predictions).over(data.predictions),
    )
    return map_starring(replace(scope, stored=(joined,)), [UNSAVED], ids, draw=model_map)
