"""Calibration curves with their confidence bands, and the decomposition of the Brier score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from metricspace.metrics.probability import bin_of
from metricspace.metrics.ranking import Counts, Floats
from metricspace.metrics.rows import Rows
from metricspace.stats.bootstrap import for_folds
from metricspace.stats.draws import LEVEL, Draws, wilson
from metricspace.stats.resamples import Resamples
from metricspace.tasks.calibration import fit_isotonic

BINS = 10
# The band is resampled from sums over cells of scores, so its cost does not grow with the rows.
BAND_CELLS = 300


@dataclass(frozen=True)
class BrierParts:
    """The Brier score is miscalibration − discrimination + uncertainty."""

    brier: float
    miscalibration: float
    uncertainty: float

    @property
    def discrimination(self) -> float:
        return max(self.uncertainty + self.miscalibration - self.brier, 0.0)


def brier_parts(brier: float, miscalibration: float, positive_rate: float) -> BrierParts:
    return BrierParts(brier, miscalibration, positive_rate * (1 - positive_rate))


def binned_reliability(rows: Rows, outcomes: Floats, probabilities: Floats) -> pd.DataFrame:
    """Tabulate the mean prediction, and the observed rate with its 95% interval, in equal bins."""
    resamples = Resamples.of(rows)
    sampled = resamples.rows
    outcomes, probabilities = sampled.gather(outcomes), sampled.gather(probabilities)
    filled, cell = np.unique(bin_of(probabilities, BINS), return_inverse=True)
    sizes, events, sums = (
        resamples.sums(cell, len(filled), x) for x in (None, outcomes, probabilities)
    )
    rates = (events / np.where(sizes > 0, sizes, np.nan)).T
    units = np.array([sampled.effective_units(cell == place) for place in range(len(filled))])
    is_plain = sampled.groups is None and sampled.weights is None
    noise = np.nan_to_num(rates[:, 1:] - rates[:, :1])  # some resamples miss a small bin
    size = units if is_plain else np.nan
    draws = Draws(rates[:, 0], noise, units, 1 / units, lowest=0, highest=1, size=size)
    band = for_folds(rows, draws).interval()
    table = {"predicted": sums[0] / sizes[0], "observed": band.value, "rows": sizes[0]}
    return pd.DataFrame(table | {"low": band.low, "high": band.high})


def with_wilson_band(bins: pd.DataFrame) -> pd.DataFrame:
    """Add 95% intervals to stored bins, whose rows are not available for resampling."""
    low, high = wilson(bins["observed"], bins["rows"].to_numpy(), -ndtri(LEVEL / 2))
    return bins.assign(low=low, high=high)


def isotonic_reliability(rows: Rows, probabilities: NDArray[np.floating]) -> pd.DataFrame:
    """Tabulate the observed rate at each prediction by isotonic regression, which needs no bins."""
    fit = fit_isotonic(rows, probabilities)
    return pd.DataFrame({"predicted": fit.scores, "observed": fit.probabilities})


def reliability_band(rows: Rows, probabilities: NDArray[np.floating]) -> pd.DataFrame:
    """Compute a pointwise 95% bootstrap band for the isotonic curve, resampling whole groups."""
    from scipy.optimize import isotonic_regression  # slow to import

    resamples = Resamples.of(rows)
    sampled, probabilities = resamples.rows, resamples.rows.gather(probabilities)
    cell = _cells(probabilities)
    sizes, positives, sums = (
        resamples.sums(cell, cell.max() + 1, each) for each in (None, sampled.labels, probabilities)
    )
    predicted = sums[0] / sizes[0]

    def curve(rows: Floats, positives: Floats) -> Floats:
        is_filled = rows > 0
        fit = isotonic_regression(positives[is_filled] / rows[is_filled], weights=rows[is_filled]).x
        return np.interp(predicted, predicted[is_filled], fit)

    curves = np.transpose(list(map(curve, sizes, positives)))
    block = np.unique(curves[:, 0], return_inverse=True)[1]  # the cells that the fit pools
    step = len(sampled) / sampled.effective_units() / np.bincount(block, sizes[0])[block]
    noise = curves[:, 1:] - curves[:, :1]
    draws = Draws(curves[:, 0], noise, sampled.effective_units(), step, lowest=0, highest=1)
    band = for_folds(rows, draws).interval()
    # The true curve never falls, so each bound holds for the cells on one side of it too.
    low, high = np.maximum.accumulate(band.low), np.minimum.accumulate(band.high[::-1])[::-1]
    return pd.DataFrame({"predicted": predicted, "low": low, "high": high})


def _cells(probabilities: NDArray[np.floating]) -> Counts:
    """Assign rows to non-empty cells that are narrow both in rows and in scores."""
    ordered = np.sort(probabilities)
    by_rows = ordered[np.linspace(0, len(ordered) - 1, BAND_CELLS).astype(np.intp)]
    by_score = ordered[np.searchsorted(ordered[:-1], np.linspace(0, 1, BAND_CELLS // 3))]
    return np.searchsorted(np.union1d(by_rows, by_score), probabilities)
