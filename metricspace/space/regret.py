"""What choosing a model by one metric loses on another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from metricspace.metrics.ranking import Floats
from metricspace.space.correlation import average
from metricspace.space.trials import Trial, outcomes, winners


def regret(trials: Sequence[Trial]) -> pd.DataFrame:
    """Rows choose, on validation; columns judge, on test. The mean over the trials.

    The diagonal is not zero: the best model on validation is seldom the best on test.
    """
    matrices = []
    for each in trials:
        losses = shortfall(winners(each.validation.to_numpy()), each.test.to_numpy())
        matrices.append(pd.DataFrame(losses, each.test.columns, each.test.columns))
    return average(matrices)


def shortfall(chosen: np.ndarray, test: Floats) -> Floats:
    """Choices × metrics: the best test score, less that of each choice's winners."""
    return np.fmax.reduce(test, axis=0, initial=-np.inf) - outcomes(chosen, test)


def regret_of_draws(trial: Trial, drawn_winners: pd.DataFrame) -> pd.DataFrame:
    """(rows, metric) × metrics: the mean regret of winners picked on few validation rows.

    `drawn_winners` has a row for each of them: rows, draw, metric and model.
    """
    losses = (trial.test.max() - trial.test).reindex(drawn_winners["model"])
    draws = [drawn_winners[key] for key in ("rows", "metric", "draw")]
    by_draw = losses.set_axis(drawn_winners.index).groupby(draws, observed=True).mean()
    return by_draw.groupby(["rows", "metric"], observed=True).mean()


def best_to_select_by(regrets: pd.DataFrame, cared_for: Sequence[str]) -> pd.DataFrame:
    """Each choosing metric's mean and worst regret on those cared for, lowest mean first."""
    losses = regrets[list(cared_for)].dropna()
    summary = pd.DataFrame({"mean": losses.mean(axis=1), "worst": losses.max(axis=1)})
    summary["worst_on"] = losses.idxmax(axis=1)
    return summary.sort_values(["mean", "worst"], kind="stable")
