"""Would Platt scaling or isotonic regression help a model?"""

import math
from dataclasses import dataclass, replace
from itertools import chain

from metricspace.analyses.calibrated import METHODS, calibrated_predictions
from metricspace.analyses.model_map import ModelMap
from metricspace.analyses.placement import map_starring
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.scope import Scope
from metricspace.catalog.problem_data import ProblemData
from metricspace.catalog.records import Model
from metricspace.metrics.calibration_choice import is_clearly_lower
from metricspace.metrics.ranking import Rules
from metricspace.metrics.references import reference_score
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD


@dataclass(frozen=True)
class Version:
    calibration: str
    loss: float  # MXE on test rows that its calibrator never saw
    validation_loss: float
    model_id: str = ""  # once it is stored


@dataclass(frozen=True)
class Recalibration:
    versions: list[Version]
    recommended: Version | None
    cross_fitted: bool


def recalibration(data: ProblemData, model: Model) -> Recalibration:
    """Judge the calibrated versions of a model, whether they are stored yet or not."""
    versions = {
        each.calibration: Version(each.calibration, _loss(each), _loss(each, "validation"), each.id)
        for each in map(data.model, stored_versions(data, model))
    }
    if missing := [calibration for calibration in METHODS if calibration not in versions]:
        found = gather_predictions(data, [model.id])
        versions |= {calibration: _preview(found, calibration) for calibration in missing}
    platt, isotonic = versions["platt"], versions["isotonic"]
    cross_fitted = math.isnan(platt.validation_loss)
    problem = data.problem
    test = problem.sizes["test"]

    # Scores that are not probabilities have no loss, so a version must beat the constant model's.
    constant = reference_score(STANDARD["MXE"], "constant", test, Rules())
    loss = constant if math.isnan(_loss(model)) else _loss(model)
    helpful = [each for each in (platt, isotonic) if is_clearly_lower(each.loss, loss, test.rows)]
    # Of two that help, the simpler is kept unless the rows for choosing clearly favour the other.
    if cross_fitted:
        favoured = is_clearly_lower(isotonic.loss, platt.loss, test.rows)
    else:
        rows = problem.sizes["validation"].rows
        favoured = is_clearly_lower(isotonic.validation_loss, platt.validation_loss, rows)
    recommended = helpful[-1 if favoured else 0] if helpful else None
    return Recalibration([platt, isotonic], recommended, cross_fitted)


def stored_versions(data: ProblemData, model: Model) -> list[str]:
    models = data.table.models
    return list(models.index[models["parent"] == model.id])


def family_map(scope: Scope, model_id: str) -> tuple[ModelMap, list[tuple[str, str]]]:
    """The map with only this model and its relatives starred, and the moves from each to each."""
    data = scope.data
    model = data.model(model_id)
    moves = [(model.id, version) for version in stored_versions(data, model)]
    if model.parent in data.table.models.index:
        moves = [(model.parent, model.id)]
    family = list(dict.fromkeys([model.id, *chain(*moves)]))
    found = map_starring(scope, family)
    models = found.models[found.models["member"] | found.models["starred"]]
    return replace(found, models=models), moves


def _loss(model: Model, split: str = "test") -> float:
    return model.scores.get(split, {}).get("MXE", math.nan)


def _preview(found: PredictionSet, calibration: str) -> Version:
    predictions = calibrated_predictions(found, calibration)

    def loss(split: str, rows: Rows | None) -> float:
        if rows is None or split not in predictions:
            return math.nan
        scored = score_models(rows, predictions[split][None], [STANDARD["MXE"]], Rules())
        return float(scored.values.item())

    return Version(calibration, loss("test", found.test), loss("validation", found.validation))
