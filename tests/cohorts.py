"""Made-up rows for a rule to be selected on, and later ones on which its model drifts."""

import numpy as np
import pandas as pd
from scipy.special import expit

MONTHS = [f"2025-{month:02}" for month in range(1, 13)]


def cohort(rows, seed, shift=0.0):
    """Labels, and calibrated probabilities whose log-odds are then lowered by `shift`."""
    random = np.random.default_rng(seed)
    truth = random.normal(-1.2, 1.8, rows)
    return random.random(rows) < expit(truth), expit(truth - shift)


def drifting(rows=12_000):
    """A year of rows, whose scores are too low from September on."""
    dates = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(rows) * 365 // rows, "D")
    labels, scores = cohort(rows, seed=4, shift=1.0 * (dates.month >= 9))
    return pd.DataFrame({"date": dates, "label": labels.astype(int), "model": scores})
