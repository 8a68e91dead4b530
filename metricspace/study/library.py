"""The library of models that a study trains, as a list of fits."""

import json
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from metricspace.study.encoding import Examples
from metricspace.study.learners.boosting import BST_DT, BST_STMP, GBT
from metricspace.study.learners.learner import Params, StudySize
from metricspace.study.learners.linear import LOGREG, NB
from metricspace.study.learners.neighbors import KNN
from metricspace.study.learners.nets import ANN
from metricspace.study.learners.svm import SVM
from metricspace.study.learners.trees import BAG_DT, DT, RF

LEARNERS = {
    learner.id: learner
    for learner in (DT, KNN, ANN, SVM, BAG_DT, BST_DT, BST_STMP, RF, LOGREG, NB, GBT)
}


@dataclass(frozen=True)
class Fit:
    """One training run, which yields several models."""

    learner: str
    models: tuple[Params, ...]
    seed: int

    @property
    def effort(self) -> float:
        return len(self.models) * LEARNERS[self.learner].effort

    def model_names(self) -> list[str]:
        return [f"{self.learner} {LEARNERS[self.learner].describe(model)}" for model in self.models]


def plan_fits(examples: Examples, size: StudySize) -> Iterator[Fit]:
    for learner in LEARNERS.values():
        for models in learner.plan(examples, size):
            # Seeded by its parameters, so that a fit gives the same models wherever it runs.
            seed = zlib.crc32(json.dumps([learner.id, models[0]], sort_keys=True).encode()) >> 1
            yield Fit(learner.id, tuple(models), seed)


def train(examples: Examples, fit: Fit) -> NDArray[np.float32]:
    """Train a fit, and return each model's validation and test scores in float32."""
    # One thread, because sums split over threads round differently.
    with threadpool_limits(1), warnings.catch_warnings():
        # Unconverged and ill-conditioned models are wanted: they give the space its shape.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        trained = LEARNERS[fit.learner].train(examples, fit.models, fit.seed)
        predictions = np.array([each.astype(np.float32) for each in trained], order="C")
    if not np.isfinite(predictions).all():
        raise ArithmeticError("training diverged, and some predictions are not numbers")
    return predictions.clip(0, 1)
