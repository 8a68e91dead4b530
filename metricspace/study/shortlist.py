"""The few models whose full predictions are shipped."""

import pandas as pd

from metricspace.metrics.standard import STANDARD, TEN
from metricspace.space.population import in_calibration, oriented
from metricspace.space.trials import winners
from metricspace.study.writer import split_scores

SHORTLIST = 60  # models a problem, unless the learners' bests alone are more
# With many classes, a problem ships as many models as this many numbers hold, and at least six.
_CLASS_SCORES = 800_000
_FEWEST = 6


def shortlist(models: pd.DataFrame) -> list[str]:
    """Each learner's best on validation by each of the ten, then ensembles while there is room.

    A calibrated model is listed as its parent, from which it is recomputed.
    """
    members, merits = _merits(models)
    best = [
        members.at[model, "parent"] or model
        for _, own in merits.groupby(members["learner"], sort=False)
        for model in _fewest_winners(own)
    ]
    ensembles = models.index[models["origin"] == "ensemble"]
    return [*best, *ensembles[: max(SHORTLIST - len(best), 0)]]


def many_class_shortlist(models: pd.DataFrame, scores_a_model: int) -> list[str]:
    """List, while there is room: the best on validation by accuracy and by cross-entropy, each
    learner's most accurate from the best down, the other metrics' best, and the shortlist."""
    members, merits = _merits(models)
    accuracy = merits["ACC"].sort_values(ascending=False, kind="stable")
    most_accurate = accuracy.groupby(members["learner"]).head(1).index
    best = [*merits[["ACC", "MXE"]].idxmax(), *most_accurate, *_fewest_winners(merits)]
    stored_as = [members.at[model, "parent"] or model for model in best]
    room = max(_CLASS_SCORES // scores_a_model, _FEWEST)
    return list(dict.fromkeys([*stored_as, *shortlist(models)]))[:room]


def _merits(models: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the default population, and its validation scores on the ten with higher better."""
    members = models[(models["origin"] == "study") & in_calibration(models, "default")]
    return members, oriented(split_scores(members, "validation"), STANDARD.select(TEN))


def _fewest_winners(merits: pd.DataFrame) -> list[str]:
    """A winner of every metric. Where several tie, the one that also wins most of the others."""
    open_metrics = pd.DataFrame(winners(merits.to_numpy()), merits.index).astype(bool)
    chosen = []
    while open_metrics.any(axis=None):
        chosen.append(open_metrics.sum(axis=1).idxmax())
        open_metrics = open_metrics.loc[:, ~open_metrics.loc[chosen[-1]]]
    return chosen
