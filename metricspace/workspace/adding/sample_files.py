"""Files to try the Upload page with, made from the bundled study's real predictions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.errors import NotFoundError
from metricspace.workspace.downloads import prediction_rows
from metricspace.workspace.explorer import Explorer

_OWN_PROBLEM_MODELS = 12
_OWN_PROBLEM_ROWS = 4_000
_LEADERBOARD_MODELS = 60


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    make: Callable[[Explorer], pd.DataFrame]
    problem: str = ""  # the bundled problem that it is for


def sample_table(explorer: Explorer, filename: str) -> pd.DataFrame:
    if filename not in SAMPLES:
        raise NotFoundError(f"There is no such sample. Choose from {', '.join(SAMPLES)}.")
    return SAMPLES[filename].make(explorer)


def _study_models(explorer: Explorer, problem: str) -> pd.DataFrame:
    models = explorer.catalog.table(problem).models
    return models[(models["origin"] == "study") & (models["calibration"] == "none")]


def _shortlist(explorer: Explorer, problem: str) -> pd.DataFrame:
    """List the models whose predictions are shipped, the best on validation first."""
    models = _study_models(explorer, problem)
    aucs = explorer.catalog.table(problem).validation["AUC"]
    return models.loc[aucs[models.index[models["has_predictions"]]].sort_values().index[::-1]]


def _predicted(explorer: Explorer, problem: str, models: pd.Series) -> pd.DataFrame:
    """Tabulate the validation and test rows, with a column per model. `models` has names by id."""
    rows = explorer.rows(problem)
    table = rows.loc[rows["split"] != "train", ["id", "split", "label"]]
    for model_id, name in models.items():
        predictions = explorer.catalog.predictions(str(model_id)) or {}
        scores = np.concatenate([predictions["validation"], predictions["test"]])
        table[name] = scores.astype(np.float64).round(6)
    return table


def _one_model(explorer: Explorer) -> pd.DataFrame:
    models = _shortlist(explorer, "adult")
    boosted = models[models["learner"] == "BST-DT"]
    table = _predicted(explorer, "adult", pd.Series("score", boosted.index[:1]))
    return table[["id", "score"]]


def _own_problem(explorer: Explorer) -> pd.DataFrame:
    models = _shortlist(explorer, "telescope").drop_duplicates("name")
    # One of each learner first, then the second of each.
    rank = models.groupby("learner").cumcount().sort_values(kind="stable")
    names = models.loc[rank.index[:_OWN_PROBLEM_MODELS], "name"]
    return _predicted(explorer, "telescope", names).head(_OWN_PROBLEM_ROWS)


def _multiclass(explorer: Explorer) -> pd.DataFrame:
    models = _shortlist(explorer, "beans")
    probable = models[models["learner"] != "SVM"]  # an SVM gives margins
    return prediction_rows(explorer, probable.index[0]).drop(columns=["split", "label"]).round(6)


def _leaderboard(explorer: Explorer) -> pd.DataFrame:
    models = _study_models(explorer, "letter-am")
    models = models.iloc[:: max(1, len(models) // _LEADERBOARD_MODELS)].head(_LEADERBOARD_MODELS)
    scores = explorer.catalog.table("letter-am").test.loc[models.index].astype(np.float64)
    as_scikit_learn_names_them = {
        "accuracy": scores["ACC"],
        "f1": scores["FSC"],
        "matthews_corrcoef": scores["MCC"],
        "roc_auc": scores["AUC"],
        "average_precision": scores["AP"],
        "neg_log_loss": -scores["MXE"] * np.log(2),
        "neg_brier_score": -scores["BRI"],
    }
    return models[["name", "learner"]].assign(**as_scikit_learn_names_them).round(6)


SAMPLES = {
    "adult-boosted-trees.csv": Sample(
        "One model on Adult", "Ids and scores of boosted trees.", _one_model, "adult"
    ),
    "gamma-rays.csv": Sample(
        "A problem of its own", "Labels, and a column for each of 12 models.", _own_problem
    ),
    "beans.csv": Sample(
        "Multiclass", "Ids, and one column per variety of bean.", _multiclass, "beans"
    ),
    "letter-leaderboard.csv": Sample(
        "A score table", "One row per model, one column per metric.", _leaderboard
    ),
}
