"""Which learner wins: each one's best model on validation, judged on test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from metricspace.space.trials import Trial, outcomes, winners


def learner_scores(trials: Sequence[Trial]) -> pd.DataFrame:
    """(problem, learner) × metrics: the normalized test score of the model chosen by each."""
    index, rows = [], []
    for each in trials:
        validation, test = each.validation.to_numpy(), each.test.to_numpy()
        for learner, own in each.models.groupby("learner", sort=False).indices.items():
            chosen_scores = outcomes(winners(validation[own]), test[own]).diagonal()
            index.append((each.problem, learner))
            rows.append(dict(zip(each.test.columns, chosen_scores, strict=True)))
    table = pd.DataFrame(rows, pd.MultiIndex.from_tuples(index, names=["problem", "learner"]))
    # A problem has several trials when it is judged fold by fold.
    return table.groupby(["problem", "learner"], sort=False).mean().dropna(how="all")


def learner_choices(trials: Sequence[Trial]) -> pd.DataFrame:
    """List the models behind `learner_scores`: problem, learner, metric, model and name."""
    rows = []
    for each in trials:
        validation, metrics = each.validation.to_numpy(), each.validation.columns.tolist()
        ids, names = each.models.index.to_numpy(), each.models["name"].to_numpy()
        for learner, own in each.models.groupby("learner", sort=False).indices.items():
            rows += [
                (each.problem, learner, metrics[column], ids[own[row]], names[own[row]])
                for row, column in np.argwhere(winners(validation[own]))
            ]
    table = pd.DataFrame(rows, columns=["problem", "learner", "metric", "model", "name"])
    return table.drop_duplicates(ignore_index=True)


def rank_learners(scores: pd.DataFrame) -> pd.DataFrame:
    """Learners × metrics, the mean over problems; the best on average comes first."""
    means = scores.groupby("learner", sort=False).mean()
    return means.loc[means.mean(axis=1).sort_values(ascending=False, kind="stable").index]
