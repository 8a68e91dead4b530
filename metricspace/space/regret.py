"""Regret: what selecting a model by one metric loses on another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from metricspace.metrics.ranking import Floats
from metricspace.space.correlation import average
from metricspace.space.trials import Trial, outcomes, winners


def regret(trials: Sequence[Trial]) -> pd.DataFrame:
    """Compute the mean regret over the trials. Each row is the metric that selects on the
    validation set, and each column the metric that scores on the test set.

    The diagonal is not zero: the best model on validation is seldom the best on test.
    """
    matrices = []
    for trial in trials:
        losses = shortfall(winners(trial.validation.to_numpy()), trial.test.to_numpy())
        matrices.append(pd.DataFrame(losses, trial.test.columns, trial.test.columns))
    return average(matrices)


def shortfall(chosen: np.ndarray, test: Floats) -> Floats:
    """Compute selections × metrics: the best test score minus that of the selected models."""
    return np.fmax.reduce(test, axis=0, initial=-np.inf) - outcomes(chosen, test)


def regret_of_draws(trial: Trial, drawn_winners: pd.DataFrame) -> pd.DataFrame:
    """Compute (rows, metric) × metrics: the mean regret of selecting on small validation samples.

    `drawn_winners` has one row per selected model: rows, draw, metric and model.
    """
    losses = (trial.test.max() - trial.test).reindex(drawn_winners["model"])
    draws = [drawn_winners[key] for key in ("rows", "metric", "draw")]
    by_draw = losses.set_axis(drawn_winners.index).groupby(draws, observed=True).mean()
    return by_draw.groupby(["rows", "metric"], observed=True).mean()


def best_to_select_by(regrets: pd.DataFrame, cared_for: Sequence[str]) -> pd.DataFrame:
    """Tabulate each metric's mean and worst regret on those `cared_for`, lowest mean first."""
    losses = regrets[list(cared_for)].dropna()
    summary = pd.DataFrame({"mean": losses.mean(axis=1), "worst": losses.max(axis=1)})
    summary["worst_on"] = losses.idxmax(axis=1)
    return summary.sort_values(["mean", "worst"], kind="stable")
