"""Decision curves (net benefit), and the error rate against coverage."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.decisions import net_benefit
from metricspace.metrics.ranking import Floats
from metricspace.metrics.rows import Rows

POINTS = 200
TREAT_ALL, TREAT_NONE = "Treat all", "Treat none"


def threshold_grid(prevalence: float) -> Floats:
    """Space thresholds evenly from 0 up to 20 times the prevalence, or up to 1 if that is less."""
    return np.linspace(0, min(1, 20 * prevalence), POINTS + 1)[:-1].round(12)


def decision_curve(rows: Rows, probabilities: NDArray, thresholds: Floats) -> pd.DataFrame:
    """Tabulate a model's net benefit by threshold probability (Vickers and Elkin, 2006)."""
    benefits = net_benefit(rows, probabilities, thresholds)
    return pd.DataFrame({"threshold": thresholds, "net_benefit": benefits})


def default_strategies(prevalence: float, thresholds: Floats) -> pd.DataFrame:
    """Tabulate the net benefit of treating all rows, and of treating none."""
    rows = Rows(np.array([True, False]), weights=np.array([prevalence, 1 - prevalence]))
    curves = [
        decision_curve(rows, np.full(2, score), thresholds).assign(model="", name=name)
        for name, score in ((TREAT_ALL, 1.0), (TREAT_NONE, -1.0))
    ]
    return pd.concat(curves, ignore_index=True)


def coverage_curve(confidence: NDArray, correct: NDArray, weights: Floats) -> pd.DataFrame:
    """Tabulate the error rate of the rows at or above each confidence, and their share of all."""
    levels, level = np.unique(-confidence[weights > 0], return_inverse=True)
    answered, wrong = (
        np.bincount(level, each[weights > 0]).cumsum()
        for each in (weights, weights * (1 - correct))
    )
    coverage = answered / answered[-1]
    kept = np.unique(np.searchsorted(coverage, np.linspace(0, 1, POINTS + 1)[1:] - 1e-12))
    table = {"coverage": coverage, "error": wrong / answered, "confidence": -levels}
    return pd.DataFrame(table).iloc[kept]
