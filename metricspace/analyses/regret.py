"""If I select by X, what do I lose on Y?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.rounds import scored_rounds
from metricspace.analyses.samples import Basis
from metricspace.analyses.sampling_error import SamplingError, sampling_error
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.space.correlation import disagreement
from metricspace.space.regret import regret
from metricspace.space.trials import Trial, chosen_by, winners

TOP_SHARE = 0.1


@dataclass(frozen=True)
class Regrets:
    matrix: pd.DataFrame  # rows choose, columns judge
    basis: Basis
    error: SamplingError | None  # its choices are the scope's metrics
    lacking: pd.Series  # by metric, the candidates that have no score to be chosen on


def regrets(scope: Scope) -> Regrets:
    """Measure what choosing by each metric loses on each, with its sampling error."""
    found, ids = scored_rounds(scope), list(scope.legend)
    trials = found.trials(scope.metrics, scope.selection)
    choices = [chosen_by(each.validation.reindex(columns=ids)) for each in trials]
    # A problem's folds share their candidates.
    by_problem = {each.problem: each.validation.isna() for each in trials}.values()
    lacking = pd.concat([each.sum() for each in by_problem]).groupby(level=0, sort=False).sum()
    return Regrets(regret(trials), found.basis, sampling_error(scope, found, choices), lacking)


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
