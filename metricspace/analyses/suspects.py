"""Suspect labels: the rows on which good models agree, with confidence, on another class."""

from dataclasses import replace

import numpy as np

from metricspace.analyses.predictions import PredictionSet
from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Counts, Floats, Labels
from metricspace.metrics.scoring import ModelScores
from metricspace.problems.problem_data import ProblemData

MOST_MODELS = 5
AUC_ALLOWANCE = 0.02  # below the best model's
ABOVE_CHANCE = 3  # standard errors
# A suspect label gets less than this share of the mean probability that its class gets.
SUSPECT_SHARE = 0.5


def good_models(data: ProblemData, named: str = "") -> list[str]:
    """Give the named model, or the best few by ROC AUC, if their probabilities beat chance."""
    models, scores = data.table.models, data.table.test
    # A calibrated version would vote a second time.
    votes = models["has_predictions"].to_numpy() & (models.index.get_indexer(models["parent"]) < 0)
    votes = models.index == data.find(named) if named else votes
    if (areas := scores["AUC"][votes & scores["MXE"].notna().to_numpy()]).empty:
        raise UnavailableError("Finding suspect labels needs probabilities.", "probabilities")
    chance = 0.5 + ABOVE_CHANCE * data.problem.sizes["test"].chance_auc_error
    if (good := areas[(areas > chance) & (areas >= areas.max() - AUC_ALLOWANCE)]).empty:
        raise UnavailableError(
            "Finding suspect labels needs a model that is clearly better than chance."
        )
    return list(good.nlargest(MOST_MODELS).index)


def consensus(predictions: PredictionSet) -> ModelScores:
    """Average the models' test probabilities."""
    first, *others = predictions.each(predictions.test)
    total = sum((each.scores for each in others), first.scores)
    return replace(first, scores=total / len(predictions.models)) if others else first


def is_suspect(predictions: PredictionSet, predicted: Counts, losses: Floats) -> Labels:
    """Flag the rows that no model predicts as labelled, and whose label is unusually unlikely.

    `predicted` and `losses` are the consensus's classes and log losses.
    """
    test, task = predictions.test, predictions.problem.task
    labels, probabilities = test.targets.astype(np.intp), np.exp(-losses)
    # Judged against its own class, or most rows of a rare class would be suspect.
    weights = test.relative_weights
    typical = np.bincount(labels, weights * probabilities) / np.bincount(labels, weights).clip(
        1e-300
    )
    flags = (predicted != labels) & (probabilities < SUSPECT_SHARE * typical[labels])
    rows = np.flatnonzero(flags)
    for model in predictions.each(test) if len(predictions.models) > 1 else ():
        own = replace(model, scores=model.scores[..., rows])
        flags[rows] &= task.predict(own)[0] != labels[rows]
    return flags
