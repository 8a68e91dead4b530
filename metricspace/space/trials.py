"""Select models on the validation set, and score the selected models on the test set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.space.population import Population, oriented
from metricspace.space.scaling import scale

# Equal counts can give scores that differ in their last bits.
TIE = 1e-12


@dataclass(frozen=True)
class Trial:
    """The candidates of one problem. The three tables share an index, the model ids."""

    problem: str
    models: pd.DataFrame
    validation: pd.DataFrame  # raw, with the sign of losses flipped
    test: pd.DataFrame  # normalized; without the metrics left out on this problem

    def among(self, candidates: np.ndarray) -> "Trial":
        models = self.models[candidates]
        validation, test = (
            pd.DataFrame(table.to_numpy()[candidates], models.index, table.columns, copy=False)
            for table in (self.validation, self.test)
        )
        return Trial(self.problem, models, validation, test)


def trial(
    population: Population,
    metrics: Sequence[Metric],
    candidates: np.ndarray | None = None,
    floor: bool = True,
) -> Trial:
    """Put the candidates (a mask, by default the members) on the population's scale."""
    keep = population.members if candidates is None else candidates
    scaled = scale(population, metrics, "normalized", floor)
    kept = [metric for metric in metrics if metric.id not in scaled.left_out]
    validation = oriented(population.validation, kept)
    return Trial(population.problem, population.models, validation, scaled.values).among(keep)


def winners(validation: Floats) -> np.ndarray:
    """Mark each column's best model in a models × metrics array, with every model that ties."""
    best = np.fmax.reduce(validation, axis=0, initial=-np.inf)
    return validation >= best - TIE * np.abs(best)


def best_per_metric(validation: pd.DataFrame) -> pd.DataFrame:
    """Mark each column's best models, in a table of the same shape."""
    return pd.DataFrame(winners(validation.to_numpy()), validation.index, validation.columns)


def outcomes(chosen: np.ndarray, test: Floats) -> Floats:
    """Compute selections × metrics: the mean test score of the models that each selection marks."""
    anywhere = chosen.any(axis=1)
    weights, scores = chosen[anywhere].T.astype(np.float64), test[anywhere]
    counts = weights @ ~np.isnan(scores)
    return weights @ np.nan_to_num(scores) / np.where(counts > 0, counts, np.nan)
