"""Search a problem's models by name, learner and parameters, for the model pickers."""

import json
from collections.abc import Collection, Sequence

import pandas as pd

from metricspace.analyses.memo import per_problem
from metricspace.analyses.model_table import holds_words
from metricspace.analyses.populations import STUDY_ENSEMBLES
from metricspace.errors import InputError
from metricspace.plots.palette import learner_label
from metricspace.problems.problem_data import ProblemData
from metricspace.wording import quoted
from metricspace.workspace.explorer import Explorer

MAX_MATCHES = 60


def find_models(
    explorer: Explorer,
    problem: str,
    search: str = "",
    picked: Sequence[str] = (),
    among: Collection[str] | None = None,
) -> dict[str, str]:
    """Give names by id: the first models that match the search, then those in `picked`."""
    if not problem:
        return {}
    models = _listed(explorer.load(problem))
    names, offered = models["name"], models if among is None else models[models.index.isin(among)]
    matches = offered[holds_words(offered["words"], search)]
    # A name that holds the search as it was typed comes before one that has its words apart.
    is_apart = ~matches["name"].str.lower().str.contains(search.strip().lower(), regex=False)
    first = is_apart.sort_values(kind="stable").index[:MAX_MATCHES]
    return names[first].to_dict() | names[names.index.isin(picked)].to_dict()


def search_words(models: pd.DataFrame) -> pd.Series:
    """Give each model's searchable text: its name, learner and parameters."""

    def settings(params: str) -> str:
        given = json.loads(params).items()
        return " ".join(f"{key}={value}" for key, value in given if not isinstance(value, dict))

    described = zip(models["name"], models["learner"], models["params"], strict=True)
    words = [
        f"{name} {learner_label(learner)} {settings(params)}" for name, learner, params in described
    ]
    return pd.Series(words, models.index, dtype="str")


def require_models(explorer: Explorer, problem: str, model_ids: Sequence[str]) -> None:
    """Raise if a model is deleted, unknown or of another problem."""
    data = explorer.load(problem)
    for model_id in model_ids:
        if model_id not in data.table.models.index:
            model = explorer.catalog.model(model_id)
            home = explorer.catalog.problem(model.problem)
            raise InputError(
                f"{quoted(model.name)} is a model of {home.name}, not of {data.problem.name}."
            )


@per_problem
def _listed(data: ProblemData) -> pd.DataFrame:
    """List the user's own models first, then those with predictions, each kind best first."""
    table = data.table
    models = table.models.assign(
        of_study=(table.models["origin"] == "study")
        | table.models["learner"].isin(STUDY_ENSEMBLES),
        calibrated=table.models["parent"] != "",
        quality=table.validation.get("SAR"),
        words=search_words(table.models),
    )
    keys = ["of_study", "has_predictions", "calibrated", "quality"]
    ranked = models.sort_values(keys, ascending=[True, False, True, False], kind="stable")
    return ranked[["name", "words"]]
