"""Search for the blend of metrics with the lowest worst-case regret."""

from collections.abc import Sequence

import numpy as np

from metricspace.metrics.ranking import Floats
from metricspace.space.regret import shortfall
from metricspace.space.trials import winners

# Weights move in twentieths, as the designer's sliders do.
STEPS = 20
CELLS_AT_ONCE = 4_000_000


def candidate_weights(parts: int, count: int = 2000, seed: int = 0) -> Floats:
    """List the blends to try: each metric alone, then seeded random ones, mostly of a few metrics.

    Regret is a step function of the weights, so there is no slope for an optimiser to follow.
    """
    random = np.random.default_rng(seed)
    drawn = random.multinomial(STEPS, random.dirichlet(np.full(parts, 0.4), count)) / STEPS
    return np.vstack([np.eye(parts), drawn])


def blend_regrets(unit_scores: Floats, test: Floats, weights: Floats) -> Floats:
    """Compute one problem's regrets as blends × metrics. `unit_scores` are the validation scores,
    as models × parts."""
    missing, filled = np.isnan(unit_scores), np.nan_to_num(unit_scores)
    regrets = []
    for batch in np.array_split(weights, 1 + len(weights) * len(test) // CELLS_AT_ONCE):
        blended = filled @ batch.T
        if missing.any():
            blended[missing @ (batch.T > 0)] = np.nan
        regrets.append(shortfall(winners(blended), test))
    return np.vstack(regrets)


def least_worst(regrets: Sequence[Floats]) -> int:
    """Find the blend whose worst mean regret over these problems is lowest."""
    stack = np.array(regrets)
    defined = (~np.isnan(stack)).sum(axis=0)
    means = np.nansum(stack, axis=0) / np.where(defined > 0, defined, np.nan)
    return int(np.nanargmin(np.fmax.reduce(means, axis=1)))
