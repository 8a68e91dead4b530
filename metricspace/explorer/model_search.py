"""Finding a few of a problem's models by name."""

from collections.abc import Sequence

import pandas as pd

from metricspace.analyses.memo import per_problem
from metricspace.analyses.populations import STUDY_ENSEMBLES
from metricspace.catalog.problem_data import ProblemData
from metricspace.explorer.explorer import Explorer

MOST_FOUND = 60


def find_models(
    explorer: Explorer,
    problem: str,
    search: str = "",
    picked: Sequence[str] = (),
    need_predictions: bool = False,
) -> dict[str, str]:
    """Labels by id: the picked models that exist, then the first whose label holds the search."""
    if not problem:
        return {}
    labels = _labels(explorer.load(problem), need_predictions)
    matches = labels[labels.str.lower().str.contains(search.strip().lower(), regex=False)]
    return labels[labels.index.isin(picked)].to_dict() | matches.head(MOST_FOUND).to_dict()


@per_problem
def _labels(data: ProblemData, need_predictions: bool) -> pd.Series:
    """The user's own models first, then those with predictions, each kind best first."""
    table = data.table
    models = table.models.assign(
        of_study=(table.models["origin"] == "study")
        | table.models["learner"].isin(STUDY_ENSEMBLES),
        calibrated=table.models["parent"] != "",
        quality=table.validation.get("SAR"),
    )
    if need_predictions:
        models = models[models["has_predictions"]]
    keys = ["of_study", "has_predictions", "calibrated", "quality"]
    return models.sort_values(keys, ascending=[True, False, True, False], kind="stable")["name"]
