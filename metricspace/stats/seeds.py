"""The mean score of a method that was run with several seeds, and how that mean would vary.

Resampling the rows shows how the mean of these very runs varies. The spread between the runs adds
how it would vary with other seeds.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from metricspace.metrics.ranking import Floats
from metricspace.stats.draws import Draws


@dataclass(frozen=True)
class SeedMean:
    draws: Draws  # of the mean over the runs. A single run stands for itself.
    seeds: int
    variance: Floats  # the part of the mean's variance that more seeds would shrink

    @classmethod
    @np.errstate(divide="ignore", invalid="ignore")
    def of(cls, runs: Draws, method: int) -> "SeedMean":
        """Average the runs on the first axis. Each `method` gets independent resamples."""
        seeds = runs.shape[0]
        if seeds == 1:
            return cls(runs[0], 1, np.zeros(runs.shape[1:]))
        mean, value = runs.mean(), runs.value.mean(axis=0)
        variance = runs.value.var(axis=0, ddof=1) / seeds
        # Runs also differ by sampling error, which the resamples of the rows already hold.
        counted = runs.centred.var(axis=0, ddof=1).mean(axis=-1) / seeds
        uncounted = np.where(variance > counted, 1 - counted / variance, 0)
        # Normal weights, because a few seeds have too few distinct resamples.
        weights = np.random.default_rng([1, method]).normal(size=(seeds, runs.noise.shape[-1]))
        weights = (weights - weights.mean(axis=1, keepdims=True)) / np.sqrt(seeds * (seeds - 1))
        noise = np.tensordot((runs.value - value) * np.sqrt(uncounted), weights, (0, 0))
        draws = replace(mean, value=value, noise=mean.noise + noise)
        return cls(draws, seeds, np.maximum(variance, counted))

    @np.errstate(divide="ignore", invalid="ignore")
    def minus(self, other: "SeedMean") -> tuple[Draws, Floats]:
        """Subtract two means, and return also the share of the variance that is due to seeds.

        Few seeds show their own spread poorly, so it has Welch's degrees of freedom.
        """
        gap = self.draws - other.draws
        shares = [np.nan_to_num(x.variance / gap.error**2, posinf=0) for x in (self, other)]
        doubt = sum(
            share**2 / max(each.seeds - 1, 1)
            for share, each in zip(shares, (self, other), strict=True)
        )
        units = np.minimum(gap.units, 1 + 1 / np.asarray(doubt))
        return replace(gap, units=units), np.minimum(shares[0] + shares[1], 1)


@np.errstate(divide="ignore", invalid="ignore")
def split_growth(growth: ArrayLike, seed_share: ArrayLike) -> tuple[Floats, Floats]:
    """Compute the factors by which rows and seeds must grow to shrink a variance `growth` times.

    A source that takes less than half of the allowed variance does not need to grow.
    """
    of_seeds = np.multiply(growth, seed_share)
    of_rows = growth - of_seeds
    allowed = np.minimum(of_seeds, np.maximum(1 - of_rows, 0.5))
    return np.fmax(of_rows / (1 - allowed), 1), np.fmax(of_seeds / allowed, 1)
