"""How often is a steady rule called worse over 24 months, and how soon is a drift seen?

Seeded, so the figures are the same on any machine: python -m benchmarks.validation [TRIALS]
"""

import sys

import numpy as np
import pandas as pd

import metricspace
from metricspace.metrics.logistic import sigmoid

TRIALS = 60
MONTHS, DRIFT_FROM = 24, 12
SELECTION_ROWS = 4000


def sample(random: np.random.Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Draw labels, a fifth of them positive, and the log-odds of a model with a ROC AUC of 0.85."""
    truth = random.normal(-2, 1.8, rows)
    return random.random(rows) < sigmoid(truth), truth + random.normal(0, 0.5, rows)


def trial(seed: int, rows_per_month: int, shift: float) -> pd.DataFrame:
    """Select a rule on fresh rows, and list its "worse" verdicts on 24 further months."""
    random = np.random.default_rng(seed)
    labels, log_odds = sample(random, SELECTION_ROWS)
    rule = metricspace.evaluate(labels, sigmoid(log_odds)).select(min_recall=0.8).rule
    labels, log_odds = sample(random, MONTHS * rows_per_month)
    months = np.arange(MONTHS).repeat(rows_per_month)
    scores = sigmoid(log_odds - shift * (months >= DRIFT_FROM))
    return metricspace.validate(rule, labels, scores, periods=months).table.query(
        "verdict == 'worse'"
    )


def delay(worse: pd.DataFrame) -> float:
    """Count the months of drift up to the first that is itself called worse."""
    months = worse.loc[worse["period"] != "all", "period"].astype(int)
    return min(months[months >= DRIFT_FROM] - DRIFT_FROM + 1, default=np.inf)


def main(trials: int) -> None:
    for rows in (100, 1000):
        alarms = sum(len(trial(seed, rows, 0)) > 0 for seed in range(trials))
        print(f"Steady, {rows:,} rows a month: called worse in {alarms} of {trials} trials")
    for shift in (0.5, 1.0):
        results = [trial(seed, 1000, shift) for seed in range(trials // 4)]
        delays, seen = np.array(list(map(delay, results))), sum(len(x) > 0 for x in results)
        print(
            f"Log-odds {shift} lower from month 13, 1,000 rows a month: called worse in {seen} of "
            f"{len(results)}; in the first month in {(delays == 1).sum()}, and within three in "
            f"{(delays <= 3).sum()}"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else TRIALS)
