"""If I select by X, what do I lose on Y?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.errors import UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.rounds import ON_VALIDATION, OPTIMISTIC, rounds, trials
from metricspace.explorer.samples import Basis, samples
from metricspace.explorer.selection import Selection, selected_metrics
from metricspace.space.correlation import disagreement
from metricspace.space.population import oriented
from metricspace.space.regret import best_to_select_by, regret
from metricspace.space.trials import Trial, winners
from metricspace.wording import listing

TOP_SHARE = 0.1


@dataclass(frozen=True)
class Regrets:
    matrix: pd.DataFrame  # rows choose, columns judge
    basis: Basis

    def cared_for(self, metrics: Sequence[str]) -> list[str]:
        """These metrics, or with none named all of them."""
        if absent := [metric for metric in metrics if metric not in self.matrix]:
            raise UnavailableError(
                f"Not among the selected metrics: {listing(absent)}. Add at the top."
            )
        return list(metrics or self.matrix.columns)

    def advice(self, metrics: Sequence[str] = ()) -> pd.DataFrame:
        ranked = best_to_select_by(self.matrix, self.cared_for(metrics))
        if ranked.empty:
            raise UnavailableError("No metric chooses a model that has a score on all of these.")
        return ranked


@cached
def regrets(explorer: Explorer, selection: Selection) -> Regrets:
    candidates, basis = trials(explorer, selection)
    return Regrets(regret(candidates), basis)


def summary(found: Regrets, cared_for: Sequence[str] = ()) -> str:
    ranked = found.advice(cared_for)
    best = ranked.iloc[0]
    goal = listing(cared_for) if cared_for else f"all {found.matrix.shape[1]} metrics"
    if len(found.cared_for(cared_for)) == 1:
        loss = f"you lose {best['mean']:.3f}"
    else:
        loss = "you lose {mean:.3f} on average, and at worst {worst:.3f}, on {worst_on}".format(
            **best
        )
    return f"To do well on {goal}, select by {ranked.index[0]}: {loss}."


@cached
def chosen_and_best(explorer: Explorer, selection: Selection, by: str, on: str) -> pd.DataFrame:
    """For each problem or fold: the model that `by` chooses, and the best on test for `on`."""
    regrets(explorer, selection).cared_for([by, on])
    found = rounds(explorer, selection)
    candidates = found.trials(explorer.registry.select(dict.fromkeys([by, on])), selection)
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
                "where": f"Part {number}"
                if by_folds
                else explorer.catalog.problem(each.problem).name,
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


@cached
def chosen_models(explorer: Explorer, selection: Selection) -> tuple[pd.DataFrame, str]:
    """The model that each metric would ship, with its raw test scores, and how it was chosen."""
    if not selection.problem:
        raise UnavailableError("Each problem has its own. Select one problem to see them.")
    (sample,) = samples(explorer, replace(selection, scaling="std"))
    everyone, metrics = sample.population, selected_metrics(explorer, selection)
    validated = everyone.validation.notna().to_numpy().any()
    scores = oriented(everyone.validation if validated else everyone.test, metrics)[sample.selected]
    chosen = scores.dropna(axis=1, how="all").idxmax()
    by_model = chosen.index.to_series().groupby(chosen, sort=False).agg(", ".join)
    table = pd.concat(
        [by_model.rename("Chosen by"), everyone.models["name"].rename("Model"), everyone.test],
        axis=1,
        join="inner",
    )
    how = f"{ON_VALIDATION if validated else OPTIMISTIC} Of models that tie, the first is shown."
    return table.reset_index(names="model"), how


@cached
def disagreements(
    explorer: Explorer, selection: Selection, top_only: bool
) -> tuple[pd.DataFrame, int]:
    """How often two metrics order two models oppositely, and the number of models compared."""
    metrics = selected_metrics(explorer, selection)
    candidates = rounds(explorer, selection).trials(metrics, replace(selection, floor=False))
    tables = [_top(each) if top_only else each.test for each in candidates]
    if max(map(len, tables)) < 2:
        raise UnavailableError("It takes two models to disagree on.")
    models = len(tables[0]) if selection.problem else sum(map(len, tables))
    return disagreement(tables), models


def _top(candidates: Trial) -> pd.DataFrame:
    """By mean rank on validation. Ranked on test, they would seem to disagree more than they do."""
    ranks = candidates.validation.rank(pct=True).mean(axis=1).to_numpy()
    count = max(2, int(np.ceil(TOP_SHARE * len(ranks))))
    return candidates.test.iloc[np.argsort(-ranks, kind="stable")[:count]]
