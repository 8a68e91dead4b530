"""Train one of a study's models again, from its recorded parameters and seed."""

from collections.abc import Callable

import pandas as pd

from metricspace.errors import UnavailableError
from metricspace.metrics.ranking import Rules
from metricspace.problems.records import Model, Predictions
from metricspace.study.encoding import encode
from metricspace.study.grading import HeldOut, calibrate
from metricspace.study.library import LEARNERS, Fit, train


def retrain(
    model: Model,
    rows: pd.DataFrame,
    progress: Callable[[float, str], None] | None = None,
    classes: tuple[str, ...] = (),
) -> Predictions:
    """Retrain a model and return its predictions, calibrated if it is a calibrated version."""
    if model.learner not in LEARNERS or model.seed is None:
        raise UnavailableError(
            f'"{model.name}" is not a single model of a study, so it cannot be retrained.'
        )
    report = progress or (lambda fraction, text: None)
    report(0.05, "Encoding the rows")
    examples, held_out = encode(rows), HeldOut.of(rows, Rules(), classes)
    report(0.15, f"Training {model.name}")
    [scores] = train(examples, Fit(model.learner, (dict(model.params),), model.seed))
    report(0.9, "Checking the predictions")
    return held_out.split(calibrate(scores, model.calibration, held_out).scores)
