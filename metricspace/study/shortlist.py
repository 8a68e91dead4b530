"""The few models whose full predictions are shipped."""

import pandas as pd

from metricspace.catalog.study_writer import split_scores
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.space.population import in_calibration, oriented
from metricspace.space.trials import winners

SHORTLIST = 60  # models a problem, unless the learners' bests alone are more


def shortlist(models: pd.DataFrame) -> list[str]:
    """Each learner's best on validation by each of the ten, then ensembles while there is room.

    A calibrated model is listed as its parent, from which it is recomputed.
    """
    members = models[(models["origin"] == "study") & in_calibration(models, "default")]
    merits = oriented(split_scores(members, "validation"), STANDARD.select(TEN))
    best = [
        members.at[model, "parent"] or model
        for _, own in merits.groupby(members["learner"], sort=False)
        for model in _fewest_winners(own)
    ]
    ensembles = models.index[models["origin"] == "ensemble"]
    return [*best, *ensembles[: max(SHORTLIST - len(best), 0)]]


def _fewest_winners(merits: pd.DataFrame) -> list[str]:
    """A winner of every metric. Where several tie, the one that also wins most of the others."""
    open_metrics = pd.DataFrame(winners(merits.to_numpy()), merits.index).astype(bool)
    chosen = []
    while open_metrics.any(axis=None):
        chosen.append(open_metrics.sum(axis=1).idxmax())
        open_metrics = open_metrics.loc[:, ~open_metrics.loc[chosen[-1]]]
    return chosen
