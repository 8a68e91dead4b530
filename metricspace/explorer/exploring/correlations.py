"""How strongly do two metrics agree, and on which models not?"""

from dataclasses import dataclass, replace

import pandas as pd

from metricspace.errors import UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.samples import Basis, basis, require_metrics, samples
from metricspace.explorer.selection import Selection
from metricspace.space.correlation import between_pairs, correlate, mean_with_others, smallest_cover
from metricspace.space.population import oriented
from metricspace.wording import listing


@dataclass(frozen=True)
class Correlations:
    matrix: pd.DataFrame  # with losses turned, so that agreement is always positive
    basis: Basis

    @property
    def means(self) -> pd.Series:
        return mean_with_others(self.matrix)

    @property
    def weakest_pair(self) -> tuple[str, str]:
        return between_pairs(self.matrix).idxmin()


def correlations(
    explorer: Explorer, selection: Selection, method: str = "spearman"
) -> Correlations:
    """Of the raw scores: no scaling changes a correlation within a problem."""
    return _correlations(explorer, replace(selection, scaling="std", floor=True), method)


def summary(found: Correlations) -> str:
    pairs, means = between_pairs(found.matrix), found.means
    strongest = f"{listing(pairs.idxmax())} ({pairs.max():.2f})"
    if len(pairs) == 1:
        return f"{listing(pairs.idxmax())} correlate at {pairs.max():.2f}."
    return (
        f"Agreement is strongest between {strongest} and weakest between "
        f"{listing(pairs.idxmin())} ({pairs.min():.2f}); {means.idxmax()} agrees best with all "
        f"the others ({means.max():.2f})."
    )


def metrics_to_report(explorer: Explorer, selection: Selection, level: float) -> pd.DataFrame:
    """Each metric's stand-in among the fewest that cover all, and their rank correlation."""
    matrix = correlations(explorer, selection).matrix
    stand_ins = smallest_cover(matrix, level)
    agreement = [matrix.at[pair] for pair in stand_ins.items()]
    return pd.DataFrame({"stand_in": stand_ins, "correlation": agreement})


@cached
def metric_pair(explorer: Explorer, selection: Selection, x: str, y: str) -> pd.DataFrame:
    """Each selected model's name, learner, problem, x and y.

    The scores are raw on one problem. Several problems share no raw scale, so there they are
    normalized.
    """
    found = samples(explorer, replace(selection, scaling="normalized", metrics=(x, y)))
    tables = []
    for sample in found:
        scores = sample.population.test if len(found) == 1 else sample.scaled.values
        first, second = scores.reindex(columns=[x, y]).to_numpy().T
        models = sample.population.models[["name", "learner"]]
        tables.append(
            models.assign(problem_name=sample.problem.name, x=first, y=second)[sample.selected]
        )
    return pd.concat(tables).dropna(subset=["x", "y"])


@cached
def _correlations(explorer: Explorer, selection: Selection, method: str) -> Correlations:
    found = samples(explorer, selection)
    require_metrics(found, 2)
    registry = explorer.registry
    tables = [
        oriented(sample.population.test, registry.select(sample.scaled.values))[sample.selected]
        for sample in found
    ]
    matrix = correlate(tables, method)
    if between_pairs(matrix).empty:
        raise UnavailableError("The selected models do not differ on any two of these metrics.")
    return Correlations(matrix, basis(found, scaled=False))
