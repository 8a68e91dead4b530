"""Calibrate and score a study's models on the validation and test rows."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.metrics.calibration import CALIBRATORS, cross_fit, to_json
from metricspace.metrics.curves import summarize
from metricspace.metrics.folds import stratified_folds
from metricspace.metrics.ranking import Labels, Rules
from metricspace.metrics.scoring import score_models
from metricspace.metrics.standard import STANDARD

CALIBRATION_FOLDS = 5
NAME_SUFFIXES = {"none": "", "platt": " + Platt", "isotonic": " + isotonic"}

Scores = NDArray[np.float32]  # for the validation rows, then the test rows


@dataclass(frozen=True)
class Answers:
    """What learners never see."""

    validation: Labels
    test: Labels
    groups: NDArray | None  # of the validation rows
    rules: Rules

    @classmethod
    def of(cls, rows: pd.DataFrame, rules: Rules) -> "Answers":
        validation, test = (rows[rows["split"] == split] for split in ("validation", "test"))
        groups = validation["group"].to_numpy(dtype=str) if "group" in rows else None
        return cls(validation["label"].to_numpy(bool), test["label"].to_numpy(bool), groups, rules)

    @cached_property
    def folds(self) -> NDArray:
        return stratified_folds(self.validation, CALIBRATION_FOLDS, self.groups)

    def split(self, scores: Scores) -> dict[str, Scores]:
        rows = len(self.validation)
        return {"validation": scores[..., :rows], "test": scores[..., rows:]}


@dataclass(frozen=True)
class Calibrated:
    scores: Scores
    calibrator: str = ""  # JSON
    cross_fitted: bytes = b""  # validation scores that the calibrator alone cannot give again


def calibrate(scores: Scores, calibration: str, answers: Answers) -> Calibrated:
    if calibration == "none":
        return Calibrated(scores)
    fit, validation = CALIBRATORS[calibration], answers.split(scores)["validation"]
    calibrator = fit(answers.validation, validation)
    calibrated = calibrator(scores).astype(np.float32)
    if calibration == "platt":
        return Calibrated(calibrated, to_json(calibrator))
    # Scored on the rows it was fitted to, an isotonic model would win every selection.
    cross_fitted = cross_fit(fit, answers.validation, validation, answers.folds).astype("<f4")
    calibrated[: len(validation)] = cross_fitted
    return Calibrated(calibrated, to_json(calibrator), cross_fitted.tobytes())


def grade(scores: Scores, calibration: str, answers: Answers) -> pd.DataFrame:
    """A row for each row of scores: every metric on both splits, and the test curves."""
    versions = [calibrate(row, calibration, answers) for row in scores]
    splits = answers.split(np.stack([version.scores for version in versions]))
    validation = score_models(
        answers.validation, splits["validation"], STANDARD.values(), answers.rules
    )
    test = score_models(answers.test, splits["test"], STANDARD.values(), answers.rules)
    table = pd.DataFrame(
        np.hstack([validation.values, test.values]).astype(np.float32),
        columns=[f"{split}.{metric}" for split in ("validation", "test") for metric in STANDARD],
    )
    return table.assign(
        calibration=calibration,
        undefined=[json.dumps(reasons) for reasons in test.undefined],
        curves=[summarize(answers.test, row).to_bytes() for row in splits["test"]],
        calibrator=[version.calibrator for version in versions],
        cross_fitted=[version.cross_fitted for version in versions],
    )
