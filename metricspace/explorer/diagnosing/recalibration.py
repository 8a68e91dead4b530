"""Would Platt scaling or isotonic regression help a model? And add the version that results."""

import math
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from metricspace.catalog.names import MAX_NAME_LENGTH
from metricspace.catalog.records import Model, Predictions
from metricspace.errors import InputError, UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.exploring.model_map import ModelMap
from metricspace.explorer.exploring.placement import map_around
from metricspace.explorer.lineups import Lineup, Rows, line_up
from metricspace.explorer.new_models import scored_model
from metricspace.explorer.rounds import held_out_folds
from metricspace.metrics.calibration import CALIBRATORS, Calibrator, cross_fit
from metricspace.metrics.folds import stratified_folds
from metricspace.metrics.ranking import Counts, Labels, Rules
from metricspace.metrics.references import reference_score
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD
from metricspace.study.grading import CALIBRATION_FOLDS, Answers, calibrate

METHODS = {"platt": "Platt scaling", "isotonic": "Isotonic regression"}
# A fall in loss counts if it is large enough to matter, and too large to be luck: the rows must be
# at least 20 times likelier under the better model.
LEAST_RELATIVE_GAIN = 0.01
LEAST_TOTAL_GAIN_BITS = math.log2(20)
# Cross-fitting takes several fits, and more rows than these would hardly change them.
ENOUGH_ROWS = 100_000
ENOUGH_RARE_ROWS = 2_000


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


@cached
def recalibration(explorer: Explorer, model_id: str) -> Recalibration:
    """The calibrated versions of an uncalibrated model, whether they are stored yet or not."""
    model = explorer.catalog.model(model_id)
    versions = {
        each.calibration: Version(each.calibration, _loss(each), _loss(each, "validation"), each.id)
        for each in map(explorer.catalog.model, stored_versions(explorer, model))
    }
    if missing := [calibration for calibration in METHODS if calibration not in versions]:
        lineup = line_up(explorer, [model_id])
        versions |= {calibration: _preview(lineup, calibration) for calibration in missing}
    platt, isotonic = versions["platt"], versions["isotonic"]
    cross_fitted = math.isnan(platt.validation_loss)
    problem = explorer.catalog.problem(model.problem)
    test = problem.sizes["test"]

    # Scores that are not probabilities have no loss, so a version must beat the constant model's.
    constant = reference_score(STANDARD["MXE"], "constant", test.rows, test.positives, Rules())
    loss = constant if math.isnan(_loss(model)) else _loss(model)
    helpful = [each for each in (platt, isotonic) if _is_clearly_lower(each.loss, loss, test.rows)]
    # Of two that help, the simpler is kept unless the rows for choosing clearly favour the other.
    if cross_fitted:
        favoured = _is_clearly_lower(isotonic.loss, platt.loss, test.rows)
    else:
        rows = problem.sizes["validation"].rows
        favoured = _is_clearly_lower(isotonic.validation_loss, platt.validation_loss, rows)
    recommended = helpful[-1 if favoured else 0] if helpful else None
    return Recalibration([platt, isotonic], recommended, cross_fitted)


def stored_versions(explorer: Explorer, model: Model) -> list[str]:
    models = explorer.catalog.table(model.problem).models
    return list(models.index[models["parent"] == model.id])


def family_map(explorer: Explorer, model_id: str) -> tuple[ModelMap, list[tuple[str, str]]]:
    """The map with only this model and its relatives starred, and the moves from each to each."""
    model = explorer.catalog.model(model_id)
    moves = [(model.id, version) for version in stored_versions(explorer, model)]
    if model.parent in explorer.catalog.table(model.problem).models.index:
        moves = [(model.parent, model.id)]
    family = list(dict.fromkeys([model.id, *chain(*moves)]))
    found = map_around(explorer, family)
    starred = found.models.index.isin(family)
    models = found.models.assign(starred=starred)[found.models["member"] | starred]
    return replace(found, models=models), moves


def add_calibrated(explorer: Explorer, model_id: str, calibration: str) -> str:
    """Store a calibrated version as a model of its own, and return its id."""
    explorer.catalog.require_writable()
    if calibration not in METHODS:
        raise InputError(f'There is no calibration "{calibration}". Choose platt or isotonic.')
    lineup = line_up(explorer, [model_id])
    (model,), predictions = lineup.models, _calibrated(lineup, calibration)
    ending = " + Platt" if calibration == "platt" else " + isotonic"
    how = "fitted on validation rows" if "validation" in predictions else "cross-fitted"
    version = scored_model(
        model.name[: MAX_NAME_LENGTH - len(ending)] + ending,
        "upload",
        predictions,
        {split: explorer.labels(model.problem, split) for split in predictions},
        lineup.problem.rules,
        learner=model.learner,
        calibration=calibration,
        params=model.params,
        parent=model.id,
        note=f"{METHODS[calibration]}, {how}.",
    )
    return explorer.catalog.add_models(model.problem, [version])[0]


def _loss(model: Model, split: str = "test") -> float:
    return model.scores.get(split, {}).get("MXE", math.nan)


def _is_clearly_lower(loss: float, than: float, rows: int) -> bool:
    return than - loss > max(LEAST_RELATIVE_GAIN * than, LEAST_TOTAL_GAIN_BITS / rows)


def _preview(lineup: Lineup, calibration: str) -> Version:
    predictions = _calibrated(lineup, calibration)

    def loss(split: str, rows: Rows | None) -> float:
        if rows is None or split not in predictions:
            return math.nan
        scored = score_models(rows.labels, predictions[split][None], [STANDARD["MXE"]], Rules())
        return float(scored.values.item())

    return Version(calibration, loss("test", lineup.test), loss("validation", lineup.validation))


def _calibrated(lineup: Lineup, calibration: str) -> Predictions:
    test, validation = lineup.test, lineup.validation
    if validation is not None and _can_be_folded(validation):
        answers = Answers(validation.labels, test.labels, validation.groups, lineup.problem.rules)
        scores = np.append(validation.scores, test.scores)
        return answers.split(calibrate(scores, calibration, answers).scores)

    def fit(labels: Labels, scores: ArrayLike) -> Calibrator:
        rows = _enough_rows(labels)
        return CALIBRATORS[calibration](labels[rows], np.asarray(scores)[rows])

    return {"test": cross_fit(fit, test.labels, test.scores[0], _folds(lineup))}


def _can_be_folded(rows: Rows) -> bool:
    """Whether each class is in two rows or groups, so that some stay when others are held out."""
    units = np.arange(len(rows.labels)) if rows.groups is None else rows.groups
    classes = (units[rows.labels], units[~rows.labels])
    return all(each.size > 0 and each.min() < each.max() for each in classes)


def _folds(lineup: Lineup) -> Counts:
    if "fold" in lineup.test_rows and (parted := held_out_folds(lineup.test_rows)):
        return parted[0]
    if not _can_be_folded(lineup.test):
        raise UnavailableError(
            "A calibrator must be fitted on some rows and judged on others, which takes at least "
            "two rows, or groups, of each class."
        )
    return stratified_folds(lineup.test.labels, CALIBRATION_FOLDS, lineup.test.groups)


def _enough_rows(labels: Labels) -> Labels:
    rare = max(1, int(np.bincount(labels, minlength=2).min()))
    share = max(ENOUGH_ROWS / len(labels), ENOUGH_RARE_ROWS / rare)
    return np.random.default_rng(0).random(len(labels)) < share
