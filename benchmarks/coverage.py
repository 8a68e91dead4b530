"""Do the 95% intervals cover the truth, and how often do the tests find a difference in none?

Seeded, so the figures are the same on any machine: python -m benchmarks.coverage
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.metrics.ranking import Counts, Floats, Labels, Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.stats.intervals import RESAMPLES, bootstrap
from metricspace.stats.significance import delong, mcnemar
from metricspace.tasks.calibration import sigmoid

TRIALS = 500


@dataclass(frozen=True)
class World:
    """Test sets for two models, each of which sees the true log-odds through its own noise."""

    rows: int
    rows_a_group: int = 1
    offset: float = -1.5  # of the log-odds; it sets the share of positives

    def draw(
        self, random: np.random.Generator, noises: tuple[float, float] = (0.3, 1.0)
    ) -> tuple[Labels, Floats, Counts | None]:
        """The rows of a group share their label, and four fifths of each model's error."""
        groups = np.arange(self.rows) // self.rows_a_group
        log_odds = 2 * random.normal(size=groups[-1] + 1) + self.offset
        labels = random.random(len(log_odds)) < sigmoid(log_odds)
        errors = np.sqrt(0.8) * random.normal(size=(2, len(log_odds)))[:, groups]
        errors += np.sqrt(0.2) * random.normal(size=(2, self.rows))
        scores = sigmoid(log_odds[groups] + np.array(noises)[:, None] * errors)
        return labels[groups], scores, groups if self.rows_a_group > 1 else None


def coverage(
    world: World, ids: Sequence[str], trials: int = TRIALS, resamples: int = RESAMPLES
) -> pd.DataFrame:
    """The share of intervals that hold a metric's mean over all test sets of this size."""
    random, metrics = np.random.default_rng(0), STANDARD.select(ids)
    samples = (world.draw(random) for _ in range(8 * trials))
    first, second = np.mean(
        [
            score_models(Rows(labels), scores, metrics, Rules()).values
            for labels, scores, _ in samples
        ],
        axis=0,
    )
    covered = np.zeros((2, len(ids)))
    for trial in range(trials):
        labels, scores, groups = world.draw(random)
        found = bootstrap(
            Rows(labels, groups), scores, metrics, Rules(), resamples=resamples, seed=trial
        )
        for row, (interval, truth) in enumerate(
            [(found.interval(0), first), (found.difference(0, 1), first - second)]
        ):
            covered[row] += (interval.low <= truth) & (truth <= interval.high)
    return pd.DataFrame(covered.T / trials, index=ids, columns=["one model", "difference"])


def false_findings(world: World, trials: int = 2 * TRIALS, resamples: int = RESAMPLES) -> pd.Series:
    """How often two equally good models are told apart at the 5% level."""
    random, metrics = np.random.default_rng(0), STANDARD.select(["AUC", "ACC"])
    findings = []
    for trial in range(trials):
        labels, scores, groups = world.draw(random, noises=(1.0, 1.0))
        gap = bootstrap(
            Rows(labels, groups), scores, metrics, Rules(), resamples=resamples, seed=trial
        ).difference(0, 1)
        p_values = np.array([delong(labels, *scores), mcnemar(*((scores >= 0.5) == labels))])
        findings.append([*((gap.low > 0) | (gap.high < 0)), *(p_values < 0.05)])
    names = ["AUC interval", "ACC interval", "DeLong", "McNemar"]
    return pd.Series(np.mean(findings, axis=0), index=names)


def main() -> None:
    worlds = {
        "1,000 rows": World(1000),
        "200 groups of 8": World(1600, rows_a_group=8),
        "1,000 rows, 3% positive": World(1000, offset=-5.0),
    }
    ids = [*TEN, "ECE", "MCB"]
    covered = pd.concat({name: coverage(world, ids) for name, world in worlds.items()}, axis=1)
    print(f"Coverage of 95% intervals, {TRIALS} trials\n{covered.to_string()}\n", flush=True)
    rates = pd.DataFrame({name: false_findings(world) for name, world in worlds.items()})
    print(f"False findings at the 5% level, {2 * TRIALS} trials\n{rates.to_string()}")


if __name__ == "__main__":
    main()
