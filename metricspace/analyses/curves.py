"""Which curves to draw: of which models if none is named, and with many classes of which class."""

import numpy as np

from metricspace.analyses.coarsened import class_scores
from metricspace.analyses.populations import STUDY_ENSEMBLES
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.samples import samples
from metricspace.analyses.scope import Scope
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.curves import CurveSummary, summarize_curves
from metricspace.metrics.labels import class_key
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.problems.problem_data import ProblemData
from metricspace.wording import listed, quoted

MOST_MODELS = 8
MOST_OWN_BY_DEFAULT = 3


def models_to_draw(scope: Scope) -> tuple[list[str], str]:
    """Choose each learner's best and the user's newest, and say how."""
    # Calls alone have no ROC area, and a class's curves are drawn from the predictions.
    is_many = bool(scope.data.problem.classes)
    metric = "ACC" if is_many else "AUC"
    (sample,) = samples(scope.but(scaling="std", metrics=(metric,)))
    everyone, selected = sample.population, sample.selected
    if is_many and (at_hand := selected & everyone.models["has_predictions"].to_numpy()).any():
        selected = at_hand
    validated = everyone.validation[metric][selected].notna().any()
    areas = (everyone.validation if validated else everyone.test)[metric][selected]
    ranked = everyone.models.loc[areas.sort_values(ascending=False, kind="stable").index]
    by_auc = f"by {'validation' if validated else 'test'} {metric}"

    guests = everyone.models[~everyone.members & ~everyone.models["learner"].isin(STUDY_ENSEMBLES)]
    own = list(guests.index[::-1][:MOST_OWN_BY_DEFAULT])
    if ranked["learner"].nunique() > 1:
        best, how = ranked.drop_duplicates("learner"), f"Each learner's best {by_auc}"
    else:
        best, how = ranked, f"The best {by_auc}"
    how += ", with your newest" if own else ""
    how += f"; the first {MOST_MODELS}." if len(own) + len(best) > MOST_MODELS else "."
    return [*own, *best.index][:MOST_MODELS], how


def find_class(data: ProblemData, name: str, model_id: str) -> int:
    """Give the number of a class, or with none named, of the one that a model finds hardest."""
    classes, rows = data.problem.classes, data.problem.sizes["test"].class_rows
    if not name:
        summary = data.curves[model_id]
        assert isinstance(summary, ClassSummary)
        cells = summary.confusion
        return int(np.argmin(np.where(rows, cells.diagonal() / cells.sum(axis=1).clip(1e-300), 2)))
    keys = list(map(class_key, classes))
    if class_key(name) not in keys:
        raise InputError(f"There is no class {quoted(name)}. Choose from {listed(classes)}.")
    number = classes.index(name) if name in classes else keys.index(class_key(name))
    if not rows[number]:
        raise UnavailableError(f"No test row is of the class {quoted(name)}.")
    return number


def against_rest(data: ProblemData, model_id: str, number: int) -> CurveSummary | None:
    """Summarize one class against the rest. None for a model that gives only calls."""
    found = gather_predictions(data, [model_id])
    if np.isnan(found.scores["test"][0, :, 0]).any():
        return None
    scores = class_scores(data, found.test, found.scores["test"][0, number])
    return summarize_curves(found.test.against_rest(number), scores, found.is_probability[0])
