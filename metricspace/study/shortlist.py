"""Select the few models whose full predictions are bundled."""

import pandas as pd

from metricspace.metrics.standard import STANDARD, TEN
from metricspace.space.population import in_calibration, oriented
from metricspace.space.trials import winners
from metricspace.study.writer import split_scores

SHORTLIST = 60  # models per problem, unless the learners' best models alone are more
# A multiclass problem bundles as many models as fit in this many numbers, and at least six.
_CLASS_SCORES = 800_000
_FEWEST = 6


def shortlist(models: pd.DataFrame) -> list[str]:
    """List each learner's best model on each of the ten metrics, then ensembles that fit.

    A calibrated model is listed as its parent, from which it is recomputed.
    """
    members, scores = _validation_scores(models)
    best = [
        members.at[model, "parent"] or model
        for _, of_learner in scores.groupby(members["learner"], sort=False)
        for model in _fewest_winners(of_learner)
    ]
    ensembles = models.index[models["origin"] == "ensemble"]
    return [*best, *ensembles[: max(SHORTLIST - len(best), 0)]]


def multiclass_shortlist(models: pd.DataFrame, scores_per_model: int) -> list[str]:
    """List as many multiclass models as fit, in order of priority.

    First come the best on validation by accuracy and by cross-entropy, then each learner's most
    accurate, the best on the other metrics, and the rest of `shortlist`.
    """
    members, scores = _validation_scores(models)
    accuracy = scores["ACC"].sort_values(ascending=False, kind="stable")
    most_accurate = accuracy.groupby(members["learner"]).head(1).index
    best = [*scores[["ACC", "MXE"]].idxmax(), *most_accurate, *_fewest_winners(scores)]
    stored_as = [members.at[model, "parent"] or model for model in best]
    room = max(_CLASS_SCORES // scores_per_model, _FEWEST)
    return list(dict.fromkeys([*stored_as, *shortlist(models)]))[:room]


def _validation_scores(models: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the default population, and its ten validation scores with higher better."""
    members = models[(models["origin"] == "study") & in_calibration(models, "default")]
    return members, oriented(split_scores(members, "validation"), STANDARD.select(TEN))


def _fewest_winners(scores: pd.DataFrame) -> list[str]:
    """List a best model for every metric. Of tied models, take the one that wins most others."""
    open_metrics = pd.DataFrame(winners(scores.to_numpy()), scores.index).astype(bool)
    chosen = []
    while open_metrics.any(axis=None):
        chosen.append(open_metrics.sum(axis=1).idxmax())
        open_metrics = open_metrics.loc[:, ~open_metrics.loc[chosen[-1]]]
    return chosen
