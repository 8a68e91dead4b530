"""If I select by X, what do I lose on Y?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.populations import population
from metricspace.analyses.rounds import OPTIMISTIC, scored_rounds
from metricspace.analyses.samples import Basis
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.rounds import ON_VALIDATION
from metricspace.space.correlation import disagreement
from metricspace.space.population import oriented
from metricspace.space.regret import regret
from metricspace.space.trials import Trial, winners

TOP_SHARE = 0.1


def regrets(scope: Scope) -> tuple[pd.DataFrame, Basis]:
    """Measure what choosing by each metric (the rows) loses on each (the columns)."""
    found = scored_rounds(scope)
    return regret(found.trials(scope.metrics, scope.selection)), found.basis


def chosen_and_best(scope: Scope, by: str, on: str) -> pd.DataFrame:
    """For each problem or fold: the model that `by` chooses, and the best on test for `on`."""
    found, selection = scored_rounds(scope), scope.selection
    candidates = found.trials(scope.registry.select([by, on]), selection)
    problems = {each.problem.id: each.problem.name for each in scope.problems}
    rows = []
    for number, (each, everyone) in enumerate(zip(candidates, found.populations, strict=True), 1):
        if by not in each.test or on not in each.test or each.test[on].isna().all():
            continue
        chosen = each.test.index[winners(each.validation[by].to_numpy())]
        if chosen.empty:
            continue
        best, names, raw = each.test[on].idxmax(), each.models["name"], everyone.test[on]
        by_folds = selection.problem and len(candidates) > 1
        rows.append(
            {
                "where": f"Part {number}" if by_folds else problems[each.problem],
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


def chosen_models(scope: Scope) -> tuple[pd.DataFrame, str]:
    """The model that each metric would ship, with its raw test scores, and how it was chosen."""
    metrics, selection = scope.metrics, scope.selection
    everyone = population(scope.data, metrics, selection.calibration)
    selected = everyone.of_learners(selection.learners)
    validated = everyone.validation.notna().to_numpy().any()
    scores = oriented(everyone.validation if validated else everyone.test, metrics)[selected]
    chosen = scores.dropna(axis=1, how="all").idxmax()
    by_model = chosen.index.to_series().groupby(chosen, sort=False).agg(", ".join)
    table = pd.concat(
        [by_model.rename("Chosen by"), everyone.models["name"].rename("Model"), everyone.test],
        axis=1,
        join="inner",
    )
    how = f"{ON_VALIDATION if validated else OPTIMISTIC} Of models that tie, the first is shown."
    return table.reset_index(names="model"), how


def disagreements(scope: Scope, top_only: bool) -> tuple[pd.DataFrame, int]:
    """How often two metrics order two models oppositely, and the number of models compared."""
    selection = replace(scope.selection, floor=False)
    candidates = scored_rounds(scope).trials(scope.metrics, selection)
    tables = [_top(each) if top_only else each.test for each in candidates]
    if max(map(len, tables)) < 2:
        raise UnavailableError("It takes two models to disagree on.")
    models = len(tables[0]) if selection.problem else sum(map(len, tables))
    return disagreement(tables), models


def _top(candidates: Trial) -> pd.DataFrame:
    """Keep the best by mean rank on validation. On test, they would seem to disagree more."""
    ranks = candidates.validation.rank(pct=True).mean(axis=1).to_numpy()
    count = max(2, int(np.ceil(TOP_SHARE * len(ranks))))
    return candidates.test.iloc[np.argsort(-ranks, kind="stable")[:count]]
