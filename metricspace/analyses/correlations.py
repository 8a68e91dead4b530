"""How strongly do two metrics agree, and on which models not?"""

import pandas as pd

from metricspace.analyses.samples import Basis, basis, require_metrics, samples
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.space.correlation import between_pairs, correlate, smallest_cover
from metricspace.space.population import oriented


def correlations(scope: Scope, method: str = "spearman") -> tuple[pd.DataFrame, Basis]:
    """Correlate the raw scores, with losses turned so that agreement is always positive."""
    found = samples(scope.but(scaling="std", floor=True))
    require_metrics(found, 2)
    tables = [
        oriented(each.population.test, scope.registry.select(each.scaled.values))[each.selected]
        for each in found
    ]
    matrix = correlate(tables, method)
    if between_pairs(matrix).empty:
        raise UnavailableError("The selected models do not differ on any two of these metrics.")
    return matrix, basis(found, scaled=False)


def metrics_to_report(matrix: pd.DataFrame, level: float) -> pd.DataFrame:
    """Find each metric's stand-in among the fewest that cover all, and their correlation."""
    stand_ins = smallest_cover(matrix, level)
    agreement = [matrix.at[pair] for pair in stand_ins.items()]
    return pd.DataFrame({"stand_in": stand_ins, "correlation": agreement})


def metric_pair(scope: Scope, x: str, y: str) -> pd.DataFrame:
    """List each selected model's name, learner, problem, x and y.

    The scores are raw on one problem. Several problems share no raw scale, so there they are
    normalized.
    """
    found = samples(scope.but(scaling="normalized", metrics=(x, y)))
    tables = []
    for sample in found:
        scores = sample.population.test if len(found) == 1 else sample.scaled.values
        first, second = scores.reindex(columns=[x, y]).to_numpy().T
        models = sample.population.models[["name", "learner"]]
        tables.append(
            models.assign(problem_name=sample.problem.name, x=first, y=second)[sample.selected]
        )
    return pd.concat(tables).dropna(subset=["x", "y"])
