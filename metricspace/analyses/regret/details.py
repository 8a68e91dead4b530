"""The models behind a cell of the regret matrix, and how often two metrics disagree."""

from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.regret.shipped import folds_as_shipped
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.space.correlation import disagreement
from metricspace.space.trials import Trial, winners

TOP_SHARE = 0.1


def chosen_and_best(scope: Scope, by: str, on: str) -> pd.DataFrame:
    """List each problem's or fold's model selected by `by`, and its best on test by `on`."""
    folds, selection = folds_as_shipped(scope), scope.selection
    candidates = folds.trials(scope.registry.select([by, on]), selection)
    problems = {data.problem.id: data.problem.name for data in scope.problems}
    rows = []
    for number, (each, everyone) in enumerate(zip(candidates, folds.populations, strict=True), 1):
        if by not in each.test or on not in each.test or each.test[on].isna().all():
            continue
        chosen = each.test.index[winners(each.validation[by].to_numpy())]
        if chosen.empty:
            continue
        best, names, raw = each.test[on].idxmax(), each.models["name"], everyone.test[on]
        by_folds = selection.problem and len(candidates) > 1
        rows.append(
            {
                "where": f"Fold {number}" if by_folds else problems[each.problem],
                "chosen": chosen[0],
                "chosen_name": names[chosen[0]],
                "tied": len(chosen),
                "chosen_score": raw[chosen].mean(),
                "best": best,
                "best_name": names[best],
                "best_score": raw[best],
                "regret": each.test.at[best, on] - each.test.loc[chosen, on].mean(),
            }
        )
    return pd.DataFrame(rows)


def disagreements(scope: Scope, top_only: bool) -> tuple[pd.DataFrame, int]:
    """Measure how often two metrics order two models oppositely, and count the models."""
    selection = replace(scope.selection, floor=False)
    candidates = folds_as_shipped(scope).trials(scope.metrics, selection)
    tables = [_top(trial) if top_only else trial.test for trial in candidates]
    if max(map(len, tables)) < 2:
        raise UnavailableError("This needs at least two models.")
    models = len(tables[0]) if selection.problem else sum(map(len, tables))
    return disagreement(tables), models


def _top(candidates: Trial) -> pd.DataFrame:
    """Keep the best by mean rank on validation. On test, they would seem to disagree more."""
    ranks = candidates.validation.rank(pct=True).mean(axis=1).to_numpy()
    count = max(2, int(np.ceil(TOP_SHARE * len(ranks))))
    return candidates.test.iloc[np.argsort(-ranks, kind="stable")[:count]]
