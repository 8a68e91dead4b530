"""Rank learners by the test score of each one's best model on the validation set."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from metricspace.space.trials import Trial, outcomes, winners


def learner_scores(trials: Sequence[Trial]) -> pd.DataFrame:
    """Tabulate (problem, learner) × metrics: the normalized test score of each selected model."""
    index, rows = [], []
    for trial in trials:
        validation, test = trial.validation.to_numpy(), trial.test.to_numpy()
        for learner, positions in trial.models.groupby("learner", sort=False).indices.items():
            selected_scores = outcomes(winners(validation[positions]), test[positions]).diagonal()
            index.append((trial.problem, learner))
            rows.append(dict(zip(trial.test.columns, selected_scores, strict=True)))
    table = pd.DataFrame(rows, pd.MultiIndex.from_tuples(index, names=["problem", "learner"]))
    # A problem has several trials when the selection is cross-validated.
    return table.groupby(["problem", "learner"], sort=False).mean().dropna(how="all")


def learner_choices(trials: Sequence[Trial]) -> pd.DataFrame:
    """List the models behind `learner_scores`: problem, learner, metric, model and name."""
    rows = []
    for trial in trials:
        validation, metrics = trial.validation.to_numpy(), trial.validation.columns.tolist()
        ids, names = trial.models.index.to_numpy(), trial.models["name"].to_numpy()
        for learner, positions in trial.models.groupby("learner", sort=False).indices.items():
            rows += [
                (
                    trial.problem,
                    learner,
                    metrics[column],
                    ids[positions[row]],
                    names[positions[row]],
                )
                for row, column in np.argwhere(winners(validation[positions]))
            ]
    table = pd.DataFrame(rows, columns=["problem", "learner", "metric", "model", "name"])
    return table.drop_duplicates(ignore_index=True)


def rank_learners(scores: pd.DataFrame) -> pd.DataFrame:
    """Average over the problems, as learners × metrics, with the best learner first."""
    means = scores.groupby("learner", sort=False).mean()
    return means.loc[means.mean(axis=1).sort_values(ascending=False, kind="stable").index]
