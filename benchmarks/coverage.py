"""How often does a 95% interval cover the population's value?

Seeded, so the figures are the same on any machine: python -m benchmarks.coverage [TRIALS]
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from metricspace.metrics import clinical
from metricspace.metrics.multiclass.kinds import Scores, softmax
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import interpret, score_models
from metricspace.metrics.standard import TEN
from metricspace.stats.bootstrap import draw
from metricspace.tasks.calibration import sigmoid
from metricspace.tasks.task import task_of

TRIALS = 400
POPULATION_SCORES = 2_000_000


@dataclass(frozen=True)
class World:
    """Test sets for two models, each of which sees the true log-odds through its own noise."""

    rows: int
    rows_per_group: int = 1
    offset: float = -1.5  # of the log-odds; it sets the share of positives
    signal: float = 2.0
    kept_negatives: float = 1.0  # the others are left out, and weights make up for them
    noises: tuple[float, float] = (0.3, 1.0)

    def draw(self, random: np.random.Generator) -> tuple[Rows, Scores]:
        """The rows of a group share their label, and four fifths of each model's error."""
        groups = np.arange(self.rows) // self.rows_per_group
        log_odds = self.signal * random.normal(size=groups[-1] + 1) + self.offset
        labels = (random.random(len(log_odds)) < sigmoid(log_odds))[groups]
        errors = np.sqrt(0.8) * random.normal(size=(2, len(log_odds)))[:, groups]
        errors += np.sqrt(0.2) * random.normal(size=(2, self.rows))
        scores = sigmoid(log_odds[groups] + np.array(self.noises)[:, None] * errors)
        if self.kept_negatives == 1:
            return Rows(labels, groups if self.rows_per_group > 1 else None), scores
        kept = labels | (random.random(self.rows) < self.kept_negatives)
        weights = np.where(labels[kept], 1, 1 / self.kept_negatives)
        return Rows(labels[kept], weights=weights), scores[:, kept]

    def population(self) -> "World":
        return replace(self, rows=POPULATION_SCORES // 2, rows_per_group=1, kept_negatives=1)


@dataclass(frozen=True)
class Separated:
    """Two models whose classes' scores are normal, and so far apart as to give this ROC AUC."""

    rows: int
    area: float

    def draw(self, random: np.random.Generator) -> tuple[Rows, Scores]:
        labels, gap = random.random(self.rows) < 0.5, np.sqrt(2) * ndtri(self.area)
        margins = random.normal(size=(2, self.rows)) + gap * (labels - 0.5)
        return Rows(labels), sigmoid(gap * margins)

    def population(self) -> "Separated":
        return replace(self, rows=POPULATION_SCORES // 2)


@dataclass(frozen=True)
class LongTail:
    """Two multiclass models. A class's share falls as its rank to the power of `skew`."""

    rows: int
    classes: int
    skew: float = 1.0

    def draw(self, random: np.random.Generator) -> tuple[Rows, Scores]:
        shares = np.arange(1.0, self.classes + 1) ** -self.skew
        targets = random.choice(self.classes, self.rows, p=shares / shares.sum())
        logits = random.normal(size=(2, self.classes, self.rows)).astype(np.float32)
        logits[:, targets, np.arange(self.rows)] += np.array([[2.6], [2.2]])
        names = tuple(map(str, range(self.classes)))
        return Rows(targets, classes=names), np.stack([softmax(2 * each) for each in logits])

    def population(self) -> "LongTail":
        return replace(self, rows=3 * POPULATION_SCORES // self.classes)


def coverage(
    world: World | Separated | LongTail, ids: Sequence[str], trials: int = TRIALS
) -> pd.DataFrame:
    """Give the share of intervals that cover, for the first model and for the difference."""
    random = np.random.default_rng(0)
    everyone, scores = world.population().draw(random)
    metrics = task_of(everyone.classes).standard.select(ids, to_rank=False)
    first, second = score_models(everyone, scores, metrics, Rules()).values
    covered = np.zeros((2, len(ids)))
    for _ in range(trials):
        rows, scores = world.draw(random)
        draws = draw(rows, [interpret(each, Rules()) for each in scores], metrics)
        for place, (estimate, truth) in enumerate(
            [(draws[0], first), (draws[0] - draws[1], first - second)]
        ):
            interval = estimate.interval()
            covered[place] += (interval.low <= truth) & (truth <= interval.high)
    return pd.DataFrame(covered.T / trials, index=ids, columns=["model", "difference"])


def main(trials: int) -> None:
    binary = [*TEN, "PRE", "REC", "MCC", "ECE", *(metric.id for metric in clinical.METRICS)]
    cases = {
        "1,000 rows": (World(1000), binary),
        "200 groups of 8": (World(1600, rows_per_group=8), binary),
        "2,000 rows, 3% positive": (World(2000, offset=-4.4, signal=1.5), binary),
        "One negative in 10, weighted": (World(5000, offset=-4, kept_negatives=0.1), binary),
        "ROC AUC 0.998, 200 rows": (Separated(200, 0.998), ["ACC", "FSC", "AUC", "APR", "MXE"]),
        "40 classes, 600 rows": (LongTail(600, 40), [*TEN, "BAC", "PRE"]),
    }
    covered = {name: coverage(world, ids, trials) for name, (world, ids) in cases.items()}
    table = pd.concat(covered, axis=1).map("{:.0%}".format, na_action="ignore").fillna("")
    print(f"Coverage of 95% intervals, {trials} trials\n{table.to_string()}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else TRIALS)
