"""A user's models as they would be after calibration. Nothing here is stored."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.analyses.memo import per_problem
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.errors import StorageError, UnavailableError
from metricspace.metrics.curves import summarize
from metricspace.metrics.folds import Fold, hold_out_folds, own_folds
from metricspace.metrics.scoring import ONLY_LABELS, score_models
from metricspace.problems.problem_data import OnDemand, ProblemData
from metricspace.problems.records import Predictions, ScoreTable
from metricspace.study.grading import CALIBRATION_FOLDS, HeldOut, calibrate
from metricspace.tasks.calibration import CALIBRATORS, cross_fit
from metricspace.wording import counted

METHODS = {
    "platt": "Platt scaling",
    "isotonic": "Isotonic regression",
    "temperature": "Temperature scaling",
}
# Cross-fitting takes several fits, and more rows than these would hardly change them.
ENOUGH_ROWS = 100_000
ENOUGH_RARE_ROWS = 2_000


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibratedData(ProblemData):
    """A problem with the same model ids, whose uncalibrated models have been calibrated."""

    stored: ProblemData
    calibration: str
    changed: frozenset[str]
    duplicates: frozenset[str]  # the stored calibrated versions of those models


def calibrated(data: ProblemData, calibration: str) -> ProblemData:
    """Calibrate uploaded predictions. A study has its own versions, and a table has no rows."""
    if calibration in METHODS and data.problem.origin == "predictions":
        return _calibrate_all(data, calibration)
    return data


def calibrated_predictions(model: PredictionSet, calibration: str) -> Predictions:
    """Calibrate one model on its validation rows, or else each fold on the others."""
    test, validation = model.test, model.validation
    # With a class in one unit only, none would be left to fit to when that is held out.
    if validation is not None and validation.minority_units > 1:
        held_out = HeldOut(validation, test, model.problem.rules)
        scores = model.all_scores(0)
        return held_out.split(calibrate(scores, calibration, held_out).scores)
    if test.minority_units < 2:
        raise UnavailableError(
            "A calibrator must be fitted on some rows and judged on others, which takes at least "
            "two rows, or groups, of each class."
        )
    given = own_folds(test)
    folds = [
        replace(
            each,
            validation=each.validation.sample(
                each.validation.enough(ENOUGH_ROWS, ENOUGH_RARE_ROWS)
            ),
        )
        for each in hold_out_folds(
            test, test.stratified_folds(CALIBRATION_FOLDS) if given is None else given
        )
    ]
    return {"test": cross_fit(CALIBRATORS[calibration], folds, model.on(test)[0])}


def fold_predictions(data: ProblemData, fold: Fold) -> Iterator[tuple[str, NDArray[np.floating]]]:
    """Yield each model's scores on the split that holds a fold's validation rows.

    Cross-fitted scores would let the held-out labels into the selection, so a fold of the test
    set is calibrated again, on its own validation rows alone.
    """
    split = fold.validation.split
    refit = data if isinstance(data, CalibratedData) and split == "test" else None
    source = refit.stored if refit else data
    for model_id, predictions in source.readable_predictions(source.predictions):
        if refit and model_id in refit.changed:
            yield model_id, _calibrate_fold(refit, fold, predictions[split])
        elif split in predictions:
            yield model_id, predictions[split]


def _calibrate_fold(
    data: CalibratedData, fold: Fold, scores: NDArray[np.floating]
) -> NDArray[np.floating]:
    validation, test = fold.validation, fold.test
    if validation.minority_units < 2:
        raise UnavailableError(
            "Calibrating needs at least two rows, or groups, of each class outside every fold."
        )
    order = np.concatenate(
        [rows.gather(np.arange(scores.shape[-1])) for rows in (validation, test)]
    )
    held_out = HeldOut(replace(validation, positions=None), test, data.problem.rules)
    refitted = np.empty(scores.shape, np.float32)
    refitted[..., order] = calibrate(scores[..., order], data.calibration, held_out).scores
    return refitted


@per_problem
def _calibrate_all(data: ProblemData, calibration: str) -> CalibratedData:
    # The memo lasts as long as `data`, so what it keeps must hold a copy and not `data` itself.
    stored, models = replace(data), data.table.models.copy()
    is_raw = (models["origin"] == "upload") & (models["calibration"] == "none")
    if data.problem.classes:  # predicted labels have nothing to scale
        is_raw &= ~models["undefined"].str.contains(ONLY_LABELS, regex=False)
    changed, standard = models.index[is_raw], data.problem.task.standard

    def predict(model_id: str) -> Predictions:
        return calibrated_predictions(gather_predictions(stored, [model_id]), calibration)

    scores = {
        split: np.full((len(changed), len(standard)), np.nan) for split in ("test", "validation")
    }
    reasons = [dict.fromkeys(standard, "its predictions cannot be read") for _ in changed]
    validated = []
    for place, model_id in enumerate(changed):
        with suppress(StorageError):  # a damaged file costs only its own model
            predictions = predict(model_id)
            validated.append("validation" in predictions)
            for split, own in predictions.items():
                scored = score_models(
                    data.rows[split], own[None], standard.values(), data.problem.rules
                )
                scores[split][place] = scored.values[0]
                if split == "test":
                    reasons[place] = scored.undefined[0]
    models.loc[changed, "calibration"] = calibration
    models.loc[changed, "undefined"] = pd.Series(map(json.dumps, reasons), changed, "str")
    test, validation = (
        pd.concat(
            [getattr(data.table, split)[~is_raw], pd.DataFrame(values, changed, list(standard))]
        ).reindex(models.index)
        for split, values in scores.items()
    )
    is_duplicate = models["parent"].isin(changed)
    notes = _notes(calibration, validated, len(changed), is_duplicate.sum(), len(models))
    ids = dict.fromkeys(changed)
    curves = OnDemand(ids, lambda key: summarize(stored.rows["test"], predict(key)["test"]))
    return CalibratedData(
        replace(data.problem, warnings=(*notes, *data.problem.warnings)),
        ScoreTable(models, test, validation),
        data.rows,
        OnDemand(ids, predict).over(data.predictions),
        curves.over(data.curves),
        revision=data.revision,
        stored=stored,
        calibration=calibration,
        changed=frozenset(changed),
        duplicates=frozenset(models.index[is_duplicate]),
    )


def _notes(
    calibration: str, validated: list[bool], changed: int, duplicates: int, models: int
) -> list[str]:
    """Say how the models were calibrated, and which were not."""
    how = "fitted on the validation rows"
    if not any(validated):
        how = "cross-fitted on the test rows"
    elif not all(validated):
        how += f", or for {counted(validated.count(False), 'model')} cross-fitted on the test rows"
    notes = [f"The scores are calibrated: {METHODS[calibration]}, {how}."] if validated else []
    if damaged := changed - len(validated):
        notes.append(f"The predictions of {counted(damaged, 'model')} cannot be read.")
    if duplicates:
        notes.append("Stored calibrated versions are hidden unless you choose them.")
    if kept := models - changed - duplicates:
        notes.append(
            f"Left unchanged: {counted(kept, 'model')}. Ensembles, calibrated versions and "
            "predicted labels are not calibrated."
        )
    return notes
