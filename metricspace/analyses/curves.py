"""ROC, precision-recall, lift, calibration, decision and coverage curves of a few models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from metricspace.analyses import curve_points
from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.coarsened import class_scores
from metricspace.analyses.parameters import Names, Parameters, one_of
from metricspace.analyses.populations import STUDY_ENSEMBLES, is_study_ensemble
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.result import WIDTH, Result, describe, describe_settings, name_highest
from metricspace.analyses.samples import samples
from metricspace.analyses.scope import Scope
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.curves import CurveSummary, Summary, summarize_curves
from metricspace.metrics.decision_curves import TREAT_ALL, default_strategies, threshold_grid
from metricspace.metrics.labels import class_key
from metricspace.metrics.multiclass.summary import ClassSummary
from metricspace.metrics.ranking import Rules
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.plots.base import PlotlyFigure
from metricspace.plots.curves import KINDS, curve_figure
from metricspace.problems.problem_data import ProblemData
from metricspace.wording import cited, counted, listed, listing, number, quoted

MOST_MODELS = 8
MOST_OWN_BY_DEFAULT = 3
HEADLINE_COVERAGE = 0.8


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

    def figure(self, width: int = WIDTH) -> PlotlyFigure:
        return curve_figure(
            self.table, self.models, self.kind, self.positive_rate, self.histogram, self.starred
        )


@dataclass(frozen=True)
class _Curves:
    by_model: dict[str, Summary]
    areas: pd.Series | None  # None for the curves of the predicted class
    positive: str = ""  # the class that is drawn against the rest, if any
    positive_rate: float = 0.0
    index: int | None = None  # of that class


def run(scope: Scope, params: CurvesParams) -> CurvesResult:
    """Compute the points of one kind of curve for each of a few models."""
    data, kind = scope.data, params.kind
    data.require_rows()
    ids, how = _named_models(scope, params.models) if params.models else _default_models(scope)
    drawn = data.table.models.loc[ids]
    names, curves = drawn["name"], _curves(data, ids, params)
    notices = list(data.problem.warnings)
    if kind in curve_points.KINDS:
        table, binned = _probability_points(data, curves, names, kind)
        if binned and kind != "reliability":
            notices.append(f"Drawn from binned scores for {counted(binned, 'model')}.")
    else:
        table = _points(curves.by_model, names, kind)
    if labels_only := list(names.drop(list(curves.by_model))):
        notices.append(f"Left out, as they give only predicted labels: {listing(labels_only)}.")
    if unbounded := list(
        names[list(curves.by_model)].drop(table["model"].unique(), errors="ignore")
    ):
        notices.append(f"Left out, as their scores are not probabilities: {listing(unbounded)}.")
    title = f"{KINDS[kind].title} curves"
    if curves.positive:
        title += f" of {cited(curves.positive)} against the rest"
    elif curves.areas is None:
        title += " of the predicted class's probability"
    models = drawn[["name", "learner"]].join(data.table.test)
    is_added = (drawn["origin"] != "study") & ~is_study_ensemble(drawn)
    starred = list(drawn.index[is_added & data.problem.is_study])
    bands = " Bands are pointwise 95% confidence intervals." * (kind == "reliability")
    return CurvesResult(
        title=title,
        summary=_summarize(table, curves, models, params),
        table=table,
        rests_on=f"{describe(scope, len(ids))} {how}".strip() + bands,
        notices=notices + ["★ marks your models."] * bool(starred),
        kind=kind,
        models=models,
        starred=starred,
        positive_rate=curves.positive_rate,
        histogram=_points(curves.by_model, names, "histogram") if kind == "reliability" else None,
        settings=_settings(scope, kind),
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
    lacking = [cited(models.at[key, "name"]) for key in ids if originals[key] not in versions]
    how = f"Not available in this calibration, so drawn as stored: {listing(lacking)}."
    ids = list(dict.fromkeys(versions.get(originals[key], key) for key in ids))
    return ids, how if lacking else ""


def _default_models(scope: Scope) -> tuple[list[str], str]:
    """Choose each learner's best and the user's newest, and say how."""
    # Predicted labels have no ROC AUC, and a class's curves are drawn from the predictions.
    is_many = bool(scope.data.problem.classes)
    metric = "ACC" if is_many else "AUC"
    (sample,) = samples(scope.with_selection(scaling="std", metrics=(metric,)))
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
        is_cut = len(own) + len(ranked) > MOST_MODELS
        best, how = ranked, f"{'The best' if is_cut else 'Ordered'} {by_metric}"
    how += ", with your newest" if own else ""
    how += f"; {MOST_MODELS} are shown." if len(own) + len(best) > MOST_MODELS else "."
    return [*own, *best.index][:MOST_MODELS], how


def _curves(data: ProblemData, ids: list[str], params: CurvesParams) -> _Curves:
    if data.problem.classes and (params.positive or params.kind not in ("reliability", "coverage")):
        return _class_curves(data, ids, _find_class(data, params.positive, ids[0]))
    if params.positive:
        raise InputError(f"“{data.problem.name}” is binary, so its positive class is fixed.")
    stored = {model: data.curves[model] for model in ids}
    if data.problem.classes:
        return _Curves(stored, None)
    rate = data.binary_curves(ids[0]).positive_rate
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
    return _Curves(curves, pd.Series(areas, list(curves)), data.problem.classes[index], rate, index)


def _points(curves: Mapping[str, Summary], names: pd.Series, kind: str) -> pd.DataFrame:
    """List every model's points. `kind` names a method of `CurveSummary`."""
    tables = [
        getattr(curve, kind)().assign(model=model, name=names[model])
        for model, curve in curves.items()
    ]
    return pd.concat(tables, ignore_index=True)


def _probability_points(
    data: ProblemData, curves: _Curves, names: pd.Series, kind: str
) -> tuple[pd.DataFrame, int]:
    """List the points of the models that give probabilities, and count those drawn from bins."""
    tables, binned = [], 0
    for model, summary in curves.by_model.items():
        if summary.is_probability:
            given = curve_points.forecasts(data, model, summary, curves.index)
            points = curve_points.points(kind, given, summary)
            tables.append(points.assign(model=model, name=names[model]))
            binned += given.is_binned
    if not tables:
        raise UnavailableError("These scores are not probabilities.", needs="probabilities")
    if kind == "decision":
        rate = curves.positive_rate
        tables.append(default_strategies(rate, threshold_grid(rate)))
    return pd.concat(tables, ignore_index=True), binned


def _settings(scope: Scope, kind: str) -> str:
    """Describe the settings. Only the coverage curve depends on the threshold."""
    return describe_settings(scope, {"ACC": STANDARD["ACC"]} if kind == "coverage" else {})


def _summarize(
    table: pd.DataFrame, curves: _Curves, models: pd.DataFrame, params: CurvesParams
) -> str:
    if params.kind == "decision":
        return _summarize_benefit(table)
    if params.kind == "coverage":
        return _summarize_coverage(table)
    if curves.areas is None or (params.kind == "reliability" and not curves.positive):
        errors = models["ECE"].dropna()
        span = " to ".join(dict.fromkeys(map(number, (errors.min(), errors.max()))))
        of_what = " of the predicted class" * (curves.areas is None)
        return f"The expected calibration error{of_what} is {span}."
    is_hardest = not params.positive
    areas, names, of_class = curves.areas.dropna(), models["name"], ""
    if curves.positive:
        of_class = f" for {'the hardest class, ' * is_hardest}{cited(curves.positive)}"
    if len(areas) == 1:
        return f"“{names[areas.idxmax()]}” has a ROC AUC of {areas.max():.3f}{of_class}."
    highest = name_highest(areas, names, f"test ROC AUC{of_class}")
    return f"{highest} The lowest of the {len(areas)} models has {areas.min():.3f}."


def _summarize_benefit(table: pd.DataFrame) -> str:
    """Give the widest range of thresholds over which one model beats both default strategies."""
    treat_all = table[(table["model"] == "") & (table["name"] == TREAT_ALL)]
    ranges = []
    for _, curve in table[table["model"] != ""].groupby("model", sort=False):
        bar = np.interp(curve["threshold"], treat_all["threshold"], treat_all["net_benefit"])
        is_useful = curve["net_benefit"] > bar.clip(min=0) + 1e-9
        for _, run in curve[is_useful].groupby((~is_useful).cumsum()):
            ranges.append((run["threshold"].min(), run["threshold"].max(), run["name"].iloc[0]))
    if not ranges:
        return "On these rows, no model has more net benefit than treating all or treating none."
    low, high, name = max(ranges, key=lambda each: each[1] - each[0])
    return (
        f"On these rows, “{name}” has more net benefit than treating all or treating none at "
        f"thresholds from {low:.3g} to {high:.3g}."
    )


def _summarize_coverage(table: pd.DataFrame) -> str:
    by_model = table[table["coverage"] >= HEADLINE_COVERAGE - 1e-9].groupby("model", sort=False)
    part = by_model.first().sort_values("error", kind="stable").iloc[0]
    whole = by_model.last().at[part.name, "error"]
    return (
        f"“{part['name']}” has an error rate of {number(whole)} on all rows, and of "
        f"{number(part['error'])} on its most confident {part['coverage']:.0%}."
    )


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
    predictions = gather_predictions(data, [model_id])
    if np.isnan(predictions.kinds[0].scores).any():
        return None
    scores = class_scores(
        data,
        predictions.models.index[0],
        predictions.test,
        predictions.model(0, predictions.test).scores[index],
    )
    return summarize_curves(
        predictions.test.against_rest(index), scores, predictions.is_probability[0]
    )
