"""How often does a comparison of two equal methods name a winner?"""

from collections.abc import Iterator

import numpy as np

from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, interpret
from metricspace.metrics.standard import STANDARD
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import Draws
from metricspace.stats.seeds import SeedMean
from metricspace.stats.verdicts import judge
from metricspace.tasks.calibration import sigmoid

ROWS, RUNS, TEST_SETS, SPLITS = 1000, 40, 20, 25
METRICS = STANDARD.select(["AUC", "ACC", "MXE"])


def runs(random: np.random.Generator, spread: float) -> Draws:
    """Score many runs of one method, whose quality varies with the seed by `spread`."""
    signal = 2 * random.normal(size=ROWS)

    def models() -> Iterator[ModelScores]:
        for noise in random.normal(1.5, spread, RUNS):
            yield interpret(sigmoid(signal + noise * random.normal(size=ROWS)), Rules())

    return draw(Rows(random.random(ROWS) < sigmoid(signal)), models(), METRICS)


def winners(random: np.random.Generator, drawn: Draws, seeds: int) -> list[bool]:
    """Label some runs A and others B. Is there a winner on ROC AUC, and on any metric?"""
    sides = random.permutation(RUNS)[: 2 * seeds].reshape(2, seeds)
    a, b = (SeedMean.of(drawn[own], side) for side, own in enumerate(sides))
    gap, _ = a.minus(b)
    return [judge(gap[:1]).significant.any(), judge(gap).significant.any()]


def main() -> None:
    print(f"False winners in {TEST_SETS * SPLITS} trials: on ROC AUC / on any of three metrics")
    for spread in (0.0, 0.15, 0.5):
        random = np.random.default_rng(0)
        drawn = [runs(random, spread) for _ in range(TEST_SETS)]
        for seeds in (1, 2, 3, 5, 10):
            trials = [winners(random, each, seeds) for each in drawn for _ in range(SPLITS)]
            one, three = np.mean(trials, axis=0)
            print(f"spread {spread:<5} {seeds:>2} seeds each  {one:6.1%} / {three:.1%}", flush=True)


if __name__ == "__main__":
    main()
