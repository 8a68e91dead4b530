"""The two models that are compared until the user has chosen any."""

from collections.abc import Sequence

from metricspace.analyses.memo import per_problem
from metricspace.analyses.populations import population
from metricspace.errors import UnavailableError
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import problem_of


def to_compare(data: ProblemData, picked: Sequence[str]) -> tuple[str, ...]:
    """Keep the picked models of this problem, and make them up to two from its default pair."""
    own = tuple(model_id for model_id in picked if problem_of(model_id) == data.problem.id)
    return own if len(own) >= 2 else tuple(dict.fromkeys([*own, *default_pair(data)]))[:2]


def is_picked_on_test(data: ProblemData, picked: Sequence[str]) -> bool:
    """Whether `to_compare` adds a model that has no validation score to be picked by."""
    added = [model_id for model_id in to_compare(data, picked) if model_id not in picked]
    everyone = population(data, data.problem.task.standard.select(["AUC"]))
    unvalidated = everyone.validation["AUC"].isna() & everyone.members
    return bool(everyone.members.sum() > 2 and unvalidated[added].any())


@per_problem
def default_pair(data: ProblemData) -> tuple[str, ...]:
    """Give a study's newest upload and its best model by ROC AUC, or else the best two models."""
    data.require_rows()
    everyone = population(data, data.problem.task.standard.select(["AUC"]))
    merit = everyone.validation["AUC"].fillna(everyone.test["AUC"])
    models = everyone.models.assign(merit=merit).query("has_predictions")
    best = models[models["member"]].sort_values("merit", ascending=False, kind="stable")
    newest = models.query("origin == 'upload' and not member").index[-1:]
    # Two models of one learner are often all but the same.
    chosen = dict.fromkeys([*newest, *best.drop_duplicates("learner").index, *best.index])
    if len(chosen) < 2:
        raise UnavailableError(
            f"A comparison needs two models, and “{data.problem.name}” has {len(chosen)}.",
            needs="models",
        )
    return tuple(chosen)[:2]
