"""Would one of its task's calibrators help a model?"""

import math
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from metricspace.analyses.calibrated import METHODS, calibrated_predictions
from metricspace.analyses.model_map import ModelMap, model_map
from metricspace.analyses.placement import map_starring
from metricspace.analyses.predictions import PredictionSet, gather_predictions, predictions_if_any
from metricspace.analyses.scope import Scope
from metricspace.metrics.ranking import Rules
from metricspace.metrics.references import reference_score
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model
from metricspace.tasks.calibration_choice import as_probabilities, is_clearly_lower
from metricspace.wording import number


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
    reason: str  # the figures that decided between the versions, or against both

    @property
    def needs_reason(self) -> bool:
        """Whether the recommended version is not the simpler one, or not the one with less loss."""
        if len(self.versions) == 1:
            return False
        best, (platt, isotonic) = self.recommended, self.versions
        return best is isotonic or (
            best is platt and is_clearly_lower(isotonic.loss, platt.loss, math.inf)
        )


def recalibration(data: ProblemData, model: Model) -> Recalibration:
    """Judge the calibrated versions of a model, whether they are stored yet or not."""
    versions = {
        each.calibration: Version(each.calibration, _loss(each), _loss(each, "validation"), each.id)
        for each in map(data.model, stored_versions(data, model))
    }
    if missing := [
        calibration for calibration in data.problem.task.calibrators if calibration not in versions
    ]:
        predictions = gather_predictions(data, [model.id])
        versions |= {calibration: _preview(predictions, calibration) for calibration in missing}
    problem = data.problem
    offered = [versions[each] for each in problem.task.calibrators]
    simplest, freest = offered[0], offered[-1]
    cross_fitted = math.isnan(simplest.validation_loss)
    test = problem.sizes["test"]

    # Scores that are not probabilities have no loss, so a version must beat the constant model's.
    constant = reference_score(problem.task.standard["MXE"], "constant", test, Rules())
    loss = constant if math.isnan(_loss(model)) else _loss(model)
    rows = independent_rows(data, model)
    helpful = [each for each in offered if is_clearly_lower(each.loss, loss, rows)]
    # Of two that help, the simpler is kept unless the validation set clearly favours the other.
    if cross_fitted:
        favoured = is_clearly_lower(freest.loss, simplest.loss, rows)
    else:
        rows *= problem.sizes["validation"].effective_size / test.effective_size
        favoured = is_clearly_lower(freest.validation_loss, simplest.validation_loss, rows)
    recommended = helpful[-1 if favoured else 0] if helpful else None
    to_beat = f"the {'constant ' * math.isnan(_loss(model))}model's {log_loss(loss)}"
    reason = _reason(offered, helpful, favoured, to_beat)
    return Recalibration(offered, recommended, cross_fitted, reason)


def independent_rows(data: ProblemData, model: Model) -> float:
    """Count the independent rows that would say as much of a model as its grouped test rows do."""
    rows = data.problem.sizes["test"].effective_size
    if not data.has_labels or not data.rows["test"].group_count:
        return rows
    test, predictions = data.rows["test"], predictions_if_any(data, model.id)
    if predictions is None:
        return min(test.group_count, rows)
    own, task = predictions.model(0, test), data.problem.task
    if not own.is_probability:
        calibrator = task.simplest_calibrator(test, own.scores)
        own = replace(own, scores=as_probabilities(own.scores, calibrator))
    errors = np.subtract(*task.confidence(test, own))
    weights = test.relative_weights
    errors = weights * (errors - np.average(errors, weights=weights))
    # The design effect: how much more the mean error varies with whole groups than with rows.
    by_group = np.square(np.bincount(test.units, errors)).sum()
    effect = by_group / np.square(errors).sum() if by_group else 1.0
    return float(min(max(rows / effect, test.group_count), rows))


def _reason(offered: list[Version], helpful: list[Version], favoured: bool, to_beat: str) -> str:
    """Explain the recommendation by the log losses that decided it."""
    if len(offered) == 1:
        return f"Its log loss is {'' if helpful else 'not '}clearly below {to_beat}."
    platt, isotonic = offered
    if not helpful:
        return f"Neither version's log loss is clearly below {to_beat}."
    if len(helpful) == 1:
        other = isotonic if helpful[0] is platt else platt
        loss = log_loss(other.loss)
        return f"{METHODS[other.calibration]}, at {loss}, is not clearly below {to_beat}."
    on_test = f"{log_loss(isotonic.loss)} against {log_loss(platt.loss)}"
    if math.isnan(platt.validation_loss):
        figures = f"in cross-validation (log loss {on_test})"
    else:
        losses = f"{log_loss(isotonic.validation_loss)} against {log_loss(platt.validation_loss)}"
        figures = f"on the validation set (log loss {losses})"
        if (isotonic.loss < platt.loss) != favoured:
            figures += f", though on the test set it has {on_test}"
    if favoured:
        return f"Isotonic regression clearly beats Platt scaling {figures}."
    return f"Isotonic regression does not clearly beat the simpler Platt scaling {figures}."


def log_loss(bits: float) -> str:
    """Write a cross-entropy in bits as a log loss, which is in nats."""
    return number(bits * math.log(2))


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
    mapped = map_starring(scope, family, draw=model_map)
    models = mapped.models[mapped.models["member"] | mapped.models["starred"]]
    return replace(mapped, models=models), moves


def _loss(model: Model, split: str = "test") -> float:
    return model.scores.get(split, {}).get("MXE", math.nan)


def _preview(original: PredictionSet, calibration: str) -> Version:
    predictions = calibrated_predictions(original, calibration)

    def loss(split: str, rows: Rows | None) -> float:
        if rows is None or split not in predictions:
            return math.nan
        scored = score_models(
            rows, predictions[split][None], [original.problem.task.standard["MXE"]], Rules()
        )
        return float(scored.values.item())

    return Version(
        calibration, loss("test", original.test), loss("validation", original.validation)
    )
