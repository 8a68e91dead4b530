"""Calibrate and score a study's models on the validation and test rows."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.curves import summarize
from metricspace.metrics.folds import Fold, hold_out_folds
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import score_models
from metricspace.tasks.calibration import CALIBRATORS, cross_fit, to_json
from metricspace.tasks.task import Task, task_of

CALIBRATION_FOLDS = 5
NAME_SUFFIXES = {
    "none": "",
    "platt": " + Platt",
    "isotonic": " + isotonic",
    "temperature": " + temperature",
}

Scores = NDArray[np.float32]  # for the validation rows, then the test rows


@dataclass(frozen=True)
class HeldOut:
    """The validation and test rows, and the metrics' parameters."""

    validation: Rows
    test: Rows
    rules: Rules

    @classmethod
    def of(cls, frame: pd.DataFrame, rules: Rules, classes: tuple[str, ...] = ()) -> "HeldOut":
        frame = frame.drop(columns="weight", errors="ignore")  # in a study it could be a feature
        validation, test = (Rows.from_frame(frame, x, classes) for x in ("validation", "test"))
        return cls(validation, test, rules)

    @property
    def task(self) -> Task:
        return task_of(self.test.classes)

    @cached_property
    def calibration_folds(self) -> list[Fold]:
        return hold_out_folds(self.validation, self.validation.stratified_folds(CALIBRATION_FOLDS))

    def split(self, scores: Scores) -> dict[str, Scores]:
        rows = len(self.validation)
        return {"validation": scores[..., :rows], "test": scores[..., rows:]}


@dataclass(frozen=True)
class Calibrated:
    scores: Scores
    calibrator: str = ""  # JSON
    cross_fitted: bytes = b""  # validation scores that the calibrator alone cannot give again


def calibrate(scores: Scores, calibration: str, held_out: HeldOut) -> Calibrated:
    if calibration == "none":
        return Calibrated(scores)
    fit, validation = CALIBRATORS[calibration], held_out.split(scores)["validation"]
    calibrator = fit(held_out.validation, validation)
    calibrated = calibrator(scores).astype(np.float32)
    if calibration != "isotonic":
        return Calibrated(calibrated, to_json(calibrator))
    # Scored on the rows it was fitted to, an isotonic model would win every selection.
    cross_fitted = cross_fit(fit, held_out.calibration_folds, validation).astype("<f4")
    calibrated[: len(validation)] = cross_fitted
    return Calibrated(calibrated, to_json(calibrator), cross_fitted.tobytes())


def grade(scores: Scores, calibration: str, held_out: HeldOut) -> pd.DataFrame:
    """Calibrate models, and tabulate each one's scores on both splits and its test curves."""
    standard = held_out.task.standard
    versions = [calibrate(row, calibration, held_out) for row in scores]
    splits = held_out.split(np.stack([version.scores for version in versions]))
    validation = score_models(
        held_out.validation, splits["validation"], standard.values(), held_out.rules
    )
    test = score_models(held_out.test, splits["test"], standard.values(), held_out.rules)
    table = pd.DataFrame(
        np.hstack([validation.values, test.values]).astype(np.float32),
        columns=[f"{split}.{metric}" for split in ("validation", "test") for metric in standard],
    )
    return table.assign(
        calibration=calibration,
        undefined=[json.dumps(reasons) for reasons in test.undefined],
        curves=[summarize(held_out.test, row).to_bytes() for row in splits["test"]],
        calibrator=[version.calibrator for version in versions],
        cross_fitted=[version.cross_fitted for version in versions],
    )
