"""ROC, precision-recall, lift and calibration curves of a few models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.coarsened import class_scores
from metricspace.analyses.parameters import Names, Parameters, one_of
from metricspace.analyses.populations import STUDY_ENSEMBLES, is_study_ensemble
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.result import WIDTH, Result, describe, name_highest
from metricspace.analyses.samples import samples
from metricspace.analyses.scope import Scope
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.curves import CurveSummary, Summary, summarize_curves
from metricspace.metrics.labels import class_key
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.metrics.ranking import Rules
from metricspace.metrics.registry import Metric
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.plots.base import PlotlyFigure
from metricspace.plots.curves import KINDS, curve_figure
from metricspace.problems.problem_data import ProblemData
from metricspace.wording import cited, listed, listing, number, quoted

MOST_MODELS = 8
MOST_OWN_BY_DEFAULT = 3


class CurvesParams(Parameters):
    models: Names = ()
    """Models' ids or names. Default: each learner's best, up to eight."""
    kind: Annotated[str, one_of(KINDS)] = "roc"
    """The curve to draw."""
    positive: str = ""
    """In a multiclass problem, the class to draw against the rest. Default: the hardest."""


@dataclass(kw_only=True, eq=False, repr=False)
class CurvesResult(Result):
    kind: str
    models: pd.DataFrame  # by id: name, learner and the test scores
    starred: list[str]  # the user's models, among a study's
    positive_rate: float
    histogram: pd.DataFrame | None  # of the scores, under a calibration curve
    metrics: dict[str, Metric]

    def figure(self, width: int = WIDTH) -> PlotlyFigure:
        return curve_figure(
            self.table, self.models, self.kind, self.positive_rate, self.histogram, self.starred
        )


@dataclass(frozen=True)
class _Curves:
    by_model: dict[str, Summary]
    areas: pd.Series | None  # None for the calibration of the predicted class
    positive: str = ""  # the class that is drawn against the rest, if any
    positive_rate: float = 0.0


def run(scope: Scope, params: CurvesParams) -> CurvesResult:
    """Compute the points of one kind of curve for each of a few models."""
    data, kind = scope.data, params.kind
    data.require_rows()
    ids, how = _named_models(scope, params.models) if params.models else _default_models(scope)
    drawn = data.table.models.loc[ids]
    names, curves = drawn["name"], _curves(data, ids, params)
    table = _points(curves.by_model, names, kind)
    if table.empty:
        raise UnavailableError("These scores are not probabilities.", needs="probabilities")

    notices = list(data.problem.warnings)
    if labels_only := list(names.drop(list(curves.by_model))):
        notices.append(f"Left out, as they give only predicted labels: {listing(labels_only)}.")
    if unbounded := list(names[list(curves.by_model)].drop(table["model"].unique())):
        notices.append(f"Left out, as their scores are not probabilities: {listing(unbounded)}.")
    title = f"{KINDS[kind].title} curves"
    if curves.positive:
        title += f" of {cited(curves.positive)} against the rest"
    elif curves.areas is None:
        title += " of the predicted class's probability"
    models = drawn[["name", "learner"]].join(data.table.test)
    is_added = (drawn["origin"] != "study") & ~is_study_ensemble(drawn)
    return CurvesResult(
        title=title,
        summary=_summarize(curves, models, is_hardest=not params.positive),
        table=table,
        rests_on=f"{describe(scope, len(ids))} {how}".strip(),
        notices=notices,
        kind=kind,
        models=models,
        starred=list(drawn.index[is_added & data.problem.is_study]),
        positive_rate=curves.positive_rate,
        histogram=_points(curves.by_model, names, "histogram") if kind == "reliability" else None,
        metrics=scope.legend,
    )


def _named_models(scope: Scope, names: Sequence[str]) -> tuple[list[str], str]:
    """Find these models in the selected calibration, and say which have no such version."""
    data, calibration = scope.data, scope.selection.calibration
    ids = list(dict.fromkeys(map(data.find, names)))
    # A study stores each calibration as a model of its own. Uploads are calibrated by the scope.
    if not data.problem.is_study or calibration not in (*METHODS, "none"):
        return ids, ""
    models = data.table.models
    originals = models["parent"].where(models["parent"] != "", models.index.to_series())
    versions = {own: key for key, own in originals[models["calibration"] == calibration].items()}
    lacking = [cited(models.at[each, "name"]) for each in ids if originals[each] not in versions]
    how = f"Not available in this calibration, so drawn as stored: {listing(lacking)}."
    ids = list(dict.fromkeys(versions.get(originals[each], each) for each in ids))
    return ids, how if lacking else ""


def _default_models(scope: Scope) -> tuple[list[str], str]:
    """Choose each learner's best and the user's newest, and say how."""
    # Predicted labels have no ROC AUC, and a class's curves are drawn from the predictions.
    is_many = bool(scope.data.problem.classes)
    metric = "ACC" if is_many else "AUC"
    (sample,) = samples(scope.but(scaling="std", metrics=(metric,)))
    everyone, selected = sample.population, sample.selected
    if is_many and (at_hand := selected & everyone.models["has_predictions"].to_numpy()).any():
        selected = at_hand
    validated = everyone.validation[metric][selected].notna().any()
    areas = (everyone.validation if validated else everyone.test)[metric][selected]
    ranked = everyone.models.loc[areas.sort_values(ascending=False, kind="stable").index]
    by_metric = f"by {'validation' if validated else 'test'} {STANDARD[metric].in_sentence}"

    guests = everyone.models[~everyone.members & ~everyone.models["learner"].isin(STUDY_ENSEMBLES)]
    own = list(guests.index[::-1][:MOST_OWN_BY_DEFAULT])
    if ranked["learner"].nunique() > 1:
        best, how = ranked.drop_duplicates("learner"), f"Each learner's best {by_metric}"
    else:
        best, how = ranked, f"The best {by_metric}"
    how += ", with your newest" if own else ""
    how += f"; the first {MOST_MODELS}." if len(own) + len(best) > MOST_MODELS else "."
    return [*own, *best.index][:MOST_MODELS], how


def _curves(data: ProblemData, ids: list[str], params: CurvesParams) -> _Curves:
    if data.problem.classes and (params.positive or params.kind != "reliability"):
        return _class_curves(data, ids, _find_class(data, params.positive, ids[0]))
    if params.positive:
        raise InputError(f"“{data.problem.name}” has two classes, and its positive one is set.")
    stored = {model: data.curves[model] for model in ids}
    if data.problem.classes:
        return _Curves(stored, None)
    rate = data.two_class_curves(ids[0]).positive_rate
    return _Curves(stored, data.table.test.loc[ids, "AUC"], positive_rate=rate)


def _class_curves(data: ProblemData, ids: list[str], index: int) -> _Curves:
    curves: dict[str, Summary] = {
        model: curve for model in ids if (curve := against_rest(data, model, index))
    }
    if not curves:
        raise UnavailableError(
            "A curve needs scores, and there are only predicted labels.", "probabilities"
        )
    rows = data.rows["test"].against_rest(index)
    scores = np.stack([data.predictions[model]["test"][index] for model in curves])
    areas = score_models(rows, scores, [STANDARD["AUC"]], Rules()).values[:, 0]
    rate = data.problem.sizes["test"].class_shares[index]
    return _Curves(curves, pd.Series(areas, list(curves)), data.problem.classes[index], rate)


def _points(curves: Mapping[str, Summary], names: pd.Series, kind: str) -> pd.DataFrame:
    """List every model's points. `kind` names a method of `CurveSummary`."""
    tables = [
        getattr(curve, kind)().assign(model=model, name=names[model])
        for model, curve in curves.items()
    ]
    return pd.concat(tables, ignore_index=True)


def _summarize(curves: _Curves, models: pd.DataFrame, is_hardest: bool) -> str:
    if curves.areas is None:
        errors = models["ECE"].dropna()
        span = " to ".join(dict.fromkeys(map(number, (errors.min(), errors.max()))))
        return f"The expected calibration error of the predicted class is {span}."
    areas, names, of_class = curves.areas.dropna(), models["name"], ""
    if curves.positive:
        of_class = f" for {'the hardest class, ' * is_hardest}{cited(curves.positive)}"
    if len(areas) == 1:
        return f"“{names[areas.idxmax()]}” has a ROC AUC of {areas.max():.3f}{of_class}."
    highest = name_highest(areas, names, f"test ROC AUC{of_class}")
    return f"{highest} The lowest of the {len(areas)} models has {areas.min():.3f}."


def _find_class(data: ProblemData, name: str, model_id: str) -> int:
    """Give the index of a class, or with none named, of the one that a model finds hardest."""
    classes, rows = data.problem.classes, data.problem.sizes["test"].class_rows
    if not name:
        summary = data.curves[model_id]
        assert isinstance(summary, ClassSummary)
        cells = summary.confusion
        return int(np.argmin(np.where(rows, cells.diagonal() / cells.sum(axis=1).clip(1e-300), 2)))
    keys = list(map(class_key, classes))
    if class_key(name) not in keys:
        raise InputError(f"There is no class {quoted(name)}. Choose from {listed(classes)}.")
    index = classes.index(name) if name in classes else keys.index(class_key(name))
    if not rows[index]:
        raise UnavailableError(f"No test row is of the class {quoted(name)}.")
    return index


def against_rest(data: ProblemData, model_id: str, index: int) -> CurveSummary | None:
    """Summarize one class against the rest. None for a model that gives only labels."""
    found = gather_predictions(data, [model_id])
    if np.isnan(found.kinds[0].scores).any():
        return None
    scores = class_scores(
        data, found.models.index[0], found.test, found.model(0, found.test).scores[index]
    )
    return summarize_curves(found.test.against_rest(index), scores, found.is_probability[0])
